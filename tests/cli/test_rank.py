"""`liverank rank`, run in this process."""

import json

import igraph
import polars as pl
import pytest
from typer.testing import CliRunner

from liverank.errors import InputError
from liverank_cli.main import build_app
from tests.support.cluster import liverank, ranks_in_csv
from tests.support.reference import HAND_CASES, Replay, assert_ranks, case_events


@pytest.fixture
def rank(tmp_path):
    """Ranks rows of (source, target[, weight]). Returns all ranks and their bound."""

    def run(rows, *flags):
        path = tmp_path / "links.csv"
        path.write_text("source,target,weight\n" + "".join(",".join(map(str, (*row, 1)[:3])) + "\n" for row in rows))
        arguments = ["rank", str(path), "--json", "--limit", "1000", *map(str, flags)]
        answer = json.loads(CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout)
        return {page["page"]: page["rank"] for page in answer["ranks"]}, answer["error_bound"]

    return run


@pytest.mark.parametrize("case", HAND_CASES)
def test_ranks_worked_out_by_hand(rank, case):
    flags, links, expected = HAND_CASES[case]
    rows = [(s, t, w) for s, out in Replay(case_events(links)).links.items() for t, (w, _) in out.items()]
    assert_ranks(*rank(links if case == "repeat" else rows, *flags), expected, 1e-6, slack=0)


def test_the_textbook_step(rank):
    ranks, bound = rank(["bc", "ba", "ca", "da", "db", "dc"], "--iterations", 1, "--damping", 1)
    assert ranks == pytest.approx({"a": 25 / 48, "b": 7 / 48, "c": 13 / 48, "d": 3 / 48}, abs=1e-15)
    assert bound == 2


@pytest.mark.parametrize("steps", [0, 1, 5, 60])
def test_plain_steps_report_a_bound_that_holds(rank, steps):
    _, links, expected = HAND_CASES["seed"]
    assert_ranks(*rank(links, "--seed", "b", "--iterations", steps), expected, 2 if steps < 60 else 0.01, slack=0)


def test_the_last_weight_of_a_repeated_link_counts_and_spellings_of_a_url_are_one_page(rank):
    ranks, _ = rank([("HTTP://S.test", "b", 9), ("http://s.test/#x", "c", 1), ("http://s.test/", "b", 1)])
    assert ranks == pytest.approx({"http://s.test/": 20 / 77, "b": 57 / 154, "c": 57 / 154})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--seed", "z"), "the seed 'z' is not a page"),
        (("--damping", 1), "below 1"),
        (("--damping", "nan"), "below 1"),
        (("--tolerance", 0), "--tolerance"),
        (("--out", "missing/ranks.csv"), "does not exist"),
    ],
)
def test_refusals(rank, flags, message):
    with pytest.raises(InputError, match=message):
        rank(["ab"], *flags)


def test_output_files_and_pipes(tmp_path):
    piped = liverank("rank", "-", "--out", "-", input="1 3\n1 2\n").stdout
    assert piped.splitlines()[0] == "page,rank,score"
    assert list(ranks_in_csv(piped)) == ["2", "3", "1"]
    (links := tmp_path / "links.txt").write_text("1 3\n1 2\n")
    assert liverank("rank", links, "--out", tmp_path / "r.parquet").stdout.splitlines()[1].split() == [
        "1",
        "0.37013",
        "100.0",
        "2",
    ]
    assert dict(pl.read_parquet(tmp_path / "r.parquet")["page", "rank"].rows()) == ranks_in_csv(piped)
    refused = liverank("rank", links, "--out", links, check=False)
    assert (refused.returncode, links.read_text()) == (2, "1 3\n1 2\n")


@pytest.mark.parametrize(
    ("given", "published", "steps"),
    [
        ("pr-dir-input", "pr-dir-output", 14),
        ("pr-undir-input", "pr-undir-output", 26),
        ("example-directed-input", "example-directed-PR", 2),
        ("example-undirected-input", "example-undirected-PR", 2),
    ],
)
def test_ldbc_answers(rank, public_data, given, published, steps):
    def rows(name):
        return [line.split() for line in (public_data / "answers" / "ldbc" / name).read_text().splitlines() if line]

    ranks, _ = rank([(row[0], target) for row in rows(given) for target in row[1:]], "--iterations", steps)
    assert ranks == pytest.approx({page: float(value) for page, value in rows(published)}, rel=1e-4)


def test_the_answers_that_peers_publish(rank, public_data, tmp_path):
    cases = json.loads((public_data / "answers" / "peers.json").read_text())
    assert len(cases) == 10
    for case in cases:
        flags, weights = ["--damping", case["damping"]], {}
        if seeds := case["personalization"]:
            (tmp_path / "seeds.csv").write_text("page,weight\n" + "".join(f"{p},{w}\n" for p, w in seeds.items()))
            flags += ["--seeds", tmp_path / "seeds.csv"]
        for source, target, weight in case["edges"]:
            weights[source, target] = weights.get((source, target), 0) + weight
        ranks, _ = rank([(*ends, weight) for ends, weight in weights.items()], *flags)
        published = {page: value / case["published_scale"] for page, value in case["published"].items()}
        assert ranks == pytest.approx(published, abs=case["max_abs_gap_to_exact"] + 1e-6), case["name"]


def test_a_real_graph_against_igraph(public_data):
    path = public_data / "graphs" / "wikispeedia.tsv"
    graph = igraph.Graph.TupleList(pl.read_csv(path, separator="\t").rows(), directed=True)
    ranks = ranks_in_csv(liverank("rank", path, "--out", "-").stdout)
    assert_ranks(ranks, 1e-6, dict(zip(graph.vs["name"], graph.pagerank(), strict=True)), 1e-6)
    assert list(ranks)[:3] == ["United_States", "France", "Europe"]


@pytest.mark.parametrize(
    ("links", "order", "scores"),
    [
        ("b c\nc a\na b\n", "abc", [100, 100, 100]),
        ("h c\nh b\nh a\nc b\nb a\na c\n", "abch", [100, 100, 100, 0]),
        ("c b\nb c\nb a\n", "bac", [100, 0, 0]),
    ],
)
def test_equal_ranks_go_by_name_and_score_alike(tmp_path, links, order, scores):
    (tmp_path / "links.txt").write_text("from to\n" + links)
    shown = json.loads(CliRunner().invoke(build_app(), ["rank", str(tmp_path / "links.txt"), "--json"]).stdout)["ranks"]
    assert [(page["page"], page["score"]) for page in shown] == list(zip(order, scores, strict=True))
