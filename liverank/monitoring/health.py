"""Whether this worker is alive and ready. Its loops leave their marks here, and another thread reads them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from liverank.errors import LiverankError

ANSWER_S = 3.0

# Gives the reasons why the worker is not ready, and sets its gauges. It runs in the worker's event loop.
Probe = Callable[[], Coroutine[Any, Any, list[str]]]
Result = TypeVar("Result")

_pulses: dict[str, float] = {}
_probes: list[tuple[Probe, asyncio.AbstractEventLoop]] = []


def pulse(loop: str, rest_s: float = 0.0) -> None:
    """Says that this loop has come round. From then on it must keep doing so, even when idle, after that rest."""
    _pulses[loop] = time.monotonic() + rest_s


def loop_ages() -> dict[str, float]:
    return {loop: max(0, time.monotonic() - then) for loop, then in _pulses.copy().items()}


@contextmanager
def watched(probe: Probe) -> Iterator[None]:
    """Around the time in which the worker is connected. Waiting for the servers outside it is no stall."""
    _probes.append((probe, asyncio.get_running_loop()))
    try:
        yield
    finally:
        _probes.pop()
        _pulses.clear()


def why_not_ready() -> list[str]:
    """Call it from another thread than the worker's."""
    for probe, loop in _probes[-1:]:
        answer = asyncio.run_coroutine_threadsafe(probe(), loop)
        try:
            return answer.result(ANSWER_S + 1)
        except (TimeoutError, CancelledError):
            answer.cancel()
            return ["the worker's event loop does not answer"]
    return ["the worker is not connected: it is starting, stopping, or waiting for Kafka or Redis"]


async def answer_of(server: str, question: Awaitable[Result], reasons: list[str]) -> Result | None:
    """None, with one more reason, if the server fails or is slow."""
    try:
        async with asyncio.timeout(ANSWER_S):
            return await question
    except (LiverankError, TimeoutError) as error:
        reasons.append(str(error) or f"{server} gave no answer in {ANSWER_S:g} s")
        return None
