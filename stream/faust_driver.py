"""Faust's driver for aiokafka, made to read from the shards' own offsets and to report what stops it."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from typing import Any

from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from liverank.kafka.client import FETCH_WAIT_MS
from liverank.kafka.consumer import check_membership
from liverank.kafka.shown_offsets import Offsets, commit_offsets

_CHECK_INTERVAL_S = 1.0

FAUST_LOG = logging.getLogger("faust")  # or a subclass would tell of each start and stop in our log


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    logger = FAUST_LOG

    def _create_worker_consumer(self, transport: driver.Transport) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._fetch_max_wait_ms = FETCH_WAIT_MS  # Faust has no setting for this, and picks 1.5 s
        return consumer


class Consumer(driver.Consumer):
    logger = FAUST_LOG
    positions: Callable[[], Offsets]
    has_started = False

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def on_started(self) -> None:
        self.has_started = True

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Reads on from the shards' own offsets. A seek made anywhere else would be overwritten by this one."""
        positions = self.positions()
        offsets = {place: positions[place] for place in self.assignment() if place in positions}
        await self.seek_wait(offsets)
        return offsets

    async def show_offsets(self, offsets: Offsets) -> bool:
        return bool(await self._in_thread(commit_offsets, offsets))

    async def watch_membership(self) -> None:
        """Faust fetches past the method in which aiokafka raises its group's errors."""
        while True:
            await asyncio.sleep(_CHECK_INTERVAL_S)
            if self.has_started and not self.should_stop:
                await self._in_thread(check_membership)

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would log an error for every partition that has been quiet for a while."""

    async def _in_thread(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return await self._thread.call_thread(work, self._thread._ensure_consumer(), *arguments)


class Transport(driver.Transport):
    Consumer = Consumer
