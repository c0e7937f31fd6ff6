"""Who the crawl workers are and which shards each holds. Kafka's consumer groups decide both."""

from collections.abc import Iterable
from typing import Any

import msgspec
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.coordinator.protocol import ConsumerProtocolMemberMetadata

from liverank.codec import Decoder, encode
from liverank.crawler.journal import Journal

_decode_label = Decoder[tuple[str, int]](tuple[str, int])


class CrawlWorker(msgspec.Struct):
    name: str
    concurrency: int = 0
    shards: list[int] = []
    region: str | None = None


class _LabelledAssignor:
    name = "liverank-crawl"
    assign = RoundRobinPartitionAssignor.assign

    def __init__(self, region: str, concurrency: int) -> None:
        self._label = encode((region, concurrency))

    def metadata(self, topics: Iterable[str]) -> ConsumerProtocolMemberMetadata:
        return ConsumerProtocolMemberMetadata(0, list(topics), self._label)

    def on_assignment(self, _: Any) -> None:
        pass


class Crew:
    """One worker's place among the others. A lane is a region's name, or empty for the hosts that are not pinned."""

    def __init__(self, journal: Journal, region: str, concurrency: int) -> None:
        self._journal, self.concurrency = journal, concurrency
        self._assignor = _LabelledAssignor(region, concurrency)
        self.shards: dict[str, list[int]] = {lane: [] for lane in ("", region)}

    async def stay(self, lane: str) -> None:
        consumer = self._journal.kafka.consumer(
            group_id=self._journal.group(lane),
            partition_assignment_strategy=[self._assignor],
            auto_offset_reset="latest",
        )
        consumer.subscribe([self._journal.hosts])
        async with consumer:
            while True:
                consumer.pause(*consumer.assignment())  # only the share matters here, not the records
                self.shards[lane] = sorted(place.partition for place in consumer.assignment())
                await consumer.getmany(timeout_ms=200)


async def list_workers(journal: Journal) -> list[CrawlWorker]:
    async with journal.kafka.bounded():
        members = await journal.kafka.admin.group_members(journal.group())
    workers = []
    for name, label, shards in members:
        worker = CrawlWorker(name, shards=shards)
        if label:
            region, worker.concurrency = _decode_label(label)
            worker.region = region or None
        workers.append(worker)
    return workers
