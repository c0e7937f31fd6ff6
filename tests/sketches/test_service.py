"""The sketches of a running service, through REST and the command line."""

import json
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from liverank.files.access_log import AccessLog
from liverank.files.source import Source
from tests.support.cluster import Cluster

SITE = "https://example.org"


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    with Cluster(servers, tmp_path_factory.mktemp("logs")) as running:
        assert running.http.get("/v1/visitors").status_code == 503
        running.start_workers(stream=1)
        running.settle()
        yield running


def top(cluster, **params):
    return [(found["item"], found["count"], found["error"]) for found in cluster.get("/v1/trending", **params)["items"]]


def near(exact):
    return pytest.approx(exact, rel=0.025, abs=1)


def test_a_real_access_log_against_exact_counts(cluster, public_data):
    """It comes first, since a log of 2015 expires with the first visit of today."""
    log = public_data / "formats/apache-access.log"
    cluster.run("ingest", log, log, "--site", SITE, "--wait")
    with ExitStack() as cleanup:
        visits = [row for batch in AccessLog(Source(log, cleanup), SITE).batches() for row in batch.iter_rows()]
    exact = defaultdict(lambda: defaultdict(set))
    for time_ms, page, client, segment in visits:
        moment = datetime.fromtimestamp(time_ms / 1000, UTC)
        groups = {"date": f"{moment:%Y-%m-%d}", "hour": f"{moment:%Y-%m-%dT%H}:00:00Z", "segment": segment}
        for by, group in (groups | {"host": "example.org", "ip": client, "page": page}).items():
            exact[by][group].add(client)
    for by in "date", "hour", "segment", "host", "ip":
        answer = cluster.get("/v1/visitors", by=by, limit=10_000)
        assert (answer["estimate"], answer["limits"]) == (near(len(exact["ip"])), [])
        found = {group["group"]: group["estimate"] for group in answer["groups"]}
        assert found == {group: near(len(clients)) for group, clients in exact[by].items()}
    for page, clients in exact["page"].items():
        assert cluster.get("/v1/visitors", page=page)["estimate"] == near(len(clients))
        assert cluster.get("/v1/seen", page=page)["seen"]
    assert cluster.get("/v1/distinct", of="pages", host="example.org")["estimate"] == near(len(exact["page"]))

    until_ms = sorted(visit[0] for visit in visits)[1000]
    recent = [visit for visit in visits if until_ms - 6 * 3_600_000 < visit[0] <= until_ms]
    period = {"window": "6h", "until": until_ms}
    assert cluster.get("/v1/visitors", **period)["estimate"] == near(len({visit[2] for visit in recent}))
    for by, column in ("visits", 1), ("visitors", 2):
        truth = Counter(visit[column] for visit in visits)
        assert {item: (count, error) for item, count, error in top(cluster, by=by, limit=1000)} == {
            item: (count, 0) for item, count in truth.items()
        }
        truth, found = Counter(visit[column] for visit in recent), top(cluster, by=by, limit=1000, **period)
        assert all(count - error <= truth[item] <= count for item, count, error in found)
        assert truth.keys() <= {item for item, _, _ in found}


def test_events_reach_every_answer_and_command(cluster):
    now, home, odd = time.time(), "https://a.org/", "esc\x1b[2J"
    visit = {"type": "visit", "page": home, "segment": "mobile"}
    cluster.post(
        [
            *({**visit, "visitor": number, "ip": "192.0.2.7"} for number in range(3)),
            {**visit, "ip": "::ffff:192.0.2.8", "time": now - 7200, "segment": odd},
            *({"type": "link", "source": f"https://{host}.org/x", "target": home} for host in "abcc"),
            *({"type": "search", "query": "Page rank", "visitor": visitor} for visitor in "xyz"),
            {"type": "search", "query": "my secret", "visitor": "x"},
        ]
    )
    questions = {3: {"window": "1h"}, 4: {"page": "https://A.org"}, 1: {"ip": "192.0.2.8", "host": "a.org"}}
    assert all(cluster.get("/v1/visitors", **params)["estimate"] == count for count, params in questions.items())
    assert cluster.get("/v1/distinct", of="linking-hosts", host="a.org")["estimate"] == 2
    assert top(cluster, by="links", window="1h") == [(home, 3, 0)]
    assert top(cluster, by="visits", window="90s") == [(home, 3, 0)]
    assert top(cluster, by="searches") == [("Page rank", 3, 0)]
    assert cluster.get("/v1/seen", page="https://c.org/x")["seen"]
    assert not cluster.get("/v1/seen", page="https://d.org/x")["seen"]

    lines = cluster.run("visitors", "--by", "segment", "--host", "a.org").stdout.splitlines()
    assert [line.split()[::2] for line in lines[1:]] == [["3", "mobile"], ["1", r"esc\x1b[2J"], ["4", "(all)"]]
    assert cluster.run("trending", "--by", "links").stdout.splitlines()[1].split() == ["1", "3", "0", home]
    assert cluster.run("seen", home).stdout.splitlines()[1].split() == ["yes", "0.1%", home]
    assert json.loads(cluster.run("distinct", "--host", "a.org", "--json").stdout)["estimate"] == 2


def test_a_deleted_or_blocked_query_leaves_its_place_in_the_top_searches_to_the_next(cluster):
    visitors_by_query = {"Oops": 9, "very rude": 8, "fine": 7}
    cluster.post([{"type": "search", "query": q, "visitor": v} for q, n in visitors_by_query.items() for v in range(n)])
    cluster.http.delete("/v1/suggest", params={"text": "oops"})
    cluster.http.put("/v1/suggest/blocked", params={"text": "rude"})
    assert top(cluster, by="searches", limit=1) == [("fine", 7, 0)]
    assert cluster.run("trending", "--by", "searches").stdout.splitlines()[1].split() == ["1", "7", "0", "fine"]
    cluster.http.delete("/v1/suggest/rules", params={"text": "oops"})
    assert top(cluster, by="searches", limit=1) == [("Oops", 9, 0)]


@pytest.mark.parametrize(
    "request_",
    [
        *(f"visitors?{query}" for query in ("window=soon", "until=x", "date=1", "ip=x", "host=%20", "by=x", "page=")),
        *("trending?by=x", "trending?limit=1001", "distinct?of=x", "seen?page="),
    ],
)
def test_a_wrong_question_is_refused_by_name(cluster, request_):
    response = cluster.http.get(f"/v1/{request_}")
    assert response.status_code == 400 and request_.partition("?")[2].partition("=")[0] in response.json()["detail"]
