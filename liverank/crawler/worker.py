"""One crawl worker: holds its share of the hosts, follows the orders, and takes part in each crawl."""

import asyncio
import logging
from dataclasses import dataclass

from aiokafka import TopicPartition

from liverank.crawler.crew import Crew
from liverank.crawler.fetcher import Fetcher
from liverank.crawler.frontier import Frontier
from liverank.crawler.keys import CrawlKeys, locate
from liverank.crawler.plan import Plan, Start, decode_order
from liverank.crawler.session import Session
from liverank.crawler.sites import Sites
from liverank.crawler.storing import Outlets
from liverank.monitoring.health import pulse
from liverank.view.store import Store

log = logging.getLogger(__name__)


@dataclass
class Worker:
    store: Store
    outlets: Outlets
    fetcher: Fetcher
    sites: Sites
    region: str
    concurrency: int

    async def run(self) -> None:
        journal = self.outlets.journal
        await journal.create()
        plan, crew = await journal.catch_up(Plan()), Crew(journal, self.region, self.concurrency)
        session: asyncio.Task[None] | None = None
        number = -1
        async with journal.kafka.consumer() as orders, asyncio.TaskGroup() as group:
            orders.assign([place := TopicPartition(journal.orders, 0)])
            orders.seek(place, plan.position)
            for lane in crew.shards:
                group.create_task(crew.stay(lane))
            while True:
                pulse("orders")
                if plan.number != number:
                    if session:
                        session.cancel()
                    number, session = plan.number, group.create_task(self._session(plan, crew).run())
                for record in (await orders.getmany(timeout_ms=1000)).get(place, ()):
                    self._obey(plan, record.offset, record.value)

    def _session(self, plan: Plan, crew: Crew) -> Session:
        frontier = Frontier(self.store, CrawlKeys(self.store.graph, plan.number))
        return Session(frontier, plan, crew, self.outlets, self.fetcher, self.sites)

    def _obey(self, plan: Plan, offset: int, record: bytes) -> None:
        order = decode_order(record)
        plan.add(offset, order)
        for seed in order.request.seeds if isinstance(order, Start) else ():
            self.sites.expire_rules(locate(seed)[1])  # the user may have mended robots.txt, or started the server
        log.info("the crawl is %s, with %d seeds", plan.state, len(plan.seeds))
