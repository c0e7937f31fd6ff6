"""Topics as any other Kafka client sees them."""

import asyncio
import json

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from tests.support.cluster import eventually


def with_admin(kafka, work):
    async def run():
        admin = AIOKafkaAdminClient(bootstrap_servers=kafka)
        await admin.start()
        try:
            return await work(admin)
        finally:
            await admin.close()

    return asyncio.run(run())


def has_topic(kafka, topic):
    return topic in with_admin(kafka, lambda admin: admin.list_topics())


def create_topic(kafka, topic, partitions):
    with_admin(kafka, lambda admin: admin.create_topics([NewTopic(topic, partitions, 1)]))
    eventually(lambda: has_topic(kafka, topic))


def as_bytes(value):
    return value if value is None or isinstance(value, bytes) else json.dumps(value).encode()


def produce(kafka, topic, records):
    """Each record is its partition, its key and its value."""

    async def run():
        async with AIOKafkaProducer(bootstrap_servers=kafka, enable_idempotence=True) as producer:
            sent = [await producer.send(topic, as_bytes(value), as_bytes(key), at) for at, key, value in records]
            await asyncio.gather(*sent)

    asyncio.run(run())


def read_topic(kafka, topic, partitions):
    async def run():
        places, records = [TopicPartition(topic, number) for number in range(partitions)], []
        async with AIOKafkaConsumer(bootstrap_servers=kafka, auto_offset_reset="earliest", fetch_max_wait_ms=20) as c:
            c.assign(places)
            for place, end in (await c.end_offsets(places)).items():
                while await c.position(place) < end:
                    records += (await c.getmany(place, timeout_ms=1000)).get(place, [])
        return records

    return asyncio.run(run())
