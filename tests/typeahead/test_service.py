"""Suggestions from real workers, through REST and the command line."""

import json
import time
from xml.etree import ElementTree

import pytest

from tests.support.cluster import eventually

LISTED = {
    "new york": 900, "new york times": 500, "newton": 700, "yorkshire": 30, "Crème brûlée": 80, "Österreich": 70,
    "c++ tutorial": 60, "c# tutorial": 50, "北京天气": 40, "한국 날씨": 20, "page rank": 10, "<b>bold</b>": 5,
} | {f"weather {number}": 1000 + number for number in range(300)}  # fmt: skip
PAGES = [
    "https://docs.example.org/guide/install",
    "https://www.example.org/Caf%C3%A9",
    "United_States",
    "https://b.test/",
]


def texts(cluster, typed, **params):
    return [found["text"] for found in cluster.get("/v1/suggest", q=typed, **params)["suggestions"]]


def weights(cluster, typed, **params):
    return {found["text"]: found["weight"] for found in cluster.get("/v1/suggest", q=typed, **params)["suggestions"]}


def answers(cluster, typed, expected, **params):
    """Waits for an answer, through the time in which there is none."""

    def found():
        response = cluster.http.get("/v1/suggest", params={"q": typed, **params})
        assert response.status_code in (200, 503), response.text
        return [each["text"] for each in response.json().get("suggestions", [{"text": None}])] == expected

    eventually(found)


def searches(query, visitors, **more):
    return [{"type": "search", "query": query, "visitor": f"v{visitor}", **more} for visitor in visitors]


def test_the_batch_layer_alone_suggests_queries_and_pages(new_cluster, tmp_path):
    cluster = new_cluster("--partitions", 3)
    assert cluster.http.get("/v1/suggest?q=a").status_code == 503
    workers = cluster.start_workers(batch=2)
    log, links = tmp_path / "queries.tsv", tmp_path / "links.csv"
    log.write_text("query\tcount\n" + "".join(f"{query}\t{count}\n" for query, count in LISTED.items()))
    links.write_text("source,target\n" + "".join(f"{a},{b}\n" for at, a in enumerate(PAGES) for b in PAGES[:at]))
    cluster.run("ingest", log, links)
    answers(cluster, "newt", ["newton", "new york", "new york times"])  # the build starts by itself
    cluster.run("ingest", log)
    cluster.run("batch", "run")
    assert weights(cluster, "new") == pytest.approx({"new york": 900, "newton": 700, "new york times": 500})

    check_matching(cluster)
    check_pages(cluster)
    check_http(cluster)
    check_rules(cluster)

    cluster.kill(workers[0])
    cluster.empty_redis()
    answers(cluster, "new", ["newton"])
    cluster.run("suggest-restore", "YORK")
    cluster.run_batch()
    assert weights(cluster, "new") == pytest.approx({"new york": 900, "newton": 700, "new york times": 500})
    assert json.loads(cluster.run("suggest-rules", "--json").stdout) == {
        "deleted": ["creme brulee", "united_states"],
        "blocked": [],
    }
    assert cluster.run("suggest", "new ", "--limit", 1).stdout.split() == [
        "weight",
        "match",
        "text",
        "900",
        "exact",
        "new",
        "york",
    ]
    # Only the index in use is left of each kind.
    pattern = f"liverank:{cluster.graph}:suggest:*:*:*"
    eventually(lambda: len({key.rpartition(b":")[0] for key in cluster.redis.keys(pattern)}) == 2)


def check_matching(cluster):
    for typed, expected in {
        "creme": ["Crème brûlée"], "ö": ["Österreich"], "new ": ["new york", "new york times"],
        "york": ["new york", "new york times", "yorkshire"], "c++": ["c++ tutorial"], "c#": ["c# tutorial"],
        "北": ["北京天气"], "하": ["한국 날씨"], "pgae": ["page rank"], "<b": ["<b>bold</b>"], "zzzz": [],
    }.items():  # fmt: skip
        assert texts(cluster, typed) == expected, typed
    assert texts(cluster, "w") == texts(cluster, "") == [f"weather {number}" for number in range(299, 289, -1)]
    assert texts(cluster, "wea", limit=100) == [f"weather {number}" for number in range(299, 199, -1)]


