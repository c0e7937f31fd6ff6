"""The quick ways must give what the general ones give."""

import random

import polars as pl
import pytest

from liverank.errors import InputError
from liverank.files import table
from liverank.files.canonical import canonical_names
from liverank.files.edges import EdgeFile
from liverank.names import canonical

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
]


def outcome(path):
    file = EdgeFile(path)
    try:
        return [row for batch in file.batches() for row in batch.rows()], file.account()
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_plain_batches(write, monkeypatch, separator):
    monkeypatch.setattr(table, "BATCH_CHARACTERS", 60)
    choose, real, answers = random.Random(separator), table.plain_rows, []

    def watched(*arguments):
        answers.append(real(*arguments))
        return answers[-1]

    for odd in ODD_FIELDS:
        for place in range(4):
            rows = [[f"n{choose.randrange(9)}", f"n{number}", "2"] for number in range(24)]
            rows[choose.randrange(10, 24)][place : place + 1] = [odd]
            if place == 3:
                rows.insert(choose.randrange(10, 24), [odd] * choose.randrange(3))
            path = write("".join(separator.join(row) + "\n" for row in [["source", "target", "weight"], *rows]))
            monkeypatch.setattr(table, "plain_rows", watched)
            quick = outcome(path)
            monkeypatch.setattr(table, "plain_rows", lambda *_: None)
            assert quick == outcome(path), path.read_text()
    assert {answer is None for answer in answers} == {True, False}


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
