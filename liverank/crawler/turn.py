"""The first stage: one lease's turn at its host. Every request of the crawler is made here, in pace."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from liverank.crawler.admission import Admission
from liverank.crawler.fetcher import Failure, Fetcher, Limits, Response
from liverank.crawler.frontier import Frontier
from liverank.crawler.keys import locate
from liverank.crawler.parsing import Fetched
from liverank.crawler.plan import Plan
from liverank.crawler.policy import Policy
from liverank.crawler.priorities import sitemap_offers
from liverank.crawler.recrawl import conditions
from liverank.crawler.robots import MAX_ROBOTS_BYTES, Robots
from liverank.crawler.scope import refusal
from liverank.crawler.sitemaps import Sitemap
from liverank.crawler.sites import Rules, Sites
from liverank.crawler.tasks import Lease, Task
from liverank.web.urls import absolute

REQUESTS_PER_HOST = 16  # at once, with no delay; with one, a single request
_LONGEST_WAIT_S = 0.5  # a longer one is spent in Redis, where it takes up no room
_BORROW_WAIT_S = 15.0
_MOST_SITEMAPS = 1000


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


class Turn:
    def __init__(self, equipment: Equipment, lease: Lease, lane: str, policy: Policy) -> None:
        self._with, self._plan = equipment, equipment.plan
        self._lease, self._lane, self._policy = lease, lane, policy
        self._site = equipment.sites.get(lease.host)

    async def run(self, tasks: list[Task]) -> None:
        waiting = deque(tasks)
        async with self._site.in_use:
            if self._plan.region(self._lease.host) == self._lane and await self._read_rules(tasks):
                async with asyncio.TaskGroup() as group:
                    for _ in range(1 if self._delay_s() else min(len(tasks), REQUESTS_PER_HOST)):
                        group.create_task(self._work(waiting))
            await self._release([task.url for task in waiting])

    async def _release(self, untried: list[str]) -> None:
        rest_s, lane = self._site.pace.not_before - time.monotonic(), self._plan.region(self._lease.host)
        await self._with.frontier.release(self._lease, rest_s, self._delay_s(), lane, untried)

    def _delay_s(self) -> float:
        """The longest that applies to any of the host's ports."""
        delays = [self._policy.delay]
        for origin, rules in self._site.rules.items():
            if policy := self._plan.policy(origin + "/"):
                delays += (policy.delay, rules.robots.delay_s if rules.robots else 0)
        return max(delays)

    async def _work(self, waiting: deque[Task]) -> None:
        while waiting:
            task = waiting.popleft()
            async with self._with.slots:
                policy = self._plan.policy(task.url) or self._policy
                limits = Limits(
                    policy.fetch_timeout, policy.max_bytes, cuts=task.history.is_sitemap
                )  # which may be 50 MB
                result = self._objection(task) or await self._request(task.url, conditions(task.history), limits)
                if result is None:
                    waiting.append(task)
                    return
                await self._with.hand_on(Fetched(task, policy, result, task.url in self._plan.seeds))

    def _objection(self, task: Task) -> Failure | None:
        if reason := refusal(self._plan, task.url):
            return Failure(reason, requested=False)
        rules = self._site.rules[_origin(task.url)]
        if rules.robots is None:
            return rules.failure
        return None if rules.robots.allows(task.url) else Failure("robots.txt forbids it", requested=False)

    async def _request(self, url: str, headers: Mapping[str, str], limits: Limits) -> Response | Failure | None:
        """None if the request has to wait for another turn."""
        pace = self._site.pace
        while (wait_s := pace.not_before - time.monotonic()) > 0:
            if wait_s > _LONGEST_WAIT_S:
                return None
            await asyncio.sleep(max(wait_s, 0.001))
        if self._plan.state != "running" or time.monotonic() > self._lease.good_until:
            return None
        result = await self._with.fetcher.get(url, headers, limits, trusted=self._plan.is_named(url))
        pace.after(result, self._delay_s(), time.monotonic())
        return result

    async def _read_rules(self, tasks: list[Task]) -> bool:
        """Returns whether every task's rules are known, or known to be unreadable."""
        # The rules may have outlived the frontier that their sitemaps went into.
        fresh = {_origin(task.url) for task in tasks if task.history.outcome == "new" and task.url in self._plan.seeds}
        for origin in {_origin(task.url) for task in tasks if not refusal(self._plan, task.url)}:
            rules = self._site.rules.setdefault(origin, Rules())
            while rules.good_until < time.monotonic():
                before = rules.robots
                if not await rules.read(origin, self._request_robots):
                    return False
                if rules.robots and rules.robots is not before:
                    self._site.pace.rest(self._delay_s(), time.monotonic())  # Crawl-delay holds from this request
                    fresh.add(origin)
            if rules.robots and origin in fresh:
                await self._offer_sitemaps(origin, rules.robots)
        return True

    async def _request_robots(self, url: str) -> Response | Failure | None:
        if self._plan.is_blocked(url) or "@" in _origin(url):
            return Failure("it redirects to a URL that may not be fetched", requested=False)
        if locate(url)[1] != self._lease.host:
            return await self._request_elsewhere(url)
        async with self._with.slots:
            return await self._request(url, {}, Limits(self._policy.fetch_timeout, MAX_ROBOTS_BYTES, cuts=True))

    async def _request_elsewhere(self, url: str) -> Response | Failure | None:
        """The other host's pace holds too, so it is leased for the one request."""
        deadline = time.monotonic() + _BORROW_WAIT_S
        while not (borrowed := await self._with.frontier.borrow(url)):
            if time.monotonic() > deadline:
                return Failure("it redirects to a host that is busy", may_pass=True, requested=False)
            await asyncio.sleep(0.05)
        lease, delay_s = borrowed
        self._with.leases.add(lease)
        policy = self._plan.policy(url) or Policy()
        turn = Turn(self._with, lease, self._lane, replace(policy, delay=max(policy.delay, delay_s)))
        result = await turn._request_robots(url)
        await turn._release([])
        self._with.leases.discard(lease)
        return result

    async def _offer_sitemaps(self, origin: str, robots: Robots) -> None:
        if self._policy.sitemaps:
            named = [url for text in robots.sitemaps if (url := absolute(origin, text))][:_MOST_SITEMAPS]
            usual = [f"{origin}/sitemap.xml"] if self._plan.is_named(origin + "/") else []
            await self._with.admission.offer(sitemap_offers(Sitemap([], named or usual), 0))


def _origin(url: str) -> str:
    return url[: url.index("/", len("https://"))]
