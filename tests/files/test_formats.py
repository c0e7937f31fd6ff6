"""Each format that is more than an edge list, as it is recognised by its content."""

import gzip
import json

import polars as pl
import pytest

from liverank.errors import InputError
from liverank.files import survey, table, workbook
from liverank.files.inputs import Inputs, Options
from liverank.graph.model import Model
from liverank.offline import rank_batches
from tests.files.reading import read_links, read_rows
from tests.files.writing import as_workbook

S = "https://s.test"
EXPORT = [
    ["Type", "Source", "Destination", "Anchor", "Status Code", "Follow", "Target", "Link Position"],
    ["Hyperlink", f"{S}/", f"{S}/old", 'two\nlines, "quoted"', "301", "true", "_self", "Navigation"],
    ["Hyperlink", f"{S}/", f"{S}/a#top", "", "200", "false", "", "Content"],
    ["Hyperlink", f"{S}/", f"{S}/", "", "200", "true", "", "Header"],
    ["Hyperlink", f"{S}/", f"{S}/gone", "", "404", "TRUE", "", "Footer"],
    ["Hyperlink", f"{S}/", "https://x.test/moved", "", "301", "true", "", "Footer"],
    ["Hyperlink", f"{S}/", "mailto:me@s.test", "", "", "true", "", "Footer"],
    ["Hyperlink", f"{S}/", "", "", "", "", "", ""],
    ["Image", f"{S}/", f"{S}/logo.png", "", "200", "true", "", "Header"],
    ["HTTP Redirect", f"{S}/old", f"{S}/older", "", "301", "true", "", ""],
    ["HTTP Redirect", f"{S}/older", f"{S}/a", "", "200", "true", "", ""],
    ["HTTP Redirect", "https://x.test/moved", "https://x.test/", "", "200", "true", "", ""],
    ["HTML Canonical", f"{S}/a?print", f"{S}/a", "", "200", "true", "", "Head"],
    ["HTML Canonical", f"{S}/b", "https://x.test/b", "", "200", "true", "", "Head"],
    ["Hyperlink", f"{S}/a?print", f"{S}/b", "", "", "false", "", "Footer"],
    ["Hyperlink", f"{S}/a", f"{S}/b", "", "", "FALSE", "", "Aside"],
    ["Hyperlink", f"{S}/b", f"{S}/", "", "200", "true", "", ""],
]
FRENCH = {
    "Hyperlink": "Hyperlien",
    "HTTP Redirect": "Redirection HTTP",
    "HTML Canonical": "Canonique HTML",
    "Status Code": "Code de statut",
    "Follow": "Suivre",
    "Target": "Cible",
    "Link Position": "Position du lien",
    "Content": "Contenu",
    "Footer": "Pied de page",
    "Header": "En-tête",
    "TRUE": "VRAI",
    "FALSE": "FAUX",
}
SITE = {("/", "/a"): 1, ("/", "/gone"): 1, ("/a", "/b"): -1, ("/b", "/"): 1}
BY_POSITION = {("/", "/a"): 0.25, ("/", "/gone"): 0.1, ("/a", "/b"): -0.5, ("/b", "/"): 1}


def as_csv(rows, **options):
    return pl.DataFrame(rows, orient="row").write_csv(include_header=False, **options)


def graph(*paths, **flags):
    rows, _ = read_rows(*paths, **flags)
    return {(source.removeprefix(S), target.removeprefix(S)): weight for source, target, weight in rows}


def ranked(*paths, **options):
    return dict(rank_batches(Inputs(paths, Options(**options)).links(), Model()).table.select("page", "rank").rows())


IN_FRENCH = as_csv([[FRENCH.get(cell, cell) for cell in row] for row in EXPORT], separator=";")
EXPORTS = {
    "new": "\ufeff" + as_csv(EXPORT, quote_style="always", line_terminator="\r\n"),
    "old": '"All Inlinks"\n'
    + as_csv(EXPORT, quote_style="always").replace("Hyperlink", "AHREF").replace(',""\n', "\n"),
    "french": IN_FRENCH,
    "french from Windows": IN_FRENCH.replace("quoted", "cité").encode("cp1252"),
    "utf-16": as_csv(EXPORT, separator="\t").encode("utf-16"),
    "workbook": as_workbook(notes=[["Crawled in May"]], links1=EXPORT[:10], links2=[EXPORT[0], *EXPORT[10:]]),
}


@pytest.mark.parametrize("head_bytes", [300, 2**18])
@pytest.mark.parametrize("kind", EXPORTS)
def test_an_export_is_folded_by_default(write, monkeypatch, kind, head_bytes):
    monkeypatch.setattr(table, "HEAD_BYTES", head_bytes)
    monkeypatch.setattr(survey, "BATCH_ROWS", 3)
    monkeypatch.setattr(workbook, "FULL_SHEET_ROWS", 10)
    assert graph(write(EXPORTS[kind])) == SITE
    assert graph(write(EXPORTS[kind]), positions={}) == BY_POSITION


def test_an_export_as_a_frame_or_with_columns_deleted(write):
    frame = pl.DataFrame(EXPORT[1:], EXPORT[0], orient="row")
    assert graph(frame.with_columns(pl.col("Follow").str.to_lowercase() != "false")) == SITE
    assert graph(write(as_csv([row[:3] for row in EXPORT]))) == dict.fromkeys(SITE, 1)


