"""Connections to Redis, each call on which ends in bounded time."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool

from liverank.errors import InputError

_TIMEOUT_S = 10


class _Cancellable:
    """redis-py sends under `asyncio.wait_for`, which before Python 3.12 can swallow a cancellation.

    Timeouts, abandoned runs and shutdowns would then carry on as if nothing had happened.
    """

    socket_timeout: float | None

    async def send_packed_command(self, *arguments: Any, **options: Any) -> None:
        timeout_s, self.socket_timeout = self.socket_timeout, None
        try:
            async with asyncio.timeout(timeout_s):
                await super().send_packed_command(*arguments, **options)  # type: ignore[misc]
        except TimeoutError:
            raise exceptions.TimeoutError("Timeout writing to socket") from None
        finally:
            self.socket_timeout = timeout_s


def connection_pool(url: str, greet: Callable[[Any], Awaitable[None]]) -> BlockingConnectionPool:
    """`greet` opens each new connection."""
    timeouts = dict.fromkeys(("timeout", "socket_timeout", "socket_connect_timeout"), _TIMEOUT_S)
    try:
        pool = BlockingConnectionPool.from_url(url, max_connections=32, redis_connect_func=greet, **timeouts)
        pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
        pool.make_connection()  # type: ignore[no-untyped-call]
    except (TypeError, ValueError) as error:
        raise InputError(f"the Redis URL cannot be used: {error}") from None
    return pool
