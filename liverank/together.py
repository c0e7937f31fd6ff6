"""Awaits several things at once."""

import asyncio
from collections.abc import Awaitable
from typing import Any


async def together(*steps: Awaitable[Any]) -> list[Any]:
    """If one fails, the others are cancelled, and once they have ended its error is raised as it is.

    `asyncio.gather` would leave them running, to take records or write tables behind the back of whatever comes next.
    """
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        return await asyncio.gather(*tasks)
    finally:
        if unfinished := [task for task in tasks if not task.done()]:
            for task in unfinished:
                if not task.cancelling():  # a second cancellation would cut its closing short
                    task.cancel()
            await asyncio.wait(unfinished)
