"""Writes a worker's tables to Redis, as often as it can afford."""

import asyncio
import logging
import math
import time
from typing import Generic, Protocol, TypeVar

from liverank.definition import Definition
from liverank.errors import UnavailableError
from liverank.view.store import Store, Write

log = logging.getLogger(__name__)

# What is urgent goes out at once. The rest costs far more to write, so it waits and goes out together.
_REST_AFTER_URGENT = 0.25  # as multiples of the time that the writing took
_REST_AFTER_ALL = 8
_PATIENCE_S = 0.02  # of what is not urgent, so that it does not get in the way of what follows it
_CHECK_INTERVAL_S = 1.0


class Tables(Protocol):
    """One partition's tables."""

    stored: dict[str, bytes | None]  # the header of each, as last seen

    @property
    def deferred(self) -> bool:
        """Whether what is not urgent is waiting to be written."""

    def writes(self, instance: str, only_urgent: bool) -> list[Write]: ...


View = TypeVar("View", bound=Tables)


class Publisher(Generic[View]):
    def __init__(self, store: Store, definition: Definition, shortest_rest_s: float = 0.0) -> None:
        self._store, self._definition, self._shortest_rest_s = store, definition, shortest_rest_s
        self.views: dict[int, View] = {}
        self._behind_at = math.inf  # when to write what has changed since the last write
        self._urgent_at = self._all_at = self._check_at = self._overdue_at = 0.0
        self._failing = False

    def follow(self, views: dict[int, View]) -> None:
        self.views = views
        self._check_at = 0.0

    def fall_behind(self, urgently: bool = True) -> None:
        """Says that the shards have changed."""
        later = max(self._all_at, time.monotonic() + _PATIENCE_S)
        self._behind_at = min(self._behind_at, self._urgent_at if urgently else later)

    def due_at(self) -> float:
        if self._failing:
            return self._check_at
        if self._behind_at == math.inf and any(view.deferred for view in self.views.values()):
            return min(self._all_at, self._check_at)
        return min(self._behind_at, self._check_at)

    async def publish_if_due(self, soon_outdated: bool = False) -> None:
        """All stays current in memory while Redis is away, and is written again when it is back."""
        if time.monotonic() < max(self.due_at(), self._overdue_at if soon_outdated else 0):
            return
        try:
            if time.monotonic() >= self._check_at:
                await self._check()
            await self._publish()
        except UnavailableError as error:
            if not self._failing:
                log.warning("cannot publish: %s", error)
            self._failing, self._check_at = True, time.monotonic() + _CHECK_INTERVAL_S
        else:
            self._failing = False

    async def _check(self) -> None:
        """Reads the tables' headers even when there is nothing to write, to notice that Redis has lost them."""
        await self._store.register(self._definition)
        tables = [(view, key) for view in self.views.values() for key in view.stored]
        for (view, key), header in zip(tables, await self._store.headers([key for _, key in tables]), strict=True):
            view.stored[key] = header
        self._check_at = time.monotonic() + _CHECK_INTERVAL_S

    async def _publish(self) -> None:
        started = time.monotonic()
        everything = started >= self._all_at
        self._behind_at, is_behind = math.inf, False
        writes = await asyncio.to_thread(self._prepare, not everything)
        for (view, write), header in zip(writes, await self._store.write([write for _, write in writes]), strict=True):
            view.stored[write.key] = header
            is_behind |= header != write.header
        now = time.monotonic()
        self._urgent_at = now + max(self._shortest_rest_s, _REST_AFTER_URGENT * (now - started))
        self._overdue_at = now + max(_CHECK_INTERVAL_S, _REST_AFTER_ALL * (now - started))
        if is_behind:
            self.fall_behind()
        if everything:
            self._all_at = now + min(_REST_AFTER_ALL * (now - started), _CHECK_INTERVAL_S)

    def _prepare(self, only_urgent: bool) -> list[tuple[View, Write]]:
        instance = self._store.instance
        writes = [(view, write) for view in self.views.values() for write in view.writes(instance, only_urgent)]
        for view, write in writes:
            view.stored[write.key] = write.header  # if Redis never answers, the next check shows whether it took
        return writes
