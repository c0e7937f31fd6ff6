"""Connections to one Redis server, each call on which ends in bounded time."""

import asyncio
import math
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.asyncio import Redis

from liverank.view.pool import pool_for

LOOK_LASTS_S = 1.0  # a failover need not close any connection, so servers are asked what they are

_OLDEST_VERSION = 7

Command = tuple[Any, ...]  # its words
Staged = tuple[Command, Mapping[str, Any]]  # as a pipeline holds it, with the options for parsing its reply


class Server:
    """In its replies, an error stands in the place of the command that it refused."""

    def __init__(self, url: str, **address: Any) -> None:
        """With a `host` and a `port`, the URL gives all the rest."""
        self.in_cluster = self.is_primary = False
        self.look_at = 0.0
        self.pool = pool_for(url, redis_connect_func=self._greet, **address)
        self.redis: Any = Redis.from_pool(self.pool)

    @property
    def instance(self) -> str:
        """Changes when the server may have lost writes: it has restarted, or has been a replica."""
        instance: str = self.pool.instance
        return instance

    async def look(self) -> None:
        (reply,) = await self.call([("INFO",)])
        if isinstance(reply, exceptions.ResponseError):
            raise reply
        self._meet(_fields(reply))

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
        await connection.send_command("INFO")
        info = _fields(await connection.read_response())
        if fault := unfitness(info):
            raise exceptions.ConnectionError(fault)
        self._meet(info)
        connection.instance = self.instance

    def _meet(self, info: Mapping[str, str]) -> None:
        self.in_cluster, self.is_primary = _mode(info) == "cluster", info.get("role") != "slave"
        # The replication id alone would also change when a first replica, or a backup, connects.
        was_never_replica = self.is_primary and info.get("second_repl_offset", "-1") == "-1"
        history = "" if was_never_replica else info["role"] + info.get("master_replid", "")
        self.pool.instance, self.look_at = info["run_id"] + history, time.monotonic() + LOOK_LASTS_S


def unfitness(info: Mapping[str, str]) -> str | None:
    """Why the server that gave this reply to INFO cannot hold a graph."""
    if int(info["redis_version"].partition(".")[0]) < _OLDEST_VERSION:
        return f"it is version {info['redis_version']}, and {_OLDEST_VERSION} or later is needed"
    if _mode(info) == "sentinel":
        return "it is a Sentinel, and the URL must lead to the primary"
    if info.get("role") == "slave" and _mode(info) != "cluster":
        return "it is a replica, and the URL must lead to the primary"
    return None


def _mode(info: Mapping[str, str]) -> str | None:
    return info.get("redis_mode") or info.get("server_mode")  # Valkey's name


def _fields(info: bytes) -> dict[str, str]:
    return dict(re.findall(r"^(\w+):(.*)\r", info.decode(errors="replace"), re.MULTILINE))
