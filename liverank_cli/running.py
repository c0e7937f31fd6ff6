"""Runs the asynchronous part of a command."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import uvloop

from liverank.settings import Settings
from serving.backend import Backend

Result = TypeVar("Result")


def with_backend(settings: Settings, work: Callable[[Backend], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        async with Backend(settings) as backend:
            return await work(backend)

    return run_quietly(run())


def run_quietly(work: Coroutine[Any, Any, Result]) -> Result:
    clients = logging.getLogger("aiokafka")
    clients.setLevel(logging.CRITICAL)  # what matters of it ends up in an error
    try:
        return uvloop.run(work)
    finally:
        clients.setLevel(logging.NOTSET)


def until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """Runs until SIGTERM or Ctrl-C, which end it in good order."""

    async def run() -> None:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(run())
