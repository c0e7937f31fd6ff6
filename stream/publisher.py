"""Writes a worker's live views to Redis, as often as it can afford."""

import asyncio
import logging
import time
from collections.abc import Mapping

from liverank.definition import Definition
from liverank.errors import UnavailableError
from liverank.view.store import Store, Write
from stream.live_shard import LiveShard
from stream.live_view import LiveView

log = logging.getLogger(__name__)

# New pages and large moves go out at once. Small moves touch far more buckets, so they wait and go out together.
_SMALL_MOVE = 0.02
_REST_AFTER_LARGE = 1  # as multiples of the time that the writing took
_REST_AFTER_ALL = 8
_CHECK_INTERVAL_S = 1.0


class Publisher:
    def __init__(self, store: Store, definition: Definition) -> None:
        self._store, self._definition = store, definition
        self._views: dict[int, LiveView] = {}
        self.behind = False  # whether the shards have changed since the last write
        self._large_at = self._all_at = self._check_at = 0.0
        self._failing = False

    def follow(self, shards: Mapping[int, LiveShard]) -> None:
        kept = {number: view for number, view in self._views.items() if shards.get(number) is view.shard}
        self._views = {
            number: kept.get(number) or LiveView(shard, self._store.keys) for number, shard in shards.items()
        }
        self._check_at = 0.0

    def due_at(self) -> float:
        if self._failing:
            return self._check_at
        if self.behind:
            return min(self._large_at, self._check_at)
        if any(view.deferred and view.shard.can_publish for view in self._views.values()):
            return min(self._all_at, self._check_at)
        return self._check_at

    async def publish_if_due(self) -> None:
        """Ranks stay current in memory while Redis is away, and are written again when it is back."""
        if time.monotonic() < self.due_at():
            return
        try:
            if time.monotonic() >= self._check_at:
                await self._check()
            await self._publish()
        except UnavailableError as error:
            if not self._failing:
                log.warning("cannot publish ranks: %s", error)
            self._failing, self._check_at = True, time.monotonic() + _CHECK_INTERVAL_S
        else:
            self._failing = False

    async def _check(self) -> None:
        """Reads the tables' headers even when there is nothing to write, to notice that Redis has lost them."""
        await self._store.register(self._definition)
        tables = [(view, key) for view in self._views.values() for key in view.stored]
        for (view, key), header in zip(tables, await self._store.headers([key for _, key in tables]), strict=True):
            view.stored[key] = header
        self._check_at = time.monotonic() + _CHECK_INTERVAL_S

    async def _publish(self) -> None:
        started = time.monotonic()
        everything = started >= self._all_at
        self.behind = False
        writes = await asyncio.to_thread(self._prepare, 0.0 if everything else _SMALL_MOVE)
        for (view, write), header in zip(writes, await self._store.write([write for _, write in writes]), strict=True):
            view.stored[write.key] = header
            self.behind = self.behind or header != write.header
        now = time.monotonic()
        self._large_at = now + _REST_AFTER_LARGE * (now - started)
        if everything:
            self._all_at = now + min(_REST_AFTER_ALL * (now - started), _CHECK_INTERVAL_S)

    def _prepare(self, ignored_move: float) -> list[tuple[LiveView, Write]]:
        instance = self._store.instance
        return [(view, write) for view in self._views.values() for write in view.writes(instance, ignored_move)]
