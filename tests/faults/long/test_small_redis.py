"""A Redis with room for what it serves, but not for what the batch workers want to write beside that."""

import asyncio
import subprocess

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from liverank_cli.stack.ports import free_port, is_listening
from liverank_cli.stack.programs import ensure_programs
from liverank_cli.stack.servers import Addresses
from tests.service.test_batch_layer import edge_file
from tests.support.cluster import Cluster, eventually

PARTITIONS = 32


@pytest.fixture
def cluster(servers, tmp_path):
    port = free_port()
    command = [ensure_programs().redis_server, "--port", str(port), "--save", "", "--bind", "127.0.0.1"]
    with subprocess.Popen(command, cwd=tmp_path, env={"LC_ALL": "C"}, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: is_listening(port))
            addresses = Addresses(servers.kafka, f"redis://127.0.0.1:{port}")
            with Cluster(addresses, tmp_path, "--partitions", PARTITIONS) as cluster:
                cluster.run("keep", "--history", 0, "--links", 0)
                cluster.run("ingest", edge_file(tmp_path, 1, 900_000, 300_000)[0])
                cluster.start_workers(batch=1)
                cluster.run_batch()
                cluster.best = best(cluster)
                cluster.view_bytes = sum(cluster.redis.memory_usage(key, 0) for key in tables(cluster, "batch"))
                yield cluster
        finally:
            server.kill()


def best(cluster):
    return {found["page"]: found["rank"] for found in cluster.get("/v1/top", layer="batch")["ranks"]}


def tables(cluster, kind):
    return cluster.redis.keys(f"liverank:{cluster.graph}:*}}:{kind}:*")


def unused_tables(cluster):
    return [key for kind in ("batch", "survey") for key in tables(cluster, kind) if cluster.redis.ttl(key) > 60]


def leave_room(cluster, views):
    cluster.redis.config_set("maxmemory", cluster.redis.info()["used_memory"] + int(views * cluster.view_bytes))


def logged(cluster, words):
    return (cluster.logs / "1.log").read_text().count(words)


def base_records(cluster):
    async def ask():
        async with AIOKafkaConsumer(bootstrap_servers=cluster.kafka) as consumer:
            places = [TopicPartition(f"liverank.{cluster.graph}.bases", number) for number in range(PARTITIONS)]
            return sum((await consumer.end_offsets(places)).values())

    return asyncio.run(ask())


def test_a_survey_that_does_not_fit_leaves_the_room_to_the_ranks(cluster):
    leave_room(cluster, 1.7)
    cluster.run("keep", "--history", 10, "--links", 1000)
    eventually(lambda: logged(cluster, "the survey will be built again"))
    eventually(lambda: not unused_tables(cluster))
    generation = cluster.status()["generation"]
    assert cluster.http.post("/v1/batch/runs").status_code == 202
    eventually(lambda: cluster.status()["generation"] > generation)
    assert best(cluster) == pytest.approx(cluster.best, abs=2e-6)


def test_runs_that_do_not_fit_fill_neither_redis_nor_kafka(cluster):
    leave_room(cluster, 0.8)
    assert cluster.http.post("/v1/batch/runs").status_code == 202
    eventually(lambda: logged(cluster, "the run will start again") >= 2)
    written = base_records(cluster)
    eventually(lambda: logged(cluster, "the run will start again") >= 3)
    assert base_records(cluster) == written >= PARTITIONS
    eventually(lambda: not unused_tables(cluster))
    assert best(cluster) == pytest.approx(cluster.best, abs=2e-6)
    cluster.redis.config_set("maxmemory", 0)
    cluster.run_batch()
    assert best(cluster) == pytest.approx(cluster.best, abs=2e-6)
