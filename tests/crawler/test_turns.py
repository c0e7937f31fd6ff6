"""Turns at sites on loopback, with the frontier on a real Redis."""

import asyncio
import math
from contextlib import asynccontextmanager
from threading import Event

from liverank.crawler import sites as sites_module
from liverank.crawler.checking import check_request
from liverank.crawler.fetcher import Fetcher
from liverank.crawler.frontier import Finished
from liverank.crawler.keys import locate
from liverank.crawler.plan import Start
from liverank.crawler.requester import Equipment
from liverank.crawler.sites import Sites
from liverank.crawler.tasks import History, Lease, Offer, Task
from liverank.crawler.turn import Turn
from tests.crawler.site import Site, html, redirect, stall, text
from tests.crawler.test_fetcher import ToLoopback
from tests.crawler.test_frontier import lease, open_web


@asynccontextmanager
async def worker(servers, site, seeds, **settings):
    """Every name leads to the site."""
    async with (
        open_web(servers, seeds=seeds, scope="seeds", sitemaps=False, **settings) as (frontier, plan, admission),
        Fetcher("liverank", ToLoopback(site.port)) as fetcher,
    ):

        async def hand_on(fetched):
            await frontier.finish([Finished(fetched.task, History("fetched"), 1, 3600)])

        yield Equipment(plan, frontier, admission, fetcher, Sites(), asyncio.Semaphore(), hand_on)


async def take_turn(equipment, task):
    await Turn(equipment, task.lease, "", equipment.plan.policy(task.url)).run([task])


def task_for(url):
    """Under a lease that needs no renewing."""
    shard, host, _ = locate(url)
    return Task(url, 1, History(), Lease(shard, host, "", good_until=math.inf, open=1, delay_s=math.inf))


def test_a_worker_that_dies_in_a_host_s_first_request_leaves_it_a_full_delay(servers):
    asked = Event()

    async def run(site):
        async with worker(servers, site, [site.url()], delay=600) as equipment:
            await equipment.admission.offer([Offer(site.url(), 0, 0)])
            (task,) = await lease(equipment.frontier)
            turn = asyncio.create_task(take_turn(equipment, task))
            assert await asyncio.to_thread(asked.wait, 60)
            turn.cancel()
            await asyncio.wait([turn])
            redis, prefix = equipment.frontier.store.redis, equipment.frontier.keys.shards[task.lease.shard]
            free_ms = await redis.zscore(prefix + "resting", task.lease.host)
            return free_ms - await redis.zscore(prefix + "leases", task.lease.name)

    with Site({"/robots.txt": lambda request: (asked.set(), stall(request))}) as site:
        assert asyncio.run(run(site)) == 600_000


def test_rules_that_memory_has_no_room_for_are_not_fetched_again(servers, monkeypatch):
    """Each turn makes one request, as under a delay, and the hosts take turns."""
    monkeypatch.setattr(sites_module, "_MOST_ROBOTS_BYTES", 100)
    rules = text("User-agent: *\nDisallow: /no\nCrawl-delay: 900\n" + "#" * 100)

    async def run(site):
        homes = [f"http://{name}.test:{site.port}/" for name in "abc"]
        async with worker(servers, site, homes, delay=600) as equipment:

            async def go_round(path):
                for home in homes:
                    task = task_for(home + path)
                    equipment.sites.get(task.lease.host).pace.not_before = 0
                    await take_turn(equipment, task)

            for path in ("", "", "", "no", "yes"):
                await go_round(path)
            equipment.plan.add(1, Start(check_request({"seeds": homes[:1], "delay": 600, "sitemaps": False})))
            await go_round("last")

    with Site({"/robots.txt": redirect("/rules"), "/rules": rules}, lambda _: html()) as site:
        asyncio.run(run(site))
    rounds = [path for path in ("/robots.txt", "/rules", "/", "/yes") for _ in range(3)]
    assert site.paths() == [*rounds, "/robots.txt", "/last", "/last"]
