"""Captures from any number of archives, in any order, as the events that give their graph."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain

from liverank.events import OutLink, Page, Remove
from liverank.files.captures import Capture
from liverank.web.domains import host_and_port
from liverank.web.extraction import RawLink
from liverank.web.profiles import Profile, alias_of, is_declared, page_links, raw_links, resolve_alias
from liverank.web.versions import GONE_AFTER_MISSES, Version, updated
from liverank.wording import counted


class Crawl:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._captures: defaultdict[str, list[Capture]] = defaultdict(list)  # by time, from the last that showed
        self._shared: dict[RawLink, RawLink] = {}  # most links are on many pages
        self._pages = self._links = self._folded = 0

    def add(self, capture: Capture) -> None:
        if capture.shown:
            links = [self._shared.setdefault(link, link) for link in capture.shown.links]
            capture = capture._replace(shown=capture.shown._replace(links=links))
        captures = self._captures[capture.url]
        # A file that is named twice must not turn one 404 into two.
        if capture.shown or capture not in captures:
            captures.append(capture)
        captures.sort(key=lambda capture: capture.time_ms)
        del captures[: max((at for at, capture in enumerate(captures) if capture.shown), default=0)]

    def events(self) -> Iterator[Page | Remove]:
        """Each carries the time of its capture, so that the service keeps whichever version is the newest."""
        profile, is_crawled = self._profile, {host_and_port(url) for url in self._captures}.__contains__
        known = {url: found for url, captures in self._captures.items() if (found := _replayed(captures))}
        for url, (*_, last) in self._captures.items():
            if url not in known and last.copy_of in known and known[last.copy_of][0].is_page:
                known[url] = known[last.copy_of][0], last.time_ms
        aliases = {url: alias_of(profile, url, version, is_crawled) for url, (version, _) in known.items()}
        resolve = cache(lambda url: resolve_alias(url, aliases.get))
        members = defaultdict(list)
        for url, (version, time_ms) in known.items():
            if is_declared(profile, version):
                members[resolve(url)].append((raw_links(profile, version), time_ms))
        self._pages, self._links, self._folded = len(members), 0, sum(resolve(url) != url for url in known)
        yield from (Remove(url, time=time_ms) for url, (_, time_ms) in known.items() if url not in members)
        for page, parts in members.items():
            raw, times = zip(*parts, strict=True)
            links = page_links(profile, page, chain(*raw), resolve, is_crawled)
            self._links += len(links)
            yield Page(page, [OutLink(target, nofollow=nofollow) for target, nofollow in links], time=max(times))

    def account(self) -> str:
        kept = f"{counted(self._links, 'link')} kept on {counted(self._pages, 'page')}"
        notes = [f"profile {self._profile}: {kept}"]
        if self._folded:
            notes.append(f"{counted(self._folded, 'URL')} folded into others")
        if self._profile == "site":
            notes.append("--profile web keeps links to hosts that were not crawled")
        return "; ".join(notes)


def _replayed(captures: list[Capture]) -> tuple[Version, int] | None:
    """The URL's last version and its time. None if only failures are known, which must not erase an earlier ingest."""
    version, time_ms = Version(), None
    for capture in captures:
        version = updated(version, capture.status, capture.shown)
        if capture.shown or version.misses == GONE_AFTER_MISSES:
            time_ms = capture.time_ms
    return None if time_ms is None else (version, time_ms)
