"""What a batch worker tells its operator."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer

from liverank import metrics
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Runs
from liverank.kafka.shown_offsets import Offsets, commit_offsets, keep_showing
from liverank.monitoring.health import watched
from liverank.monitoring.readings import ask_servers, set_last_run, set_worker_lag, why_no_share
from liverank.view.store import Store


@dataclass
class Vitals:
    graph: KafkaGraph
    store: Store
    consumer: AIOKafkaConsumer
    runs: Runs

    @asynccontextmanager
    async def shown(self) -> AsyncIterator[None]:
        showing = asyncio.create_task(keep_showing(self._progress, self._commit))
        try:
            with watched(self._probe):
                yield
        finally:
            showing.cancel()

    def _cut(self) -> dict[int, int]:
        """How far the last run read this worker's partitions of the log."""
        last = self.runs.finished
        return {number: last.started.cut[number] if last else 0 for _, number in self.consumer.assignment()}

    def _progress(self) -> Offsets:
        return {(self.graph.topics.log, number): offset for number, offset in self._cut().items()}

    async def _commit(self, offsets: Offsets) -> bool:
        return await commit_offsets(self.consumer, offsets)

    async def _probe(self) -> list[str]:
        ends, reasons = await ask_servers(self.graph.log_ends(), self.store)
        cut = self._cut()
        metrics.PARTITIONS.set(len(cut))
        metrics.BATCH_GENERATION.set(self.runs.generation)
        set_worker_lag("log", cut, ends)
        set_last_run(self.runs.finished)
        return reasons + why_no_share(self.consumer)
