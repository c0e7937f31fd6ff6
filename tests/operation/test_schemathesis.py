"""Generated requests to every route in the OpenAPI document, on a running service."""

import os
from collections import Counter
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.core.control import SkipTest

from tests.support.cluster import Cluster
from tests.support.reference import link

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 12))  # for each operation and mode


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    """It has no crawl worker, so no generated URL is ever fetched."""
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 2) as cluster:
        cluster.start_workers(stream=1, batch=1)
        visit = {"type": "visit", "page": "http://a.test/", "ip": "192.0.2.7", "segment": "mobile"}
        cluster.post([link("http://a.test/", "http://b.test/"), link(0, "a"), visit, {"type": "search", "query": "a"}])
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
