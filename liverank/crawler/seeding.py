"""Brings shards up to date with the orders: after a new order, and after Redis has been emptied."""

from collections.abc import Sequence

from liverank.crawler.frontier import Frontier, Quota, by_shard
from liverank.crawler.journal import Journal
from liverank.crawler.keys import current_key
from liverank.crawler.marks import Marks
from liverank.crawler.plan import Plan
from liverank.crawler.scripting import Call, run, steps
from liverank.crawler.tasks import SITEMAP_SUFFIX, Offer
from liverank.view.store import reaching_redis

_SEED_CREDIT = 1.0


class Seeding:
    def __init__(self, frontier: Frontier, plan: Plan, journal: Journal) -> None:
        self._frontier, self._plan, self._journal = frontier, plan, journal
        self._store, self._prefixes = frontier.store, frontier.keys.shards

    async def catch_up(self, shards: Sequence[int]) -> bool:
        """Returns whether any was behind. A shard counts as up to date only if Redis kept its mark throughout."""
        position, pipeline = self._plan.position, self._store.pipeline()
        for shard in shards:
            pipeline.get(self._prefixes[shard] + "applied")
        if all(int(count or 0) >= position for count in await self._store.execute(pipeline)):
            return False
        for shard in shards:
            pipeline.incrby(self._prefixes[shard] + "applied", 0)
        pipeline.set(current_key(self._store.graph), self._plan.number)
        *applied, _ = await self._store.execute(pipeline)
        behind = {shard: count for shard, count in zip(shards, applied, strict=True) if count < position}
        for shard, seeds in by_shard(self._plan.seeds).items():
            if shard in behind:
                await self._sow([url for url in seeds if self._plan.seeds[url] >= behind[shard]], behind[shard])
        if empty := [shard for shard, count in behind.items() if not count]:
            async for pages in self._journal.noted(self._plan.number, empty):
                await self._rest([url for url, _ in pages])
                await self._frontier.offer((Offer(url, depth, 0), Quota()) for url, depth in pages)
        for shard, count in behind.items():
            if 0 < count <= self._plan.revised:
                await self._reconsider(self._prefixes[shard])
            pipeline.set(self._prefixes[shard] + "applied", position, xx=True)
        await self._store.execute(pipeline)
        return True

    async def delete_earlier_crawls(self) -> None:
        keys = self._frontier.keys
        await self._store.delete_matching(keys.of_all_crawls + "*", keys.is_of_earlier_crawl)

    async def _sow(self, seeds: list[str], applied: int) -> None:
        """A seed that is named again is fetched again."""
        if applied:
            await self._frontier.hasten(seeds)
        else:
            await self._rest(seeds)
        await self._frontier.offer((Offer(url, 0, _SEED_CREDIT), Quota()) for url in seeds)

    async def _rest(self, urls: list[str]) -> None:
        """When these hosts had their last request may have been lost, so each waits a full delay."""
        calls: list[Call] = []
        for shard, group in by_shard(urls).items():
            pauses = [(url, round(policy.delay * 1000)) for url in group if (policy := self._plan.policy(url))]
            calls += (Call(self._prefixes[shard], step) for step in steps(pauses))
        await run(self._store, "rest", calls)

    async def _reconsider(self, prefix: str) -> None:
        """Under new rules, links that were passed over may count, and hosts may belong to other regions."""
        await run(self._store, "reconsider", [Call(prefix)])
        marks, cursor = Marks(self._frontier, "resend"), None
        while cursor != 0:
            with reaching_redis():
                cursor, found = await self._store.redis.hscan(prefix + "histories", cursor or 0, count=1000)
            urls = [url.decode() for url in found]
            await marks.add(urls)
            await self._frontier.hasten(url for url in urls if url.endswith(SITEMAP_SUFFIX))  # their lists are not kept
