"""A copy of each robots.txt in Redis, for a worker that had no room for it, or that has taken over its host."""

import time

from liverank.crawler.frontier import Frontier
from liverank.crawler.plan import Plan
from liverank.crawler.policy import DAY_S
from liverank.crawler.sites import Rules
from liverank.zstandard import zstd


class KeptRules:
    def __init__(self, frontier: Frontier, plan: Plan, origin: str) -> None:
        # Naming a host again changes the key, since the user may have mended the file.
        self._store, self._key = frontier.store, f"{frontier.keys.prefix}robots:{plan.named_at(origin)}:{origin}"

    async def recall(self) -> Rules:
        """Rules that have yet to be read, if there is no copy."""
        rules = Rules()
        packed, left_ms = await self._store.call([("GET", self._key), ("PTTL", self._key)])
        if packed:
            await rules.adopt(zstd.decompress(packed), time.monotonic() + left_ms / 1000)
        return rules

    async def keep(self, text: bytes) -> None:
        await self._store.call([("SET", self._key, zstd.compress(text), "EX", DAY_S)])
