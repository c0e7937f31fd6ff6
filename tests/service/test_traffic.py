"""Traffic is counted once, whatever happens to the workers or to Redis."""

import asyncio
import itertools
import time

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from tests.support.cluster import eventually
from tests.support.reference import link


def counts(cluster, by):
    return {item["item"]: (item["count"], item["error"]) for item in cluster.get("/v1/trending", by=by)["items"]}


def with_consumer(cluster, work, **options):
    async def run():
        async with AIOKafkaConsumer(bootstrap_servers=cluster.kafka, **options) as consumer:
            return await work(consumer)

    return asyncio.run(run())


def test_sketches_survive_a_kill_a_rebalance_repeats_and_an_emptied_redis(new_cluster):
    cluster, rounds = new_cluster("--partitions", 2), itertools.count(1)
    saves = [TopicPartition(f"liverank.{cluster.graph}.sketches", number) for number in range(2)]

    def send_and_check(fault=lambda: None):
        done = next(rounds)
        names = [f"v{done}-{number}" for number in range(60)]
        cluster.produce({"type": "visit", "page": f"p{n % 6}", "visitor": name} for n, name in enumerate(names))
        cluster.produce({"type": "search", "query": "page rank", "visitor": name} for name in names)
        cluster.produce(link(name, "hub") for name in names)
        fault()
        eventually(lambda: cluster.http.post("/v1/events?wait=true", json=[]).status_code == 200 and cluster.settle())
        assert counts(cluster, "visits") == {f"p{number}": (10 * done, 0) for number in range(6)}
        assert counts(cluster, "searches") == {"page rank": (60 * done, 0)}
        assert counts(cluster, "links") == {"hub": (60 * done, 0)}
        assert cluster.get("/v1/visitors")["estimate"] == pytest.approx(60 * done, rel=0.02)
        assert cluster.get("/v1/seen", page="v1-0")["seen"]

    (first,) = cluster.start_workers(stream=1)
    send_and_check()
    eventually(lambda: all(with_consumer(cluster, lambda consumer: consumer.end_offsets(saves)).values()))
    (batch,) = cluster.start_workers(batch=1)
    cluster.run_batch()  # link sketches now come back from a base
    cluster.kill(batch)
    send_and_check(lambda: cluster.start_workers(stream=1))
    send_and_check(lambda: cluster.kill(first))
    send_and_check(cluster.empty_redis)

    def deliver_everything_again():
        cluster.processes[-1].terminate()
        cluster.processes[-1].wait()

        async def rewind(consumer):
            consumer.assign([place := TopicPartition(f"liverank.{cluster.graph}.events", 0)])
            await consumer.commit({place: 0})

        with_consumer(cluster, rewind, group_id=f"liverank.{cluster.graph}.gateway", enable_auto_commit=False)
        cluster.start_workers(stream=1)

    send_and_check(deliver_everything_again)


def test_sampled_searches_are_scaled_back_and_old_events_are_deleted(new_cluster):
    cluster = new_cluster("--partitions", 2)
    events = TopicPartition(f"liverank.{cluster.graph}.events", 0)
    cluster.produce([link("a", "b")] * 3, timestamp_ms=int(time.time() - 8 * 86400) * 1000)
    cluster.produce({"type": "search", "query": "page rank", "visitor": number} for number in range(8000))
    cluster.start("stream", "worker", "--search-sample-rate", 0.25)
    assert cluster.settle()["links"] == 1
    count, _ = counts(cluster, "searches")["page rank"]
    assert count % 4 == 0
    assert count != 8000
    assert count == pytest.approx(8000, rel=0.08)
    eventually(lambda: with_consumer(cluster, lambda consumer: consumer.beginning_offsets([events]))[events] == 3)
