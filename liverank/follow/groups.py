"""The consumer groups of followers, and how far behind each is."""

import msgspec
from xxhash import xxh3_64_hexdigest

from liverank.follow.fields import Fields
from liverank.kafka.graphs import KafkaGraph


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
        groups = sorted({name for name, *_ in await kafka.admin.list_consumer_groups() if name.startswith(prefix)})
        topics = await kafka.admin.list_topics() if groups else []
    found = [
        await _followed(graph, group, topic)
        for group in groups
        if (topic := group.removeprefix(prefix).rpartition(".")[0]) in topics
    ]
    best = {each.topic: each for each in sorted(found, key=lambda each: (each.workers, -each.lag))}
    return [each for each in found if each.workers or best[each.topic] is each]


def _prefix(graph: KafkaGraph) -> str:
    return graph.topics.prefix + "follow."


async def _followed(graph: KafkaGraph, group: str, topic: str) -> Followed:
    kafka = graph.kafka
    async with kafka.bounded():
        partitions = len((await kafka.admin.describe_topics([topic]))[0]["partitions"])
        (reply,) = await kafka.admin.describe_consumer_groups([group])
    ends, starts = await kafka.end_offsets(topic, partitions), await kafka.start_offsets(topic, partitions)
    places = zip(starts, await kafka.committed_offsets(group, topic, partitions), ends, strict=True)
    lag = sum(max(0, end - max(start, done)) for start, done, end in places)
    return Followed(topic, lag, len(reply.to_object()["groups"][0]["members"]))
