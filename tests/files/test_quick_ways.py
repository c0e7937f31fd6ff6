"""The quick ways must give what the general ones give."""

import random

import polars as pl
import pytest

from liverank.errors import InputError
from liverank.files import table
from liverank.files.canonical import canonical_names
from liverank.files.scan import key_of
from liverank.names import canonical
from tests.files.reading import read_rows

ODD_FIELDS = [
    "",
    " a",
    "a ",
    "\ta",
    "#a",
    "# a",
    "%C3%81",
    '"a"',
    "a\xa0",
    "x^",
    "source",
    "a b",
    "a,b",
    "\0",
    "\x0c",
    "NA",
    '""',
    '"a""b"',
    '" a,b;c\t"',
    '"a\nb"',
    '"a\r\nb"',
    "a\rb",
    'a"b',
    '"a"b',
    '"a',
    ' "a"',
    "%a b",
    "```",
    "\ufeffa",
    '"\xa0é"',
]


def outcome(path):
    try:
        return read_rows(path, format="edges")
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(("separator", "line_end"), [(",", "\n"), (";", "\r\n"), ("\t", "\n"), (" ", "\r\n")])
def test_scanned_blocks(write, monkeypatch, separator, line_end):
    choose, real, answers = random.Random(separator), table.scan, []

    def watched(*arguments):
        answers.append(real(*arguments))
        return answers[-1]

    for odd in ODD_FIELDS:
        for place in choose.sample(range(4), 2):
            monkeypatch.setattr(table, "HEAD_BYTES", 60)
            monkeypatch.setattr(table, "BLOCK_BYTES", choose.randrange(150, 400))
            rows = [[f"n{choose.randrange(9)}", f"{'n' * choose.randrange(1, 20)}{row}", "2"] for row in range(24)]
            rows[choose.randrange(10, 24)][place : place + 1] = [odd]
            if place == 3:
                rows.insert(choose.randrange(10, 24), [odd] * choose.randrange(4))
            rows[-1][2] = choose.choice(["2", "2", "heavy"])  # the error gives a line number
            path = write("".join(separator.join(row) + line_end for row in [["source", "target", "weight"], *rows]))
            monkeypatch.setattr(table, "scan", watched)
            quick = outcome(path)
            monkeypatch.setattr(table, "scan", lambda *_: None)
            assert quick == outcome(path), path.read_bytes()
    assert {answer is None for answer in answers} == {True, False}


@pytest.mark.parametrize("blank", ["\xa0", "\u2003", "\u202f", "\u3000", "```"])
def test_rows_to_skip_past_the_head(read, monkeypatch, blank):
    monkeypatch.setattr(table, "HEAD_BYTES", 20)
    assert read("from,to\n" + "a,b\n" * 9 + f"{blank}\na,b\n") == [("a", "b")] * 10


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_blocks_end_at_any_line_end(write, monkeypatch, line_end):
    rows = [(f"{'a' * 70}{row}", "b" * 70, 1) for row in range(6)]
    path = write("".join(f"{source},{target}{line_end}" for source, target, _ in [("from", "to", 1), *rows]))
    for size in range(140, 150):
        monkeypatch.setattr(table, "BLOCK_BYTES", size)
        assert read_rows(path) == (rows, f"{path}: 6 rows read, 6 links kept")


def test_names_that_differ_in_any_one_byte_have_different_keys():
    names = {"a" * before + odd + "a" * after for before in range(40) for after in range(40) for odd in "ab\0"}
    assert len(set(map(key_of, names))) == len(names)


def test_plain_urls():
    choose = random.Random(0)
    hosts = [
        "a.test",
        "A.test",
        "a.test:80",
        "0x7f.1",
        "a.0x1",
        "xn--a.test",
        "a-.b--c",
        "u@a.test",
        "a.test.",
        "é.test",
    ]
    pieces = [*map(chr, range(31, 128)), *["/", ".", "..", "%2e", "%2E", "?", "a", "%"] * 8, "é"]
    urls = [
        f"{choose.choice(['http', 'https', 'HTTP', 'ftp'])}://{choose.choice(hosts)}{choose.choice(['/', '/', ''])}"
        + "".join(choose.choices(pieces, k=choose.randrange(5)))
        for _ in range(50_000)
    ]
    assert canonical_names(pl.Series(urls)).to_list() == list(map(canonical, urls))