def test_other_profiles_of_an_export_and_its_account(write):
    path = write(EXPORTS["new"])
    assert graph(path, profile="web") == SITE | {("/", "https://x.test/"): 1}
    raw = graph(path, profile="raw")
    assert len(raw) == 11 and {("/", "/"), ("/old", "/older"), ("/a?print", "/b")} < set(raw)
    assert read_rows(path)[1].replace(str(path), "") == (
        ": 16 rows read, 8 hyperlinks kept; skipped 1 image, script or the like, 2 rows without a web address; "
        "a Screaming Frog export with 3 redirects, 2 canonicals, 3 nofollow links, 1 link to a broken URL\n"
        "profile site: 4 links kept; skipped 1 self-link, 1 link to a host that was not crawled, 2 repeats; "
        "4 URLs folded into others"
    )
    assert graph(path, positions={"Pied de page": 2})["/", "/gone"] == 2
    assert set(ranked(path, profile="web", level="host")) == {"s.test", "x.test"}


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (as_csv(EXPORT).replace("TRUE", "maybe"), {}, "line 6 has 'maybe' under Follow"),
        (as_csv([EXPORT[0], EXPORT[8]]), {}, "no hyperlink among the types 'image'"),
        (as_csv(EXPORT), {"positions": {"foter": 0.1}}, "no link has the position 'foter'"),
        (as_csv(EXPORT), {"positions": {"footer": -1}}, "needs a weight from 0"),
        (as_csv([row[:-1] for row in EXPORT]), {"positions": {}}, "no Link Position column"),
        ("a,b\nb,c\n", {"positions": {}}, "needs a Screaming Frog export"),
    ],
    ids=range(6),
)
def test_bad_exports_are_refused(write, text, flags, message):
    with pytest.raises(InputError, match=message):
        read_rows(write(text), **flags)


CLICKS = [
    ["other-search", "Heroes", "external", "90"],
    ['"Heroes"', "%_(sign)", "link", "12"],
    ["%_(sign)", '"Weird_Al"_Yankovic', "link", "10"],
    ["NaN", "Heroes", "other", "11"],
    ['"Open', "NaN", "link", "1000"],
]


@pytest.mark.parametrize("head_bytes", [40, 2**18])
def test_a_clickstream(write, monkeypatch, head_bytes):
    links = [(source, target, int(count)) for source, target, kind, count in CLICKS if kind == "link"]
    assert read_links(write(as_csv(CLICKS))) == links
    with pytest.raises(InputError, match="line 2 has 'lien' where a clickstream has a type"):
        read_links(write(as_csv(CLICKS).replace("link", "lien")))
    monkeypatch.setattr(table, "HEAD_BYTES", head_bytes)
    for header in ([], [["prev", "curr", "type", "n"]]):
        assert read_links(write("".join("\t".join(row) + "\n" for row in [*header, *CLICKS]))) == links


def test_a_web_graph(tmp_path):
    vertices, edges = tmp_path / "one", tmp_path / "two"
    vertices.write_bytes(gzip.compress(b"0\tcom.example.www\t1\n1\torg.alone\t1\n2\tuk.co.shop\t3\n"))
    edges.write_text("0\t2\n2\t0\n")
    assert read_links(edges, vertices) == [("www.example.com", "shop.co.uk"), ("shop.co.uk", "www.example.com")]
    assert set(ranked(vertices, edges)) == {"www.example.com", "alone.org", "shop.co.uk"}
    assert set(ranked(vertices, edges, level="domain")) == {"example.com", "alone.org", "shop.co.uk"}
    with pytest.raises(InputError, match="name its edges file too"):
        read_links(vertices)
    edges.write_text("0\t2\n2\t3\n")
    with pytest.raises(InputError, match="two: line 2 has the id 3, which no vertex has"):
        read_links(vertices, edges)


EVENTS = [
    {"type": "page", "page": "a", "links": ["b", {"target": 7, "weight": 2}], "time": "2024-05-01"},
    {"type": "page", "page": "a", "links": ["stale"], "time": "2024-04-01"},
    {"type": "link", "source": "b", "target": "gone"},
    {"type": "unlink", "source": "b", "target": "gone"},
    {"type": "visit", "page": "seen", "visitor": "v"},
]


@pytest.mark.parametrize(
    "text",
    ["\r\n\r\n".join(map(json.dumps, EVENTS)), json.dumps(EVENTS), "\ufeff" + json.dumps(EVENTS, indent=2)],
    ids=["lines", "array", "indented"],
)
def test_events(write, text):
    assert set(ranked(write(text))) == {"a", "b", "7"}
    assert read_rows(write(text))[1].endswith("5 events read, 4 changes to the graph; skipped 1 visit")


def test_a_bad_event_is_named(write):
    with pytest.raises(InputError, match=r"input: line 3: .*wieght"):
        read_links(write(json.dumps(EVENTS[0]) + '\n\n{"type": "link", "source": "a", "target": "b", "wieght": 2}'))


def test_events_apply_after_the_export_before_them(write, tmp_path):
    (fixes := tmp_path / "fixes").write_text(json.dumps({"type": "unlink", "source": f"{S}/", "target": f"{S}/gone"}))
    assert set(ranked(write(EXPORTS["new"]), fixes)) == {f"{S}/", f"{S}/a", f"{S}/b"}
