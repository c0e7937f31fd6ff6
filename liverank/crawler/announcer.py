"""Turns what pages showed into events, and sends again those that a changed alias or a newly crawled host touches."""

import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec

from liverank.crawler.facts import Facts
from liverank.crawler.ledger import Ledger
from liverank.crawler.marks import Marks
from liverank.crawler.plan import Plan
from liverank.limits import MAX_RECORD_BYTES
from liverank.web.extraction import RawLink
from liverank.web.profiles import MAX_ALIAS_HOPS, is_declared, page_links, raw_links
from liverank.web.versions import Version

# Takes each event's page and its JSON, and returns once Kafka has them.
Send = Callable[[list[tuple[str, bytes]]], Awaitable[object]]

_encode = msgspec.json.encode
_LARGE = 2000  # aliases and links of one page
_REST_FACTOR = 4


class _Reading(NamedTuple):
    removed: list[str]
    links: dict[str, list[RawLink]]  # those that count, for each page that is declared
    large: list[str]


class Announcer:
    def __init__(self, ledger: Ledger, plan: Plan, resend: Marks, send: Send) -> None:
        self._ledger, self._plan, self._resend, self._send = ledger, plan, resend, send
        self._resting: dict[str, float] = {}  # large pages, and until when

    def is_resting(self, page: str) -> bool:
        """A page is read whole for each event, and every batch may touch it. A large one gets a fifth of the time."""
        return self._resting.get(page, 0) > time.monotonic()

    async def alert(self, changed: Sequence[str]) -> None:
        """Marks the pages whose events depend on these URLs' pointers, or on these hosts."""
        for watched in await self._ledger.watched(changed):
            async for pages in self._ledger.watchers(watched):
                await self._resend.add(pages)

    async def announce(self, urls: Sequence[str], saved: Mapping[str, Version]) -> None:
        """`saved` spares reading the versions that have just been written."""
        if not urls:
            return
        began = time.monotonic()
        # Taken before anything is read, so of two workers' events for one page, the better informed is the later.
        time_ms = await self._ledger.enrol(urls)
        removed, links, large = await self._read(urls, saved)
        texts = {page: list(page_events(page, counted, time_ms)) for page, counted in links.items()}
        events = [(url, _removal(url, time_ms)) for url in removed]
        await self._send(events + [(page, text) for page in texts for text in texts[page]])
        # `link` events ignore time, so they would outlive a later event of another worker that has overtaken them.
        if split := [page for page in texts if len(texts[page]) > 1]:
            current = (await self._read(split, {})).links
            await self._resend.add(page for page in split if set(current.get(page, ())) != set(links[page]))
        now = time.monotonic()
        self._resting = {page: until for page, until in self._resting.items() if until > now}
        self._resting |= dict.fromkeys(large, now + _REST_FACTOR * (now - began))

    async def _read(self, urls: Sequence[str], saved: Mapping[str, Version]) -> _Reading:
        facts = Facts(self._ledger, self._plan)
        await facts.learn({url: [url] for url in urls})
        aliases = [url for url in urls if facts.resolve(url) != url]
        # Their links count as that page's. A redirect has none, and the URLs that lead through it are watching it.
        await self._resend.add({facts.resolve(url) for url in aliases if not facts.is_redirect(url)})
        families = await self._families([url for url in urls if facts.resolve(url) == url], facts)
        unread = [url for url in chain(*families.values()) if url not in saved]
        versions = {**saved, **await self._ledger.versions(unread)}
        links = {page: _declared_links(facts, family, versions) for page, family in families.items()}
        await facts.learn({page: [link.target for link in raw] for page, raw in links.items() if raw})
        counted = {
            page: page_links(facts.profile(page), page, raw, facts.resolve, facts.crawled.__contains__)
            for page, raw in links.items()
            if raw is not None
        }
        large = [page for page, raw in links.items() if len(families[page]) + len(raw or ()) > _LARGE]
        return _Reading(aliases + await self._empty(links, versions), counted, large)

    async def _families(self, pages: list[str], facts: Facts) -> dict[str, list[str]]:
        """For each page, the URLs that resolve to it."""
        families = {page: {page} for page in pages}
        reached = [(page, page) for page in pages]
        for _ in range(MAX_ALIAS_HOPS + 1):
            found = await self._ledger.pointing_at([url for _, url in reached])
            pairs = ((page, url) for (page, _), urls in zip(reached, found, strict=True) for url in urls)
            reached = [(page, url) for page, url in pairs if url not in families[page]]
            for page, url in reached:
                families[page].add(url)
        await facts.learn({page: family for page, family in families.items() if len(family) > 1})
        return {page: [url for url in family if facts.resolve(url) == page] for page, family in families.items()}

    async def _empty(self, links: Mapping[str, list[RawLink] | None], versions: Mapping[str, Version]) -> list[str]:
        """The URLs to remove. One that has not been read may have links from an earlier crawl, which must stay."""
        await self._ledger.add_to(
            "merged", [url for url, raw in links.items() if raw is not None and not is_known(versions.get(url))]
        )
        empty = [url for url, raw in links.items() if raw is None]
        merged = await self._ledger.among("merged", empty)
        return [url for url in empty if url in merged or is_known(versions.get(url))]


def is_known(version: Version | None) -> bool:
    """Not if all that a URL has ever given is one 404."""
    return version is not None and version._replace(links=tuple(version.links)) != Version(misses=1)


def _declared_links(facts: Facts, family: list[str], versions: Mapping[str, Version]) -> list[RawLink] | None:
    read = [(facts.profile(url), versions[url]) for url in family if url in versions]
    if not any(is_declared(*member) for member in read):
        return None
    return [link for member in read for link in raw_links(*member)]


def _removal(page: str, time_ms: int) -> bytes:
    return _encode({"type": "remove", "page": page, "time": time_ms})


def page_events(page: str, links: Sequence[RawLink], time_ms: int) -> Iterator[bytes]:
    """One `page` event, followed by `link` events for whatever does not fit in a record."""
    listed = [{"target": target, "nofollow": True} if nofollow else target for target, nofollow in links]
    while len(text := _encode({"type": "page", "page": page, "links": listed, "time": time_ms})) > MAX_RECORD_BYTES:
        del listed[len(listed) // 2 :]
    yield text
    for target, nofollow in links[len(listed) :]:
        yield _encode({"type": "link", "source": page, "target": target, "nofollow": nofollow})
