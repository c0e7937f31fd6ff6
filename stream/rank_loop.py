"""Keeps ranks current: takes records, steps the shards, tells the other workers, publishes.

It saves nothing. After any loss a shard comes back from the newest base and the log's tail.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from liverank import metrics
from liverank.blocks import LogRecord
from liverank.graph.shard import Shard
from liverank.kafka.bases import catch_up, load_partitions
from liverank.kafka.client import past_trims, process_name
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.restored import awaits_restored_base
from liverank.kafka.runs import read_runs
from liverank.partition import Partition
from liverank.together import together
from liverank.view.store import Store
from stream.caretaker import Caretaker
from stream.engine import Engine
from stream.live_shard import LiveShard
from stream.live_view import LiveView
from stream.loop import Loop, Place
from stream.publisher import Publisher

_REPAIR_INTERVAL_S = 3.0  # several heartbeats, so a worker that has lost its partitions knows before it claims again
_NEEDS_BASE = {"trim": Partition.would_skip, "restore": awaits_restored_base}  # before a partition can read on


class RankLoop(Loop):
    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        super().__init__()
        self._graph, self._keys = graph, store.keys
        self._engine: Engine | None = None  # a worker may hold no partitions
        self._publisher = Publisher[LiveView](store, graph.definition)
        self._exchange_offsets: dict[int, int] = {}
        self._repair_at = 0.0
        self._caretaker = Caretaker(graph, store, self)

    @property
    def _partitions(self) -> dict[int, Partition]:
        return self._engine.shard.partitions if self._engine else {}

    @property
    def shard(self) -> LiveShard | None:
        return self._engine.shard if self._engine and self.generation is not None else None

    async def run(self) -> None:
        await together(super().run(), self._caretaker.run())

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        async with self._turn:
            yield
        self._wake.set()

    async def renew(self, reason: str, from_base: bool) -> None:
        """Replaces the shard, within a turn, by one that has read at least as far."""
        old = self._partitions

        async def load() -> LiveShard:
            shard = await self._load(set(old), [] if from_base else list(old.values()))
            await catch_up(self._graph, shard.partitions, {number: old[number].offset for number in old})
            return shard

        self._drive(shard := await past_trims(load))
        await self._claim(shard)
        metrics.SHARD_RELOADS.labels(reason).inc()

    async def hold(self, numbers: set[int]) -> None:
        graph = self._graph
        if numbers != set(self._partitions):
            kept = [partition for number, partition in self._partitions.items() if number in numbers]
            self._drive(None)
            if numbers:
                self._drive(await past_trims(lambda: self._load(numbers, kept)))
        ends = await graph.kafka.end_offsets(graph.topics.exchange, graph.definition.partitions)
        self._exchange_offsets = {number: ends[number] for number in numbers}
        if self._engine:
            await self._claim(self._engine.shard)

    def positions(self) -> dict[Place, int]:
        topics = self._graph.topics
        log_offsets = {(topics.log, number): partition.offset for number, partition in self._partitions.items()}
        return log_offsets | {(topics.exchange, number): offset for number, offset in self._exchange_offsets.items()}

    def recovering(self) -> list[int]:
        return list(self._partitions) if self._engine and not self._engine.shard.ready else []

    def due_at(self) -> float:
        return min(self._publisher.due_at(), self._engine.due_at() if self._engine else math.inf)

    async def take_turn(self, arrived: dict[Place, list[LogRecord]]) -> None:
        if self._engine and time.monotonic() >= self._repair_at:
            await self._repair(self._engine.shard)
        outgoing: list[tuple[int, bytes]] = []
        topics, log, exchange = self._graph.topics, {}, []
        for (topic, number), records in arrived.items():
            if topic == topics.log:
                log[number] = records
            else:
                exchange += [record.value for record in records]
                self._exchange_offsets[number] = records[-1].offset + 1
        for reason, needs_base in _NEEDS_BASE.items():
            if any(needs_base(self._partitions[number], records) for number, records in log.items()):
                await self.renew(reason, from_base=True)
        if self._engine and (arrived or self._engine.busy):
            outgoing, has_news = await asyncio.to_thread(self._engine.step, log, exchange)
            self._publisher.fall_behind(urgently=has_news)
        publishing = self._publisher.publish_if_due(soon_outdated=self.is_swamped)
        await together(self._graph.kafka.send(topics.exchange, outgoing), publishing)

    def _drive(self, shard: LiveShard | None) -> None:
        self._engine = Engine(shard) if shard else None
        self._publisher.follow({0: LiveView(shard, self._keys)} if shard else {})

    async def _load(self, numbers: set[int], kept: list[Partition]) -> LiveShard:
        """One shard for all these partitions: those that are `kept` from memory, and the others from the base."""
        graph, definition = self._graph, self._graph.definition
        shard = await asyncio.to_thread(Shard, definition.model, numbers, definition.partitions)
        new = numbers - {partition.number for partition in kept}
        loaded = await load_partitions(graph, (await read_runs(graph)).finished, new, shard)
        for partition in kept:
            await asyncio.to_thread(partition.move_to, shard)
        return LiveShard([*kept, *loaded.values()])

    async def _repair(self, shard: LiveShard) -> None:
        shard.ask_again()
        if self.generation is not None and shard.superseded:
            await self._claim(shard)
        self._repair_at = time.monotonic() + _REPAIR_INTERVAL_S

    async def _claim(self, shard: LiveShard) -> None:
        """An epoch is the offset of a record in Kafka, since nothing else here is sure never to go back to 0."""
        epoch = await self._graph.kafka.append(self._graph.topics.claims, process_name().encode())
        shard.begin_epoch(epoch, await self._graph.log_ends())
        self._repair_at = time.monotonic() + _REPAIR_INTERVAL_S
