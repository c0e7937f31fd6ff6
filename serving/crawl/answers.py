"""The shapes of the API's answers about a crawl."""

from typing import Literal

from msgspec import Struct

from liverank.crawler.policy import State
from liverank.crawler.tasks import Outcome


class Crawl(Struct, kw_only=True):
    """Each URL is counted once by where it is, and once by how its last visit ended."""

    state: State
    seeds: int
    caught_up: bool = False  # every URL has had a visit, and the graph has been sent all that follows from them
    urls: int = 0
    waiting: int = 0
    leased: int = 0
    scheduled: int = 0
    new: int = 0
    fetched: int = 0
    redirected: int = 0
    failed: int = 0
    gone: int = 0
    refused: int = 0
    sitemaps: int = 0
    visits: int = 0
    full_domains: list[str] = []  # some of those that have met a quota
    pins: dict[str, str] = {}


class ArchivePlace(Struct):
    file: str
    offset: int
    length: int


class CrawledPage(Struct, kw_only=True):
    url: str
    state: Literal["waiting", "leased", "scheduled"]
    outcome: Outcome
    status: int | None
    reason: str | None
    title: str | None
    noindex: bool
    alias: str | None  # its redirect, or its canonical if that is another URL
    depth: int
    priority: float
    last_fetch: str | None
    next_fetch: str | None  # null once it is due
    interval: float | None  # seconds
    archive: ArchivePlace | None
