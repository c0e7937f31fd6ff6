"""Keeps the sketches of visits and searches. Their topic expires, so unlike ranks they are saved to Kafka."""

import asyncio
import logging
import time

from liverank.blocks import LogRecord
from liverank.codec import encode
from liverank.kafka.client import past_trims
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.restored import is_traffic_signal
from liverank.kafka.snapshots import read_snapshots, write_snapshot
from liverank.view.store import Store
from stream.loop import Loop, Place
from stream.publisher import Publisher
from stream.traffic_shard import TrafficShard, decode_snapshot

log = logging.getLogger(__name__)

_PUBLISHING_REST_S = 0.1  # a few visits rewrite tens of kilobytes
_FIRST_SAVE_S = 5.0
_SAVE_INTERVAL_S = 60.0
_RENEW_INTERVAL_S = 6 * 3600  # with no new traffic too, since a save leaves out what must be forgotten
_REST_PER_SAVE = 20  # times the time that saving took


class TrafficLoop(Loop):
    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        super().__init__()
        self._graph, self._keys = graph, store.keys
        self._publisher = Publisher[TrafficShard](store, graph.definition, _PUBLISHING_REST_S)
        self._save_at = self._renew_at = time.monotonic() + _FIRST_SAVE_S

    async def hold(self, numbers: set[int]) -> None:
        graph, count = self._graph, self._graph.definition.partitions
        shards = {number: shard for number, shard in self._publisher.views.items() if number in numbers}
        saved = await past_trims(
            lambda: read_snapshots(graph.kafka, graph.topics.sketches, count, numbers - set(shards))
        )
        starts, ends = await graph.kafka.start_offsets(graph.topics.traffic, count), await graph.traffic_ends()
        for number in sorted(numbers - set(shards)):
            snapshot = decode_snapshot(saved.pop(number)) if number in saved else None
            if starts[number] > (snapshot.reader.offset if snapshot else 0):
                log.error("some traffic of partition %d expired before any worker had counted and saved it", number)
            kept = range(starts[number], ends[number])
            shards[number] = await asyncio.to_thread(TrafficShard, number, count, self._keys, snapshot, kept)
        self._publisher.follow(shards)

    def positions(self) -> dict[Place, int]:
        return {(self._graph.topics.traffic, n): shard.reader.offset for n, shard in self._publisher.views.items()}

    def due_at(self) -> float:
        return self._publisher.due_at()

    async def take_turn(self, arrived: dict[Place, list[LogRecord]]) -> None:
        if restored := {number for (_, number), records in arrived.items() if is_traffic_signal(records[0])}:
            held = set(self._publisher.views)
            self._publisher.follow({number: self._publisher.views[number] for number in held - restored})
            await self.hold(held)
        if arrived:
            await asyncio.to_thread(self._read, arrived)
            self._publisher.fall_behind()
        await self._publisher.publish_if_due()
        if self.generation is not None and time.monotonic() >= self._save_at:
            await self._save()

    def _read(self, arrived: dict[Place, list[LogRecord]]) -> None:
        for (_, number), records in arrived.items():
            self._publisher.views[number].read(records)

    async def _save(self) -> None:
        started = time.monotonic()
        if is_old := started >= self._renew_at:
            self._renew_at = started + _RENEW_INTERVAL_S
        for number, shard in self._publisher.views.items():
            if shard.reader.offset > shard.saved_offset or (shard.saved_offset and is_old):
                snapshot = await asyncio.to_thread(encode, await asyncio.to_thread(shard.snapshot))
                await write_snapshot(self._graph.kafka, self._graph.topics.sketches, number, snapshot)
                shard.saved_offset = shard.reader.offset
                self._save_at = time.monotonic() + max(_SAVE_INTERVAL_S, _REST_PER_SAVE * (time.monotonic() - started))
        self._save_at = max(self._save_at, time.monotonic() + _FIRST_SAVE_S)
