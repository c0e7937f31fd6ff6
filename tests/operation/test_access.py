"""Who gets into the API: with tokens, and on loopback without."""

import re
from pathlib import Path

import httpx
import psutil
import pytest

from liverank_cli.stack.ports import free_port, is_listening
from tests.support.cluster import LIVERANK, Cluster, eventually, liverank
from tests.support.reference import link
from tests.support.watching import log_of

TOKEN, READ_TOKEN = "writer-5f1c", "reader-9b7e"
VISITOR, ADDRESS = "visitor-4711", "192.0.2.77"
POSTED_READS = ("/v1/rank", "/v1/what-if")


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    """Its own API has no token. `guarded` is a second one, on the same graph."""
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 1, "--allow-host", "ranks.test") as cluster:
        port = free_port()
        cluster.api = cluster.start(
            "serve", "--port", port, "--token", TOKEN, f"--read-token={READ_TOKEN}", program=LIVERANK
        )
        cluster.start("stream", "worker")
        visits = [
            {"type": "visit", "page": "a", **who} for who in ({"visitor": VISITOR, "ip": ADDRESS}, {"ip": ADDRESS})
        ]
        cluster.post([link("a", "b"), *visits])
        eventually(lambda: is_listening(port))
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as cluster.guarded:
            yield cluster


@pytest.fixture(scope="module")
def operations(cluster):
    """All that the API has, so that a new route is tested without being named here."""
    paths = cluster.get("/openapi.json")["paths"]
    return [(method.upper(), path, operation) for path in paths for method, operation in paths[path].items()]


@pytest.mark.parametrize(
    ("arguments", "environment", "reason"),
    [
        (["serve", "--host", "0.0.0.0"], {"LIVERANK_TOKEN": ""}, "needs a token"),
        (["up", "--host", "0.0.0.0"], {}, "needs a token"),
        (["serve", "--host", "0.0.0.0", "--published-at", "0.0.0.0"], {}, "needs a token"),
        (["serve"], {"LIVERANK_READ_TOKEN": READ_TOKEN}, "needs LIVERANK_TOKEN"),
        (["serve"], {"LIVERANK_TOKEN": TOKEN, "LIVERANK_READ_TOKEN": TOKEN}, "must differ"),
        (["serve"], {"LIVERANK_TOKEN": f"{TOKEN}\n"}, "line breaks"),
    ],
)
def test_an_unsafe_start_is_refused(tmp_path, arguments, environment, reason):
    done = liverank(*arguments, "--port", free_port(), "--data", tmp_path, environment=environment, check=False)
    assert done.returncode == 2 and reason in done.stderr
    assert TOKEN not in done.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wrong", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", TOKEN])
def test_everything_but_health_and_the_dashboards_files_asks_for_the_token(cluster, operations, given):
    headers = {"authorization": given} if given else {}
    others = ("/openapi.json", "/", "/dashboard/main.js", "/healthz/../v1/top", "/dashboard/%2e%2e/v1/top")
    asked = [*(each[:2] for each in operations), *(("GET", path) for path in others)]
    answers = {path: cluster.guarded.request(method, path, headers=headers) for method, path in asked}
    opened = {path for path, answer in answers.items() if answer.status_code != 401}
    assert opened == {"/healthz", "/readyz", "/", "/dashboard/main.js"}
    assert answers["/v1/top"].headers["www-authenticate"].startswith("Bearer")


def test_the_token_may_do_everything_under_any_name(cluster):
    headers = bearer(TOKEN) | {"host": "ranks.example"}
    assert cluster.guarded.post("/v1/events", json=link("a", "b"), headers=headers).status_code == 202
    assert VISITOR in cluster.guarded.get("/v1/trending?by=visitors", headers=headers).text
    assert ADDRESS in cluster.guarded.get("/v1/visitors?by=ip", headers=headers).text


def test_the_read_only_token_reads_ranks_and_cannot_write(cluster, operations):
    headers = bearer(READ_TOKEN)
    for path in ("/v1/rank?page=a", "/v1/top", "/v1/status", "/v1/visitors?by=date&_=1", "/v1/trending", "/metrics"):
        assert cluster.guarded.get(path, headers=headers).status_code == 200, path
    assert cluster.guarded.post("/v1/rank", json={"pages": ["a"]}, headers=headers).status_code == 200
    writes = [(method, path) for method, path, _ in operations if method != "GET" and path not in POSTED_READS]
    assert {cluster.guarded.request(*write, headers=headers).status_code for write in writes} == {403}


