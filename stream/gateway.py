"""Moves public JSON events into the log, a fetch at a time, which is some thirty times what an agent could take.

For each fetch, in this order: dead letters, names, changes, traffic, and only then the offsets. A crash in between
sends rows again, and readers of the log know them by their origin. A failed send ends the process.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, NoOffsetForPartitionError, OffsetOutOfRangeError

from liverank.blocks import Wave, waves
from liverank.draining import drained
from liverank.errors import LostError, UnavailableError
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.intake import RECORDS_PER_TURN, positions_of, write_fetch
from liverank.kafka.origins import read_origins, write_note
from liverank.kafka.provision import check_topics
from liverank.kafka.unpacking import bound_unpacking
from liverank.limits import RAW_TRAFFIC_KEPT_MS
from liverank.monitoring.health import pulse
from liverank.together import together
from stream.screening import screen

_TOP_UP_MS = 10
_LAST_COMMIT_S = 0.5
_DELETE_INTERVAL_S = 3600
_HAS_DELETED = "the gateway has deleted events"  # a note


class Gateway:
    def __init__(self, graph: KafkaGraph, search_sample_rate: float, logged: Callable[[int], object] = int) -> None:
        """`logged` gets the first record's timestamp whenever a fetch has changed the log."""
        self._graph, self._search_sample_rate, self._logged = graph, search_sample_rate, logged
        self._delete_at = 0.0
        self._passed: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}

    async def run(self) -> None:
        kafka, topics = self._graph.kafka, self._graph.topics
        bound_unpacking()
        consumer = kafka.consumer(group_id=topics.gateway_group)
        consumer.subscribe([topics.events])
        async with consumer:
            try:
                while True:
                    pulse("gateway")
                    await self._take_turn(consumer)
            except asyncio.CancelledError:
                with suppress(TimeoutError, UnavailableError):  # so that the next gateway need not repeat a fetch
                    await asyncio.wait_for(self._commit(consumer), _LAST_COMMIT_S)
                raise

    async def _take_turn(self, consumer: AIOKafkaConsumer) -> None:
        fetched, _ = await together(self._fetch(consumer), self._commit(consumer))
        positions = await _positions(consumer)
        await self._graph.check_if_due()
        await drained(self._pass_on(fetched, positions))
        if self._committed and time.monotonic() >= self._delete_at:
            await self._delete_old_events(consumer)

    async def _pass_on(
        self, fetched: dict[TopicPartition, list[ConsumerRecord]], positions: dict[TopicPartition, int]
    ) -> None:
        for place, records in fetched.items():
            await self._forward(place.partition, records)
        self._passed = positions

    async def _fetch(self, consumer: AIOKafkaConsumer) -> dict[TopicPartition, list[ConsumerRecord]]:
        while True:
            try:
                return await _freshest(consumer)
            except NoOffsetForPartitionError:
                await self._begin(consumer)
            except OffsetOutOfRangeError as error:
                await self._resume(consumer, *next(iter(error.args[0].items())))

    async def _begin(self, consumer: AIOKafkaConsumer) -> None:
        """The group is new, or Kafka has forgotten it. Only what a gateway has deleted is sure to be in the log."""
        graph = self._graph
        starts = await self._starts()
        has_deleted = any(starts) and _HAS_DELETED in (await read_origins(graph.kafka)).notes
        with suppress(IllegalStateError):  # a rebalance has come in between
            for place in consumer.assignment():
                if await consumer.committed(place) is None:
                    consumer.seek(place, starts[place.partition] if has_deleted else 0)

    async def _resume(self, consumer: AIOKafkaConsumer, place: TopicPartition, offset: int) -> None:
        """Refuses to skip events, unless another gateway took them while this one was stalled."""
        graph = self._graph
        await check_topics(graph.kafka, graph.topic_ids)
        start, done = (await self._starts())[place.partition], (await graph.gateway_positions())[place.partition]
        if not offset < start <= done:
            raise LostError(
                f"partition {place.partition} of {place.topic} no longer has offset {offset}, so events were deleted "
                f"before they could be applied. To go on without them, stop the stream workers and reset the offsets "
                f"of the group {graph.topics.gateway_group} to the earliest, as with kafka-consumer-groups"
                if offset < start
                else f"partition {place.partition} of {place.topic} ends before offset {offset}, which has been "
                f"applied, so Kafka has lost records. Move the graph to a new --graph with backup and restore"
            )
        with suppress(IllegalStateError):
            consumer.seek(place, done)

    async def _starts(self) -> list[int]:
        graph = self._graph
        return await graph.kafka.start_offsets(graph.topics.events, graph.definition.event_partitions)

    async def _forward(self, partition: int, records: list[ConsumerRecord]) -> None:
        letters, log_waves, traffic_waves = await asyncio.to_thread(self._convert, partition, records)
        await write_fetch(self._graph, len(records), letters, log_waves, traffic_waves)
        if log_waves:
            self._logged(records[0].timestamp)

    def _convert(self, partition: int, records: list[ConsumerRecord]) -> tuple[list[bytes], list[Wave], list[Wave]]:
        partitions = self._graph.definition.partitions
        rows, letters = screen(records, self._graph.definition.event_partitions > 1, self._search_sample_rate)
        log_waves = list(waves(rows.batch(), partitions, partition, rows.origin())) if rows else []
        return letters, log_waves, list(rows.traffic.waves(partitions, partition))

    async def _delete_old_events(self, consumer: AIOKafkaConsumer) -> None:
        """The topic has no expiry of its own, which would take events that are still waiting for a gateway."""
        self._delete_at = time.monotonic() + _DELETE_INTERVAL_S
        async with self._graph.kafka.bounded():
            recent = await consumer.offsets_for_times(dict.fromkeys(self._committed, now_ms() - RAW_TRAFFIC_KEPT_MS))
        cuts = {
            place.partition: min(done, recent[place].offset) if recent[place] else done
            for place, done in self._committed.items()
        }
        if any(cuts.values()) and _HAS_DELETED not in (await read_origins(self._graph.kafka)).notes:
            await write_note(self._graph.kafka, _HAS_DELETED)
        await self._graph.kafka.delete_before(self._graph.topics.events, [cuts.get(n, 0) for n in range(max(cuts) + 1)])

    async def _commit(self, consumer: AIOKafkaConsumer) -> None:
        if (positions := self._passed) and positions != self._committed:
            async with self._graph.kafka.bounded():
                # After a rebalance the next owner reads from the last commit, and its rows are known as repeats.
                with suppress(CommitFailedError, IllegalStateError):
                    await consumer.commit(positions)
                    self._committed = positions


async def _freshest(consumer: AIOKafkaConsumer) -> dict[TopicPartition, list[ConsumerRecord]]:
    """What was fetched ahead is as old as the last turn, so what has come since is added to it."""
    fetched = dict(await consumer.getmany(max_records=RECORDS_PER_TURN))
    if not fetched:
        return dict(await consumer.getmany(timeout_ms=500, max_records=RECORDS_PER_TURN))
    if (room := RECORDS_PER_TURN - sum(map(len, fetched.values()))) > 0:
        with suppress(NoOffsetForPartitionError, OffsetOutOfRangeError):  # the next fetch meets it again
            for place, more in (await consumer.getmany(*fetched, timeout_ms=_TOP_UP_MS, max_records=room)).items():
                # A rebalance in between may have sent the consumer back.
                fetched[place] = [record for record in fetched[place] if record.offset < more[0].offset] + more
    return fetched


async def _positions(consumer: AIOKafkaConsumer) -> dict[TopicPartition, int]:
    """A partition without a committed offset has no position until the next fetch says so, and must not be awaited."""
    try:
        async with asyncio.timeout(1):
            return await positions_of(consumer)
    except (IllegalStateError, TimeoutError):  # the former if a rebalance has come in between
        return {}
