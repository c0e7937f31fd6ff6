"""What cannot be survived is refused, with its cause, and never served as a partial graph."""

import asyncio
from uuid import uuid4

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import NewTopic

from liverank.errors import LostError
from liverank.kafka.client import Kafka
from liverank.kafka.graphs import open_graph
from liverank.kafka.topic_ids import find_topics
from liverank.settings import Service, Settings
from stream.gateway import _positions
from tests.support.cluster import eventually
from tests.support.reference import Replay, assert_ranks, link

LINKS = [link("a", "b"), link("b", "c"), link("c", "b")]


def with_kafka(cluster, work):
    async def run():
        async with Kafka(Service(cluster.kafka, cluster.redis_url, cluster.graph)) as kafka:
            return await work(kafka)

    return asyncio.run(run())


async def delete(kafka, kind, recreate=False):
    name = f"liverank.{kafka.service.graph}.{kind}"
    partitions = (await find_topics(kafka, [name]))[name].partitions
    await kafka.admin.delete_topics([name])
    while await find_topics(kafka, [name]):
        await asyncio.sleep(0.05)
    if recreate:
        await kafka.admin.create_topics([NewTopic(name, partitions, 1)])


def refusal(cluster, process):
    assert process.wait(120) != 0
    return (cluster.logs / f"{cluster.processes.index(process)}.log").read_text()


@pytest.mark.parametrize("recreate", [False, True])
@pytest.mark.parametrize("kind", ["definition", "events", "claims", "traffic", "sketches", "runs", "bases"])
def test_a_graph_that_has_lost_a_topic_does_not_open(servers, kind, recreate):
    service = Service(servers.kafka, servers.redis, f"test-{uuid4().hex[:8]}")

    async def run():
        async with Kafka(service) as kafka:
            graph = await open_graph(kafka, settings := Settings(partitions=1))
            await graph.write_log([(0, b"something")])
            await delete(kafka, kind, recreate)
            with pytest.raises(LostError, match=f"the topic {graph.topics.prefix}{kind} was deleted"):
                await open_graph(kafka, settings)
            assert bool(await find_topics(kafka, [graph.topics.prefix + kind])) == recreate

    asyncio.run(run())


def test_running_workers_stop_when_the_log_is_replaced_and_the_last_ranks_stay(new_cluster):
    cluster = new_cluster("--partitions", 2)
    for kind in ("exchange", "shuffle", "dead-letters"):  # these hold nothing that ranks need, so they are made again
        with_kafka(cluster, lambda kafka, kind=kind: delete(kafka, kind))
    others = {
        "has --damping 0.85, not 0.5": cluster.start("stream", "worker", "--damping", 0.5),
        "has --partitions 2, not 3": cluster.start("batch", "worker", "--partitions", 3),
    }
    workers = [cluster.start(role, "worker") for role in ("stream", "batch")]
    assert all(cause in refusal(cluster, process) for cause, process in others.items())
    cluster.await_workers(workers)
    cluster.post(LINKS)
    with_kafka(cluster, lambda kafka: delete(kafka, "log", recreate=True))
    cause = f"the topic liverank.{cluster.graph}.log was deleted"
    assert all(cause in refusal(cluster, worker) for worker in workers)
    eventually(lambda: cause in "".join(cluster.status()["problems"]))
    answer = cluster.http.post("/v1/events", json=[link("x", "y")])
    assert (answer.status_code, cause in answer.json()["detail"]) == (503, True)
    assert f"{cause} and created again" in refusal(cluster, cluster.start("stream", "worker"))
    assert_ranks(*cluster.export(), Replay(LINKS).ranks(), 1e-3)


def test_events_and_log_records_that_were_deleted_unread_are_refused(new_cluster):
    cluster = new_cluster("--partitions", 1)
    prefix = f"liverank.{cluster.graph}."
    cluster.produce([link("never", "applied"), *LINKS])
    with_kafka(cluster, lambda kafka: kafka.delete_before(prefix + "events", [1]))
    assert "deleted before they could be applied" in refusal(cluster, cluster.start("stream", "worker"))
    assert cluster.http.get("/v1/rank?page=b").status_code != 200

    async def accept_the_loss(_):
        async with AIOKafkaConsumer(bootstrap_servers=cluster.kafka, group_id=prefix + "gateway") as consumer:
            consumer.assign([place := TopicPartition(prefix + "events", 0)])
            await consumer.commit({place: 1})

    with_kafka(cluster, accept_the_loss)
    (worker,) = cluster.start_workers(stream=1)
    cluster.settle()
    worker.terminate()
    worker.wait()
    with_kafka(cluster, lambda kafka: kafka.delete_before(prefix + "log", [2]))
    cluster.empty_redis()
    for process in [cluster.start(role, "worker") for role in ("stream", "batch")]:
        assert "no longer has" in refusal(cluster, process)
    assert cluster.http.get("/v1/rank?page=b").status_code == 503


def test_a_gateway_that_will_not_guess_its_first_offset_does_not_wait_for_one_either(servers):
    """An assignment can come just as a fetch times out, and only the next fetch reports that there is no offset."""

    async def run():
        async with Kafka(Service(servers.kafka, servers.redis, f"test-{uuid4().hex[:8]}")) as kafka:
            topics = (await open_graph(kafka, Settings(partitions=1))).topics
            async with kafka.consumer(group_id=topics.gateway_group) as consumer:
                consumer.assign([TopicPartition(topics.events, 0)])
                assert await asyncio.wait_for(_positions(consumer), 10) == {}

    asyncio.run(run())
