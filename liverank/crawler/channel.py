"""A queue between two stages that is bounded in bytes as well as in items."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

Item = TypeVar("Item")


async def wait_at_most(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Channel(Generic[Item]):
    def __init__(self, most_items: int, most_bytes: int, size: Callable[[Item], int]) -> None:
        self._most_items, self._most_bytes, self._size = most_items, most_bytes, size
        self._items: list[Item] = []
        self._bytes = 0
        self._has_any, self._is_full, self._has_room = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._is_due = asyncio.Event()

    def __len__(self) -> int:
        return len(self._items)

    def hurry(self) -> None:
        if self._items:
            self._is_due.set()

    async def put(self, item: Item) -> None:
        while self._is_full.is_set():
            await self._has_room.wait()
        self._items.append(item)
        self._bytes += self._size(item)
        self._has_any.set()
        if len(self._items) >= self._most_items or self._bytes >= self._most_bytes:
            self._is_full.set()
            self.hurry()
            self._has_room.clear()

    async def take(self, linger_s: float = 0) -> list[Item]:
        """All that it holds, `linger_s` after there is any, or as soon as it is full or hurried."""
        await self._has_any.wait()
        await wait_at_most(self._is_due, linger_s)
        items, self._items, self._bytes = self._items, [], 0
        self._has_any.clear()
        self._is_full.clear()
        self._is_due.clear()
        self._has_room.set()
        return items
