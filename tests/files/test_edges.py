import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from liverank.errors import InputError
from liverank.files import source, table
from liverank.files.inputs import Inputs, Options
from liverank.limits import MAX_NAME_LENGTH
from tests.files.reading import read_rows

CHAIN = [("a", "b"), ("b", "c")]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nb,c\n",
        "a;b\nb;c",
        "a\tb\r\nb\tc\r\n",
        "a|b\rb|c\r",
        "  a   b \nb\t c\n",
        "a, b\n b ,c\n",
        '"a","b"\n"b", "c"\n',
        '"a" "b"\n"b" "c"\n',
        "a,b,,\nb,c,,\n",
        '\n\na,b\n,\n \n"",""\nb,c\n\n',
        "# a, comment\n%another\na,b\n#\n## x,y\nb,c\n",
        '# 12" single\na,b\n# say,"what\nb,c\n',
        "#a comment of many words\na b\nb c\n",
        "a,b\n#https://x.test/,https://y.test/\nb,c\n",
        "sep=;\na;b\nb;c\n",
        "sep=;\nsource;target\na;b\nb;c\n",
        "Links from May to June\nsource,target\na,b\nb,c\n",
        "Made by,me\n\nsource,target\na,b\nb,c\n",
        "Report,,\n,,\nSource,Target,Label\na,b,x\nb,c\n",
        "TO,From\nb,a\nc,b\n",
        ",src,dst\n0,a,b\n1,b,c\n",
        ",0,1\n0,a,b\n1,b,c\n",
        "#,source,target\n1,a,b\n2,b,c\n",
        "#\tsource\ttarget\n1\ta\tb\n2\tb\tc\n",
        "Target URL,source_url\nb,a\nc,b\n",
        "# ToNodeId\tFromNodeId\nb\ta\nc\tb\n",
        "#source,target\na,b\nb,c\n",
        "node1,node2\na,b\nb,c\n",
        "\ufeffsource,target\na,b\n\ufeffsource,target\nb,c\n",
        'source,target,anchor\na,b,"two\nlines, ""quoted"""\nb,c,x\n',
        "a b {}\nb c {}\n",
        "a,b,cites\nb,c,quotes\n",
        "a b\nb c 7\n",
    ],
)
def test_layouts_give_the_same_links(read, text):
    assert read(text) == CHAIN


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("NA,null\nnull,007\n007,7\n", [("NA", "null"), ("null", "007"), ("007", "7")]),
        ("9007199254740993 1.0\n", [("9007199254740993", "1.0")]),
        ("#python,#rust\n#rust,go\n", [("#python", "#rust"), ("#rust", "go")]),
        ("#python #rust\n", [("#python", "#rust")]),
        ("007,7\n#python,rust\n", [("007", "7"), ("#python", "rust")]),
        ("%C3%81ed\tBede\nBede\tRome\n", [("%C3%81ed", "Bede"), ("Bede", "Rome")]),
        ('a,b\n"# 1",a\n', [("a", "b"), ("# 1", "a")]),
        ("#my graph\n1 2\n#2 3\n3 1\n", [("1", "2"), ("3", "1")]),
        ("1,2\n#2,3\n", [("1", "2")]),
        ("New York,Los Angeles\n", [("New York", "Los Angeles")]),
        ("Smith, J;Doe, K\n", [("Smith, J", "Doe, K")]),
        ('"New York" Boston\n', [("New York", "Boston")]),
        ('"a,1"," b ""x"""\n', [("a,1", ' b "x"')]),
        ('"Weird Al" Yankovic\t12" single\n', [('"Weird Al" Yankovic', '12" single')]),
        ('from,to\n"two\nlines",b\n', [("two\nlines", "b")]),
        ("http://a.test/;s=1,http://b.test/;s=2\n", [("http://a.test/;s=1", "http://b.test/;s=2")]),
        ("http://a.test/1,2 http://b.test/\n", [("http://a.test/1,2", "http://b.test/")]),
        ("1 2\t1082040961\n", [("1", "2")]),
        ("x^2,y\n", [("x^2", "y")]),
        ("PAR1,TP53\n", [("PAR1", "TP53")]),
        ("a,b\na,b\n", [("a", "b"), ("a", "b")]),
        ("u,v\nv,w\n", [("u", "v"), ("v", "w")]),
        ("n1,n2\nn3,n4\n", [("n1", "n2"), ("n3", "n4")]),
        ("u v\n1 2\n", [("1", "2")]),
        ("voter,candidate\n1,2\n2,3\n3,1\n", [("1", "2"), ("2", "3"), ("3", "1")]),
    ],
)
def test_names_are_kept_as_written(read, text, links):
    assert read(text) == links


