"""Work on the next items while the caller is busy with this one."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 2  # more would only wait for the caller


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, none of which may be None, taken by another thread."""
    with ThreadPoolExecutor(1) as taker:
        waiting = deque(taker.submit(next, items, None) for _ in range(_AHEAD))
        while (item := waiting.popleft().result()) is not None:
            waiting.append(taker.submit(next, items, None))
            yield item


def mapped_ahead(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order. Unlike `Executor.map`, it holds only a few at a time."""
    with ThreadPoolExecutor(_AHEAD) as pool:
        for item, result in ahead((item, pool.submit(function, item)) for item in items):
            yield item, result.result()
