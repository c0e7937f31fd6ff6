"""Samples how long events take to show in the live view, all the way through whichever workers hold them."""

import asyncio
from contextlib import suppress

from liverank import metrics
from liverank.errors import LiverankError
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.monitoring.readings import last_visible_key
from liverank.view.layout import decode_live_header
from liverank.view.store import Store

_REST_S = 1.0
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.005, 1.0


class Stopwatch:
    """Follows one fetch at a time and then rests, so its cost does not grow with the load."""

    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        self._graph, self._store = graph, store
        self._sent_ms = 0
        self._running = asyncio.Event()

    def start(self, sent_ms: int) -> None:
        """Call it once events are in the log, with the oldest one's timestamp."""
        if not self._running.is_set():
            self._sent_ms = sent_ms
            self._running.set()

    async def run(self) -> None:
        while await self._running.wait():
            with suppress(LiverankError):  # the loops that do the work report it
                await self._record(await self._await_view(await self._graph.log_ends()))
            await asyncio.sleep(_REST_S)
            self._running.clear()

    async def _await_view(self, ends: list[int]) -> float:
        keys = [self._store.keys.live(number) for number in range(len(ends))]
        while True:
            headers = await self._store.headers(keys)
            seconds = max(0, now_ms() - self._sent_ms) / 1000
            if all(header and all(map(int.__ge__, decode_live_header(header).offsets, ends)) for header in headers):
                return seconds
            await asyncio.sleep(min(max(seconds / 4, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S))

    async def _record(self, seconds: float) -> None:
        metrics.EVENT_TO_VISIBLE.observe(seconds)
        pipeline = self._store.pipeline()
        pipeline.set(last_visible_key(self._store), seconds)
        await self._store.execute(pipeline)
