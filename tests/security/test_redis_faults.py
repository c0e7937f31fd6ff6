"""The store when a lone Redis fails over behind one name, evicts, or is named with options meant for other programs."""

import asyncio
import socket
from contextlib import suppress

import pytest

from batch.view import write_table
from liverank.errors import UnavailableError
from liverank.graph.model import Model
from liverank.partition import Partition
from liverank.view import connections
from liverank.view.layout import Summary
from liverank.view.rank_packer import Packed
from tests.security.servers import LOOPBACK, SecuredRedis, free_ports
from tests.support.cluster import eventually


@pytest.fixture(scope="module")
def started(tmp_path_factory, certificates, supervisor):
    pair = [SecuredRedis(tmp_path_factory.mktemp("pair") / "redis", certificates, port) for port in free_ports(2)]
    supervisor.start(*(server.child for server in pair))
    return pair


@pytest.fixture
def pair(started):
    for server in started:
        server.client.replicaof("NO", "ONE")
    return started


class Name:
    """Like a name in DNS: a new connection goes to the server that it now stands for, and old ones stay."""

    def __init__(self, server):
        self.server = server

    async def listen(self):
        self.listener = await asyncio.start_server(self._join, LOOPBACK)
        port = self.listener.sockets[0].getsockname()[1]
        self.url = self.server.url().replace(f":{self.server.port}?", f":{port}?")

    async def _join(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self.server.port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        try:
            with suppress(OSError):
                while data := await reader.read(2**16):
                    writer.write(data)
        finally:
            writer.close()


@pytest.fixture
def name(pair, do, monkeypatch):
    monkeypatch.setattr(connections, "LOOK_LASTS_S", 0)
    name = Name(pair[0])
    do(name.listen())
    yield name
    name.listener.close()


@pytest.fixture(scope="module")
def demote():
    """Has a server follow a primary that is down, so that it gets no news and keeps its old keys."""
    with socket.socket() as down:
        down.bind((LOOPBACK, 0))
        yield lambda server: server.client.replicaof(*down.getsockname())


async def read_at_once(store, count):
    return set(await asyncio.gather(*(store.get(store.keys.progress) for _ in range(count))))


def holding_their_ports(pair, store):
    for server in pair:
        server.client.set(store.keys.progress, server.port)
    return [{b"%d" % server.port} for server in pair]


def test_a_demoted_server_is_left_though_it_keeps_its_connections(pair, name, demote, open_store, do):
    store = open_store(name.url)
    old, new = holding_their_ports(pair, store)
    assert do(read_at_once(store, 3)) == old
    instance = store.instance
    demote(pair[0])
    with pytest.raises(UnavailableError, match="replica"):
        do(read_at_once(store, 1))
    name.server = pair[1]
    assert do(read_at_once(store, 3)) == new
    assert store.instance != instance


def test_connections_to_the_old_server_go_once_one_has_reached_the_new(pair, name, open_store, do, monkeypatch):
    monkeypatch.setattr(connections, "LOOK_LASTS_S", 3600)
    store = open_store(name.url)
    old, new = holding_their_ports(pair, store)
    assert do(read_at_once(store, 1)) == do(read_at_once(store, 2)) == old
    name.server = pair[1]
    assert new <= do(read_at_once(store, 3))
    assert do(read_at_once(store, 3)) == new


def test_a_server_that_was_a_replica_meanwhile_is_another_instance(pair, name, demote, open_store, do):
    store, seen = open_store(name.url), set()
    for _ in range(3):
        do(read_at_once(store, 1))
        seen.add(store.instance)
        demote(pair[0])
        pair[0].client.replicaof("NO", "ONE")
    assert len(seen) == 3


def test_a_first_replica_or_a_backup_leaves_the_views_valid(tmp_path, certificates, supervisor, pair, open_store, do):
    primary = SecuredRedis(tmp_path / "redis", certificates, *free_ports(1))
    supervisor.start(primary.child)
    before, after = open_store(primary.url()), open_store(primary.url())
    do(read_at_once(before, 1))
    pair[1].client.replicaof(LOOPBACK, primary.port)
    eventually(lambda: primary.client.info("replication")["repl_backlog_active"])
    do(read_at_once(after, 1))
    assert before.instance == after.instance


@pytest.mark.parametrize(
    ("changed", "cause"),
    [({"redis_version": "6.2.6"}, "7 or later"), ({"redis_mode": "sentinel"}, "Sentinel")],
)
def test_a_server_that_cannot_serve_is_told_by_its_greeting(started, changed, cause):
    assert cause in connections.unfitness(started[0].client.info("server") | changed)


def test_a_batch_table_that_was_evicted_while_it_was_filled_is_not_used(pair, open_store, do):
    store, client = open_store(pair[0].url()), pair[0].client
    packed = Packed(dict.fromkeys(range(2**13), bytes(2048)), Summary(13, 0, 0, 0.0, 0.0, 0.0, 0))
    client.config_set("maxmemory", client.info()["used_memory"] + 14 * 2**20, "maxmemory-policy", "volatile-lru")
    try:
        with pytest.raises(UnavailableError, match="lost"):
            do(write_table(store, Partition(Model(), 0, 1), 1, packed))
    finally:
        client.config_set("maxmemory", 0, "maxmemory-policy", "noeviction")
    assert client.info()["evicted_keys"]


def test_options_in_the_url_neither_decode_replies_nor_repeat_commands(pair, open_store, do):
    store = open_store(pair[0].url(decode_responses=True, retry_on_timeout=True, retry_on_error="ConnectionError"))
    key, client = store.keys.progress, pair[0].client
    assert do(store.call([("SET", key, b"\xff"), ("GET", key)])) == [b"OK", b"\xff"]

    async def cut_off_after_a_write():
        pipeline = store.pipeline()
        pipeline.incr(key + "count").blpop(key + "nothing", 5)
        sending = asyncio.create_task(store.execute(pipeline))
        while not (blocked := [each for each in client.client_list() if each["cmd"] == "blpop"]):
            assert not sending.done()
            await asyncio.sleep(0.01)
        client.client_kill_filter(_id=blocked[0]["id"])
        await asyncio.gather(sending, return_exceptions=True)

    do(cut_off_after_a_write())
    assert client.get(key + "count") == b"1"
