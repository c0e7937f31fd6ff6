"""A graph of constant size whose pages are replaced for ever, and the sizes of all that the service holds for it."""

import asyncio
import random
from collections import defaultdict, deque
from hashlib import md5

import psutil

from liverank.kafka.client import Kafka, past_trims
from liverank.settings import Service
from liverank.view.layout import Keys
from liverank.view.name_layout import decode_names_header
from liverank_cli.backup.side_topics import kept_spans
from tests.support.reference import Replay

LINKS_PER_PAGE = 5


def url(number):
    return f"https://www.site{number % 20}.test/{md5(b'%d' % number).hexdigest()}/an-article-of-its-day-{number}"


class Churn:
    def __init__(self, pages):
        self.pages, self.made = pages, 0

    @property
    def removed(self):
        return max(0, self.made - self.pages)

    def _page(self, number):
        earlier = random.Random(-number).choices(range(max(0, number - 100), number + 1), k=LINKS_PER_PAGE)
        return {"type": "page", "page": url(number), "links": list(map(url, earlier))}

    def events(self, count):
        """Makes this many pages, and removes as many of the oldest."""
        first, gone = self.made, self.removed
        self.made += count
        removals = ({"type": "remove", "page": url(number)} for number in range(gone, self.removed))
        return [*map(self._page, range(first, self.made)), *removals]

    def ranks(self):
        return Replay(map(self._page, range(self.removed, self.made))).ranks()


def worker_sizes(workers):
    return {
        f"{role} memory": sum(psutil.Process(each.pid).memory_info().rss for each in workers[role]) for role in workers
    }


def redis_sizes(cluster):
    """Keys that are about to expire are left out."""
    redis, keys = cluster.redis, Keys(cluster.graph)
    lasting = [key for key in redis.scan_iter(keys.prefix + "*", 1000) if not 0 <= redis.ttl(key) <= 60]
    names = (redis.hget(key, "header") for key in lasting if key.endswith(b"}:names"))
    sizes = {key: redis.memory_usage(key, samples=0) or 0 for key in lasting}
    sketches = sum(size for key, size in sizes.items() if key.endswith(b"}:links"))
    return {
        "Redis memory": sum(sizes.values()) - sketches,
        "Redis sketches": sketches,
        "Redis keys": len(lasting),
        "Redis names": sum(decode_names_header(header).count for header in names if header),
    }


class TopicSizes:
    """The bytes of the records that each topic has. Kafka frees the disk behind them a segment at a time."""

    def __init__(self, cluster):
        self._service = Service(cluster.kafka, cluster.redis_url, cluster.graph)
        self._records = defaultdict(deque)  # offsets and sizes, by topic and partition

    def read(self):
        return asyncio.run(past_trims(self._read))

    async def _read(self):
        prefix, sizes = f"liverank.{self._service.graph}.", {}
        async with Kafka(self._service) as kafka:
            topics = sorted(topic for topic in await kafka.admin.list_topics() if topic.startswith(prefix))
            for topic in topics:
                (spans,) = (await kept_spans(kafka, [topic])).values()
                sizes[f"topic {topic.removeprefix(prefix)}"] = await self._size(kafka, topic, spans)
        return sizes

    async def _size(self, kafka, topic, spans):
        known, new = [self._records[topic, number] for number in range(len(spans))], {}
        for number, (records, span) in enumerate(zip(known, spans, strict=True)):
            while records and records[0][0] < span.start:
                records.popleft()
            new[number] = range(records[-1][0] + 1 if records else span.start, span.stop)
        async for number, records in kafka.read(topic, new):
            known[number].extend((each.offset, len(each.key or b"") + len(each.value or b"")) for each in records)
        return sum(size for records in known for _, size in records)


# What is kept of a page that has gone, by design: the time of its removal (for 30 days) and its bits in the filter of
# pages seen. Workers hold both in arrays with room to grow, the batch layer while it also encodes them, and there are
# two or three bases. The filter grows in steps, each of four times the last. A service that kept names too would need
# over 200 bytes.
BYTES_PER_REMOVAL = {"stream memory": 120, "batch memory": 160, "topic bases": 100, "Redis sketches": 24}
# The log waits for a trim. The others go by age: after 7 days, a day, and 6 hours (by compaction).
AGEING = {"topic log", "topic events", "topic claims", "topic ranks"}
_NOISE = 0.2  # of a size
_MEMORY_NOISE = 0.03  # most of a process is its libraries
_TOO_SMALL_TO_TELL = 20_000  # bytes of a topic


def growing(samples):
    """Takes each sample's pages removed and sizes. Returns those that stay above their early peak in the last third.

    Sizes swing between clean-ups, so a single high one shows nothing.
    """
    third = len(samples) // 3
    first, last = samples[:third], samples[-third:]
    removed, found = last[0][0] - first[-1][0], {}
    for name in last[-1][1].keys() - AGEING:
        before, after = max(sizes.get(name, 0) for _, sizes in first), min(sizes.get(name, 0) for _, sizes in last)
        noise = _MEMORY_NOISE if name in ("stream memory", "batch memory", "feed memory") else _NOISE
        allowed = before * (1 + noise) + BYTES_PER_REMOVAL.get(name, 0) * removed
        if after > allowed + _TOO_SMALL_TO_TELL * name.startswith("topic"):
            found[name] = before, after
    return found
