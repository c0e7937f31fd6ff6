"""The questions on one graph that two batch workers share. The tests run in order, and later ones change it."""

import asyncio
import json
import random
import sys
from types import SimpleNamespace

import pytest

from liverank.settings import Service
from liverank.view.store import Store
from serving.survey import what_if
from serving.survey.index import level_reader
from tests.questions.checks import assert_moves, assert_why, edited
from tests.questions.sites import replay_at, web_events
from tests.support.cluster import PATIENCE_S, Cluster, eventually, frozen, ranks_in_csv
from tests.support.reference import Replay, assert_ranks, link

LEVELS = ("page", "host", "domain")
WAIT = {"wait": True, "timeout": PATIENCE_S}
# Takes the ways of a large graph for the pages, and those of a small one for the sites.
_AS_IF_LARGE = """
from batch.survey import links, ranks
links._LINKS_PER_WAVE, ranks._MOST_GATHERED = 700, 1500
import liverank_cli.__main__
"""
HUB, DOOMED = "https://a.com/hub", "https://doomed.org/"


@pytest.fixture(scope="module")
def web(servers, tmp_path_factory):
    events = web_events(random.Random(1), 4000, 1500)
    events += [link(HUB, f"https://c.co.uk/leaf{number}", 1 + number % 7) for number in range(40)]
    events += [link(f"https://c.co.uk/leaf{number}", DOOMED) for number in range(10)]
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 3) as cluster:
        workers = [cluster.start("batch", "worker", program=[sys.executable, "-c", _AS_IF_LARGE]) for _ in range(2)]
        cluster.await_workers([cluster.start("stream", "worker"), *workers])
        assert cluster.http.get("/v1/top", params={"level": "host"}).status_code == 503
        cluster.post(events)
        cluster.run_batch()
        yield SimpleNamespace(cluster=cluster, events=events, workers=workers)


@pytest.mark.parametrize("level", LEVELS[1:])
def test_site_ranks_match_igraph_through_every_door(web, level):
    cluster, expected = web.cluster, replay_at(level, web.events).ranks()
    ranks, bound = cluster.export(level=level)
    assert_ranks(ranks, bound, expected, 1e-6)
    assert [row["page"] for row in cluster.get("/v1/top", level=level, limit=5)["ranks"]] == list(ranks)[:5]
    site = {"host": "x.b.co.uk", "domain": "b.co.uk"}[level]
    found = cluster.get("/v1/rank", level=level, page="https://X.b.co.uk:8080/any")
    assert (found["page"], found["rank"], found["layer"]) == (site, pytest.approx(ranks[site]), "batch")
    many = cluster.http.post("/v1/rank", params={"level": level}, json={"pages": ["nowhere.net", site]}).json()
    assert [row["rank"] for row in many["ranks"]] == [None, found["rank"]]
    assert cluster.http.get("/v1/top", params={"level": level, "layer": "live"}).status_code == 400


