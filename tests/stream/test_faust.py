"""Where Faust and aiokafka would leave a worker running in silence."""

import asyncio

from liverank.kafka.topics import Topics
from tests.faults.test_refusals import refusal, with_kafka


def check_refused_beside_a_stranger(cluster, role, start):
    """Kafka takes no member into a group whose members have another assignor."""
    topics = Topics(cluster.graph)

    async def as_stranger(kafka):
        stranger = kafka.consumer(group_id=topics.prefix + role, auto_offset_reset="latest")
        stranger.subscribe([topics.log])
        async with stranger:
            return await asyncio.to_thread(refusal, cluster, start())

    assert f"the consumer group {topics.prefix}{role}: [Error 23] Inconsistent" in with_kafka(cluster, as_stranger)


def test_a_worker_that_its_group_refuses_says_so_and_stops(new_cluster):
    cluster = new_cluster("--partitions", 1)
    check_refused_beside_a_stranger(cluster, "stream", lambda: cluster.start("stream", "worker"))
