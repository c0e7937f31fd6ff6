"""One client for a lone Redis and for a cluster, which it tells apart by the first server's greeting.

A command, a script or a transaction must keep to keys of one hash tag. A pipeline may mix them.
"""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import ResponseError

from liverank.view.cluster import Cluster, slot_of
from liverank.view.connections import Command, Server, Staged


class Client(Redis):
    def __init__(self, url: str) -> None:
        self._seed = Server(url)
        self._cluster = Cluster(url, self._seed)
        super().__init__(connection_pool=self._seed.pool)

    @property
    def instance(self) -> str:
        return self._cluster.instance if self._seed.in_cluster else self._seed.instance

    async def aclose(self, close_connection_pool: bool | None = True) -> None:
        await self._cluster.close()
        await super().aclose(close_connection_pool)

    async def primaries(self) -> list[Server]:
        return await self._cluster.primaries() if await self._is_cluster() else [self._seed]

    async def execute_command(self, *words: Any, **options: Any) -> Any:
        if not await self._is_cluster():
            return await self._seed.redis.execute_command(*words, **options)
        return checked(await self.execute_staged([(words, options)]))[0]

    async def execute_staged(self, commands: Sequence[Staged], transaction: bool = False) -> list[Any]:
        if not await self._is_cluster():
            return await self._seed.execute(commands, transaction)
        slots = [slot_of(words) for words, _ in commands]
        if transaction and len(set(slots)) > 1:
            raise ValueError("a transaction must keep to one hash tag")
        return await self._cluster.scatter(commands, slots, partial(Server.execute, transaction=transaction))

    async def call(self, commands: Sequence[Command]) -> list[Any]:
        if not await self._is_cluster():
            return await self._seed.call(commands)
        return await self._cluster.scatter(commands, list(map(slot_of, commands)), Server.call)

    async def _is_cluster(self) -> bool:
        """Every command begins here, so this is also where a lone server is watched."""
        if not self._seed.instance:
            await self._seed.pool.release(await self._seed.pool.get_connection())
        elif not self._seed.in_cluster and time.monotonic() >= self._seed.look_at:
            await self._seed.look()
        return self._seed.in_cluster


def checked(replies: list[Any]) -> list[Any]:
    for reply in replies:
        if isinstance(reply, ResponseError):
            raise reply
    return replies