@pytest.mark.parametrize("level", LEVELS)
def test_why_accounts_for_every_link(web, level):
    replay = replay_at(level, web.events)
    ranks = replay.ranks()
    for page in sorted(ranks, key=ranks.get, reverse=True)[:: len(ranks) // 12]:
        assert_why(web.cluster.get("/v1/why", page=page, level=level, limit=1000), replay, ranks)
    assert web.cluster.http.get("/v1/why", params={"page": "nowhere.net", "level": level}).status_code == 404


@pytest.mark.parametrize("level", LEVELS)
def test_what_if_on_the_served_graph_matches_a_recomputation(web, level):
    replay, choose = replay_at(level, web.events), random.Random(2).choice
    before, links = replay.ranks(), [(source, target) for source, out in replay.links.items() for target in out]
    unlink = [choose(links), *([(HUB, "https://c.co.uk/leaf39")] if level == "page" else [])]
    added = [(choose(links)[0], "new.example"), (links[0][1], links[0][0])]
    body = {key: [{"source": s, "target": t} for s, t in pairs] for key, pairs in (("link", added), ("unlink", unlink))}
    found = web.cluster.http.post("/v1/what-if", params={"level": level, "limit": 20}, json=body).json()
    assert_moves(found, before, edited(replay, added, unlink), 20)
    assert found["error_bound"] < 2e-6
    assert web.cluster.http.post("/v1/what-if", json={"unlink": [{"source": HUB, "target": HUB}]}).status_code == 400


@pytest.mark.parametrize("cells", [1, 2])
def test_what_if_past_its_budget_stays_within_the_bound_that_it_reports(web, cells, monkeypatch):
    cluster, replay = web.cluster, Replay(web.events)
    added = [("https://c.co.uk/leaf30", max(replay.links, key=lambda page: len(replay.links[page])))]

    async def ask():
        async with Store(Service(cluster.kafka, cluster.redis_url, cluster.graph)) as store:
            return await what_if.try_edits(await level_reader(store, "page"), added, [], 100)

    monkeypatch.setattr(what_if, "_MOST_CELLS", cells)
    monkeypatch.setattr(what_if, "_ROUNDS", 2)
    found, after = asyncio.run(ask()), edited(replay, added, [])
    assert found.gainers[0].page == added[0][1]
    error = sum(abs(move.after - after[move.page]) for move in found.gainers + found.losers)
    assert error < found.error_bound
    assert 1e-5 < found.error_bound < 0.01


def test_seed_sets_rank_beside_the_plain_ranks(web):
    cluster, seeds = web.cluster, [{"page": HUB, "weight": 4}, "https://c.co.uk/leaf3", "y.b.co.uk"]
    assert cluster.http.put("/v1/seeds/trust", params=WAIT, json={"seeds": seeds}).status_code == 200
    found = {
        "page": {HUB: 4, "https://c.co.uk/leaf3": 1},
        "host": {"a.com": 4, "c.co.uk": 1, "y.b.co.uk": 1},
        "domain": {"a.com": 4, "c.co.uk": 1, "b.co.uk": 1},
    }
    for level in LEVELS:
        expected = replay_at(level, web.events, found[level]).ranks()
        assert_ranks(*cluster.export(level=level, seeds="trust"), expected, 1e-6)
    assert_ranks(*cluster.export(layer="batch"), Replay(web.events).ranks(), 1e-6)
    listed = json.loads(cluster.run("seeds", "add", "absent", "https://nowhere.net/", "--wait", "--json").stdout)
    assert listed["sets"] == [
        {"name": "absent", "seeds": 1, "found": {}},
        {"name": "trust", "seeds": 3, "found": {level: len(seeds) for level, seeds in found.items()}},
    ]
    assert "no seed of the set" in cluster.http.get("/v1/top", params={"seeds": "absent"}).json()["detail"]
    assert cluster.http.delete("/v1/seeds/absent").status_code == 202
    assert cluster.http.delete("/v1/seeds/absent").status_code == 404
    assert cluster.http.put("/v1/seeds/x", json={"seeds": [{"page": "a", "weight": 0}]}).status_code == 400


def test_history_and_movers_outlive_a_worker_and_redis(web):
    cluster, first = web.cluster, web.cluster.get("/v1/movers")["generation"]
    before = {level: replay_at(level, web.events).ranks() for level in LEVELS}
    changes = [{"type": "remove", "page": f"https://c.co.uk/leaf{number}"} for number in range(10)]
    changes += [link(page, "https://rising.net/") for page in sorted(before["page"])[-200:] if "leaf" not in page]
    web.events += changes
    cluster.post(changes)
    assert cluster.http.post("/v1/batch/runs").status_code == 202
    eventually(lambda: cluster.status()["generation"] > first, pause=0.01)
    cluster.kill(web.workers[0])  # as the survey begins
    eventually(lambda: cluster.get("/v1/movers")["generation"] > first)
    cluster.run_batch()  # which forgets the name of the page that has gone
    with frozen([web.workers[1].pid]):
        cluster.empty_redis()
        statuses = [cluster.http.get("/v1/movers").status_code]
    eventually(lambda: statuses.append(cluster.http.get("/v1/movers").status_code) or statuses[-1] == 200)
    assert set(statuses) == {503, 200}

    for level in LEVELS:
        moved = cluster.get("/v1/movers", level=level, since=first, limit=5)
        assert_moves(moved, before[level], replay_at(level, web.events).ranks(), 5)
    losers = cluster.get("/v1/movers", since=first, limit=100)["losers"]
    assert [move["after"] for move in losers if move["page"] == DOOMED] == [None]
    past = {each["generation"]: each["rank"] for each in cluster.get("/v1/history", page=DOOMED)["history"]}
    assert past[first] == pytest.approx(before["page"][DOOMED], rel=1e-5)
    assert past[max(past)] is None
    rising = cluster.get("/v1/history", page="rising.net", level="host")["history"]
    assert rising[0]["rank"] is None
    assert rising[-1]["rank"] == pytest.approx(cluster.export(level="host")[0]["rising.net"])
    assert cluster.get("/v1/movers")["gainers"] == []
    assert cluster.get("/v1/rank", page=HUB, seeds="trust")["score"] == 100


def test_the_commands_print_what_rest_answers(web):
    cluster = web.cluster
    for words, path, params in (
        (["why", HUB, "--limit", 3], "/v1/why", {"page": HUB, "limit": 3}),
        (["history", "a.com", "--level", "domain"], "/v1/history", {"page": "a.com", "level": "domain"}),
        (["top", "--level", "host", "--seed-set", "trust"], "/v1/top", {"level": "host", "seeds": "trust"}),
    ):
        assert json.loads(cluster.run(*words, "--json").stdout) == cluster.get(path, **params)
    first = cluster.get("/v1/history", page=HUB)["history"][0]["generation"]
    assert "rising.net" in cluster.run("movers", "--level", "host", "--since", first).stdout.splitlines()[1]
    assert ranks_in_csv(cluster.run("export", "--level", "domain").stdout) == cluster.export(level="domain")[0]


def test_what_is_kept_is_bounded_and_can_be_turned_off(web):
    cluster, replay = web.cluster, Replay(web.events)
    ranks = replay.ranks()
    cluster.run("keep", "--history", 2, "--links", 5, "--wait")
    assert len(cluster.get("/v1/history", page=HUB)["history"]) == 2
    for page in (HUB, "https://rising.net/", max(ranks, key=ranks.get)):
        assert_why(cluster.get("/v1/why", page=page, limit=100), replay, ranks, kept=5)
    assert cluster.http.get("/v1/why", params={"page": HUB, "offset": 5}).status_code == 400

    added = [("https://rising.net/", HUB)]  # whose links are now too many to push along
    found = cluster.http.post("/v1/what-if", json={"link": [{"source": s, "target": t} for s, t in added]}).json()
    after = edited(replay, added, [])
    assert 1e-3 < sum(abs(move["after"] - after[move["page"]]) for move in found["gainers"]) < found["error_bound"] < 2

    cluster.run("keep", "--history", 0, "--links", 0, "--no-sites")
    cluster.http.delete("/v1/seeds/trust", params=WAIT)
    for path in ("/v1/why?page=a", "/v1/movers", "/v1/top?level=host"):
        assert "liverank keep" in cluster.http.get(path).json()["detail"]
    tables = cluster.redis.keys(f"liverank:{cluster.graph}:*}}:survey:*")
    assert [cluster.redis.hlen(table) for table in tables if cluster.redis.ttl(table) == -1] == [1, 1, 1]


def test_a_graph_with_seeds_of_its_own_and_at_first_no_urls(new_cluster, tmp_path):
    cluster, path = new_cluster("--partitions", 2, "--seed", "a.com"), tmp_path / "links.csv"
    cluster.start_workers(batch=1)
    cluster.run_batch()
    assert "no seed is named by an http" in cluster.http.get("/v1/top?level=host").json()["detail"]
    found = cluster.get("/v1/why", page="a.com")
    assert (found["rank"], found["from_restarts"], found["position"], found["in_links"]) == (1, 1, 1, [])

    pairs = [("a.com", "x"), ("https://www.a.com/", "https://d.com/"), ("https://c.com/", "https://a.com/")]
    path.write_text("source,target\n" + "".join(f"{source},{target}\n" for source, target in pairs))
    cluster.run("ingest", path)
    cluster.run_batch()
    events = [link(*pair) for pair in pairs]
    for level in LEVELS:
        replay = replay_at(level, events, {"a.com": 1})
        assert_ranks(*cluster.export(level=level), replay.ranks(), 1e-6)
        assert_why(cluster.get("/v1/why", page="a.com", level=level), replay, replay.ranks())
    replay, added = Replay(events, seeds={"a.com": 1}), [("x", "y")]
    found = cluster.http.post("/v1/what-if", json={"link": [{"source": "x", "target": "y"}]}).json()
    assert_moves(found, replay.ranks(), edited(replay, added, []), 10)
