"""One worker's part in one crawl: leases feed fetching, which feeds parsing, which feeds storing."""

import asyncio
import math
import time
from collections import defaultdict

from liverank.crawler.channel import Channel, wait_at_most
from liverank.crawler.crew import Crew
from liverank.crawler.fetcher import Fetcher
from liverank.crawler.frontier import TERM_MS, Frontier
from liverank.crawler.parsing import Fetched, Parsed, parse
from liverank.crawler.plan import Plan
from liverank.crawler.policy import Policy
from liverank.crawler.priorities import Promoter
from liverank.crawler.requester import Equipment
from liverank.crawler.seeding import Seeding
from liverank.crawler.sites import Sites
from liverank.crawler.storing import Outlets, Storing
from liverank.crawler.tasks import Lease, Task
from liverank.crawler.turn import Turn

_LOOK_INTERVAL_S = 0.25
_QUEUE_BYTES = 64 * 2**20


class Session:
    def __init__(
        self, frontier: Frontier, plan: Plan, crew: Crew, outlets: Outlets, fetcher: Fetcher, sites: Sites
    ) -> None:
        self._frontier, self._plan, self._crew, self._outlets = frontier, plan, crew, outlets
        self._fetched = Channel(64, _QUEUE_BYTES, Fetched.size)
        self._parsed = Channel(256, _QUEUE_BYTES, Parsed.size)
        self._storing = Storing(frontier, plan, outlets)
        self._writing = asyncio.Lock()  # keeps a page's events in the order of their reading
        slots = asyncio.Semaphore(crew.concurrency)
        self._equipment = Equipment(plan, frontier, self._storing.admission, fetcher, sites, slots, self._fetched.put)
        self._turns: set[Lease] = set()
        self._next_look = defaultdict[tuple[str, int], float](float)  # for each lane and shard
        self._stirred, self._drained = asyncio.Event(), asyncio.Event()

    async def run(self) -> None:
        seeding = Seeding(self._frontier, self._plan, self._outlets.journal)
        async with asyncio.TaskGroup() as group:
            for work in (self._lease(group), self._parse(), self._store(), self._renew(), self._tidy(seeding)):
                group.create_task(work)
            group.create_task(seeding.delete_earlier_crawls())
            await Promoter(self._frontier, self._outlets.ranks).run(
                lambda: self._crew.shards[""] if self._plan.state == "running" else []
            )

    async def _lease(self, group: asyncio.TaskGroup) -> None:
        while True:
            self._stirred.clear()
            room, now = self._crew.concurrency - len(self._turns), time.monotonic()
            held = [(lane, shard) for lane, shards in self._crew.shards.items() for shard in shards]
            held = sorted(held, key=self._next_look.__getitem__) if room > 0 and self._plan.state == "running" else []
            due = [place for place in held if self._next_look[place] <= now][:room]
            if not due:
                await wait_at_most(self._stirred, self._next_look[held[0]] - now if held else _LOOK_INTERVAL_S)
                continue
            self._next_look |= dict.fromkeys(due, math.inf)
            for place, (pause_s, batches) in zip(due, await self._frontier.lease(due, room // len(due)), strict=True):
                self._next_look[place] = min(self._next_look[place], time.monotonic() + min(pause_s, _LOOK_INTERVAL_S))
                for tasks in batches:
                    self._turns.add(tasks[0].lease)
                    self._equipment.leases.add(tasks[0].lease)
                    group.create_task(self._take_turn(place[0], tasks))

    async def _take_turn(self, lane: str, tasks: list[Task]) -> None:
        lease = tasks[0].lease
        await Turn(self._equipment, lease, lane, self._plan.policy(tasks[0].url) or Policy()).run(tasks)
        self._turns.remove(lease)
        self._hurry_if_idle()
        self._after_work(lease)

    def _after_work(self, lease: Lease) -> None:
        if not lease.open and lease not in self._turns:
            self._equipment.leases.discard(lease)
        now = time.monotonic()
        for lane in self._crew.shards:
            self._next_look[lane, lease.shard] = min(self._next_look[lane, lease.shard], now)
        self._stirred.set()

    async def _parse(self) -> None:
        while True:
            for parsed in await asyncio.to_thread(parse, await self._fetched.take()):
                await self._parsed.put(parsed)
            self._hurry_if_idle()

    def _hurry_if_idle(self) -> None:
        """With nothing on its way a batch cannot grow, and the next URLs may be in it."""
        if self._outlets.archive.is_local and not self._turns and not self._fetched:
            self._parsed.hurry()

    async def _store(self) -> None:
        while True:
            batch = await self._parsed.take(self._outlets.archive.linger_s)
            async with self._writing:
                await self._storing.store(batch)
            for lease in {item.task.lease for item in batch}:
                self._after_work(lease)
            if not self._equipment.leases:
                self._drained.set()

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(TERM_MS / 1000 / 5)
            await self._frontier.renew(self._equipment.leases)

    async def _tidy(self, seeding: Seeding) -> None:
        while True:
            self._drained.clear()
            shards = self._crew.shards[""]
            busy = await seeding.catch_up(shards)
            async with self._writing:
                busy |= await self._storing.work_off_marks(shards)
            await wait_at_most(self._drained, 0.02 if busy else 2 * _LOOK_INTERVAL_S)
