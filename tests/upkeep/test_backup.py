"""One graph with something of everything, backed up while it runs and restored to other graphs."""

import json
import random
import time
from contextlib import ExitStack

import pytest

from tests.support.cluster import Cluster, eventually
from tests.support.reference import Replay, assert_ranks, link, random_events

MODEL = "--damping", "0.7", "--seed", "p1", "--seed", "https://a.test/0"
SEEDS = {"p1": 1, "https://a.test/0": 1}
NOW_S = int(time.time())
PAGES = [f"https://{host}.test/{number}" for host in "abc" for number in range(10)]
QUESTIONS = [
    *(("/v1/visitors", {"by": by}) for by in ("date", "hour", "segment", "host", "ip")),
    *(("/v1/visitors", {"page": page, "by": "segment"}) for page in PAGES[:8]),
    ("/v1/visitors", {"window": "1h"}),
    ("/v1/visitors", {"ip": "192.0.2.3", "host": "a.test"}),
    *(("/v1/distinct", {"of": of, "host": f"{host}.test"}) for of in ("pages", "linking-hosts") for host in "abc"),
    *(("/v1/trending", {"by": by, "limit": 1000}) for by in ("visits", "searches", "visitors")),
    *(("/v1/seen", {"page": page}) for page in ("p1", *PAGES[:8], "never")),
    ("/v1/suggest/rules", {}),
]


def page(name, links, time):
    return {"type": "page", "page": name, "links": links, "time": time}


def traffic(choose):
    for _ in range(300):
        who = {"visitor": f"v{choose.randrange(60)}", "time": NOW_S - choose.choice([10, 20, 9000, 200_000])}
        where = {"page": choose.choice(PAGES), "ip": f"192.0.2.{choose.randrange(9)}", "segment": choose.choice("xy")}
        yield {"type": "visit", **who, **where}
        yield {"type": "search", "query": f"query {choose.choice(['one', 'two', 'three', 'secret'])}", **who}


def answers(cluster):
    """Without the notes on limits, which another partition count adds to."""
    found = [cluster.get(path, **params) for path, params in QUESTIONS]
    return [{key: value for key, value in answer.items() if key != "limits"} for answer in found]


def suggestions(cluster):
    return {found["text"]: found["weight"] for found in cluster.get("/v1/suggest", q="query")["suggestions"]}


def gains(cluster):
    return {found["item"]: found["count"] for found in cluster.get("/v1/trending", by="links", limit=1000)["items"]}


@pytest.fixture(scope="module")
def source(servers, tmp_path_factory):
    """Part of it is in a base and in snapshots, and part only in the topics' tails."""
    folder, choose = tmp_path_factory.mktemp("source"), random.Random(6)
    with Cluster(servers, folder, "--partitions", 2, *MODEL) as cluster:
        cluster.start_workers(stream=1, batch=1)
        web = [link(source, choose.choice(PAGES)) for source in PAGES * 2] + [link("p1", "kept"), link("kept", "gone")]
        dated = [page("kept", ["new"], NOW_S), {"type": "remove", "page": "gone", "time": NOW_S}]
        early, late = [*random_events(choose, 400, 40), *web, *dated], list(random_events(choose, 200, 60))
        cluster.post([*early, *traffic(choose)])
        cluster.produce([{"type": "link", "source": "mended"}])
        assert cluster.http.put("/v1/suggest/blocked", params={"text": "secret"}).is_success
        assert cluster.http.post("/v1/crawl", json={"seeds": [f"{cluster.http.base_url}/"]}).is_success
        cluster.run("seeds", "add", "few", "p2")
        cluster.run_batch()
        cluster.run("trim")
        cluster.post([*late, *traffic(choose)])
        cluster.file, cluster.events = folder / "graph.backup", early + late
        cluster.run("backup", cluster.file)
        cluster.run_batch()
        cluster.answers, cluster.suggestions, cluster.gains = answers(cluster), suggestions(cluster), gains(cluster)
        cluster.stop()
        yield cluster


def assert_restored(cluster, source):
    assert_ranks(*cluster.export(layer="live"), Replay(source.events, 0.7, SEEDS).ranks(), 1e-3)
    for question, found, expected in zip(QUESTIONS, answers(cluster), source.answers, strict=True):
        assert found == expected, question
    assert gains(cluster).items() >= source.gains.items()
    assert cluster.status()["crawl"]["state"] == "running"
    assert ["mended" in letter["value"] for letter in json.loads(cluster.run("dead-letters", "--json").stdout)] == [
        True
    ]

    # These have the very offsets that the first events of the old graph had.
    stale = [page("kept", ["stale"], NOW_S - 1), page("gone", ["stale"], NOW_S - 1)]
    cluster.post([link("p1", "after"), *stale, {"type": "visit", "page": "after", "visitor": "w"}])
    assert cluster.get("/v1/visitors", page="after")["estimate"] == 1
    cluster.run_batch()
    assert_ranks(
        *cluster.export(layer="batch"), Replay([*source.events, link("p1", "after")], 0.7, SEEDS).ranks(), 1e-6
    )
    assert cluster.get("/v1/top", seeds="few")["ranks"][0]["page"] == "p2"
    assert len(source.suggestions) == 3
    assert eventually(lambda: suggestions(cluster)) == pytest.approx(source.suggestions, rel=1e-3)


def test_a_restore_to_another_partition_count_under_running_workers(source, new_cluster):
    cluster = new_cluster("--partitions", 3, *MODEL)
    cluster.start_workers(stream=1, batch=1)
    cluster.settle()
    said = cluster.run("restore", source.file).stderr
    assert "Left out: Visitors by page" in said and "Left out: `seen`" in said and "being served" in said
    assert_restored(cluster, source)
    refused = cluster.run("restore", source.file, check=False)
    assert (refused.returncode, "already has data" in refused.stderr) == (2, True)


def test_a_restore_makes_the_graph_as_it_was_but_only_from_a_whole_file(source, servers, tmp_path):
    cluster = Cluster(servers, tmp_path)
    (cut := tmp_path / "cut.backup").write_bytes(source.file.read_bytes()[:-1])
    assert "cut off" in cluster.run("restore", cut, check=False).stderr
    assert "has no graph" in cluster.run("backup", tmp_path / "nothing", check=False).stderr
    assert cluster.run("restore", source.file).stderr.count("Left out") == 1  # earlier runs' ranks
    with ExitStack() as running:
        running.enter_context(cluster).start_workers(stream=1, batch=1)
        cluster.settle()
        eventually(lambda: cluster.http.get("/v1/top", params={"layer": "live"}).is_success and cluster.settle())
        assert cluster.shares("stream") == [[0, 1]]
        assert_restored(cluster, source)
    assert source.file.stat().st_mode & 0o077 == 0


def test_another_model_and_another_kind_of_file_stay_as_they_are(source, servers, tmp_path):
    cluster = Cluster(servers, tmp_path)
    cluster.run("init", "--partitions", 1)
    assert "(damping 0.7 and 2 seeds)" in cluster.run("restore", source.file, check=False).stderr
    (links := tmp_path / "links.csv").write_text("a,b\n")
    assert "is not a backup" in source.run("backup", links, check=False).stderr
    assert links.read_text() == "a,b\n"
