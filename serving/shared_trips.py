"""Lets the questions that come while a round trip is under way share the next one."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class SharedTrips(Generic[Question, Answer]):
    def __init__(self, trip: Callable[[list[Question]], Awaitable[Iterable[Answer]]]) -> None:
        """`trip` gives an answer for each question. If it fails, all of them fail."""
        self._trip = trip
        self._waiting: list[tuple[Question, asyncio.Future[Answer]]] = []
        self._serving: asyncio.Task[None] | None = None

    def ask(self, question: Question) -> asyncio.Future[Answer]:
        self._waiting.append((question, answer := asyncio.get_running_loop().create_future()))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return answer

    async def _serve(self) -> None:
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            try:
                found = await self._trip([question for question, _ in waiting])
            except Exception as error:
                for _, answer in waiting:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            for (_, answer), value in zip(waiting, found, strict=True):
                if not answer.cancelled():
                    answer.set_result(value)
