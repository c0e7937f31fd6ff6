import asyncio
import json
import random
import signal
from collections import defaultdict
from typing import Any

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from liverank.codec import Decoder
from liverank.kafka.chunks import Assembler
from tests.support.cluster import eventually, frozen, ranks_in_csv
from tests.support.reference import Replay, assert_ranks, link


def edge_file(folder, seed, links, pages):
    choose = random.Random(seed).randrange
    events = [link(f"p{choose(pages)}", f"p{choose(pages) // choose(1, 9)}") for _ in range(links)]
    path = folder / f"{seed}.csv"
    path.write_text("source,target\n" + "".join(f"{event['source']},{event['target']}\n" for event in events))
    return path, events


def read_shuffle_during(cluster, action):
    async def read():
        async with AIOKafkaConsumer(bootstrap_servers=cluster.kafka) as consumer:
            consumer.assign([TopicPartition(f"liverank.{cluster.graph}.shuffle", number) for number in range(8)])
            await consumer.seek_to_end()
            running, records = asyncio.ensure_future(asyncio.to_thread(action)), []
            while (fetched := await consumer.getmany(timeout_ms=500)) or not running.done():
                records += [record for partition in fetched.values() for record in partition]
            return running.result(), records

    return asyncio.run(read())


def test_two_workers_share_a_run_by_capacity_and_shuffle_through_kafka(new_cluster, tmp_path):
    cluster = new_cluster()
    cluster.await_workers([cluster.start("batch", "worker", "--capacity", capacity) for capacity in (3, 1)])
    workers = eventually(lambda: sum(map(len, cluster.shares("batch"))) == 8 and cluster.status()["workers"])
    assert {worker["capacity"]: len(worker["partitions"]) for worker in workers} == {3: 6, 1: 2}
    owner = {number: worker["name"] for worker in workers for number in worker["partitions"]}
    eventually(lambda: cluster.http.get("/readyz").is_success)
    assert cluster.get("/v1/top")["ranks"] == []

    path, events = edge_file(tmp_path, 1, 20_000, 3000)
    _, records = read_shuffle_during(cluster, lambda: cluster.run("ingest", "--wait", path))  # the run starts by itself
    assert_ranks(*cluster.export(), Replay(events).ranks(), 1e-6)

    attempts = [int(record.key.split(b"/")[0]) for record in records]
    rounds, assembler = defaultdict(set), Assembler()
    for attempt, record in zip(attempts, records, strict=True):
        _, round_number, receiver = map(int, record.key.split(b"/"))
        assert receiver == record.partition
        if attempt == min(attempts) and (message := assembler.add(record.value)):
            senders = {owner[sender] for sender in Decoder(dict[int, Any])(message)}
            assert senders == set(owner.values()) - {owner[receiver]}
            rounds[owner[receiver]].add(round_number)
    # A worker sends a round only after reducing the one before, so both have reduced every round.
    ranking_rounds = cluster.status()["batch"]["round"]
    assert len(rounds) == 2
    assert all(received >= set(range(1, ranking_rounds + 1)) for received in rounds.values())

    best = cluster.redis.zrevrange(f"liverank:{cluster.graph}:top", 0, -1, withscores=True)
    assert {name.decode(): rank for name, rank in best} == pytest.approx(cluster.export()[0], rel=1e-12)


def test_runs_warm_start_survive_a_lost_worker_and_refill_redis(new_cluster, tmp_path):
    cluster = new_cluster("--partitions", 3)
    workers = cluster.start_workers(batch=2)
    path, events = edge_file(tmp_path, 2, 150_000, 60_000)
    cluster.run("ingest", path)
    cold = json.loads(cluster.run("batch", "run", "--json").stdout)
    warm = cluster.run_batch()
    assert warm["generation"] == cold["generation"] + 1
    assert warm["round"] == 2
    assert cluster.redis.zcard(f"liverank:{cluster.graph}:top") == 10_000

    more, added = edge_file(tmp_path, 3, 100, 70_000)
    cluster.run("ingest", more)
    workers[0].send_signal(signal.SIGSTOP)  # so that the run cannot end before the worker does
    assert cluster.http.post("/v1/batch/runs").status_code == 202
    cluster.kill(workers[0])
    cluster.run_batch()
    expected = Replay(events + added).ranks()
    assert_ranks(
        ranks_in_csv(cluster.run("export", "--layer", "batch").stdout), cluster.status()["error_bound"], expected, 1e-6
    )
    assert len(cluster.redis.keys(f"liverank:{cluster.graph}:*:batch:*")) == 3

    with frozen([workers[1].pid]):
        cluster.empty_redis()
        answers = [cluster.http.get("/v1/rank?page=p1").status_code]
    eventually(lambda: answers.append(cluster.http.get("/v1/rank?page=p1").status_code) or answers[-1] == 200)
    assert set(answers) == {503, 200}
    assert_ranks(*cluster.export(), expected, 1e-6)
    assert cluster.http.get("/v1/top", params={"layer": "live"}).status_code == 503
    workers[1].terminate()
    assert workers[1].wait(30) == 0
