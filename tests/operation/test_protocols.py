"""What Kafka, Redis and HTTP expect of a client or a server, and how little is asked of them."""

import asyncio
import socket
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest
from aiokafka import OffsetAndMetadata, TopicPartition
from aiokafka.conn import AIOKafkaConnection
from aiokafka.errors import GroupAuthorizationFailedError, GroupLoadInProgressError
from aiokafka.protocol.admin import DescribeGroupsRequest
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.group import HeartbeatRequest
from aiokafka.protocol.metadata import MetadataRequest

from batch.worker import run_worker
from liverank.errors import UnavailableError
from liverank.kafka import bases
from liverank.kafka.client import LONG_POLL_MS, Kafka
from liverank.kafka.graphs import open_graph
from liverank.kafka.runs import Requested, read_runs, record_run
from liverank.kafka.topic_ids import find_topics
from liverank.limits import MAX_NAME_LENGTH
from liverank.settings import Settings
from liverank.together import together
from liverank.view import store as stores
from serving.backend import Backend
from serving.status import read_status
from tests.support.cluster import PATIENCE_S, Cluster
from tests.support.watching import monitor_of


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 2) as cluster:
        cluster.status()
        yield cluster


@pytest.fixture
def settings(cluster):
    return Settings(kafka=cluster.kafka, redis=cluster.redis_url, graph=cluster.graph, partitions=2)


@pytest.fixture
def requests(monkeypatch):
    """All that this process sends to Kafka."""
    sent, send = [], AIOKafkaConnection.send

    def noting(connection, request, *more, **options):
        sent.append(request)
        return send(connection, request, *more, **options)

    monkeypatch.setattr(AIOKafkaConnection, "send", noting)
    return sent


@asynccontextmanager
async def graph_of(settings):
    async with asyncio.timeout(PATIENCE_S), Kafka(settings.service()) as kafka:
        yield await open_graph(kafka, settings)


def test_status_and_trimming_never_ask_about_all_topics(settings, requests):
    async def use():
        async with Backend(settings) as backend, backend.kafka.graph() as graph:
            kafka, topic = graph.kafka, graph.topics.claims
            offset = await kafka.append(topic, b"")
            requests.clear()  # a producer that has to wait for its id asks about all
            await kafka.delete_before(topic, [offset + 1])
            assert await kafka.start_offsets(topic, 1) == [offset + 1]
            assert await find_topics(kafka, ["no topic can have this name"]) == {}
            await read_status(backend.kafka, backend.reader)

    asyncio.run(use())
    asked = [request._topics for request in requests if isinstance(request, MetadataRequest)]
    assert asked and None not in asked


def test_runs_are_read_again_only_when_they_have_changed(settings, requests):
    async def read():
        async with graph_of(settings) as graph:
            offset = await record_run(graph, Requested())
            (await read_runs(graph)).last_request = -1
            requests.clear()
            assert (await read_runs(graph)).last_request == offset
            assert not any(isinstance(request, FetchRequest) for request in requests)
            assert await record_run(graph, Requested()) == (await read_runs(graph)).last_request

    asyncio.run(read())


def test_a_coordinator_that_cannot_answer_is_not_taken_to_know_nothing(settings):
    def refusing_once(admin, error):
        """A coordinator puts its error beside an empty answer."""
        send, waiting = admin._send_request, [OffsetFetchRequest, DescribeGroupsRequest]

        async def refusing(request, node=None):
            reply = await send(request, node)
            if type(request) in waiting:
                waiting.remove(type(request))
                reply.topics, reply.error_code = [], error.errno
                reply.groups = [(error.errno, "", "", "", "", [], 0)]
            return reply

        admin._send_request = refusing

    async def ask():
        async with graph_of(settings) as graph:
            kafka, group, topic = graph.kafka, uuid4().hex, graph.topics.claims
            member = kafka.consumer(group_id=group, auto_offset_reset="earliest")
            member.subscribe([topic])
            async with member:
                await member.commit({TopicPartition(topic, 0): OffsetAndMetadata(7, "")})
                refusing_once(kafka.admin, GroupLoadInProgressError)
                assert await kafka.committed_offsets(group, topic, 1) == [7]
                assert len(await kafka.admin.group_members(group)) == 1
                refusing_once(kafka.admin, GroupAuthorizationFailedError)
                with pytest.raises(UnavailableError, match="GroupAuthorizationFailed"):
                    await kafka.committed_offsets(group, topic, 1)

    asyncio.run(ask())


