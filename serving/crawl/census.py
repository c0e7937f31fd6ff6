"""Reads the frontier."""

from collections import Counter
from typing import Literal

from liverank.crawler.keys import CrawlKeys, current_key, locate
from liverank.crawler.ledger import pointed_at
from liverank.crawler.plan import Plan
from liverank.crawler.scripting import Call, run
from liverank.crawler.tasks import SITEMAP_SUFFIX, History, decode_history
from liverank.events import iso_time
from liverank.view.store import Store
from serving.crawl.answers import ArchivePlace, Crawl, CrawledPage

_SHOWN_DOMAINS = 10


async def read_crawl(store: Store, plan: Plan) -> Crawl:
    crawl = await _count(store, plan)
    # Shards are counted one by one, and meanwhile work may move to one that has been counted.
    if crawl.caught_up:
        urls, crawl = crawl.urls, await _count(store, plan)
        crawl.caught_up &= crawl.urls == urls
    return crawl


async def _count(store: Store, plan: Plan) -> Crawl:
    crawl = Crawl(state=plan.state, seeds=len(plan.seeds), pins=plan.pins, caught_up=True)
    counts = Counter[str]()
    shards = await run(store, "census", map(Call, CrawlKeys(store.graph, plan.number).shards))
    for applied, urls, scheduled, leased, marked, full, outcomes in shards:
        crawl.caught_up &= applied >= plan.position and not marked
        crawl.urls += urls
        crawl.scheduled += scheduled
        crawl.leased += leased
        crawl.full_domains += (domain.decode() for domain in full)
        counts.update({name.decode(): int(count) for name, count in zip(outcomes[::2], outcomes[1::2], strict=True)})
    counts["sitemaps"] = counts.pop("sitemap", 0)
    for name, count in counts.items():
        setattr(crawl, name, count)
    crawl.waiting = crawl.urls - crawl.scheduled - crawl.leased
    crawl.caught_up &= not crawl.new
    crawl.full_domains = sorted(crawl.full_domains)[:_SHOWN_DOMAINS]
    return crawl


async def read_page(store: Store, url: str) -> CrawledPage | None:
    """Needs only Redis. `url` is a canonical http or https URL."""
    number = await store.get(current_key(store.graph))
    if number is None:
        return None
    shard, host, _ = locate(url)
    prefix = CrawlKeys(store.graph, int(number)).shards[shard]
    page, sitemap = await run(store, "entry", [Call(prefix, (host, name)) for name in (url, url + SITEMAP_SUFFIX)])
    depth, stored, queued, next_ms, scheduled, leased = page if page[0] else sitemap
    if depth is None:
        return None
    history = decode_history(stored) if stored else History()
    state: Literal["waiting", "leased", "scheduled"] = "waiting" if queued else "leased" if leased else "scheduled"
    return CrawledPage(
        url=url,
        state=state,
        outcome=history.outcome,
        status=history.status,
        reason=history.reason,
        title=history.title,
        noindex=history.noindex,
        alias=pointed_at(history.pointer),
        depth=int(depth),
        priority=float(queued or leased or scheduled),
        last_fetch=iso_time(history.fetched_ms) if history.fetched_ms else None,
        next_fetch=iso_time(int(float(next_ms))) if next_ms else None,
        interval=history.interval_s,
        archive=ArchivePlace(place.file, place.offset, place.length) if (place := history.place) else None,
    )
