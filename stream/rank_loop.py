"""Keeps ranks current: takes records, steps the shards, tells the other workers, publishes.

It saves nothing. After any loss a shard comes back from the newest base and the log's tail.
"""

import asyncio
import time

from liverank.blocks import LogRecord
from liverank.kafka.bases import load_partitions
from liverank.kafka.client import past_trims, process_name
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import read_runs
from liverank.partition import Partition
from liverank.view.store import Store
from stream.engine import Engine
from stream.live_shard import LiveShard
from stream.live_view import LiveView
from stream.loop import Loop, Place
from stream.publisher import Publisher

_REPAIR_INTERVAL_S = 3.0  # several heartbeats, so a worker that has lost its partitions knows before it claims again


class RankLoop(Loop):
    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        super().__init__()
        self._graph, self._keys = graph, store.keys
        self._engine = Engine()
        self._publisher = Publisher[LiveView](store, graph.definition)
        self._exchange_offsets: dict[int, int] = {}
        self._repair_at = 0.0

    async def hold(self, numbers: set[int]) -> None:
        graph = self._graph
        views = {number: view for number, view in self._publisher.views.items() if number in numbers}
        if new := numbers - set(views):
            loaded = await past_trims(lambda: self._load(new))
            views |= {number: LiveView(LiveShard(loaded[number]), self._keys) for number in sorted(new)}
        self._engine.shards = {number: view.shard for number, view in views.items()}
        self._publisher.follow(views)
        ends = await graph.kafka.end_offsets(graph.topics.exchange, graph.definition.partitions)
        self._exchange_offsets = {number: ends[number] for number in numbers}
        await self._claim(list(self._engine.shards.values()))

    def positions(self) -> dict[Place, int]:
        topics = self._graph.topics
        log_offsets = {(topics.log, number): shard.partition.offset for number, shard in self._engine.shards.items()}
        return log_offsets | {(topics.exchange, number): offset for number, offset in self._exchange_offsets.items()}

    def recovering(self) -> list[int]:
        return [number for number, shard in self._engine.shards.items() if not shard.ready]

    def due_at(self) -> float:
        return 0.0 if self._engine.busy else self._publisher.due_at()

    async def take_turn(self, arrived: dict[Place, list[LogRecord]]) -> None:
        if time.monotonic() >= self._repair_at:
            await self._repair()
        topics, log, exchange, outgoing = self._graph.topics, {}, [], []
        for (topic, number), records in arrived.items():
            if topic == topics.log:
                log[number] = records
            else:
                exchange += [record.value for record in records]
                self._exchange_offsets[number] = records[-1].offset + 1
        if arrived or self._engine.busy:
            outgoing = await asyncio.to_thread(self._engine.step, log, exchange)
            self._publisher.behind = True
        await asyncio.gather(self._graph.kafka.send(topics.exchange, outgoing), self._publisher.publish_if_due())

    async def _load(self, numbers: set[int]) -> dict[int, Partition]:
        return await load_partitions(self._graph, (await read_runs(self._graph)).finished, numbers)

    async def _repair(self) -> None:
        for shard in self._engine.shards.values():
            shard.ask_again()
        if self.generation is not None:
            await self._claim([shard for shard in self._engine.shards.values() if shard.superseded])
        self._repair_at = time.monotonic() + _REPAIR_INTERVAL_S

    async def _claim(self, shards: list[LiveShard]) -> None:
        """An epoch is the offset of a record in Kafka, since nothing else here is sure never to go back to 0."""
        if shards:
            epoch = await self._graph.kafka.append(self._graph.topics.claims, process_name().encode())
            log_ends = await self._graph.log_ends()
            for shard in shards:
                shard.begin_epoch(epoch, log_ends[shard.number])
            self._repair_at = time.monotonic() + _REPAIR_INTERVAL_S
