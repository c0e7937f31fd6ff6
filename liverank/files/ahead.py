"""Work on the next items while the caller is busy with this one."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 2  # more would only wait for the caller


def mapped_ahead(function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, in order. One thread takes the items, and others map them."""

    def mapped(taken: Future[Item | None]) -> tuple[Item, Result] | None:
        item = taken.result()
        return None if item is None else (item, function(item))

    with ThreadPoolExecutor(1) as taker, ThreadPoolExecutor(_AHEAD) as mappers:

        def started() -> Future[tuple[Item, Result] | None]:
            return mappers.submit(mapped, taker.submit(next, items, None))

        waiting = deque(started() for _ in range(_AHEAD))
        while pair := waiting.popleft().result():
            waiting.append(started())
            yield pair
