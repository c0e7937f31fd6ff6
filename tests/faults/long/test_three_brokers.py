import asyncio

import pytest
from aiokafka.admin import AIOKafkaAdminClient

from tests.faults import faults
from tests.faults.nodes import Servers
from tests.faults.rig import Rig
from tests.faults.timeouts import PATIENCE_S, SHIPPED
from tests.support.cluster import eventually


def partitions_of(rig):
    """For each of the graph's topics, its partitions as Kafka describes them."""

    async def ask():
        admin = AIOKafkaAdminClient(bootstrap_servers=rig.kafka)
        await admin.start()
        try:
            return await admin.describe_topics()
        finally:
            await admin.close()

    return {t["topic"].removeprefix(f"liverank.{rig.graph}."): t["partitions"] for t in asyncio.run(ask())}


@pytest.mark.timeout(1200)
def test_losing_a_leader_loses_no_acknowledged_event(tmp_path):
    with Servers(tmp_path, brokers=3) as servers, Rig(servers, timeouts=SHIPPED) as rig:
        rig.await_progress("batch")
        for topic, point in (("events", "names sent"), ("log", "changes sent"), ("__consumer_offsets", "traffic sent")):
            eventually(lambda: all(len(p["isr"]) == 3 for ps in partitions_of(rig).values() for p in ps), PATIENCE_S)
            leader = servers.brokers[partitions_of(rig)[topic][0]["leader"] - 1]
            with faults.kafka_down(rig, point, broker=leader):
                sent = len(rig.load.batches)
                eventually(lambda n=sent: len({batch.route for batch in rig.load.acknowledged(n)}) == 2, PATIENCE_S)
                rig.await_progress("batch")
                rig.await_progress("live")
        print(rig.verify())
