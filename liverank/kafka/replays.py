"""Which dead letters have been mended and sent again, so that none is sent twice or still listed."""

from liverank.codec import Decoder, encode
from liverank.kafka.graphs import KafkaGraph, create_topics
from liverank.kafka.topic_ids import find_topics

Place = tuple[str | None, int, int, int | None]  # a letter's topic, partition, offset and index

_decode = Decoder[Place](Place)


async def read_replayed(graph: KafkaGraph) -> set[Place]:
    kafka, topic = graph.kafka, graph.topics.replayed
    if not await find_topics(kafka, [topic]):
        return set()
    (start,), (end,) = await kafka.start_offsets(topic, 1), await kafka.end_offsets(topic, 1)
    return {
        _decode(record.value) async for _, records in kafka.read(topic, {0: range(start, end)}) for record in records
    }


async def note_replayed(graph: KafkaGraph, places: list[Place]) -> None:
    await create_topics(graph.kafka, [graph.topics.replayed_layout()])
    await graph.kafka.send(graph.topics.replayed, [(0, encode(place)) for place in places])
