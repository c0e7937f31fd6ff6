"""`liverank.rank` on each kind of input, against NetworkX and igraph."""

import random
import subprocess
import sys
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import liverank
from tests.pipelines.paths import EXAMPLES
from tests.support.cluster import liverank as command
from tests.support.cluster import ranks_in_csv
from tests.support.reference import Replay, assert_ranks, link

choose = random.Random(2)
ROWS = [(choose.randrange(-5, 60), choose.randrange(80), choose.choice([0, 1, 2.5])) for _ in range(300)]
SOURCES, TARGETS, WEIGHTS = map(list, zip(*ROWS, strict=True))
COLUMNS = ["source", "target", "weight"]
PAGE = "http://a.test/"
SEEDS = {SOURCES[0]: 3, TARGETS[1]: 0.5}


def check(ranks, expected):
    assert_ranks(dict(ranks), ranks.error_bound, expected, 1e-6)
    assert list(ranks.values()) == sorted(ranks.values(), reverse=True)


class Arrow:
    """Offers Arrow's PyCapsule interface and no other. With pyarrow installed, pandas would change its strings."""

    def __init__(self, data):
        self.__arrow_c_stream__ = data.__arrow_c_stream__


def inputs(sources, targets):
    columns = {"to": targets, "weight": WEIGHTS, "from": sources}
    odd = pd.DataFrame({0: targets, 1: sources, 2: WEIGHTS, "source": [[]] * len(ROWS), "weight": 9})
    odd["anchor"] = pd.Series(["\ud800"] * len(ROWS), dtype=object)
    yield (list(zip(sources, targets, WEIGHTS, strict=True)),), {}
    yield (sources, targets), {"weight": WEIGHTS}
    yield (np.array(sources), pd.Series(targets, dtype="category")), {"weight": np.array(WEIGHTS)}
    yield (pl.DataFrame(columns, strict=False),), {}
    yield (Arrow(pl.DataFrame(columns, strict=False)),), {}
    yield (Arrow(pl.Series(sources)), Arrow(pl.Series(targets))), {"weight": WEIGHTS}
    yield (pl.LazyFrame(columns, strict=False),), {}
    yield (pd.DataFrame(columns, index=range(len(ROWS), 0, -1)),), {}
    yield (pd.DataFrame(columns).convert_dtypes(),), {}
    yield (pd.DataFrame(columns, dtype=object),), {}
    yield (pd.DataFrame(columns | {"weight": list(map(Decimal, WEIGHTS))}),), {}
    yield (odd,), {"source": 1, "target": 0, "weight": 2}


@pytest.mark.parametrize("name", [int, lambda number: number << 50, "p{}".format], ids=["ints", "long", "strings"])
@pytest.mark.parametrize("seeds", [None, SEEDS])
def test_frames_and_arrays(name, seeds):
    sources, targets = list(map(name, SOURCES)), list(map(name, TARGETS))
    seeds = seeds and {name(page): weight for page, weight in seeds.items()}
    expected = Replay(map(link, sources, targets, WEIGHTS), 0.7, seeds).ranks()
    for arguments, options in inputs(sources, targets):
        check(liverank.rank(*arguments, **options, damping=0.7, seeds=seeds), expected)


def test_one_array_of_rows_and_ignored_weights():
    check(liverank.rank(np.array(ROWS)), Replay(link(*row) for row in ROWS).ranks())
    unweighted = Replay(map(link, SOURCES, TARGETS)).ranks()
    check(liverank.rank(ROWS, weight=None), unweighted)
    check(liverank.rank(pd.DataFrame(ROWS, columns=COLUMNS), weight=None), unweighted)
    check(liverank.rank(pd.DataFrame(ROWS)[[0, 1]]), unweighted)


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "inlinks.csv"
    path.write_text(
        "Type,Source,Destination,Follow,Target,Link Position,Clicks\n"
        "Hyperlink,http://a.test/,http://a.test/x,true,_blank,Footer,3\n"
        "Hyperlink,http://a.test/,http://a.test/y,,,Content,1\n"
        "Hyperlink,http://a.test/y,http://a.test/,false,,Content,1\n"
        "Image,http://a.test/x,http://a.test/logo.png,true,,Header,1\n"
    )
    return path


@pytest.mark.parametrize("how", [{}, {"dtype_backend": "numpy_nullable"}, {"dtype": "category"}, {"dtype": str}])
def test_an_export_with_a_blank_under_follow_as_pandas_reads_it(export, how):
    expected = Replay([link(PAGE, PAGE + "x"), link(PAGE, PAGE + "y"), link(PAGE + "y", PAGE) | {"nofollow": True}])
    check(liverank.rank(pd.read_csv(export, **how)), expected.ranks())


