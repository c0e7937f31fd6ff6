"""Lets a request that is only waiting answer at once when the API is told to stop."""

import asyncio
import signal
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


@cache
def _told_to_stop(loop: asyncio.AbstractEventLoop) -> asyncio.Future[None]:
    """The server tells the application only once all requests have ended, so this listens beside it."""
    told: asyncio.Future[None] = loop.create_future()
    servers_handler = signal.getsignal(signal.SIGTERM)

    def handle(*arguments: Any) -> None:
        loop.call_soon_threadsafe(told.cancel)
        if callable(servers_handler):
            servers_handler(*arguments)

    signal.signal(signal.SIGTERM, handle)
    return told


async def unless_stopping(wait: Coroutine[Any, Any, Result]) -> Result | None:
    waiting = asyncio.create_task(wait)
    try:
        either = waiting, _told_to_stop(asyncio.get_running_loop())
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return waiting.result() if waiting.done() else None
    finally:
        waiting.cancel()