@pytest.mark.parametrize("text", ["", "\n\n", "\ufeff", "# nothing yet\n", "source,target\n", "sep=;\n"])
def test_an_empty_file_has_no_links(read, text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "flags", "weights"),
    [
        ("source,target,Weight\na,b,2.5\nb,c,\n", {}, [2.5, 1]),
        ("source,target,weight\na,b,0\nb,c\n", {}, [0, 1]),
        ("source;target;weight\na;b;1,5\nb;c;1,250\n", {}, [1.5, 1.25]),
        ("source;target;weight\na;b;1.5\nb;c;1.250\n", {}, [1.5, 1.25]),
        ("a;b;1,5\nb;c;2,5\n", {"weight": "3"}, [1.5, 2.5]),
        ("a b 1e-3\nb c +2\n", {"weight": "3"}, [0.001, 2]),
        ("n,X,Y\n3,a,b\n4,b,c\n", {"source": "x", "target": "y", "weight": "N"}, [3, 4]),
        ("3,b,a\n4,c,b\n", {"source": "3", "target": "2", "weight": "1"}, [3, 4]),
        ("who,whom,weight\na,b,3\nb,c,4\n", {"header": True}, [3, 4]),
    ],
)
def test_weights(read, text, flags, weights):
    assert read(text, **flags) == [(*link, weight) for link, weight in zip(CHAIN, weights, strict=True)]


@pytest.mark.parametrize("weight", ["-1", "nan", "inf", "1e291", "heavy", "NA", "1.23,5"])
def test_a_bad_weight_is_named(read, weight):
    with pytest.raises(InputError, match=f"input: line 4 has the weight '{weight}'"):
        read(f"source\ttarget\tweight\na\tb\t1\n\nb\tc\t{weight}\n")


def test_undirected_rows_go_both_ways_in_file_order(read):
    text = "Source,Target,Type,Weight\na,b,Undirected,2\nb,a,Directed,3\nc,c,undirected,4\nc,a\n"
    assert read(text) == [("a", "b", 2), ("b", "a", 2), ("b", "a", 3), ("c", "c", 4), ("c", "a", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nlonely\n", "line 2 has too few fields"),
        ("lonely\na,b\nb,c\n", "line 1 has too few fields"),
        ("a,b\n\n,c\n", "line 3 has an empty source"),
        ('source,target,note\na,b,"x\ny"\nb,,z\n', "line 4 has an empty target"),
        (b"a,b\r\nb,caf\xe9\r\n", "line 2 is not valid UTF-8"),
        ("source,target\na,b,c\n", "line 2 has 3 fields where 2"),
        ('a,b\n"b,c\nc,d\n', "line 2 has a quote that is not closed"),
        ('a,b\n"b,c\nc,d",e\n', "line 2 has a stray quote"),
        pytest.param(f"a,b\nb,{'é' * (MAX_NAME_LENGTH + 1)}\n", "line 2 has a target of more than", id="long"),
        ("source;target;weight\na;b;1.250\n", "line 2 .* a decimal or thousands"),
        ('source,target,weight\na,b,"1,250"\n', "line 2 .* a decimal or thousands"),
        ("source\ttarget\tweight\na\tb\t1,5\nb\tc\t1.250\n", "line 3 .* a decimal or thousands"),
        ("Target,Type,Id\n" + "a,Directed,0\n" * 3, "cannot tell the source"),
        ("a,b\n#1 Crush,a\n", "line 2 could be a comment or data"),
        ("carol,dave\nalice,bob\n", "line 1 .* --header or --no-header"),
        ("NA,null\n007,7\n", "line 1 .* --header or --no-header"),
        ("0,1\nalice,bob\n", "line 1 .* --header or --no-header"),
        ("went,from\nfrom,to\n", "line 2 looks like a header.* --no-header"),
        ("id,x,y\n1,2,3\n2,3,4\n3,4,5\n", "'id', 'x', 'y'.* --source and --target"),
        ("source,target,destination\na,b,c\n", "columns 2 and 3 .* --target"),
        ("1 3 5\n2 4 5 10\n", "line 1 has 3 fields but line 2 has 4"),
        ("New York Boston\n", "line 1 has more than two words"),
        ("a\t->\tb\n", "'->', seems not to be a page"),
        ("a,cites,b\nb,cites,c\n", "'cites', seems not to be a page"),
    ],
)
def test_bad_and_ambiguous_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=f"input: .*{message}"):
        read(text)


