"""Sends each command to the primary of a Redis Cluster that has its key.

redis-py's own cluster client follows a key into a slot that is half moved, where a script would find only some of its
keys. It also cannot tell which run of which server answered, and `instance` depends on that.
"""

import asyncio
import time
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from redis.crc import key_slot
from redis.exceptions import AskError, ClusterDownError, MovedError, RedisError, TryAgainError
from xxhash import xxh3_128_hexdigest

from liverank.view.connections import LOOK_LASTS_S, Command, Server
from liverank.view.pool import TIMEOUT_S

Item = TypeVar("Item")

_MOVING = (AskError, MovedError, TryAgainError)  # such a command has had no effect
_MOVE_PAUSE_S = 0.02
_GUIDE_PATIENCE_S = 3  # every command waits meanwhile, and another server may answer


def slot_of(command: Command) -> int:
    if command[0] in ("KEYS", "SCAN", "TIME"):
        raise ValueError(f"each server of a cluster has its own answer to {command[0]}")
    key = command[3 if command[0].startswith("EVAL") else 1]
    return key_slot(key.encode() if isinstance(key, str) else key)


class Cluster:
    def __init__(self, url: str, seed: Server) -> None:
        self._url, self._guides = url, deque([seed])  # those that can be asked for the map, replicas too
        self._servers: dict[tuple[str, int], Server] = {}
        self._first_slots: list[int] = []
        self._owners: list[Server] = []
        self._primaries: list[Server] = []
        self._survey_at = 0.0
        self._surveying: asyncio.Task[None] | None = None

    @property
    def instance(self) -> str:
        """Changes when a primary restarts or a replica takes over, since either may have lost writes."""
        runs = sorted(server.instance for server in self._primaries)
        return xxh3_128_hexdigest("".join(runs).encode())

    async def close(self) -> None:
        if self._surveying:
            self._surveying.cancel()
            await asyncio.gather(self._surveying, return_exceptions=True)
        for server in self._servers.values():
            await server.redis.aclose()

    async def primaries(self) -> list[Server]:
        if time.monotonic() >= self._survey_at:
            if self._surveying is None or self._surveying.done():
                self._surveying = asyncio.create_task(self._survey())
            await asyncio.shield(self._surveying)
        return self._primaries

    async def scatter(
        self, items: Sequence[Item], slots: Sequence[int], send: Callable[[Server, list[Item]], Awaitable[list[Any]]]
    ) -> list[Any]:
        """One round trip to each primary, all at once. What meets a moving slot is sent again, in its order."""
        replies: list[Any] = [None] * len(items)

        async def ask(server: Server, places: list[int]) -> None:
            try:
                found = await send(server, [items[place] for place in places])
            except _MOVING as error:  # a transaction is refused whole
                found = [error] * len(places)
            for place, reply in zip(places, found, strict=True):
                replies[place] = reply

        waiting, deadline = list(range(len(items))), time.monotonic() + TIMEOUT_S
        while True:
            await self.primaries()
            shares = defaultdict(list)
            for place in waiting:
                shares[self._owners[bisect_right(self._first_slots, slots[place]) - 1]].append(place)
            for failure in await asyncio.gather(*(ask(*share) for share in shares.items()), return_exceptions=True):
                if failure:
                    self._survey_at = 0.0
                    raise failure
            waiting = [place for place in waiting if isinstance(replies[place], _MOVING)]
            if any(isinstance(reply, ClusterDownError) for reply in replies):
                self._guides.rotate(-1)  # this one may be cut off from the majority
            if not waiting or time.monotonic() > deadline:
                return replies
            await asyncio.sleep(_MOVE_PAUSE_S)
            self._survey_at = 0.0

    async def _survey(self) -> None:
        guide, spans = await self._read_map()
        shards = [[self._server(guide, *address[:2]) for address in span[2:]] for span in spans]
        self._guides += {server for shard in shards for server in shard}.difference(self._guides)
        owners = [primary for primary, *_ in shards]
        primaries = list(set(owners))
        failures = await asyncio.gather(*(server.look() for server in primaries), return_exceptions=True)
        for server, failure in zip(primaries, failures, strict=True):
            if failure or not server.is_primary:
                self._guides.rotate(-1)  # another may know better
                raise failure or ClusterDownError("a replica is taking over")
        self._first_slots, self._owners, self._primaries = [span[0] for span in spans], owners, primaries
        self._survey_at = time.monotonic() + LOOK_LASTS_S

    async def _read_map(self) -> tuple[Server, list[Any]]:
        """For each span of slots: its first, its last, and the addresses of its primary and its replicas."""
        deadline = time.monotonic() + TIMEOUT_S
        failure: RedisError = ClusterDownError("the cluster's slots have not been assigned")
        for guide in list(self._guides):
            try:
                async with asyncio.timeout(_GUIDE_PATIENCE_S):
                    (spans,) = await guide.call([("CLUSTER", "SLOTS")])
            except RedisError as error:
                spans = error
            except TimeoutError:
                spans = ClusterDownError("no server of the cluster answers")
            if isinstance(spans, RedisError):
                failure = spans
            elif spans:
                return guide, sorted(spans, key=lambda span: span[0])
            self._guides.rotate(-1)
            if time.monotonic() > deadline:
                break
        raise failure

    def _server(self, guide: Server, announced: bytes | None, port: int) -> Server:
        """A server that announces no host is at that of whoever told of it."""
        host = announced.decode() if announced else guide.pool.connection_kwargs["host"]
        if (host, port) not in self._servers:
            self._servers[host, port] = Server(self._url, host=host, port=port)
        return self._servers[host, port]