def check_pages(cluster):
    ranks, _ = cluster.export()
    assert weights(cluster, "", kind="pages") == pytest.approx(ranks, rel=1e-5)
    for typed, expected in {
        "example": PAGES[:2], "https://docs.example.org/g": PAGES[:1], "install": PAGES[:1], "cafe": PAGES[1:2],
        "united st": PAGES[2:3], "b.test/": PAGES[3:],
    }.items():  # fmt: skip
        assert texts(cluster, typed, kind="pages") == expected, typed


def check_http(cluster):
    get = cluster.http.get
    first = get("/v1/suggest?q=new+y&limit=2")
    assert (first.headers["content-type"], first.headers["cache-control"]) == ("application/json", "max-age=5")
    # An escaped limit takes the long way, through the handler.
    for path in ("/v1/suggest?q=new%20y&limit=2", "/v1/suggest?q=new+y&limit=%32"):
        same = get(path)
        assert (same.content, same.headers["content-type"]) == (first.content, "application/json")
        unchanged = get(path, headers={"if-none-match": f'"other", W/{first.headers["etag"]}'})
        assert (unchanged.status_code, unchanged.content, unchanged.headers["etag"]) == (
            304,
            b"",
            first.headers["etag"],
        )
    assert get("/v1/suggest?q=newt", headers={"if-none-match": first.headers["etag"]}).status_code == 200
    for query, cause in {"": "'q'", "q=a&limit=101": "limit", "q=a&kind=x": "kind", f"q={'a' * 2001}": "q"}.items():
        refused = get(f"/v1/suggest?{query}")
        assert (refused.status_code, refused.headers["content-type"]) == (400, "application/problem+json")
        assert cause in refused.json()["detail"]

    results = "https://example.org/?a=1&q={searchTerms}"
    document = ElementTree.fromstring(get("/opensearch.xml", params={"results": results}).content)
    templates = {url.get("type"): url.get("template") for url in document.findall("{*}Url")}
    assert templates["text/html"] == results
    offered = get(templates["application/x-suggestions+json"].replace("{searchTerms}", "Crem"))
    assert offered.headers["content-type"] == "application/x-suggestions+json"
    assert offered.json() == ["Crem", ["Crème brûlée"]]
    assert get("/opensearch.xml", params={"results": "javascript:{searchTerms}"}).status_code == 400


def check_rules(cluster):
    assert cluster.http.delete("/v1/suggest", params={"text": "CREME brulee"}).status_code == 200
    assert texts(cluster, "creme") == []
    assert cluster.http.put("/v1/suggest/blocked", params={"text": "york"}).json()["blocked"] == ["york"]
    assert texts(cluster, "york") == ["yorkshire"]
    cluster.run("suggest-delete", "United_States")
    assert texts(cluster, "united", kind="pages") == []
    assert cluster.http.put("/v1/suggest/blocked", params={"text": "..."}).status_code == 400


def test_both_layers_keep_private_searches_and_count_each_search_once(new_cluster):
    cluster = new_cluster("--partitions", 2)
    cluster.start_workers(stream=1)
    week_ago = time.time() - 7 * 86_400
    private = searches("secret illness", [1, 2] * 20) + [{"type": "search", "query": "secret illness"}] * 5
    cluster.post(private + searches("sea level", range(8), time=week_ago) + searches("season", range(5)))
    cluster.post(searches("seal rude", range(3)))
    answers(cluster, "se", ["season", "sea level", "seal rude"])
    cluster.run("suggest-block", "rude")
    expected = {"season": 5, "sea level": 4}
    assert weights(cluster, "se") == pytest.approx(expected, abs=0.02)

    cluster.empty_redis()
    answers(cluster, "se", list(expected))  # with no batch worker to put the block back

    cluster.start_workers(batch=1)
    cluster.run_batch()
    assert weights(cluster, "se") == pytest.approx(expected, abs=0.02)
    stream_worker = cluster.processes[1]
    cluster.post(searches("Secret Illness", [3]) + searches("sea level", range(2)))
    expected = {"secret illness": 46, "sea level": 6, "season": 5}
    answers(cluster, "se", list(expected))

    cluster.run_batch()
    cluster.kill(stream_worker)
    cluster.empty_redis()
    answers(cluster, "se", list(expected))
    assert weights(cluster, "se") == pytest.approx(expected, abs=0.02)
