"""The store on a real Redis with TLS and a password, alone and as a cluster."""

import asyncio
from contextlib import suppress
from itertools import count, islice

import pytest
from redis.crc import key_slot
from redis.exceptions import RedisError

from liverank.crawler.keys import CrawlKeys
from liverank.crawler.scripting import Call, run
from liverank.errors import InputError, RefusedError, UnavailableError
from liverank.view.pointers import Pointer, SortedSet
from liverank.view.store import Write
from tests.security.servers import LOOPBACK, REDIS_PASSWORD, SLOTS, SecuredRedis, free_ports
from tests.support.cluster import eventually


@pytest.fixture(scope="module")
def lone(tmp_path_factory, certificates, supervisor):
    server = SecuredRedis(tmp_path_factory.mktemp("lone") / "redis", certificates, *free_ports(1))
    supervisor.start(server.child)
    return server


@pytest.fixture(params=["lone", "cluster"])
def url(request, lone, redis_cluster):
    return lone.url() if request.param == "lone" else redis_cluster.url


def tables_on(store, node):
    first, last = SLOTS[node]
    return (key for key in map(store.keys.live, count()) if first <= key_slot(key.encode()) <= last)


def test_replies_keep_their_order_and_keys_are_found_on_every_server(url, open_store, do):
    store = open_store(url)
    keys = [store.keys.live(number) for number in range(16)]
    headers = [key.encode() for key in keys]
    assert do(store.write([Write(key, None, key.encode(), {0: b"a"}, True) for key in keys])) == headers
    assert do(store.headers(keys)) == do(store.call([("HGET", key, "header") for key in keys])) == headers
    do(store.delete_matching(store.keys.prefix + "*", lambda key: key != keys[3]))
    assert [header for header in do(store.headers(keys)) if header] == [headers[3]]


def test_a_pointer_moves_with_its_sorted_set_and_clears_up_after_a_writer_that_lost(url, open_store, do):
    store = open_store(url)
    pointer = Pointer(store, store.keys.batch_pointer, lambda attempt: [store.keys.batch(n, attempt) for n in range(8)])

    def publish(expected, attempt):
        do(store.fill({table: {0: b"a"} for table in pointer.tables_of(attempt)}))
        top = SortedSet(store.keys.top, {b"%d/%d" % (attempt, page): page / 7 for page in range(2500)})
        do(pointer.move(expected, b"%d" % attempt, attempt, top))
        assert do(store.redis.zcard(top.key)) == 2500
        return do(store.get(pointer.key)), do(store.redis.zrange(top.key, -1, -1, withscores=True))[0]

    assert publish(None, 1) == publish(b"stale", 2) == (b"1", (b"1/2499", 357))
    assert publish(b"1", 3) == (b"3", (b"3/2499", 357))
    lives = [set(do(store.call([("TTL", table) for table in pointer.tables_of(attempt)]))) for attempt in (1, 2, 3)]
    assert lives == [{-2}, {-2}, {-1}]


@pytest.mark.parametrize(
    ("wrong", "error", "cause"),
    [
        (lambda _: {"password": "hush-wrong"}, RefusedError, "refused the user name"),
        (lambda _: {"user": "", "password": ""}, RefusedError, "wants one"),
        (lambda _: {"host": "localhost"}, RefusedError, "not valid for 'localhost'"),
        (lambda files: {"ssl_ca_certs": files.other_ca}, RefusedError, "cannot be trusted"),
        (lambda _: {"ssl_password": "hush-wrong"}, InputError, "ssl_password"),
        (lambda _: {"ssl_pasword": "hush-typo"}, InputError, "ssl_pasword"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(lone, certificates, open_store, do, wrong, error, cause):
    with pytest.raises(error, match=cause) as raised:
        do(open_store(lone.url(**wrong(certificates))).get("key"))
    assert "hush" not in str(raised.value)


def test_a_script_runs_once_though_only_some_servers_have_it(redis_cluster, open_store, do):
    store = open_store(redis_cluster.url)
    calls = [Call(shard, ("a.test", "lease", 10_000)) for shard in CrawlKeys(store.graph, 0).shards]
    do(run(store, "borrow", [Call(call.prefix, ("b.test", "lease", 10_000)) for call in calls]))
    redis_cluster.nodes[1].client.script_flush()
    assert None not in do(run(store, "borrow", calls))  # a second try would find the host taken
    assert set(do(run(store, "borrow", calls))) == {None}


def test_a_script_waits_until_its_slot_has_moved_whole(redis_cluster, open_store, do):
    store, source, target = open_store(redis_cluster.url), *redis_cluster.nodes[1:3]
    _, prefix = islice(tables_on(store, 1), 2)  # the first stays, for other tests
    slot = key_slot(prefix.encode())
    do(store.call([("SET", prefix + "a", 1), ("SET", prefix + "b", 2)]))
    instance = store.instance

    def migrate(keys):
        source.client.migrate(LOOPBACK, target.port, keys, 0, 10_000, auth=REDIS_PASSWORD)

    async def read_while_moving():
        script = "return {redis.call('GET', KEYS[1] .. 'a'), redis.call('GET', KEYS[1] .. 'b')}"
        reading = asyncio.create_task(store.call([("EVAL", script, 1, prefix)]))
        while "errorstat_ASK" not in source.client.info("errorstats") and not reading.done():
            await asyncio.sleep(0.01)
        migrate(source.cluster("GETKEYSINSLOT", slot, 1000))
        for node in (target, source):
            node.cluster("SETSLOT", slot, "NODE", target.name)
        return await reading

    target.cluster("SETSLOT", slot, "IMPORTING", source.name)
    source.cluster("SETSLOT", slot, "MIGRATING", target.name)
    migrate([prefix + "a"])
    assert do(read_while_moving()) == [[b"1", b"2"]]
    assert store.instance == instance


def instance_after_reading(store, do):
    with suppress(UnavailableError):
        do(store.headers([next(tables_on(store, node)) for node in range(3)]))
        return store.instance


def test_the_first_read_after_any_failover_or_restart_shows_a_new_instance(redis_cluster, open_store, do):
    store, other = open_store(redis_cluster.url), open_store(redis_cluster.nodes[2].url())

    def restart():
        with suppress(RedisError):
            redis_cluster.nodes[1].client.shutdown(nosave=True)  # and the supervisor starts it again

    seen = [instance_after_reading(store, do)]
    for fault in (redis_cluster.fail_over, redis_cluster.fail_over, restart):
        redis_cluster.await_replica()
        fault()
        instance = eventually(lambda: instance_after_reading(store, do))
        assert instance not in seen
        seen.append(instance)
        eventually(lambda: (own := instance_after_reading(store, do)) and own == instance_after_reading(other, do))


def test_the_cluster_is_still_found_when_the_server_that_was_named_is_gone(redis_cluster, open_store, do):
    redis_cluster.await_replica()
    old, new = redis_cluster.pair()
    store = open_store(old.url())
    before = eventually(lambda: instance_after_reading(store, do))
    (old.child.directory / "redis.conf").write_text("port 0\nunixsocket idle")  # for the supervisor to start instead
    with suppress(RedisError):
        old.client.shutdown(nosave=True)
    with pytest.raises(UnavailableError):
        do(store.headers([next(tables_on(store, 0))]))
    new.cluster("FAILOVER", "TAKEOVER")
    assert eventually(lambda: instance_after_reading(store, do)) != before
