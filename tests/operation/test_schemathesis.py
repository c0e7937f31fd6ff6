"""Generated requests to every route in the OpenAPI document, and clients' usual mistakes, on a running service."""

import asyncio
import gzip
import json
import os
import socket
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from litestar import Request
from schemathesis import GenerationMode
from schemathesis.core.control import SkipTest
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from liverank.errors import InputError
from serving.bodies import text_of
from tests.support.cluster import PATIENCE_S, Cluster
from tests.support.reference import link

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 12))  # for each operation and mode
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    """It has no crawl worker, so no generated URL is ever fetched."""
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 2) as cluster:
        cluster.start_workers(stream=1, batch=1)
        visit = {"type": "visit", "page": "http://a.test/", "ip": "192.0.2.7", "segment": "mobile"}
        links = [link("http://a.test/", "http://b.test/"), link("http://a.test/", "é"), link(0, "a")]
        cluster.post([*links, visit, {"type": "search", "query": "a"}])
        cluster.run_batch()
        yield cluster


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_request_gets_a_5xx(cluster, mode):
    schema = schemathesis.openapi.from_dict(cluster.get("/openapi.json"))
    operations = [found.ok() for found in schema.get_all_operations()]
    failures, statuses = {}, Counter()

    def ask(case):
        if isinstance(case.query, dict) and "wait" in case.query:
            case.query["timeout"] = 0.01
        answer = case.call(base_url=str(cluster.http.base_url))
        statuses[answer.status_code] += 1
        if answer.status_code >= 500:
            failures[case.operation.label, answer.text] = case.as_curl_command()[:500]

    quick = settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    for operation in operations:
        with suppress(Unsatisfiable, SkipTest):  # it takes nothing that could be wrong
            quick(given(operation.as_strategy(mode))(ask))()
    assert not failures
    assert statuses[200 if mode is GenerationMode.POSITIVE else 400] > 2 * len(operations)


@pytest.mark.parametrize(
    ("path", "choices"),
    [("/v1/top?layer=warm", "live, batch"), ("/v1/trending?by=x", "visits, links, searches, visitors")],
)
def test_a_wrong_choice_is_told_the_right_ones(cluster, path, choices):
    assert cluster.http.get(path).json()["detail"].endswith(f"the choices are: {choices}")


def test_so_is_one_in_a_body(cluster):
    assert "running" in cluster.http.patch("/v1/crawl", json={"state": "asleep"}).json()["detail"]


def test_answers_are_as_the_document_says(cluster):
    schema = schemathesis.openapi.from_dict(cluster.get("/openapi.json"))
    asked = [(name, {"page": "é"}) for name in ("rank", "why", "history", "seen")]
    asked += [(name, {}) for name in ("top", "export", "movers", "seeds", "status", "visitors", "distinct", "trending")]
    asked += [("visitors", {"by": "host"}), ("export", {"format": "parquet"})]
    asked += [("suggest", {"q": "a", "kind": "pages", "format": each}) for each in ("json", "opensearch")]
    for name, query in asked:
        case = schema[f"/v1/{name}"]["GET"].Case(query=query)
        answer = case.call(base_url=str(cluster.http.base_url))
        assert answer.status_code == 200
        case.validate_response(answer, checks=[content_type_conformance, response_schema_conformance])


def sent_as_it_is(cluster, line):
    with socket.create_connection(("127.0.0.1", cluster.port), PATIENCE_S) as connection:
        connection.sendall(f"{line} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
        return json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])


def test_a_name_that_is_not_percent_encoded_is_read_as_utf_8(cluster):
    """curl sends it so."""
    assert sent_as_it_is(cluster, "GET /v1/rank?page=é")["page"] == "é"
    assert sent_as_it_is(cluster, "GET /v1/seen?page=é")["seen"]
    assert cluster.get("/v1/seen", page="\ufffd")["page"] == "\ufffd"


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("rank?page=0&page=1", "more than once"),
        ("visitors?segment=a&segment=b", "more than once"),
        ("suggest?q=a&q=b", "more than once"),
        ("suggest?q=a&=b", "no parameter ''"),
        ("rank?page=%E9", "UTF-8"),
        ("seen?page=%E9", "UTF-8"),
        ("suggest?q=%E9", "UTF-8"),
        ("top?seeds=", "length >= 1"),
    ],
)
def test_parameters_that_would_be_misread_are_refused(cluster, query, reason):
    answer = cluster.http.get(f"/v1/{query}")
    assert answer.status_code == 400 and reason in answer.json()["detail"]


def test_the_plus_of_a_time_zone_needs_no_encoding(cluster):
    in_an_hour = datetime.now(UTC) + timedelta(hours=1)
    for zone, visitors in (("00:00", 1), ("12:00", 0)):
        answer = cluster.http.get(f"/v1/visitors?ip=192.0.2.7&until={in_an_hour:%Y-%m-%dT%H:%M:%S}+{zone}")
        assert answer.json()["estimate"] == visitors


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("events", rb'{"type": "search", "query": "\ud83d\ude00 \ud83d"}', r"\ud83d is half of a character"),
        ("rank", rb'{"pages": ["\\ud83d", "\ude00"]}', r"\ude00 is half of a character"),
        ("events", "[]".encode("utf-16"), "UTF-8"),
        ("rank", "{}".encode("utf-16-le"), "UTF-8"),
        ("events", b'{"type": "page", "page": 0, "time": "1799011200000"}', "without quotes"),
        ("events", b'{"type": "page", "page": 0, "time": "2024-01-04+02:00"}', "needs a T"),
        ("crawl", b"", "needs a body"),
        ("crawl", b"[" * 100_000, "nested"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_told_its_fault(cluster, path, body, reason):
    answer = cluster.http.post(f"/v1/{path}", content=body, headers=JSON)
    assert answer.status_code == 400 and reason in answer.json()["detail"]


def test_a_body_may_have_a_byte_order_mark_but_not_be_compressed(cluster):
    for path, text in (("/v1/events", "[]"), ("/v1/rank", '{"pages": []}')):
        assert cluster.http.post(path, content=text.encode("utf-8-sig"), headers=JSON).is_success
        packed = gzip.compress(text.encode())
        assert cluster.http.post(path, content=packed, headers=JSON | {"content-encoding": "gzip"}).status_code == 415


def test_a_client_that_leaves_in_the_middle_of_its_body_is_no_fault_of_the_server():
    messages = [{"type": "http.request", "body": b"[]\n", "more_body": True}, {"type": "http.disconnect"}]

    async def receive():
        return messages.pop(0)

    scope = {"type": "http", "headers": [], "route_handler": Mock(resolve_request_max_body_size=lambda: None)}
    with pytest.raises(InputError, match="connection ended"):
        asyncio.run(text_of(Request(scope, receive)))
