"""Opens a graph, creating it if this is the first command to reach Kafka. Any number may try at once."""

import asyncio
import logging
from dataclasses import dataclass
from typing import NamedTuple

from aiokafka.admin import NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from liverank.blocks import Wave
from liverank.codec import encode
from liverank.definition import Definition, check_agreement, decode_definition, propose
from liverank.errors import InputError, LiverankError
from liverank.kafka.chunks import Assembler
from liverank.kafka.client import Kafka
from liverank.kafka.topics import Layout, Topics
from liverank.settings import Settings

log = logging.getLogger(__name__)

_MAX_REPLICAS = 3


class Ends(NamedTuple):
    log: list[int]
    traffic: list[int]


@dataclass(frozen=True)
class KafkaGraph:
    kafka: Kafka
    topics: Topics
    definition: Definition

    async def log_ends(self) -> list[int]:
        return await self.kafka.end_offsets(self.topics.log, self.definition.partitions)

    async def traffic_ends(self) -> list[int]:
        return await self.kafka.end_offsets(self.topics.traffic, self.definition.partitions)

    async def ends(self) -> Ends:
        return Ends(*await asyncio.gather(self.log_ends(), self.traffic_ends()))

    async def write_traffic(self, wave: Wave) -> None:
        await self.kafka.send(self.topics.traffic, wave)

    async def write_log(self, wave: Wave) -> None:
        await self.kafka.send(self.topics.log, wave)

    async def gateway_positions(self) -> list[int]:
        """For each partition of the events topic, the offset up to which all is in the log."""
        topics = self.topics
        return await self.kafka.committed_offsets(topics.gateway_group, topics.events, self.definition.event_partitions)


async def open_graph(kafka: Kafka, settings: Settings) -> KafkaGraph:
    topics = Topics(kafka.service.graph)
    async with kafka.bounded():
        present = set(await kafka.admin.list_topics())
    definition = await _first_definition(kafka, topics) if topics.definition in present else None
    if definition is None:
        proposal = encode(propose(settings))
        await create_topics(kafka, [topics.first_layout()])
        await kafka.send_chunked(topics.definition, 0, proposal)
        definition = await _first_definition(kafka, topics)
        assert definition
        if encode(definition) == proposal:
            graph, damping = kafka.service.graph, definition.model.damping
            log.warning(
                "Created the graph %s, with damping %g and %d partitions.", graph, damping, definition.partitions
            )
    check_agreement(settings, definition, kafka.service.graph)
    await create_topics(kafka, [layout for layout in topics.layouts(definition) if layout.name not in present])
    await _check_partitions(kafka, topics.layouts(definition))
    return KafkaGraph(kafka, topics, definition)


async def _first_definition(kafka: Kafka, topics: Topics) -> Definition | None:
    """Of all the proposals, the first to be complete stands."""
    (end,) = await kafka.end_offsets(topics.definition, 1)
    assembler = Assembler()
    records = [record async for _, fetched in kafka.read(topics.definition, {0: range(end)}) for record in fetched]
    return next((decode_definition(whole) for record in records if (whole := assembler.add(record.value))), None)


async def create_topics(kafka: Kafka, layouts: list[Layout]) -> None:
    """Those that are already there stay as they are."""
    if not layouts:
        return
    async with kafka.bounded():
        replicas = min(_MAX_REPLICAS, len((await kafka.admin.describe_cluster())["brokers"]))
        shared = {"cleanup.policy": "delete", "min.insync.replicas": str(replicas // 2 + 1 if replicas > 2 else 1)}
        wanted = [NewTopic(name, count, replicas, topic_configs=shared | config) for name, count, config in layouts]
        for name, code, *message in (await kafka.admin.create_topics(wanted)).topic_errors:
            if code not in (0, TopicAlreadyExistsError.errno):
                raise LiverankError(f"Kafka would not create {name}: {for_code(code).__name__} {message}")
    await _partition_counts(kafka, layouts)


async def _partition_counts(kafka: Kafka, layouts: list[Layout]) -> dict[str, int]:
    """Waits until the broker knows a leader for every partition, which takes a moment after a topic's creation."""
    async with kafka.bounded():
        while True:
            found = await kafka.admin.describe_topics([layout.name for layout in layouts])
            if all(t["partitions"] and all(p["leader"] >= 0 for p in t["partitions"]) for t in found):
                return {topic["topic"]: len(topic["partitions"]) for topic in found}
            await asyncio.sleep(0.05)


async def _check_partitions(kafka: Kafka, layouts: list[Layout]) -> None:
    counts = await _partition_counts(kafka, layouts)
    for name, partitions, _ in layouts:
        if counts[name] != partitions:
            raise InputError(f"the topic {name} has {counts[name]} partitions, and its graph needs {partitions}")
