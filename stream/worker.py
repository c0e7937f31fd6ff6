"""The loop of one stream worker: take records, step the shards, tell the other workers, publish.

It keeps no offsets in Kafka. After any loss a shard comes back from the newest base and the log's tail.
"""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from liverank.kafka.bases import load_partitions
from liverank.kafka.client import process_name
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import read_runs
from liverank.partition import LogRecord
from liverank.view.store import Store
from stream.engine import Engine
from stream.live_shard import LiveShard
from stream.publisher import Publisher

log = logging.getLogger(__name__)

_INBOX_RECORDS = 64
_REPAIR_INTERVAL_S = 3.0  # several heartbeats, so a worker that has lost its partitions knows before it claims again


class Arrival(NamedTuple):
    generation: int  # of the consumer group, when the record was fetched
    topic: str
    partition: int
    record: LogRecord


class Worker:
    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        self._graph = graph
        self._engine = Engine()
        self._publisher = Publisher(store, graph.definition)
        self._inbox: asyncio.Queue[Arrival] = asyncio.Queue(_INBOX_RECORDS)
        self._wake = asyncio.Event()
        self._turn = asyncio.Lock()
        self._generation: int | None = None  # None while partitions are being shared out
        self._exchange_offsets: dict[int, int] = {}
        self._repair_at = 0.0

    async def put(self, arrival: Arrival) -> None:
        await self._inbox.put(arrival)
        self._wake.set()

    def revoke(self) -> None:
        self._generation = None

    async def assign(self, numbers: set[int], generation: int) -> None:
        """Keeps the shards that come straight back, loads the others, and begins a new epoch for all."""
        async with self._turn:
            graph, engine = self._graph, self._engine
            engine.shards = {number: shard for number, shard in engine.shards.items() if number in numbers}
            if new := numbers - set(engine.shards):
                loaded = await load_partitions(graph, (await read_runs(graph)).finished, new)
                engine.shards |= {number: LiveShard(partition) for number, partition in sorted(loaded.items())}
            ends = await graph.kafka.end_offsets(graph.topics.exchange, graph.definition.partitions)
            self._exchange_offsets = {number: ends[number] for number in numbers}
            await self._claim(list(engine.shards.values()))
            self._publisher.follow(engine.shards)
            self._generation = generation
        self._wake.set()
        log.info("holding partitions %s", sorted(numbers))

    def positions(self) -> dict[tuple[str, int], int]:
        """Where the consumer must read from."""
        topics = self._graph.topics
        log_offsets = {(topics.log, number): shard.partition.offset for number, shard in self._engine.shards.items()}
        return log_offsets | {(topics.exchange, number): offset for number, offset in self._exchange_offsets.items()}

    async def run(self) -> None:
        while True:
            if self._inbox.empty() and not self._engine.busy:
                with suppress(TimeoutError):
                    async with asyncio.timeout(max(0, self._publisher.due_at() - time.monotonic())):
                        await self._wake.wait()
            self._wake.clear()
            async with self._turn:
                await self._take_turn()

    async def _take_turn(self) -> None:
        if time.monotonic() >= self._repair_at:
            await self._repair()
        log_records, exchange = self._take_arrivals()
        outgoing = []
        if log_records or exchange or self._engine.busy:
            outgoing = await asyncio.to_thread(self._engine.step, log_records, exchange)
            self._publisher.behind = True
        await asyncio.gather(
            self._graph.kafka.send(self._graph.topics.exchange, outgoing), self._publisher.publish_if_due()
        )

    def _take_arrivals(self) -> tuple[dict[int, list[LogRecord]], list[bytes]]:
        """Drops what was fetched under an earlier assignment: the consumer has been sent back for it."""
        log_records, exchange = defaultdict(list), []
        while not self._inbox.empty():
            generation, topic, partition, record = self._inbox.get_nowait()
            if generation != self._generation:
                continue
            if topic == self._graph.topics.log:
                log_records[partition].append(record)
            else:
                exchange.append(record.value)
                self._exchange_offsets[partition] = record.offset + 1
        return log_records, exchange

    async def _repair(self) -> None:
        for shard in self._engine.shards.values():
            shard.ask_again()
        if self._generation is not None:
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
