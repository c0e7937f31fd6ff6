"""Ranks come first. Threads share one interpreter, so a build beside a run would make each of its rounds queue."""

import asyncio
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Priority:
    def __init__(self) -> None:
        self._ranking: asyncio.Task[Any] | None = None

    def give_to(self, ranking: asyncio.Task[Any]) -> None:
        self._ranking = ranking

    async def step(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Does a short step of a build in a thread, once this worker is not ranking."""
        while self._ranking and not self._ranking.done():
            await asyncio.wait([self._ranking], timeout=1)  # a newer attempt may have taken its place
        return await asyncio.to_thread(work, *args, **kwargs)
