import asyncio
from uuid import uuid4

from liverank.settings import Service
from liverank.view.store import Store, Write


def with_store(servers, work):
    async def run():
        async with Store(Service(servers.kafka, servers.redis, uuid4().hex)) as store:
            return await work(store)

    return asyncio.run(run())


def test_a_task_that_is_talking_to_redis_stops_whenever_it_is_cancelled(servers):
    async def talk(store):
        for _ in range(50):
            await store.get(store.keys.registration)

    async def cancel_at_every_step(store):
        cancelled = []
        for steps in range(30):
            await store.get(store.keys.registration)
            task = asyncio.create_task(talk(store))
            for _ in range(steps):
                await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            cancelled.append(task.cancelled())
        return cancelled

    assert with_store(servers, cancel_at_every_step) == [True] * 30


def test_a_write_takes_effect_only_over_the_header_that_it_expects(servers):
    async def write(store):
        key = store.keys.live(0)
        headers = await store.write(
            [
                Write(key, None, b"1", {0: b"a", 1: b"b"}, True),
                Write(key, None, b"stale", {0: b"x"}, True),
                Write(key, b"1", b"2", {0: b"", 2: b"c"}, False),
                Write(key, b"1", b"stale", {1: b"x"}, False),
            ]
        )
        left = await store.redis.keys(key + "*"), await store.redis.ttl(key), await store.redis.hgetall(key)
        await store.redis.delete(key)
        return headers, len(left[0]), *left[1:]

    assert with_store(servers, write) == ([b"1", b"1", b"2", b"2"], 1, -1, {b"header": b"2", b"1": b"b", b"2": b"c"})


def test_a_large_table_is_sent_in_calls_that_can_each_meet_a_deadline(servers, monkeypatch):
    async def fill(store):
        key, sizes, call = store.keys.batch(0, 0), [], store.call

        async def measured(commands):
            sizes.append(sum(len(word) for command in commands for word in command if isinstance(word, bytes)))
            return await call(commands)

        monkeypatch.setattr(store, "call", measured)
        await store.fill({key: dict.fromkeys(range(1024), bytes(2**14))})
        return max(sizes), *await call([("HLEN", key), ("UNLINK", key)])

    largest, fields, _ = with_store(servers, fill)
    assert largest < 2**24 * 0.6
    assert fields == 1024
