"""What spreadsheets and pandas do to a table: the same links, or a refusal that names the line."""

import pytest

from liverank.errors import InputError
from liverank.files import table
from liverank.files.seeds import read_seeds
from tests.files.reading import read_links, read_rows

CLICKS = 'A\t"B"\tlink\t12\n"B"\t%_(sign)\tlink\t10\nA\tC\tother\t11\n'
CLICKED = [("A", '"B"', 12), ('"B"', "%_(sign)", 10)]


@pytest.mark.parametrize("title", ["", "Clicks of May\n", "Clicks\t\t\t\n\t\t\t\n", "# Clicks\n"])
@pytest.mark.parametrize("total", ["", "Total\t\t\t33\n"])
def test_a_clickstream_with_a_title_or_a_total(write, title, total):
    assert read_links(write(title + CLICKS + total)) == CLICKED


@pytest.mark.parametrize("head_bytes", [20, 2**18])
def test_an_edge_list_with_a_title_and_a_total(write, monkeypatch, head_bytes):
    monkeypatch.setattr(table, "HEAD_BYTES", head_bytes)
    rows, account = read_rows(write("May,,\n,,\n1,2,5\n2,3,6\n3,1,7\nTotal,,18\n"), weight="3")
    assert rows == [("1", "2", 5), ("2", "3", 6), ("3", "1", 7)]
    assert "1 title row" in account and "1 total row" in account


def test_code_fences_are_skipped(read):
    assert read("```text\n1 2\n2 3\n```\n") == [("1", "2"), ("2", "3")]


def test_a_page_may_be_called_total(read):
    assert read("from,to\na,b\nTotal,a\n") == [("a", "b"), ("Total", "a")]
    assert read("from,to\nTotal,\n") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ann\nbob,cat\ncat,bob\n", "line 1 has too few fields"),
        ("ann bob\nbob,cat\ncat,bob\n", "line 1 has too few fields"),
        ("from,to\na,b\nb,#N/A\n", "line 3 has a spreadsheet's error, '#N/A', as its target"),
        ("from,to\n#REF!,b\n", "line 2 has a spreadsheet's error, '#REF!', as its source"),
        ("from,to\n1,2\n2,1.23457E+18\n", "line 3 has '1.23457E.18', an id that a spreadsheet has rounded"),
        ("from,to\n1,2.0\n2,1.0\n", "line 2 has '1' and '2.0'"),
        ("Source,Target,Type\na,b,Undirected\nb,c,Both\n", "line 3 has the type 'Both'"),
        ("Source,Target,Type\na,b,Directed\nb,c,Both\n", "line 3 has the type 'Both'"),
        ("Source,Target,Type\na,b,Undireced\n", "line 2 has the type 'Undireced'"),
        ("Source,Target,Type,Id,Label\na,b,Ungerichtet,0,\n", "line 2 has the type 'Ungerichtet'"),
        ("from,to,type\n" + "a,b,cites\n" * 1001 + "b,c,undirected\n", "line 1003 has the type 'undirected'"),
    ],
    ids=range(11),
)
def test_refusals(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("head_bytes", [20, 2**18])
@pytest.mark.parametrize("rounded", ["1.23457E+18", "1,23457E+18", "1E+18", "1.2345678901234568e+18"])
def test_a_rounded_id_is_refused_on_any_line(read, write, monkeypatch, head_bytes, rounded):
    monkeypatch.setattr(table, "HEAD_BYTES", head_bytes)
    rows = "from;to\n" + "1;c++\n" * 1500
    assert set(read(rows)) == {("1", "c++")}
    with pytest.raises(InputError, match=r"line 1502 has .*, an id that a spreadsheet has rounded"):
        read(f"{rows}2;{rounded}\n")
    with pytest.raises(InputError, match=r"line 3 has .*, an id that a spreadsheet has rounded"):
        read_seeds(write(f"page;weight\n1;1\n{rounded};1\n"))


def test_types_may_be_labels(write):
    rows, account = read_rows(write("from,to,type\na,b,acted\nc,b,directed\nb,d,redirected\n"))
    assert len(rows) == 3 and "each link runs one way" in account
    assert read_links(write("from,to,type\na,b,Mutual\n")) == [("a", "b"), ("b", "a")]


def test_thousands_that_cannot_be_decimals(read):
    weights = {"1 200": 1200, "1\xa0200,5": 1200.5, "1,234.5": 1234.5, "1.234,5": 1234.5, "1,000,000": 1e6}
    links = read("from\tto\tweight\n" + "".join(f"a\tb\t{text}\n" for text in weights))
    assert [weight for *_, weight in links] == list(weights.values())


@pytest.mark.parametrize(
    "text",
    [
        "0.0\tcom.a\t1.0\n1.0\torg.b\t2.0\n2.0\tnet.c\t1.0\n",
        "2,net.c\n1,org.b\n0,com.a\n",
        "Hosts of May\n\n0\tcom.a\n1\torg.b\n2\tretired-tld.c\n",
        "name,id\ncom.a,0\norg.b,1\nnet.c,2\n",
        "id,host\n0,com.a\n1,org.b\n2,net.c\n",
    ],
)
def test_vertices(write, tmp_path, text):
    (edges := tmp_path / "edges").write_text("0\t1.0\n1\t0.0\n")
    assert read_links(edges, write(text)) == [("a.com", "b.org"), ("b.org", "a.com")]


def test_a_vertex_id_that_may_have_been_rounded_is_refused(write):
    with pytest.raises(InputError, match=r"line 2 has '1.2E\+07' where the id"):
        read_links(write("0\tcom.a\n1.2E+07\torg.b\n"))
