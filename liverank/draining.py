"""What a process does when it is told to stop."""

import asyncio
import os
import signal
from collections.abc import Coroutine
from typing import Any

GRACE_S = 4.0


def exit_on_sigterm() -> None:
    """For the time before it has work to drain and a handler of its own. An exception could be lost in an import."""
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))


async def drained(step: Coroutine[Any, Any, None]) -> None:
    """Cancelling this gives the step a little longer, so that the next worker need not do it again."""
    task = asyncio.create_task(step)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task], timeout=GRACE_S)
        raise
    finally:
        task.cancel()
