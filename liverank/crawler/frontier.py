"""The task table in Redis: which URLs there are, which are due, and who holds them.

Every step costs a logarithm of the table's size: a host comes off one sorted set, and its URLs off another.
"""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from liverank.codec import encode
from liverank.crawler.keys import CrawlKeys, locate
from liverank.crawler.scripting import Call, run, steps
from liverank.crawler.tasks import History, Lease, Offer, Task, decode_history
from liverank.view.store import Store

TERM_MS = 10_000
TASKS_PER_LEASE = 64


class Quota(NamedTuple):
    pages: float = 1e18
    hosts: float = 1e18


class Finished(NamedTuple):
    task: Task
    history: History
    priority: float
    pause_s: float  # until the next visit; 0 puts it back in the queue


class Frontier:
    def __init__(self, store: Store, keys: CrawlKeys) -> None:
        self.store, self.keys = store, keys

    async def offer(self, offers: Iterable[tuple[Offer, Quota]]) -> None:
        groups = defaultdict(list)
        for offer, quota in offers:
            groups[locate(offer.url), quota].append(offer)
        calls = []
        for ((shard, host, domain), quota), group in groups.items():
            for step in steps(group):
                rows, histories = [], []
                for url, depth, credit, history, wait_s in step:
                    if history:
                        histories.append(encode(history))
                    rows.append((url, depth, credit, _pause_ms(wait_s), len(histories) + 1 if history else 0))
                calls.append(Call(self.keys.shards[shard], (host, domain, *quota, rows), histories))
        await run(self.store, "offer", calls)

    async def depths(self, urls: Iterable[str]) -> dict[str, int]:
        """Of those that are in the table."""
        return {url: int(depth) for url, depth in await self._fields("depths", urls)}

    async def histories(self, urls: Iterable[str]) -> dict[str, History]:
        return {url: decode_history(stored) for url, stored in await self._fields("histories", urls)}

    async def hasten(self, urls: Iterable[str]) -> None:
        """Makes those that have been visited due now."""
        for shard, group in by_shard(urls).items():
            await run(self.store, "hasten", (Call(self.keys.shards[shard], step) for step in steps(group)))

    async def lease(self, places: Sequence[tuple[str, int]], hosts: int) -> list[tuple[float, list[list[Task]]]]:
        """For each lane and shard, the seconds until it is worth asking again, and the tasks of up to `hosts` hosts."""
        token, good_until = uuid4().hex, _good_until()
        calls = [
            Call(self.keys.shards[shard], (lane, hosts, TASKS_PER_LEASE, token, TERM_MS)) for lane, shard in places
        ]
        return [
            (pause_ms / 1000, [_tasks(shard, token, good_until, *batch) for batch in batches])
            for (_, shard), (pause_ms, *batches) in zip(places, await run(self.store, "lease", calls), strict=True)
        ]

    async def borrow(self, url: str) -> Lease | None:
        """The URL's host, with no tasks, if it may be asked now."""
        shard, host, _ = locate(url)
        name, good_until = f"{host} {uuid4().hex}", _good_until()
        (delay_ms,) = await run(self.store, "borrow", [Call(self.keys.shards[shard], (host, name, TERM_MS))])
        return None if delay_ms is None else Lease(shard, host, name, good_until, 0, delay_ms / 1000)

    async def renew(self, leases: Collection[Lease]) -> None:
        groups, good_until = defaultdict(list), _good_until()
        for lease in leases:
            groups[lease.shard].append(lease)
        calls = [
            Call(self.keys.shards[shard], (TERM_MS, [(one.host, one.name, _delay_ms(one.delay_s)) for one in group]))
            for shard, group in groups.items()
        ]
        for group, answers in zip(groups.values(), await run(self.store, "renew", calls), strict=True):
            for lease, kept in zip(group, answers, strict=True):
                lease.good_until = good_until if kept else 0

    async def release(self, lease: Lease, rest_s: float, delay_s: float, lane: str, untried: Sequence[str]) -> None:
        given = (lease.host, lease.name, _pause_ms(rest_s), _delay_ms(delay_s), lane, untried)
        await run(self.store, "release", [Call(self.keys.shards[lease.shard], given)])
        lease.open -= len(untried)

    async def finish(self, visits: Sequence[Finished]) -> None:
        calls: dict[int, tuple[list[object], list[bytes]]] = defaultdict(lambda: ([], []))
        for (url, _, before, lease), after, priority, pause_s in visits:
            rows, histories = calls[lease.shard]
            rows.append((lease.host, lease.name, url, before.outcome, after.outcome, priority, round(pause_s * 1000)))
            histories.append(encode(after))
        await run(self.store, "finish", [Call(self.keys.shards[shard], *call) for shard, call in calls.items()])
        for visit in visits:
            visit.task.lease.open -= 1

    async def _fields(self, name: str, urls: Iterable[str]) -> list[tuple[str, bytes]]:
        groups, pipeline = by_shard(urls), self.store.pipeline()
        for shard, group in groups.items():
            pipeline.hmget(self.keys.shards[shard] + name, group)
        replies = zip(groups.values(), await self.store.execute(pipeline), strict=True)
        return [(url, value) for group, found in replies for url, value in zip(group, found, strict=True) if value]


def by_shard(urls: Iterable[str]) -> dict[int, list[str]]:
    groups = defaultdict(list)
    for url in urls:
        groups[locate(url)[0]].append(url)
    return groups


def _delay_ms(seconds: float) -> int:
    return math.ceil(seconds * 1000)


def _pause_ms(seconds: float) -> int:
    """A millisecond more, since Redis's clock is read in whole ones."""
    return math.ceil(seconds * 1000) + 1 if seconds > 0 else 0


def _good_until() -> float:
    """Counted from before the question, so it comes sooner than Redis's own count."""
    return time.monotonic() + TERM_MS / 1000


def _tasks(
    shard: int, token: str, good_until: float, host: bytes, delay_ms: int, taken: list[bytes], stored: Any
) -> list[Task]:
    lease = Lease(shard, host.decode(), f"{host.decode()} {token}", good_until, len(stored), delay_ms / 1000)
    return [
        Task(url.decode(), float(priority), decode_history(history) if history else History(), lease)
        for url, priority, history in zip(taken[::2], taken[1::2], stored, strict=True)
    ]
