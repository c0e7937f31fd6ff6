"""What a worker remembers of the hosts that it has asked lately, and how it gets their robots.txt."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from liverank.crawler.fetcher import Failure, Response
from liverank.crawler.pace import Pace, may_pass
from liverank.crawler.policy import DAY_S
from liverank.crawler.robots import MAX_ROBOTS_REDIRECTS, Robots
from liverank.web.versions import version_of

_MOST_HOSTS = 50_000
_MOST_ROBOTS_BYTES = 16 * 2**20  # of text; parsed, it takes some twenty times that
_UNREACHABLE_S = 60.0
_TRIES = 3


@dataclass
class Rules:
    """Those of one scheme, host and port. Until robots.txt has been read, nothing is allowed."""

    robots: Robots | None = None
    failure: Failure | None = None
    tries: int = 0
    good_until: float = 0
    text: bytes = b""
    next_url: str | None = None  # where robots.txt has redirected, if that has yet to be asked
    redirects: int = 0

    async def read(self, origin: str, get: Callable[[str], Awaitable[Response | Failure | None]]) -> bool:
        """Makes one request towards reading them. False if `get` says that it is not the time for one."""
        url = self.next_url or f"{origin}/robots.txt"
        if (result := await get(url)) is None:
            return False
        moved = version_of(url, result.status, result.headers, None) if isinstance(result, Response) else None
        if moved and self.redirects < MAX_ROBOTS_REDIRECTS:
            self.next_url, self.redirects = moved.redirect, self.redirects + 1
            return True
        self.next_url, self.redirects = None, 0
        if isinstance(result, Failure) or may_pass(result):
            self._fail(result)
        else:  # by RFC 9309, a 4xx or endless redirects mean that there are no rules
            await self.adopt(result.body if 200 <= result.status < 300 else b"", time.monotonic() + DAY_S)
        return True

    async def adopt(self, text: bytes, good_until: float) -> None:
        self.robots, self.text = await asyncio.to_thread(Robots, text), text
        self.failure, self.tries, self.good_until = None, 0, good_until

    def _fail(self, result: Response | Failure) -> None:
        """Rules that were read before stay in force."""
        self.tries += 1
        if self.tries >= _TRIES or not may_pass(result):
            cause = result.reason if isinstance(result, Failure) else f"status {result.status}"
            self.failure = Failure(f"robots.txt cannot be read: {cause}", requested=False)
            self.tries, self.good_until = 0, time.monotonic() + _UNREACHABLE_S


@dataclass
class Site:
    pace: Pace = field(default_factory=Pace)
    rules: dict[str, Rules] = field(default_factory=dict)  # by origin
    in_use: asyncio.Lock = field(default_factory=asyncio.Lock)  # an emptied Redis could lease a host out twice


class Sites:
    def __init__(self) -> None:
        self._sites: OrderedDict[str, Site] = OrderedDict()
        self._sizes: OrderedDict[str, int] = OrderedDict()  # of their rules
        self._size = 0

    def get(self, host: str) -> Site:
        site = self._sites[host] = self._sites.pop(host) if host in self._sites else Site()
        if len(self._sites) > _MOST_HOSTS:
            self._size -= self._sizes.pop(self._sites.popitem(last=False)[0], 0)
        return site

    def weigh(self, host: str) -> None:
        """Counts the host's rules, and makes room for them. A reading that is under way stays, or it may never end."""
        if site := self._sites.get(host):
            self._size -= self._sizes.pop(host, 0)
            self._sizes[host] = sum(len(rules.text) + len(origin) for origin, rules in site.rules.items())
            self._size += self._sizes[host]
        while self._size > _MOST_ROBOTS_BYTES and len(self._sizes) > 1:
            oldest, size = self._sizes.popitem(last=False)
            self._size -= size
            site = self._sites[oldest]
            under_way = {origin: rules for origin, rules in site.rules.items() if rules.next_url or rules.tries}
            self._sites[oldest] = replace(site, rules=under_way)  # a turn may be using the others

    def expire_rules(self, host: str) -> None:
        for rules in self._sites[host].rules.values() if host in self._sites else ():
            rules.good_until = 0
