"""One worker's part in one attempt at a run.

The order of its commits: the base's chunks and the view's tables, by every worker; then, by the owner of partition 0,
the manifest, the pointer to the view, and the deletion of older bases. Whatever is cut short is simply run again.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from batch.mark import read_mark
from batch.pagerank import Solution, rank_shards
from batch.shuffle import Shuffle
from batch.view import Table, best_of, switch, write_table
from liverank.codec import encode
from liverank.errors import UnavailableError
from liverank.events import now_ms
from liverank.graph.model import BATCH_TOLERANCE
from liverank.graph.shard import Shard
from liverank.kafka.bases import load_partitions, write_base
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished, Started, record_run
from liverank.partition import LogRecord, Partition
from liverank.together import together
from liverank.view.layout import BatchPointer, Progress
from liverank.view.rank_packer import Packed, RankPacker
from liverank.view.store import Store

_REPORT_INTERVAL_S = 0.1


class Receipt(NamedTuple):
    """Tells partition 0 that a partition is stored. Other partitions get an empty one."""

    span: tuple[int, int] = (0, 0)
    table: Table | None = None


@dataclass
class Attempt:
    graph: KafkaGraph
    store: Store
    shuffle: Shuffle
    number: int
    started: Started
    base: Finished | None
    _report_at: float = 0.0

    async def run(self) -> None:
        await self._report("loading", 0, None)
        partitions = await self._load()
        shards = {number: partition.shard for number, partition in partitions.items()}
        solution = await rank_shards(self.shuffle, shards, BATCH_TOLERANCE, self._report_round)
        await self._report("publishing", *solution)
        others = [Receipt()] * (self.shuffle.partitions - 1)
        latest = max(partitions.values(), key=lambda partition: partition.clock_ms)
        tables, _ = await asyncio.to_thread(RankPacker(latest).pack_changes, True)
        best = await asyncio.to_thread(best_of, latest.shard, partitions)
        stored = {n: Table(packed.summary, best[n]) for n, packed in zip(latest.shard.held, tables, strict=True)}
        spans = await self._save([partitions[n] for n in latest.shard.held], tables)
        received = await self.shuffle.exchange(Receipt, {n: [Receipt(spans[n], stored[n]), *others] for n in stored})
        if 0 in received:
            await self._finish(solution, received[0])

    async def _load(self) -> dict[int, Partition]:
        """The last base, with its ranks to start from, and the log from there to the cut."""
        kafka, topic, started = self.graph.kafka, self.graph.topics.log, self.started
        definition, numbers = self.graph.definition, self.shuffle.numbers
        shard = await asyncio.to_thread(Shard, definition.model, numbers, definition.partitions)
        partitions = await load_partitions(self.graph, self.base, numbers, shard)
        tails = {number: range(partition.offset, started.names_cut[number]) for number, partition in partitions.items()}
        async for number, fetched in kafka.read(topic, tails):
            records = [LogRecord(record.offset, record.timestamp, record.value) for record in fetched]
            inside = sum(record.offset < started.cut[number] for record in records)
            await asyncio.to_thread(partitions[number].read, records[:inside])
            partitions[number].read_names(records[inside:])
        return partitions

    async def _save(self, partitions: list[Partition], tables: list[Packed]) -> dict[int, tuple[int, int]]:
        """An abandoned base stays until later runs finish, so a retry writes none before Redis has taken the view."""

        async def write_view() -> None:
            for partition in partitions:
                await write_table(self.store, partition, self.number, tables.pop(0))

        async def write_bases() -> dict[int, tuple[int, int]]:
            return {partition.number: await write_base(self.graph, partition) for partition in partitions}

        for partition in partitions:
            await asyncio.to_thread(partition.drop_unused_names, self.number)
        if self.started.is_retry:
            await write_view()
            await self.shuffle.share(bool, dict.fromkeys(self.shuffle.numbers, True))
            return await write_bases()
        spans: dict[int, tuple[int, int]] = (await together(write_bases(), write_view()))[0]
        return spans

    async def _finish(self, solution: Solution, receipts: list[Receipt]) -> None:
        graph, started = self.graph, self.started
        generation = self.base.generation + 1 if self.base else 1
        spans = [receipt.span for receipt in receipts]
        tables = [receipt.table for receipt in receipts if receipt.table]
        await record_run(graph, Finished(self.number, generation, started, spans, *solution, now_ms()))
        if await read_mark(self.store) != started.mark:
            return  # Redis may have shown newer ranks than these before it lost them, so another run follows
        summaries = [table.summary for table in tables]
        pointer = BatchPointer(
            self.store.instance, self.number, generation, started.answers, started.cut, solution.error_bound, summaries
        )
        await switch(self.store, pointer, [table.best for table in tables])
        await graph.kafka.delete_before(graph.topics.shuffle, started.shuffle_starts)
        if self.base:  # it stays for now: a stream worker may be reading it
            await graph.kafka.delete_before(graph.topics.runs, [self.base.attempt])
            await graph.kafka.delete_before(graph.topics.bases, [start for start, _ in self.base.spans])

    async def _report_round(self, rounds: int, error_bound: float) -> None:
        if time.monotonic() >= self._report_at:
            self._report_at = time.monotonic() + _REPORT_INTERVAL_S
            await self._report("ranking", rounds, error_bound)

    async def _report(self, stage: str, rounds: int, error_bound: float | None) -> None:
        if 0 in self.shuffle.numbers:
            progress = encode(Progress(self.number, stage, rounds, error_bound))
            with suppress(UnavailableError):  # Redis may be back by the time that the run needs it
                await self.store.call([("SET", self.store.keys.progress, progress)])