@pytest.mark.parametrize(
    "path",
    [
        f"/v1/visitors?ip={ADDRESS}",
        f"/v1/visitors?%69p={ADDRESS}",
        "/v1/visitors?by=ip",
        "/v1/visitors?by=date&by=%69p",
        "/v1/visitors/?by=ip",
        "/v1//visitors?by=ip",
        "/v1/%76isitors?by=ip",
        "/v1/trending?by=visitors",
        "/v1/trending?by=visitors&by=visits",
        "/v1/trending?filter_of_tomorrow=1",
        "/v1/route-of-tomorrow",
    ],
)
def test_the_read_only_token_is_refused_what_is_not_listed_for_it(cluster, path):
    assert cluster.guarded.get(path, headers=bearer(READ_TOKEN)).status_code == 403


def test_no_choice_of_any_route_shows_a_reader_a_visitor(cluster, operations):
    shown = {TOKEN: set(), READ_TOKEN: set()}
    for _, path, operation in (each for each in operations if each[0] == "GET"):
        parameters = operation.get("parameters", ())
        needed = {each["name"]: "a" for each in parameters if each.get("required")}
        choices = [{each["name"]: value} for each in parameters for value in each["schema"].get("enum", ()) if value]
        for token, choice in ((token, choice) for token in shown for choice in ({}, *choices)):
            text = cluster.guarded.get(path, params=needed | choice, headers=bearer(token)).text
            shown[token] |= {secret for secret in (VISITOR, ADDRESS) if secret in text}
    assert shown == {TOKEN: {VISITOR, ADDRESS}, READ_TOKEN: set()}


def test_no_shared_cache_may_keep_an_authorised_answer(cluster):
    for path, caching in (("/v1/rank?page=a", "no-store"), ("/v1/suggest?q=a", "private, max-age=5")) * 2:
        headers = cluster.guarded.get(path, headers=bearer(TOKEN)).headers
        assert (headers["cache-control"], headers["vary"]) == (caching, "authorization")


def test_tokens_are_in_no_log_and_no_command_line(cluster):
    cluster.guarded.get("/v1/top?limit=x", headers=bearer(READ_TOKEN))
    api = psutil.Process(cluster.api.pid)
    seen = [log_of(cluster, cluster.api), *(word for each in (api, *api.children()) for word in each.cmdline())]
    assert "serve" in seen and not [text for text in seen if TOKEN in text or READ_TOKEN in text]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "rebound.example"}, 421),
        ({"host": "localhost.example:8000", "origin": "http://localhost.example:8000"}, 421),
        ({"host": "intranet"}, 421),
        ({"host": "192.0.2.1:8000"}, 421),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:3000"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"}, 403),
    ],
)
def test_a_page_from_elsewhere_can_neither_read_nor_write(cluster, operations, headers, status):
    assert {cluster.http.request(*each[:2], headers=headers).status_code for each in operations} == {status}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "localhost:8000", "origin": "http://localhost:8000", "sec-fetch-site": "same-origin"},
        {"host": "[::1]:8000", "sec-fetch-site": "none"},
        {"host": "Ranks.test"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ],
)
def test_the_apis_own_pages_and_links_to_it_work(cluster, headers):
    answer = cluster.http.get("/v1/top", headers=headers)
    assert answer.status_code == 200 and not [name for name in answer.headers if name.startswith("access-control")]


def test_a_form_cannot_write_even_with_no_origin(cluster, operations):
    for method, path, _ in (each for each in operations if each[0] != "GET" and each[1] not in POSTED_READS):
        for media_type in ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x"):
            answer = cluster.http.request(method, path, content=b"[]", headers={"content-type": media_type})
            assert 400 <= answer.status_code < 500, (method, path, media_type)


def test_compose_tells_the_api_the_address_that_it_publishes():
    compose = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    (published,) = re.findall(r"- \"?(\S+):8000:8000", compose)
    assert published.endswith(":-127.0.0.1}") and f"LIVERANK_PUBLISHED_AT: {published}" in compose
