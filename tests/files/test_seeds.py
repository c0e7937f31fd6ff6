import polars as pl
import pytest

from liverank.errors import InputError
from liverank.files.seeds import read_seeds


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("page,weight\na,2\nb,\n", {"a": 2, "b": 1}),
        ("a,2\nb\n", {"a": 2, "b": 1}),
        ("Weight;note;Page\n0,5;x;a\n", {"a": 0.5}),
        ("page weight\na 2\n", {"a": 2}),
        ("url\tclicks\na\t2\n", {"a": 2}),
        ("page\nApollo 11\n", {"Apollo 11": 1}),
        (
            "# trusted\nNew York\nLos Angeles\n#python\n007\n",
            dict.fromkeys(["New York", "Los Angeles", "#python", "007"], 1),
        ),
        ("page,3\na,1\n", {"page": 3, "a": 1}),
        ("a,1\na,3\n", {"a": 3}),
        ("```csv\npage,weight\na,2\n```\n", {"a": 2}),
        ("```\na\nb\n```\n", {"a": 1, "b": 1}),
        ("Address\nhttp://a.test/\n", {"http://a.test/": 1}),
        ("b.test\nhttp://a.test/\n", {"b.test": 1, "http://a.test/": 1}),
        ("page\nhome\nhttp://a.test/\n", {"home": 1, "http://a.test/": 1}),
    ],
)
def test_seeds(write, text, seeds):
    assert read_seeds(write(text)) == seeds


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no seed"),
        ("a,0\n", "no seed with a weight above 0"),
        ("a,heavy\nb,2\n", "line 1 has the weight 'heavy'"),
        ("page,weight\n,2\n", "line 2 has an empty page"),
        ("a 2\nb 3\n", "line 1 could be a name, or a name and a weight"),
        ("Trusted pages\n\nurl\nhttp://a.test/\n", "line 1 could be a title or a header"),
        ("weight\n2\n", "no column of pages"),
        ("a,b,1\n", "more than two columns"),
    ],
)
def test_bad_seeds_are_refused(write, text, message):
    with pytest.raises(InputError, match=f"input: .*{message}"):
        read_seeds(write(text))


@pytest.mark.parametrize(("columns", "weight"), [({"page": [7], "weight": [2]}, 2), ({"id": [7]}, 1)])
def test_parquet_seeds(tmp_path, columns, weight):
    pl.DataFrame(columns).write_parquet(tmp_path / "seeds")
    assert read_seeds(tmp_path / "seeds") == {"7": weight}


def test_a_total_row_is_not_a_seed(write):
    with pytest.raises(InputError, match="line 4, 'Total', looks like the total"):
        read_seeds(write("page,weight\na,1\nb,2\nTotal,3\n"))
    assert read_seeds(write("page,weight\nTotal,3\na,1\n")) == {"Total": 3, "a": 1}