def test_an_idle_batch_worker_only_long_polls(settings, requests):
    async def is_quiet_for_two_heartbeats():
        requests.clear()
        while sum(isinstance(request, HeartbeatRequest) for request in requests) < 3:
            await asyncio.sleep(0.05)
        return all(each._max_wait_ms == LONG_POLL_MS for each in requests if isinstance(each, FetchRequest))

    async def watch():
        async with asyncio.timeout(PATIENCE_S), Backend(settings) as backend:
            assert (await backend.run_batch(PATIENCE_S)).state == "finished"
            while not await is_quiet_for_two_heartbeats():
                pass
        raise Quiet

    class Quiet(Exception):
        pass

    with pytest.raises(Quiet):
        asyncio.run(together(run_worker(settings, 1.0), watch()))


def test_a_large_table_goes_to_redis_in_several_calls_and_takes_effect_whole(settings, monkeypatch):
    monkeypatch.setattr(stores, "_FIELDS_PER_COMMAND", 1)
    fields = {number: b"%d" % number for number in range(100)}

    async def write():
        async with stores.Store(settings.service()) as store:
            key, call, sizes = store.keys.prefix + "{0}:table", store.call, []

            async def looking(commands):
                sizes.extend(await call([("HLEN", key)]))
                return await call(commands)

            store.call = looking
            assert await store.write([stores.Write(key, None, b"new", fields, True)]) == [b"new"]
            assert len(sizes) > 1 and not any(sizes)
            assert await call([("HLEN", key)]) == [len(fields) + 1]

    asyncio.run(write())


def test_large_partitions_of_a_base_are_read_in_turn_and_small_ones_together():
    spans = dict(enumerate(map(range, (500, 40, 40, 1, 1))))
    assert [list(group) for group in bases._in_groups(spans)] == [[0], [1], [2, 3, 4]]


def test_steps_have_finished_closing_when_the_failure_of_another_is_raised():
    closed = []

    async def slow_to_close():
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.01)
            closed.append(True)

    async def failing():
        raise KeyError

    async def run():
        with pytest.raises(KeyError):
            await together(slow_to_close(), failing())
        assert closed

    asyncio.run(run())


def raw(port, method, path):
    """A client would hide a body that ought not to be there."""
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as connection:
        connection.sendall(f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return [line for line in head.lower().splitlines() if line.startswith((b"http/", b"content-type"))], body


@pytest.fixture
def worker(cluster):
    (worker,) = cluster.start_workers(batch=1)
    cluster.run_batch()
    yield worker
    worker.terminate()  # it leaves its group, so that the next need not wait
    worker.wait()


def test_head_is_get_without_the_body(cluster, worker):
    paths = ("/healthz", "/v1/top", "/v1/rank?page=a", "/v1/suggest?q=a", "/nowhere")
    for port, path in [
        *((cluster.port, path) for path in paths),
        (monitor_of(cluster, worker).base_url.port, "/healthz"),
    ]:
        head, body = raw(port, "GET", path)
        assert body and raw(port, "HEAD", path) == (head, b""), path


def test_a_name_too_long_for_a_url_can_be_posted(cluster, worker):
    name = "é" * MAX_NAME_LENGTH
    (status, *_), _ = raw(cluster.port, "HEAD", "/v1/rank?page=" + "%C3%A9" * 10_923)
    assert status.split()[1] == b"414"
    assert cluster.http.post("/v1/rank", json={"pages": [name]}).json()["ranks"][0]["page"] == name
