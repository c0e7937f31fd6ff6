"""Every request of the crawler is made here: under a lease on its host, and in that host's pace."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from liverank.crawler.admission import Admission
from liverank.crawler.fetcher import Failure, Fetcher, Limits, Response
from liverank.crawler.frontier import Frontier
from liverank.crawler.keys import locate
from liverank.crawler.pace import redirect_wait_s
from liverank.crawler.parsing import Fetched
from liverank.crawler.plan import Plan
from liverank.crawler.policy import Policy
from liverank.crawler.robots import MAX_ROBOTS_BYTES
from liverank.crawler.sites import Sites
from liverank.crawler.tasks import Lease
from liverank.web.urls import origin_of

_LONGEST_WAIT_S = 0.5  # a longer one is spent in Redis, where it takes up no room
_BORROW_WAIT_S = 15.0


@dataclass
class Equipment:
    """What a worker's turns share."""

    plan: Plan
    frontier: Frontier
    admission: Admission
    fetcher: Fetcher
    sites: Sites
    slots: asyncio.Semaphore  # a body keeps its slot until the next stage has room for it
    hand_on: Callable[[Fetched], Awaitable[None]]
    leases: set[Lease] = field(default_factory=set)  # those to renew


class Requester:
    """A request that has to wait for another turn gives None."""

    def __init__(self, equipment: Equipment, lease: Lease, policy: Policy) -> None:
        self._with, self._plan = equipment, equipment.plan
        self._lease, self._policy = lease, policy
        self.site = equipment.sites.get(lease.host)

    def delay_s(self) -> float:
        """The longest that applies to any of the host's ports."""
        delays = [self._policy.delay]
        for origin, rules in self.site.rules.items():
            if policy := self._plan.policy(origin + "/"):
                delays += (policy.delay, rules.robots.delay_s if rules.robots else 0)
        return max(delays)

    async def get(self, url: str, headers: Mapping[str, str], limits: Limits) -> Response | Failure | None:
        if (delay_s := self.delay_s()) > self._lease.delay_s:  # Redis must know it, in case this worker dies
            self._lease.delay_s = delay_s
            await self._with.frontier.renew([self._lease])
        if not await self._wait_for_pace():
            return None
        result = await self._with.fetcher.get(url, headers, limits, trusted=self._plan.is_named(url))
        self.site.pace.after(result, self.delay_s(), time.monotonic())
        return result

    async def get_robots(self, url: str) -> Response | Failure | None:
        """`url` is wherever this host's robots.txt has redirected."""
        if self._plan.is_blocked(url) or "@" in origin_of(url):
            return Failure("it redirects to a URL that may not be fetched", requested=False)
        if locate(url)[1] == self._lease.host:
            result = await self._get_robots_here(url)
        else:
            result = await self._get_robots_elsewhere(url) if await self._wait_for_pace() else None
        if result:
            self.site.pace.rest(redirect_wait_s(result), time.monotonic())
        return result

    async def release(self, untried: list[str]) -> None:
        rest_s, lane = self.site.pace.not_before - time.monotonic(), self._plan.region(self._lease.host)
        await self._with.frontier.release(self._lease, rest_s, self.delay_s(), lane, untried)

    async def _wait_for_pace(self) -> bool:
        """Returns whether a request may be made now."""
        while (wait_s := self.site.pace.not_before - time.monotonic()) > 0:
            if wait_s > _LONGEST_WAIT_S:
                return False
            await asyncio.sleep(max(wait_s, 0.001))
        return self._plan.state == "running" and time.monotonic() <= self._lease.good_until

    async def _get_robots_here(self, url: str) -> Response | Failure | None:
        async with self._with.slots:
            return await self.get(url, {}, Limits(self._policy.fetch_timeout, MAX_ROBOTS_BYTES, cuts=True))

    async def _get_robots_elsewhere(self, url: str) -> Response | Failure | None:
        """The other host's pace holds too, so it is leased for the one request."""
        deadline = time.monotonic() + _BORROW_WAIT_S
        while not (lease := await self._with.frontier.borrow(url)):
            if time.monotonic() > deadline:
                return Failure("it redirects to a host that is busy", may_pass=True, requested=False)
            await asyncio.sleep(0.05)
        self._with.leases.add(lease)
        policy = self._plan.policy(url) or Policy()
        other = Requester(self._with, lease, replace(policy, delay=max(policy.delay, lease.delay_s)))
        result = await other._get_robots_here(url)
        await other.release([])
        self._with.leases.discard(lease)
        return result
