"""Moves the links in a user's topic into the log, a fetch at a time. It only ever reads that topic.

For each fetch, in this order: dead letters, names, changes, and only then the offsets. Rows carry their origin, so
those that are sent again after a crash take effect once.

An origin names one reading of one partition, by a random number that is committed along with the offsets before any
row bears it. Where the offsets are lost or rewound, as when the topic is made anew, the number goes with them, and the
rows of the next reading are not mistaken for repeats.
"""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial

from aiokafka import ConsumerRebalanceListener, ConsumerRecord, OffsetAndMetadata, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from liverank.blocks import Wave, waves
from liverank.draining import drained
from liverank.errors import InputError
from liverank.event_rows import EventRows
from liverank.events import iso_time, now_ms
from liverank.follow.fields import Fields, Mapper
from liverank.follow.groups import group_name
from liverank.kafka.client import Kafka
from liverank.kafka.dead_letters import dead_letter
from liverank.kafka.graphs import KafkaGraph, open_graph
from liverank.kafka.intake import RECORDS_PER_TURN, positions_of, write_fetch
from liverank.kafka.topic_ids import find_topics
from liverank.kafka.unpacking import bound_unpacking, why_too_large
from liverank.limits import MAX_BODY_BYTES, MAX_PARTITIONS
from liverank.monitoring.health import pulse, watched
from liverank.monitoring.readings import probe_member
from liverank.settings import Settings

log = logging.getLogger(__name__)

_ORIGIN = "origin "

Marks = dict[TopicPartition, OffsetAndMetadata]


class _Overtaken(Exception):
    """The group is sharing out its partitions again."""


class Follower(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, graph: KafkaGraph, topic: str, fields: Fields) -> None:
        self._graph, self._topic, self._mapper = graph, topic, Mapper(fields)
        self._group = group_name(graph, topic, fields)
        self._consumer = graph.kafka.consumer(group_id=self._group, auto_offset_reset="earliest")
        self._committed: Marks = {}  # a rebalance replaces it, which tells a turn that it has been overtaken

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._committed = {}

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._committed = {}
        log.info("following partitions %s of %s", sorted(place.partition for place in assigned), self._topic)

    async def run(self) -> None:
        bound_unpacking()
        with watched(partial(probe_member, self._graph, self._consumer)):
            await self._follow()

    async def _follow(self) -> None:
        self._consumer.subscribe([self._topic], listener=self)
        async with self._consumer:
            overtaken = None
            while True:
                pulse("follow")
                fetched = await self._consumer.getmany(timeout_ms=500, max_records=RECORDS_PER_TURN)
                # Once a turn is dropped, so is all that follows it until the rebalance has gone back to the commit.
                if (committed := self._committed) is not overtaken:
                    try:
                        await drained(self._turn(fetched, committed))
                    except _Overtaken:
                        overtaken = committed

    async def _turn(self, fetched: dict[TopicPartition, list[ConsumerRecord]], committed: Marks) -> None:
        async with self._in_group():
            positions = await positions_of(self._consumer)
            if not committed:
                committed |= await self._graph.kafka.admin.group_offsets(self._group)
        await self._graph.check_if_due()
        firsts = positions | {place: records[0].offset for place, records in fetched.items()}
        await self._commit({place: await self._mark(place, firsts[place], committed) for place in firsts}, committed)
        for place, records in fetched.items():
            origin = int(committed[place].metadata.removeprefix(_ORIGIN))
            letters, log_waves = await asyncio.to_thread(self._convert, origin, records)
            await write_fetch(self._graph, len(records), letters, log_waves)
        await self._commit({place: committed[place]._replace(offset=at) for place, at in positions.items()}, committed)

    async def _mark(self, place: TopicPartition, first: int, committed: Marks) -> OffsetAndMetadata:
        """What must be committed before the records from `first` on are sent."""
        mark = committed.get(place)
        if mark is None or not mark.metadata.startswith(_ORIGIN) or first < mark.offset:
            return OffsetAndMetadata(first, f"{_ORIGIN}{MAX_PARTITIONS + secrets.randbits(62)}")
        if first > mark.offset:  # compaction and transactions leave gaps too, which lose nothing
            start = (await self._graph.kafka.start_offsets(self._topic, place.partition + 1))[-1]
            if start > mark.offset:
                reason = f"Kafka deleted offsets {mark.offset} to {start - 1} before they were read"
                letter = self._letter(reason, place.partition, mark.offset, None)
                await self._graph.kafka.append(self._graph.topics.dead_letters, letter)
                log.error("%s, in partition %d of %s", reason, place.partition, self._topic)
        return mark

    async def _commit(self, marks: Marks, committed: Marks) -> None:
        if committed is not self._committed:
            raise _Overtaken
        if changed := {place: mark for place, mark in marks.items() if committed.get(place) != mark}:
            async with self._in_group():
                await self._consumer.commit(changed)
            committed |= changed

    @asynccontextmanager
    async def _in_group(self) -> AsyncIterator[None]:
        async with self._graph.kafka.bounded():
            try:
                yield
            except (CommitFailedError, IllegalStateError):
                raise _Overtaken from None

    def _convert(self, origin: int, records: list[ConsumerRecord]) -> tuple[list[bytes], list[Wave]]:
        rows, letters, reason = EventRows(), [], ""
        for record in records:
            try:
                if record.serialized_value_size > MAX_BODY_BYTES:
                    raise InputError(why_too_large(record))
                rows.add(self._mapper.events(record.key, record.value), record.offset, record.timestamp)
            except InputError as error:
                reason = str(error)
                letters.append(self._letter(reason, record.partition, record.offset, record.value or record.key))
        if letters:
            log.warning("%d of %d records went to the dead letters; the last: %s", len(letters), len(records), reason)
        partitions = self._graph.definition.partitions
        return letters, list(waves(rows.batch(), partitions, origin, rows.origin())) if rows else []

    def _letter(self, reason: str, partition: int, offset: int, value: bytes | None) -> bytes:
        return dead_letter(reason, (partition, offset, None), iso_time(now_ms()), value, self._topic)


async def run_follower(settings: Settings, topic: str, fields: Fields) -> None:
    async with Kafka(settings.service()) as kafka:
        if not await find_topics(kafka, [topic]):
            raise InputError(f"Kafka at {kafka.service.kafka} has no topic {topic!r}")
        graph = await open_graph(kafka, settings)
        if topic in (layout.name for layout in graph.topics.layouts(graph.definition)):
            raise InputError(f"{topic} is one of the graph's own topics, and needs no following")
        await Follower(graph, topic, fields).run()
