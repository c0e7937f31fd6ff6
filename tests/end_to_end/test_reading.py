import io
import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import polars as pl
import pytest

from tests.support.reference import link, random_events


def test_one_page(service):
    before = datetime.now(UTC).replace(microsecond=0)
    service.post([link("a", "b"), link("a", "c"), link("b", "c")])
    a, b, c = (service.get("/v1/rank", page=page) for page in "abc")
    assert set(b) == {"page", "rank", "score", "error_bound", "layer", "as_of", "generation"}
    assert (a["score"], c["score"]) == (0, 100)
    assert b["score"] == pytest.approx(100 * math.log(b["rank"] / a["rank"]) / math.log(c["rank"] / a["rank"]), abs=0.1)
    assert before <= datetime.fromisoformat(b["as_of"]) <= datetime.now(UTC)
    missing = service.http.get("/v1/rank", params={"page": "nowhere"})
    assert (missing.status_code, missing.headers["content-type"]) == (404, "application/problem+json")


def test_the_layer_that_knows_most_answers(service):
    service.post([link("a", "b")])
    generation = service.run_batch()["generation"]
    answer = service.get("/v1/rank", page="a")
    assert (answer["layer"], answer["generation"] >= generation) == ("batch", True)
    assert service.get("/v1/rank", page="a", layer="live")["layer"] == "live"
    service.post([link("b", "new")])
    assert service.get("/v1/rank", page="new")["layer"] == "live"
    assert service.http.get("/v1/rank", params={"page": "new", "layer": "batch"}).status_code == 404


def test_names(service):
    url, formula = "HTTP://Example.ORG:80/a/../Ab?x#top", "=1+1"
    service.post(
        [link(url, 9007199254740993), link("007", 7), link("http://example.org/Ab?x", formula), link("\x1b[2J", "é")]
    )
    asked = ["http://example.org/Ab?x#other", "http://example.org/ab?x", "9007199254740993", 7, "007", formula]
    ranks = service.http.post("/v1/rank", json={"pages": asked}).json()["ranks"]
    assert [rank["page"] for rank in ranks] == ["http://example.org/Ab?x", *map(str, asked[1:])]
    assert [rank["rank"] is None for rank in ranks] == [False, True, False, False, False, False]
    assert service.status()["pages"] == 7
    assert "'=1+1" in service.export()[0]
    assert formula in pl.read_parquet(io.BytesIO(service.http.get("/v1/export?format=parquet").content))["page"]
    assert "\\x1b[2J" in service.run("top").stdout


def test_top_pages_agree_with_the_export_and_ties_go_by_name(service):
    service.post([*random_events(random.Random(6), 4000, 2000), *(link("hub", f"leaf {n}") for n in range(500))])
    service.run_batch()
    everything = list(service.export(layer="batch")[0].items())
    assert everything == sorted(everything, key=lambda page: (-page[1], page[0]))
    first_leaf = next(place for place, (page, _) in enumerate(everything) if page.startswith("leaf"))
    for offset, limit in ((0, 10), (37, 200), (first_leaf - 2, 5), (len(everything) - 3, 10)):
        ranks = service.get("/v1/top", offset=offset, limit=limit, layer="batch")["ranks"]
        assert [rank["page"] for rank in ranks] == [page for page, _ in everything[offset : offset + limit]]
    assert json.loads(service.run("top", "--json", "--limit", 3).stdout)["ranks"][0]["page"] == everything[0][0]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda page: service.get("/v1/rank", page=page[0], layer="batch"), everything[:200]))
    assert [answer["rank"] for answer in answers] == pytest.approx([rank for _, rank in everything[:200]], rel=1e-12)


@pytest.mark.parametrize(
    "path",
    [
        "/v1/rank",
        "/v1/rank?page=a&layer=warm",
        "/v1/top?limit=0",
        "/v1/top?offset=9999&limit=2",
        "/v1/top?limit=x",
        "/v1/visitors?windw=1h",
        "/v1/suggest?q=a&knd=pages",
    ],
)
def test_a_bad_question_gets_a_problem_document(running, path):
    answer = running.http.get(path)
    assert (answer.status_code, answer.headers["content-type"]) == (400, "application/problem+json")
    assert answer.json()["status"] == 400


def test_status_and_health(service):
    service.run_batch()
    status = service.settle()
    assert (status["pages"], status["links"], status["lag"], status["error_bound"]) == (0, 0, 0, 0)
    for role in ("stream", "batch"):
        assert sorted(number for share in service.shares(role) for number in share) == list(range(8))
    shown = service.run("status").stdout
    assert all(worker["name"] in shown for worker in status["workers"])
    assert f"generation {status['generation']} finished" in shown
    assert (service.get("/healthz"), service.get("/readyz")) == ({"status": "alive"}, {"status": "ready"})


def test_the_openapi_document_is_whole(running):
    document = running.get("/openapi.json")
    assert {"/v1/events", "/v1/rank", "/v1/top", "/v1/export", "/v1/status", "/v1/batch/runs"} <= set(document["paths"])
    named = {part.partition('"')[0] for part in json.dumps(document).split("#/components/schemas/")[1:]}
    assert {"Link", "Rank", "Problem"} <= named <= set(document["components"]["schemas"])


def test_equal_ranks_all_score_100(service):
    service.post([link("b", "c"), link("c", "a"), link("a", "b")])
    service.run_batch()
    assert [rank["score"] for rank in service.get("/v1/top", layer="live")["ranks"]] == [100] * 3
    assert [(rank["page"], rank["score"]) for rank in service.get("/v1/top")["ranks"]] == [(p, 100) for p in "abc"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [({"host": "rebound.example"}, 421), ({"origin": "https://other.example"}, 403), ({"origin": "null"}, 403)],
)
def test_a_page_from_elsewhere_can_neither_read_nor_write(running, headers, status):
    assert running.http.get("/v1/top", headers=headers).status_code == status
    assert running.http.post("/v1/batch/runs", headers=headers).status_code == status
    own = {"host": "localhost:8000", "origin": "http://localhost:8000"}
    assert running.http.get("/v1/top", headers=own).status_code == 200
