"""The consumer groups of followers, and how far behind each is."""

import msgspec
from xxhash import xxh3_64_hexdigest

from liverank.follow.fields import Fields
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.topic_ids import find_topics


class Followed(msgspec.Struct):
    topic: str
    lag: int
    workers: int


def group_name(graph: KafkaGraph, topic: str, fields: Fields) -> str:
    """Other fields make another group, so once a misspelt one is put right, the topic is read again from its start."""
    return f"{_prefix(graph)}{topic}.{xxh3_64_hexdigest(msgspec.json.encode(fields))[:8]}"


async def list_followed(graph: KafkaGraph) -> list[Followed]:
    """Each running group. For a topic that has none, the group that got furthest."""
    kafka, prefix = graph.kafka, _prefix(graph)
    async with kafka.bounded():
        groups = sorted(name for name in await kafka.admin.group_names() if name.startswith(prefix))
    topic_of = {group: group.removeprefix(prefix).rpartition(".")[0] for group in groups}
    topics = await find_topics(kafka, set(topic_of.values())) if groups else {}
    found = [
        await _followed(graph, group, topic, topics[topic].partitions)
        for group, topic in topic_of.items()
        if topic in topics
    ]
    best = {each.topic: each for each in sorted(found, key=lambda each: (each.workers, -each.lag))}
    return [each for each in found if each.workers or best[each.topic] is each]


def _prefix(graph: KafkaGraph) -> str:
    return graph.topics.prefix + "follow."


async def _followed(graph: KafkaGraph, group: str, topic: str, partitions: int) -> Followed:
    kafka = graph.kafka
    async with kafka.bounded():
        members = await kafka.admin.group_members(group)
    ends, starts = await kafka.end_offsets(topic, partitions), await kafka.start_offsets(topic, partitions)
    places = zip(starts, await kafka.committed_offsets(group, topic, partitions), ends, strict=True)
    lag = sum(max(0, end - max(start, done)) for start, done, end in places)
    return Followed(topic, lag, len(members))
