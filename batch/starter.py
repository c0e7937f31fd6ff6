"""The extra duty of the worker that owns partition 0: it starts runs, and sees that Redis has the last one's view."""

import asyncio
import logging

from msgspec.structs import replace

from batch.mark import leave_mark
from batch.schedule import LastRun, RestAfterFailure, Schedule
from batch.view import switch, write_table
from liverank.errors import UnavailableError
from liverank.events import now_ms
from liverank.graph.model import Model
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Runs, Started, record_run
from liverank.partition import Partition
from liverank.view.layout import BatchPointer, decode_batch_pointer
from liverank.view.rank_packer import RankPacker
from liverank.view.store import Store

log = logging.getLogger(__name__)

_BEFORE_ANY_ATTEMPT = -1


class Starter:
    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        self._graph, self._store = graph, store
        self._schedule = Schedule()
        self._last_start = -1
        self._rest = RestAfterFailure()

    async def start_if_due(self, runs: Runs, assignment: str) -> None:
        """Call it only while this worker has no attempt under way: any that `runs` shows has been cut short."""
        if runs.position <= self._last_start:
            return
        try:
            if runs.failed and runs.running:
                rested, numbers = self._rest.is_over(runs.attempt, now_ms()), range(self._graph.definition.partitions)
                await self._store.discard([self._store.keys.batch(number, runs.attempt) for number in numbers])
                if not rested:
                    return
            mark = await leave_mark(self._store)
            cut = await self._graph.log_ends()
            has_view = await self._keep_view(runs, cut)
        except UnavailableError as error:
            log.warning("no run can start: %s", error)
            return
        base = runs.finished
        last = LastRun(base.started.cut, base.started.started_ms, base.finished_ms) if base else None
        due = self._schedule.is_due(last, cut, now_ms())
        if due or runs.requested or runs.running or not has_view:
            graph = self._graph
            names_cut = await graph.log_ends()
            shuffle_starts = await graph.kafka.end_offsets(graph.topics.shuffle, len(cut))
            is_retry = runs.running is not None
            started = Started(assignment, runs.position, cut, names_cut, shuffle_starts, now_ms(), mark, is_retry)
            self._last_start = await record_run(graph, started)

    async def _keep_view(self, runs: Runs, log_ends: list[int]) -> bool:
        """Whether Redis has the view that it should."""
        store, partitions = self._store, range(len(log_ends))
        await store.register(self._graph.definition)
        stored = await store.get(store.keys.batch_pointer)
        pointer = decode_batch_pointer(stored) if stored else None
        if runs.finished is None:
            if any(log_ends):
                return True  # the first run waits for the schedule
            if self._graph.definition.model.seeds:
                return False  # seeds are pages, so there is something to rank
            if pointer is None or pointer.instance != store.instance:
                await self._publish_empty(log_ends)
            return True
        if pointer is None or pointer.attempt != runs.finished.attempt:
            return False
        tables = [store.keys.batch(number, pointer.attempt) for number in partitions]
        if not all(await store.headers(tables + [store.keys.names(number) for number in partitions])):
            return False
        if pointer.instance != store.instance:
            if pointer.cut != log_ends:
                return False  # the live view may have shown more before Redis restarted
            await switch(store, replace(pointer, instance=store.instance), None)
        return True

    async def _publish_empty(self, log_ends: list[int]) -> None:
        """Generation 0 lets a new graph answer even if it has no speed layer."""
        store = self._store
        empty = [Partition(Model(), number, len(log_ends)) for number in range(len(log_ends))]
        (packed,), _ = await asyncio.to_thread(RankPacker(empty[0]).pack_changes, True)
        for partition in empty:
            await write_table(store, partition, _BEFORE_ANY_ATTEMPT, packed)
        summaries = [packed.summary] * len(empty)
        await switch(store, BatchPointer(store.instance, _BEFORE_ANY_ATTEMPT, 0, 0, log_ends, 0.0, summaries), [])
