"""The first stage: one lease's turn at its host. It reads robots.txt, and fetches the tasks that may be fetched."""

import asyncio
import time
from collections import deque

from liverank.crawler.fetcher import Failure, Limits
from liverank.crawler.kept_rules import KeptRules
from liverank.crawler.parsing import Fetched
from liverank.crawler.policy import Policy
from liverank.crawler.priorities import sitemap_offers
from liverank.crawler.recrawl import conditions
from liverank.crawler.requester import Equipment, Requester
from liverank.crawler.robots import Robots
from liverank.crawler.scope import refusal
from liverank.crawler.sitemaps import Sitemap
from liverank.crawler.tasks import Lease, Task
from liverank.web.urls import absolute, origin_of

REQUESTS_PER_HOST = 16  # at once, with no delay; with one, a single request
_MOST_SITEMAPS = 1000


class Turn:
    def __init__(self, equipment: Equipment, lease: Lease, lane: str, policy: Policy) -> None:
        self._with, self._plan = equipment, equipment.plan
        self._lease, self._lane, self._policy = lease, lane, policy
        self._requester = Requester(equipment, lease, policy)
        self._site = self._requester.site

    async def run(self, tasks: list[Task]) -> None:
        waiting = deque(tasks)
        async with self._site.in_use:
            if self._plan.region(self._lease.host) == self._lane and await self._read_rules(tasks):
                async with asyncio.TaskGroup() as group:
                    for _ in range(1 if self._requester.delay_s() else min(len(tasks), REQUESTS_PER_HOST)):
                        group.create_task(self._work(waiting))
            await self._requester.release([task.url for task in waiting])
        self._with.sites.weigh(self._lease.host)

    async def _work(self, waiting: deque[Task]) -> None:
        while waiting:
            task = waiting.popleft()
            async with self._with.slots:
                policy = self._plan.policy(task.url) or self._policy
                # A sitemap may have 50 MB, and its start is of use.
                limits = Limits(policy.fetch_timeout, policy.max_bytes, cuts=task.history.is_sitemap)
                result = self._objection(task) or await self._requester.get(task.url, conditions(task.history), limits)
                if result is None:
                    waiting.append(task)
                    return
                await self._with.hand_on(Fetched(task, policy, result, task.url in self._plan.seeds))

    def _objection(self, task: Task) -> Failure | None:
        if reason := refusal(self._plan, task.url):
            return Failure(reason, requested=False)
        rules = self._site.rules[origin_of(task.url)]
        if rules.robots is None:
            return rules.failure
        return None if rules.robots.allows(task.url) else Failure("robots.txt forbids it", requested=False)

    async def _read_rules(self, tasks: list[Task]) -> bool:
        """Returns whether every task's rules are known, or known to be unreadable."""
        # The rules may have outlived the frontier that their sitemaps went into.
        seeds = (task for task in tasks if task.url in self._plan.seeds)
        fresh = {origin_of(task.url) for task in seeds if task.history.outcome == "new"}
        for origin in {origin_of(task.url) for task in tasks if not refusal(self._plan, task.url)}:
            kept = KeptRules(self._with.frontier, self._plan, origin)
            rules = self._site.rules[origin] = self._site.rules.get(origin) or await kept.recall()
            before = rules.robots
            while rules.good_until < time.monotonic():
                if not await rules.read(origin, self._requester.get_robots):
                    return False
            if is_new := rules.robots is not before:
                self._site.pace.rest(self._requester.delay_s(), time.monotonic())  # Crawl-delay holds from now
            if rules.robots and (is_new or origin in fresh) and self._policy.sitemaps:
                await self._offer_sitemaps(origin, rules.robots, tasks)
            if is_new:  # last, since whoever finds the copy offers no sitemaps
                await kept.keep(rules.text)
        return True

    async def _offer_sitemaps(self, origin: str, robots: Robots, tasks: list[Task]) -> None:
        """They are as deep as the links that led to the host, or --max-depth would not end a crawl of the web."""
        urls = [url for text in robots.sitemaps[:_MOST_SITEMAPS] if (url := absolute(origin, text))]
        if self._plan.is_named(origin + "/"):
            urls, depth = urls or [f"{origin}/sitemap.xml"], 0
        else:
            depths = await self._with.frontier.depths(task.url for task in tasks if urls)
            depth = min(depths.values(), default=self._policy.max_depth)
        if depth < self._policy.max_depth:
            await self._with.admission.offer(sitemap_offers(Sitemap([], urls), depth, 0))