@pytest.mark.parametrize("read", [pd.read_csv, pl.scan_csv])
@pytest.mark.parametrize(
    "chosen", [{"source": "Source", "target": "Destination"}, {"target": "Destination"}, {"weight": "Clicks"}]
)
def test_an_export_stays_one_when_its_columns_are_named(export, read, chosen):
    ranks = liverank.rank(read(export), **chosen, position_weight=True)
    footer = link(PAGE, PAGE + "x", 0.3 if "weight" in chosen else 0.1)
    check(ranks, Replay([footer, link(PAGE, PAGE + "y"), link(PAGE + "y", PAGE) | {"nofollow": True}]).ranks())


def test_the_quick_way_for_strings_gives_what_the_readers_give():
    names = ["HTTP://A.test/x#top", "http://a.test/x", "http://a.test", "007", "7", " 7", "é"]
    frame = pl.DataFrame([(names[s % 7], names[t % 7], float(w)) for s, t, w in ROWS[:30]], COLUMNS, orient="row")
    quick, general = liverank.rank(frame), liverank.rank(frame.with_columns(unused=0))
    assert not quick.notes
    assert general.notes
    assert (dict(quick), quick.links) == (pytest.approx(dict(general)), general.links)


def test_names_follow_the_rules_for_files(tmp_path):
    rows = [("HTTP://A.test/x#top", 7), ("007", "7"), (2**64 + 1, "http://a.test/x")]
    (tmp_path / "links.csv").write_text("".join(f"{source},{target}\n" for source, target in rows))
    ranks = liverank.rank(rows)
    assert ranks.keys() == {"http://a.test/x", "7", "007", str(2**64 + 1)}
    assert ranks == liverank.rank(tmp_path / "links.csv") == liverank.rank([str(tmp_path / "links.csv")])
    assert ranks["HTTP://A.test/x#top"] == ranks["http://a.test/x"]
    assert ranks.top(1) == [("7", ranks["7"])]
    assert ranks.to_pandas().to_dict("records") == ranks.table.to_dicts()


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("weight", ["weight", "cost", None])
def test_networkx_graphs(kind, weight):
    nodes = [1, "1", (1, 2), (3, 4), 2.5, frozenset("a"), "http://a.test/#x", "http://a.test/", 2**70, *range(2, 12)]
    graph = kind()
    graph.add_nodes_from(["alone", *nodes])
    for source, target, amount in ROWS[:90]:
        details = {"weight": amount, "cost": source % 3} if target % 4 else {}
        graph.add_edge(nodes[source % len(nodes)], nodes[target % len(nodes)], **details)
    assert nx.number_of_selfloops(graph)
    for each, seeds in ((graph, None), (graph, {(1, 2): 2, "alone": 1, 1: 0}), (graph.subgraph(nodes[:9]), None)):
        expected = nx.pagerank(each, personalization=seeds, weight=weight, tol=1e-14, max_iter=1000)
        check(liverank.rank(each, seeds=seeds, weight=weight), expected)


def test_a_sparse_matrix_and_graphs_without_links():
    graph = nx.gnm_random_graph(40, 50, seed=1, directed=True)
    check(liverank.rank(nx.to_scipy_sparse_array(graph)), nx.pagerank(graph, tol=1e-14, max_iter=1000))
    assert liverank.rank(nx.empty_graph(2, nx.MultiGraph)) == {0: 0.5, 1: 0.5}
    assert liverank.rank(nx.DiGraph()) == liverank.rank([]) == liverank.rank(np.zeros((0, 2), int)) == {}


