"""Connections to one Redis server, each call on which ends in bounded time."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis, SSLConnection
from redis.asyncio.connection import parse_url

from liverank.errors import InputError

TIMEOUT_S = 10

Command = tuple[Any, ...]  # its words
Staged = tuple[Command, Mapping[str, Any]]  # as a pipeline holds it, with the options for parsing its reply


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


class Server:
    """In its replies, an error stands in the place of the command that it refused."""

    def __init__(self, url: str, **address: Any) -> None:
        """With a `host` and a `port`, the URL gives all the rest."""
        self.run_id = ""  # changes when the server restarts, perhaps from an older dump
        self.in_cluster = False
        self.pool = _pool(url, redis_connect_func=self._greet, **address)
        self.redis: Any = Redis.from_pool(self.pool)

    async def execute(self, commands: Sequence[Staged], transaction: bool = False) -> list[Any]:
        pipeline = self.redis.pipeline(transaction=transaction)
        pipeline.command_stack = list(commands)
        replies: list[Any] = await pipeline.execute(raise_on_error=False)
        return replies

    async def call(self, commands: Sequence[Command]) -> list[Any]:
        """Leaves the replies unparsed, and has one timer for all: a pipeline's cost more than the rest of a read."""
        if not commands:
            return []
        connection = await self.pool.get_connection()
        try:
            await connection.send_packed_command(b"".join(map(pack_command, commands)))
            replies: list[Any] = []
            async with asyncio.timeout(connection.socket_timeout):
                for _ in commands:
                    try:
                        replies.append(await connection.read_response(timeout=math.inf))
                    except exceptions.ResponseError as refusal:
                        replies.append(refusal)
            return replies
        except BaseException as error:
            await connection.disconnect(nowait=True)  # replies may be left on it
            if isinstance(error, TimeoutError):
                raise exceptions.TimeoutError("it gave no answer") from None
            raise
        finally:
            await self.pool.release(connection)

    async def _greet(self, connection: Any) -> None:
        await connection.on_connect()
        await connection.send_command("INFO", "server")
        info = await connection.read_response()
        self.run_id = info.partition(b"run_id:")[2].split()[0].decode()
        self.in_cluster = b"_mode:cluster" in info


def _pool(url: str, **more: Any) -> Any:
    try:
        options: dict[str, Any] = {**parse_url(url), **more}
    except ValueError:  # its message may quote the password
        raise InputError("the Redis URL cannot be read: check its port and options, and percent-encode them") from None
    if encrypted := options.get("connection_class") is SSLConnection:
        options.setdefault("ssl_password", "")  # or OpenSSL would ask at the terminal
    timeouts = dict.fromkeys(("timeout", "socket_timeout", "socket_connect_timeout"), TIMEOUT_S)
    try:
        pool: Any = BlockingConnectionPool(**{"max_connections": 32, **timeouts, **options})
        pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
        trial = pool.make_connection()
        if encrypted:
            trial.ssl_context.get()
    except (TypeError, ValueError, exceptions.RedisError) as error:
        raise InputError(f"the Redis URL cannot be used: {error}") from None
    except OSError as error:
        raise InputError(f"the certificates, key or ssl_password in the Redis URL cannot be used: {error}") from None
    return pool
