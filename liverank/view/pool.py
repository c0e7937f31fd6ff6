"""A pool of connections to Redis, from a user's URL."""

import asyncio
from typing import Any

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, SSLConnection
from redis.asyncio.connection import parse_url

from liverank.errors import InputError

TIMEOUT_S = 10

# A URL that other programs share may have these. Replies are binary, and a command may have run though it failed.
_IGNORED_OPTIONS = {"decode_responses", "encoding", "legacy_responses", "retry_on_timeout", "retry_on_error"}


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


class Pool(BlockingConnectionPool):
    """Hands out only connections to the instance that was met last: a name may lead to another server by now."""

    instance = ""

    async def ensure_connection(self, connection: Any) -> None:
        if connection.is_connected and connection.instance != self.instance:
            await connection.disconnect(nowait=True)
        await super().ensure_connection(connection)


def pool_for(url: str, **more: Any) -> Any:
    try:
        options: dict[str, Any] = {**parse_url(url), **more}
    except ValueError:  # its message may quote the password
        raise InputError("the Redis URL cannot be read: check its port and options, and percent-encode them") from None
    options = {name: value for name, value in options.items() if name not in _IGNORED_OPTIONS}
    if encrypted := options.get("connection_class") is SSLConnection:
        options.setdefault("ssl_password", "")  # or OpenSSL would ask at the terminal
    timeouts = dict.fromkeys(("timeout", "socket_timeout", "socket_connect_timeout"), TIMEOUT_S)
    try:
        pool: Any = Pool(**{"max_connections": 32, **timeouts, **options})
        pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
        trial = pool.make_connection()
        if encrypted:
            trial.ssl_context.get()
    except (TypeError, ValueError, exceptions.RedisError) as error:
        raise InputError(f"the Redis URL cannot be used: {error}") from None
    except OSError as error:
        raise InputError(f"the certificates, key or ssl_password in the Redis URL cannot be used: {error}") from None
    return pool
