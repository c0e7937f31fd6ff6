"""Opens a graph, creating it if this is the first command to reach Kafka. Any number may try at once."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from liverank.blocks import Wave
from liverank.codec import encode
from liverank.definition import Definition, check_agreement, propose
from liverank.errors import UnavailableError
from liverank.kafka.client import Kafka
from liverank.kafka.origins import Origins, read_origins
from liverank.kafka.provision import check_topics, create_missing, create_topics, lost
from liverank.kafka.topic_ids import find_topics
from liverank.kafka.topics import Topics
from liverank.settings import Settings

__all__ = ["Ends", "KafkaGraph", "create_topics", "open_graph"]

log = logging.getLogger(__name__)

_CHECK_INTERVAL_S = 1.0


class Ends(NamedTuple):
    log: list[int]
    traffic: list[int]


@dataclass
class KafkaGraph:
    kafka: Kafka
    topics: Topics
    definition: Definition
    topic_ids: dict[str, bytes] = field(default_factory=dict)  # of those that the graph cannot do without
    _check_at: float = 0.0

    async def check_if_due(self) -> None:
        """Raises LostError if a topic has gone since the graph was opened. Cheap enough to call before each write."""
        if time.monotonic() >= self._check_at:
            with suppress(UnavailableError):  # the broker that was asked may be the only one that is down
                await check_topics(self.kafka, self.topic_ids)
            self._check_at = time.monotonic() + _CHECK_INTERVAL_S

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
    definition, notes = await _origins(kafka, topics, settings)
    assert definition
    check_agreement(settings, definition, kafka.service.graph)
    ids = await create_topics(kafka, [topics.first_layout(), *topics.layouts(definition)], notes)
    return KafkaGraph(kafka, topics, definition, ids)


async def _origins(kafka: Kafka, topics: Topics, settings: Settings) -> Origins:
    """Proposes a definition if there is none. Of all the proposals, the first to be complete stands."""
    graph = kafka.service.graph
    if origins := await _stored_origins(kafka, topics):
        return origins
    if await _has_content(kafka, topics):
        if origins := await _stored_origins(kafka, topics):  # another process has been that quick
            return origins
        raise lost(graph, f"the topic {topics.definition} was deleted")
    proposal = propose(settings)
    await create_missing(kafka, [topics.first_layout()])
    await kafka.send_chunked(topics.definition, 0, encode(proposal))
    origins = await read_origins(kafka)
    if origins.definition and origins.definition.identity == proposal.identity:
        damping, partitions = proposal.model.damping, proposal.partitions
        log.warning("Created the graph %s, with damping %g and %d partitions.", graph, damping, partitions)
    return origins


async def _stored_origins(kafka: Kafka, topics: Topics) -> Origins | None:
    origins = await read_origins(kafka) if await find_topics(kafka, [topics.definition]) else None
    return origins if origins and origins.definition else None


async def _has_content(kafka: Kafka, topics: Topics) -> bool:
    """Empty topics may have been made in advance, by an administrator."""
    found = await find_topics(kafka, [topics.log, topics.traffic, topics.bases])
    return any([any(await kafka.end_offsets(name, topic.partitions)) for name, topic in found.items()])
