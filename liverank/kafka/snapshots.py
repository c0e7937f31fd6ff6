"""A topic in which each partition holds the last complete snapshot of something. Its last chunk is its manifest."""

from collections.abc import Collection

from liverank.kafka.chunks import Assembler
from liverank.kafka.client import Kafka


async def write_snapshot(kafka: Kafka, topic: str, partition: int, snapshot: bytes) -> None:
    """Deletes the older ones only once this one is whole."""
    span = await kafka.send_chunked(topic, partition, snapshot)
    await kafka.delete_before(topic, [0] * partition + [span.start])


async def read_snapshots(kafka: Kafka, topic: str, partitions: int, numbers: Collection[int]) -> dict[int, bytes]:
    starts, ends = await kafka.start_offsets(topic, partitions), await kafka.end_offsets(topic, partitions)
    snapshots, assembler = {}, Assembler()
    async for number, records in kafka.read(topic, {number: range(starts[number], ends[number]) for number in numbers}):
        for record in records:
            if snapshot := assembler.add(record.value):
                snapshots[number] = snapshot
    return snapshots