def test_flags_settle_what_cannot_be_told(read):
    assert read("carol,dave\nalice,bob\n", header=True) == [("alice", "bob")]
    assert read("carol,dave\nalice,bob\n", header=False) == [("carol", "dave"), ("alice", "bob")]
    assert read("went,from\nfrom,to\n", header=False) == [("went", "from"), ("from", "to")]
    assert read("Links, May\nfrom,to\na,b\n", header=True) == [("a", "b")]
    assert read("a -> b\nb -> c\n", source="1", target="3") == CHAIN


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"source": "nope"}, "no such column among 'from', 'to'"),
        ({"weight": "3"}, "numbered from 1 to 2"),
        ({"source": "0"}, "numbered from 1 to 2"),
        ({"source": "1", "target": "FROM"}, "must be different columns"),
        ({"source": "from", "header": False}, "give the column's number"),
    ],
)
def test_wrong_flags_are_refused(read, flags, message):
    with pytest.raises(InputError, match=message):
        read("from,to\na,b\n", **flags)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('{"type": "link", "source": "a", "target": "b"}\n', "JSON"),
        ('[["a", "b"]]', "JSON"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n", "Matrix Market"),
        ("a b {'weight': 2}\n", "NetworkX"),
        ('<?xml version="1.0"?>\n<graphml/>', "XML"),
        (b"PK\x03\x04\x14\x00", "Excel"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "binary"),
    ],
)
def test_other_formats_are_refused_by_name(read, content, name):
    with pytest.raises(InputError, match=f"looks like .*{name}"):
        read(content)


def test_account(write):
    path = write("# votes\n1 2 1082040961\n\n2 3 1082155839\n")
    rows, account = read_rows(path)
    assert rows == [("1", "2", 1), ("2", "3", 1)]
    assert account == (
        f"{path}: 2 rows read, 2 links kept; skipped 1 empty row, 1 comment; "
        "the unnamed third column was not used as a weight; pass --weight 3 if it is one"
    )


def test_batches_keep_order_and_line_numbers_across_quoted_line_breaks(write, read, monkeypatch):
    monkeypatch.setattr(table, "BLOCK_BYTES", 1_000)
    monkeypatch.setattr(source, "START_BYTES", 4_096)
    text = "source,target,note\n" + "".join(f'{n},{n + 1},"one\ntwo\nthree"\n' for n in range(1_000))
    file = Inputs([write(text)], Options())
    progress = [file.fraction_read for _ in file.links()]
    assert len(progress) > 10 and progress == sorted(progress) and 0 < progress[0] < 1 == file.fraction_read
    assert read(text) == [(str(n), str(n + 1)) for n in range(1_000)]
    with pytest.raises(InputError, match="line 3002 has an empty target"):
        read(text + "a,,\n")


names = st.text('ab7,;|"#% \té', min_size=1, max_size=6)


@settings(deadline=None, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(links=st.lists(st.tuples(names, names), max_size=6), separator=st.sampled_from(",;\t"))
def test_quoted_names_survive_the_standard_writer(read, links, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([("source", "target"), *links])
    assert read(text.getvalue()) == links