@pytest.mark.parametrize(
    ("arguments", "options", "reason"),
    [
        (([(1, 2, -1)],), {}, "row 1 has the weight '-1"),
        (([(1, 2), (2, None)],), {}, "row 2 has an empty target"),
        ((pd.DataFrame({"source": ["a", None], "target": "b"}),), {}, "row 2 has an empty source"),
        ((pd.DataFrame({"source": [1, 2], "target": [3, np.nan]}),), {}, "row 2 has an empty target"),
        ((np.array([[1.5, 2]]),), {}, "strings or integers"),
        ((np.array([[2.0**53, 2]]),), {}, "strings or integers"),
        (([((1, 2), (3, 4))],), {}, "strings or integers"),
        ((np.zeros((4, 4)),), {}, r"shape \(4, 4\)"),
        (([1, 2], [3]), {}, "2 sources, 1 targets"),
        ((pl.DataFrame({"a": [1], "b": [2], "c": [3]}),), {}, "cannot tell the source and the target"),
        ((pl.DataFrame({"a": [1], "b": [2]}),), {"source": "x"}, "no such column"),
        (({"a": ["b"]},), {}, "not dict"),
        (([(1, 2)],), {"seeds": [3]}, "the seed '3' is not a page"),
        (([("a", "b")],), {"seeds": ["c"]}, "the seed 'c' is not a page"),
        (([("a", "")],), {}, "row 1 has an empty target"),
        ((pd.DataFrame({"source": ["a", True], "target": "b"}),), {}, "strings or integers"),
        (([(1, 2)],), {"seeds": ["01"]}, "seed"),
        (([(1, 2)],), {"seeds": {1: float("nan")}}, "weight nan"),
        (([(1, 2)],), {"seeds": []}, "no seed"),
        (([("a", "b")],), {"seeds": "ab"}, "list of pages"),
        (([(1, 2)],), {"damping": 1}, "damping"),
        (([(1, 2)],), {"level": "hosts"}, "level"),
        (([(1, 2)],), {"profile": "sites"}, "profile"),
        (([(1, 2)],), {"iterations": -1}, "iterations"),
        ((nx.path_graph(2),), {"seeds": ["1"]}, "not a node"),
        ((nx.path_graph(2),), {"level": "host"}, "no option"),
        ((nx.MultiDiGraph([(1, 2, {"weight": 5}), (1, 2, {"weight": -1})]),), {}, "from 1 to 2 has the weight -1"),
        ((nx.DiGraph([(1, 2, {"weight": "heavy"})]),), {}, "not a number"),
    ],
)
def test_bad_input_is_refused(arguments, options, reason):
    with pytest.raises(liverank.InputError, match=reason):
        liverank.rank(*arguments, **options)


def test_the_import_is_light():
    code = "import sys, liverank; print(*sys.modules); liverank.rank([(1, 2)]); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    imported, used = (set(line.split()) for line in output.splitlines())
    assert not imported & {"numpy", "numba", "polars", "httpx"}
    assert not used & {"pandas", "networkx", "aiokafka", "redis", "faust", "stream", "batch", "serving"}


def test_a_crawl_export_in_a_frame_is_ranked_as_the_command_ranks_its_file(tmp_path):
    subprocess.run([sys.executable, EXAMPLES], cwd=tmp_path, check=True)
    file = tmp_path / "all_inlinks.csv"
    expected = ranks_in_csv(command("rank", file, "--position-weight", "--out", "-").stdout)
    for links in (file, pd.read_csv(file), pl.read_csv(file)):
        assert liverank.rank(links, position_weight=True) == pytest.approx(expected)
    assert liverank.rank(file) != pytest.approx(expected)
    assert liverank.rank(file, position_weight={"footer": 0}).top(99)[-1][0] == "https://shop.example/privacy"


def test_hosts_from_rows():
    rows = [("http://a.test/1", "http://b.test/"), ("http://a.test/2", "http://a.test/1"), ("http://c.test/", "x")]
    expected = Replay([link("a.test", "b.test"), {"type": "page", "page": "c.test"}], seeds={"a.test": 1}).ranks()
    check(liverank.rank(rows, level="host", seeds=["http://a.test/1"]), expected)


def test_seeds_as_a_series_of_weights_or_of_pages():
    links = pd.DataFrame({"source": [1, 2, 3, 3], "target": [2, 3, 1, 2]})
    assert liverank.rank(links, seeds=links["target"].value_counts()) == liverank.rank(links, seeds={2: 2, 3: 1, 1: 1})
    assert liverank.rank(links, seeds=links["source"][2:]) == liverank.rank(links, seeds=[3])
    with pytest.raises(liverank.InputError, match="seeds must be"):
        liverank.rank(links, seeds=pd.DataFrame([[3, 1.0]], columns=[1, 2]))


def test_names_in_a_pandas_index_or_in_the_first_row():
    rows = [("a", "b"), ("b", "c")]
    counted = pd.DataFrame(rows, columns=["source", "target"]).assign(n=1, m=2).groupby(["source", "target"]).sum()
    for frame in (counted, counted.reset_index("target")[["target", "n"]], pd.DataFrame([("from", "to"), *rows])):
        assert liverank.rank(frame) == pytest.approx(dict(liverank.rank(rows)), abs=1e-6)


@pytest.mark.parametrize(
    ("links", "message"),
    [(({1, 2}, [3, 4]), "sources must be an array"), (([1], {3: 4}), "targets must be"), ([np.eye(3)], "a matrix")],
)
def test_what_would_be_misread_as_links_is_refused(links, message):
    with pytest.raises(liverank.InputError, match=message):
        liverank.rank(*links)
