"""All that stands behind the API. The command line's questions go through it too."""

import asyncio
import time
from typing import Self

from liverank.kafka.runs import Requested, read_runs, record_run
from liverank.settings import Settings
from liverank.view.store import Store
from serving.answers import BatchRun
from serving.kafka_link import KafkaLink
from serving.lookup import Lookups
from serving.reader import Reader
from serving.status import last_run
from serving.waiting import wait_for_indexes, wait_for_run

_EXPORTS_AT_ONCE = 2  # each holds every page in memory


class Backend:
    def __init__(self, settings: Settings) -> None:
        service = settings.service()
        self.kafka = KafkaLink(service, settings)
        self.reader = Reader(Store(service))
        self.lookups = Lookups(self.reader)
        self.layer_off = settings.layer_off
        self.exporting = asyncio.Semaphore(_EXPORTS_AT_ONCE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.kafka.close()
        await self.reader.store.__aexit__()

    async def run_batch(self, wait_s: float) -> BatchRun:
        """Asks for a run over all that is in the log now, and waits that long for its ranks and suggestions."""
        deadline = time.monotonic() + wait_s
        async with self.kafka.graph() as graph:
            before = await read_runs(graph)
            request = await record_run(graph, Requested())
        finished = None
        if await wait_for_run(self.reader, request, wait_s):
            finished = last_run(await read_runs(await self.kafka.open()))
        if finished and not await wait_for_indexes(self.reader.store, request, deadline - time.monotonic()):
            finished.state = "indexing"
        return finished or BatchRun(before.generation + 1 + bool(before.running), "requested")
