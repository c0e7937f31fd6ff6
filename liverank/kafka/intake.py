"""What the gateway and the followers share: both move other people's records into the log, a fetch at a time."""

from collections.abc import Iterable

from aiokafka import AIOKafkaConsumer, TopicPartition

from liverank import metrics
from liverank.blocks import Wave
from liverank.kafka.graphs import KafkaGraph

RECORDS_PER_TURN = 20_000


async def positions_of(consumer: AIOKafkaConsumer) -> dict[TopicPartition, int]:
    """They go past the markers that end a producer's transactions, which no record's offset does."""
    return {place: await consumer.position(place) for place in consumer.assignment()}


async def write_fetch(
    graph: KafkaGraph, taken: int, letters: list[bytes], log: Iterable[Wave], traffic: Iterable[Wave] = ()
) -> None:
    """What has become of this many records. Their offsets may be committed once it returns."""
    await graph.kafka.send(graph.topics.dead_letters, ((0, letter) for letter in letters))
    for wave in log:
        await graph.write_log(wave)
    for wave in traffic:
        await graph.write_traffic(wave)
    metrics.TAKEN.inc(taken)
    metrics.REFUSED.inc(len(letters))
