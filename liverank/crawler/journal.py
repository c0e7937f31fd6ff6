"""The crawler's two topics, from which an emptied Redis is filled again.

`crawl-orders` has the seeds, the scope and each pause. `crawl-hosts` has a partition for each shard of the frontier,
which lists the pages that were found there. Workers share the shards by sharing those partitions.
"""

from collections.abc import AsyncIterator, Collection, Mapping

from liverank.codec import Decoder, Record, encode
from liverank.crawler.keys import SHARDS
from liverank.crawler.plan import Order, Plan, decode_order
from liverank.kafka.graphs import KafkaGraph, create_topics
from liverank.kafka.topic_ids import find_topics
from liverank.kafka.topics import KEPT, Layout

_PAGES_PER_RECORD = 400  # so that the longest URLs fit


class Found(Record):
    crawl: int
    pages: list[tuple[str, int]]  # URL and depth


_decode_found = Decoder[Found](Found)


class Journal:
    def __init__(self, graph: KafkaGraph) -> None:
        self.kafka = graph.kafka
        self.orders = graph.topics.prefix + "crawl-orders"
        self.hosts = graph.topics.prefix + "crawl-hosts"
        self._group = graph.topics.prefix + "crawl"

    def group(self, region: str = "") -> str:
        """Every worker is in the group without a region, and also in that of its own."""
        return f"{self._group}.{region}" if region else self._group

    async def exists(self) -> bool:
        return len(await find_topics(self.kafka, [self.orders, self.hosts])) == 2

    async def create(self) -> None:
        await create_topics(self.kafka, [Layout(self.orders, 1, KEPT), Layout(self.hosts, SHARDS, KEPT)])

    async def give(self, order: Order) -> None:
        await self.kafka.append(self.orders, encode(order))

    async def catch_up(self, plan: Plan) -> Plan:
        (end,) = await self.kafka.end_offsets(self.orders, 1)
        async for _, records in self.kafka.read(self.orders, {0: range(plan.position, end)}):
            for record in records:
                if record.offset >= plan.position:  # another request may have read it meanwhile
                    plan.add(record.offset, decode_order(record.value))
        return plan

    async def note(self, crawl: int, pages: Mapping[int, list[tuple[str, int]]]) -> None:
        records = (
            (shard, encode(Found(crawl, found[first : first + _PAGES_PER_RECORD])))
            for shard, found in pages.items()
            for first in range(0, len(found), _PAGES_PER_RECORD)
        )
        await self.kafka.send(self.hosts, records)

    async def noted(self, crawl: int, shards: Collection[int]) -> AsyncIterator[list[tuple[str, int]]]:
        ends = await self.kafka.end_offsets(self.hosts, SHARDS)
        async for _, records in self.kafka.read(self.hosts, {shard: range(ends[shard]) for shard in shards}):
            for record in records:
                if (found := _decode_found(record.value)).crawl == crawl:
                    yield found.pages
