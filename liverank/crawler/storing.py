"""The last stage. For each batch, in order: the archive, the ledger, the events, new URLs, and only then the tasks.

A crash in between leaves the tasks leased, so they come back, and every step can be taken twice.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from liverank.crawler.admission import Admission
from liverank.crawler.announcer import Announcer, Send
from liverank.crawler.archive import Archive
from liverank.crawler.fetcher import Response
from liverank.crawler.frontier import Finished, Frontier
from liverank.crawler.journal import Journal
from liverank.crawler.ledger import Ledger, pointed_at, pointer_of
from liverank.crawler.marks import Marks
from liverank.crawler.pace import redirect_wait_s
from liverank.crawler.parsing import Parsed
from liverank.crawler.plan import Plan
from liverank.crawler.priorities import RankLookup, offers_of, sitemap_offers
from liverank.crawler.recrawl import after_visit
from liverank.crawler.tasks import Offer, Place
from liverank.events import now_ms
from liverank.web.domains import host_and_port
from liverank.web.versions import GONE_AFTER_MISSES, Version, updated


class Outlets(NamedTuple):
    """Where a worker's results go, and where ranks come back from."""

    journal: Journal
    archive: Archive
    send: Send
    ranks: RankLookup
    damping: float


class Storing:
    def __init__(self, frontier: Frontier, plan: Plan, outlets: Outlets) -> None:
        self._frontier, self._plan = frontier, plan
        self._journal, self._archive, send, self._ranks, self._damping = outlets
        self._ledger = Ledger(frontier)
        self._resend, self._reoffer = Marks(frontier, "resend"), Marks(frontier, "reoffer")
        self._announcer = Announcer(self._ledger, plan, self._resend, send)
        self.admission = Admission(frontier, plan)

    async def store(self, batch: Sequence[Parsed]) -> None:
        urls = [item.task.url for item in batch]
        archived = [item for item in batch if item.record]
        places = await asyncio.to_thread(self._archive.write, [item.record for item in archived])
        versions = await self._record(archived, await self._ledger.versions(urls))
        depths = await self._frontier.depths(urls)
        ranks = [max(rank, item.task.priority) for item, rank in zip(batch, await self._ranks(urls), strict=True)]
        pairs = zip(batch, ranks, strict=True)
        await self.admission.offer([offer for pair in pairs for offer in self._offers(*pair, depths)])
        await self._note(batch, depths)
        place_of = {item.task.url: place for item, place in zip(archived, places, strict=True)}
        await self._frontier.finish(
            [
                _finished(item, versions.get(url), place_of.get(url), rank)
                for url, item, rank in zip(urls, batch, ranks, strict=True)
            ]
        )

    async def work_off_marks(self, shards: Sequence[int]) -> bool:
        """Returns whether there were any that are due."""
        stale, nearer = await self._resend.some(shards, self._announcer.is_resting), await self._reoffer.some(shards)
        for shard, marks in stale.items():
            versions = await self._ledger.versions(list(marks))
            await self._announcer.announce(list(marks), {})
            await self._offer_again(versions)  # a host that is crawled now may have been out of scope
            await self._resend.clear(shard, marks)
        for shard, marks in nearer.items():
            await self._offer_again(await self._ledger.versions(list(marks)))
            await self._reoffer.clear(shard, marks)
        return bool(stale or nearer)

    async def _record(self, answered: Sequence[Parsed], known: dict[str, Version]) -> dict[str, Version]:
        """Brings the ledger and the graph up to date. Returns the versions afterwards."""
        saved, news, moved, left = {}, [], [], set[str]()
        for item in answered:
            assert isinstance(item.result, Response)
            url, old = item.task.url, known.get(item.task.url, Version())
            new = updated(old, item.result.status, item.shown)
            if item.shown or new.misses != old.misses:
                saved[url] = new
            if item.shown or new.misses >= GONE_AFTER_MISSES:
                news.append(url)
            # The history lags the ledger if a worker died after saving, perhaps before it had alerted anyone.
            if former := {pointer_of(url, old), item.task.history.pointer} - {pointer_of(url, new)}:
                moved.append(url)
                left.update(filter(None, map(pointed_at, former)))
        hosts = list({host_and_port(item.task.url) for item in answered})
        await self._ledger.add_to("crawled", hosts)
        await self._ledger.save(saved)
        await self._announcer.alert(hosts + moved)
        await self._ledger.dismiss(hosts)
        await self._resend.add(left)
        await self._announcer.announce(news, saved)
        return known | saved

    def _offers(self, item: Parsed, rank: float, depths: dict[str, int]) -> list[Offer]:
        url, _, history, _ = item.task
        offers: list[Offer] = []
        if (depth := depths.get(url)) is None:  # Redis has been emptied meanwhile
            return offers
        if item.sitemap and (history.is_sitemap or depth == 0):
            offers += sitemap_offers(item.sitemap, depth, history.redirects + 1)
        if item.shown:
            passed = self._damping * rank if history.digest is None else 0  # it passes its rank once
            offers += offers_of(url, item.shown, depth, history.redirects, passed)
        wait_s = redirect_wait_s(item.result)
        return [offer._replace(wait_s=wait_s) for offer in offers] if wait_s else offers

    async def _offer_again(self, versions: dict[str, Version]) -> None:
        depths, histories = await self._frontier.depths(versions), await self._frontier.histories(versions)
        redirects = {url: history.redirects for url, history in histories.items()}
        again = (offers_of(url, versions[url], depth, redirects.get(url, 0), 0) for url, depth in depths.items())
        await self.admission.offer([offer for offers in again for offer in offers])

    async def _note(self, batch: Sequence[Parsed], depths: dict[str, int]) -> None:
        found = defaultdict(list)
        for item in batch:
            url, _, history, lease = item.task
            if item.shown and history.digest is None and url in depths:
                found[lease.shard].append((url, depths[url]))
        await self._journal.note(self._plan.number, found)


def _finished(item: Parsed, known: Version | None, place: Place | None, rank: float) -> Finished:
    version = known or Version()
    history, pause_s = after_visit(item.policy, item.task.history, item.result, item.digest, version, now_ms())
    history.pointer = pointer_of(item.task.url, version)
    # A 304 is of no use for what is not kept: a sitemap's list, or links that one server of a cluster has lost.
    if known is None or any(item.sitemap or ()):
        history.etag = history.last_modified = None
    if item.shown:
        history.title, history.noindex, history.place = item.title or None, item.noindex, place
    return Finished(item.task, history, rank if pause_s else item.task.priority / 2, pause_s)
