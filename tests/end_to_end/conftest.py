"""These tests touch only Kafka, REST and the command line, so they also run against the Compose stack."""

import pytest

from tests.support.cluster import Client, Cluster, eventually, ranks_in_csv


@pytest.fixture(scope="module")
def running(servers, given, tmp_path_factory):
    if api := given.get("LIVERANK_TEST_API"):
        client = Client(servers.kafka, servers.redis, "default", api)
        eventually(
            lambda: all(len(client.shares(role)) == 2 and all(client.shares(role)) for role in ("stream", "batch"))
        )
        yield client
    else:
        cluster = Cluster(servers, tmp_path_factory.mktemp("logs"))
        cluster.cold = True
        with cluster:
            cluster.start_workers(stream=2, batch=2)
            yield cluster


@pytest.fixture
def service(running):
    """The running service, with an empty graph."""
    running.post([])
    pages = ranks_in_csv(running.http.get("/v1/export").text)
    running.post([{"type": "remove", "page": page.removeprefix("'")} for page in pages])
    assert running.status()["pages"] == 0
    return running
