"""Best pages first. A URL's priority is its unnormalised rank in the graph so far, where every page starts with 1.

A page that is fetched passes its rank on to its links at once, which is one push of the speed layer's kind. What
goes round loops, or comes from events that are not the crawl's, only the live ranks know, so they are read back too.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence

from liverank.crawler.frontier import Frontier
from liverank.crawler.scripting import Call, run
from liverank.crawler.sitemaps import Sitemap
from liverank.crawler.tasks import SITEMAP_SUFFIX, History, Offer
from liverank.view.store import reaching_redis
from liverank.web.versions import Version

# The unnormalised ranks of pages, with 0 for those that have none.
RankLookup = Callable[[Sequence[str]], Awaitable[list[float]]]

_SITEMAP_CREDIT = 100.0  # early, since it tells of pages that nothing else may
_URLS_PER_STEP = 500
_URLS_PER_S = 2000
_ROUND_PAUSE_S = 0.5


def offers_of(url: str, version: Version, depth: int, redirects: int, passed: float) -> list[Offer]:
    """What a page leads to. `passed` is the rank that it has to share."""
    if version.redirect:
        return [Offer(version.redirect, depth, passed, History(redirects=redirects + 1))]
    share = passed / max(len(version.links), 1)
    offers = [Offer(target, depth + 1, share) for target, nofollow in version.links if not nofollow]
    if version.canonical and version.canonical != url:
        offers.append(Offer(version.canonical, depth + 1, passed))
    return offers


def sitemap_offers(sitemap: Sitemap, depth: int, redirects: int) -> list[Offer]:
    """Its pages are one link beyond it. Nested sitemaps count as redirects, which bounds their chains."""
    nested = History(is_sitemap=True, redirects=redirects)
    pages = [Offer(url, depth + 1, 0) for url in sitemap.pages]
    return pages + [Offer(url + SITEMAP_SUFFIX, depth, _SITEMAP_CREDIT, nested) for url in sitemap.sitemaps]


class Promoter:
    """Goes round the waiting URLs of a worker's shards at a bounded rate, and raises each to its live rank."""

    def __init__(self, frontier: Frontier, ranks: RankLookup) -> None:
        self._store, self._shards, self._ranks = frontier.store, frontier.keys.shards, ranks

    async def run(self, shards: Callable[[], Iterable[int]]) -> None:
        while True:
            await asyncio.sleep(_ROUND_PAUSE_S)
            with reaching_redis():
                async for prefix, host in self._hosts([self._shards[shard] for shard in shards()]):
                    await self._promote(prefix, host)

    async def _hosts(self, prefixes: list[str]) -> AsyncIterator[tuple[str, str]]:
        pipeline = self._store.pipeline()
        for prefix in prefixes:
            pipeline.exists(prefix + "known")
        for prefix, in_use in zip(prefixes, await self._store.execute(pipeline), strict=True):
            if in_use:
                async for host in self._store.redis.sscan_iter(prefix + "known", count=_URLS_PER_STEP):
                    yield prefix, host.decode()

    async def _promote(self, prefix: str, host: str) -> None:
        cursor = None
        while cursor != 0:
            cursor, waiting = await self._store.redis.zscan(f"{prefix}queue:{host}", cursor or 0, count=_URLS_PER_STEP)
            if urls := [url.decode() for url, _ in waiting]:
                ranked = zip(urls, await self._ranks(urls), waiting, strict=True)
                raised = [(url, rank) for url, rank, (_, priority) in ranked if rank > priority]
                await run(self._store, "promote", [Call(prefix, (host, raised))])
            await asyncio.sleep((len(urls) + 10) / _URLS_PER_S)
