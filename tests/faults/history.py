"""What the answers should have been: a plain replay of the JSON events, ranked by igraph.

The events topic gives the order, and settles whether a batch in doubt arrived. All that is taken from the log is how
far into the events each of its offsets reaches.
"""

import asyncio
import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from liverank.blocks import ChangesBlock, decode_block
from liverank.kafka.client import Kafka
from liverank.kafka.topics import Topics
from liverank.names import page_id
from liverank.settings import Service
from tests.faults.load import BAD_RECORD
from tests.support.reference import SOLVER_ERROR, Replay, distance

TRAFFIC = ("visit", "search")


@dataclass
class History:
    records: dict[int, list]  # the events at each offset of their topic
    reach: list[list[int]]  # for each partition and offset of the log, the last of those offsets before it

    @classmethod
    def read(cls, client, partitions):
        (events,), log = asyncio.run(_read_topics(client, partitions))
        reach = [[-1] for _ in log]
        for marks, records in zip(reach, log, strict=True):
            for block in (decode_block(record.value) for record in records):
                marks.append(max(marks[-1], int(block.origin.offset[-1]) if isinstance(block, ChangesBlock) else -1))
        return cls({r.offset: json.loads(r.value) for r in events if r.value != BAD_RECORD}, reach)

    def events(self, *kinds):
        return [event for events in self.records.values() for event in events if event["type"] in kinds]

    def replay(self):
        return Replay(self.events("link", "unlink", "page", "remove"))

    def counts(self, kind, field):
        return Counter(event[field] for event in self.events(kind))

    def check_arrivals(self, batches):
        """Each acknowledged batch is there once, whole, and in its route's order. Others are there at most once."""
        arrived = defaultdict(list)
        for event in (event for events in self.records.values() for event in events):
            arrived[event["meta"]].append(event)
        for number, batch in enumerate(batches):
            assert number in arrived or not batch.acknowledged, f"batch {number} was acknowledged and is lost"
            assert number not in arrived or not batch.refused, f"batch {number} was refused and came all the same"
            assert arrived.get(number, batch.events) == batch.events, f"batch {number} is there twice, or in part"
        for route in {batch.route for batch in batches}:
            order = [number for number in arrived if batches[number].acknowledged and batches[number].route == route]
            assert order == sorted(order), f"batches by {route} changed places"

    def check_bounds(self, samples):
        """Returns each sample's true error as a share of its bound."""
        changes = [[] for _ in self.reach]
        for offset, events in self.records.items():
            for event in (event for event in events if event["type"] not in TRAFFIC):
                changes[page_id(event.get("source") or event["page"]) % len(changes)].append((offset, event))
        shares = []
        for layer in ("live", "batch"):
            parts = [_Part(part) for part in changes]
            for sample in (sample for sample in samples if sample.layer == layer):
                replay = Replay()
                for part, reach, offset in zip(parts, self.reach, sample.offsets, strict=True):
                    own = part.up_to(reach[offset])
                    replay.links |= own.links
                    replay.declared |= own.declared
                exact = {page_id(page): rank for page, rank in replay.ranks().items()}
                error = distance(dict(zip(sample.ids.tolist(), sample.ranks.tolist(), strict=True)), exact)
                assert error <= sample.bound + SOLVER_ERROR, (
                    f"the {layer} view at {sample.offsets} was off by {error:.3g}, with a bound of {sample.bound:.3g}"
                )
                shares.append(error / (sample.bound + SOLVER_ERROR))
        return shares


class _Part:
    """The pages of one partition, replayed further and further."""

    def __init__(self, changes):
        self._changes, self._done, self._replay = changes, 0, Replay()

    def up_to(self, last):
        if self._done and self._changes[self._done - 1][0] > last:
            self._done, self._replay = 0, Replay()
        while self._done < len(self._changes) and self._changes[self._done][0] <= last:
            self._replay.apply([self._changes[self._done][1]])
            self._done += 1
        return self._replay


async def _read_topics(client, partitions):
    topics = Topics(client.graph)
    async with Kafka(Service(client.kafka, client.redis_url, client.graph)) as kafka:

        async def whole(topic, count):
            found, ends = [[] for _ in range(count)], await kafka.end_offsets(topic, count)
            async for number, records in kafka.read(topic, dict(enumerate(map(range, ends)))):
                found[number] += records
            return found

        return await whole(topics.events, 1), await whole(topics.log, partitions)
