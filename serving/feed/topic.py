"""The feed's topic, and what it holds.

The topic is the feed's only memory. Records that this process did not write are read back, so whatever a killed or
stalled predecessor still delivers is noticed and put right, with no need to fence it off.
"""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl
from aiokafka import AIOKafkaProducer, ConsumerRecord
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from liverank.errors import InputError, LiverankError
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.provision import create_missing
from liverank.kafka.topic_ids import find_topics
from liverank.kafka.topics import TRIMMED, Layout
from liverank.names import page_ids
from serving.feed.difference import SCHEMA, Told

FORMAT_VERSION = 1
BATCH_BYTES = 500_000
_HOUR_MS = 3_600_000
# Only closed segments are compacted. A follower that is away for longer than tombstones are kept must start again.
_CONFIG = {
    **TRIMMED,
    "cleanup.policy": "compact",
    "segment.ms": str(6 * _HOUR_MS),
    "delete.retention.ms": str(30 * 24 * _HOUR_MS),
}


class Entry(msgspec.Struct, gc=False):
    value: float
    total: float
    version: int


_UNREADABLE = Entry(-1.0, -1.0, FORMAT_VERSION)  # is close to no rank, and so gets written over
_decode = msgspec.json.Decoder(Entry).decode


def feed_topic(graph: KafkaGraph) -> str:
    return graph.topics.prefix + "ranks"


async def create_feed_topic(graph: KafkaGraph) -> bytes:
    """Returns its id. The graph can do without this topic, so one that was deleted is made again.

    A broker may have made it already, for a follower that came first, with settings that lose pages.
    """
    kafka, name = graph.kafka, feed_topic(graph)
    advice = "It was made by something else: delete it, and start the feed before its followers"
    try:
        found = await create_missing(kafka, [Layout(name, graph.definition.partitions, _CONFIG)])
    except InputError as error:
        raise InputError(f"{error}. {advice}") from None
    async with kafka.bounded():
        question = ConfigResource(ConfigResourceType.TOPIC, name, {"cleanup.policy": None})
        (reply,) = await kafka.admin.describe_configs([question])
    if any(entry[1] != "compact" for resource in reply.resources for entry in resource[-1]):
        raise InputError(f"the topic {name} needs cleanup.policy=compact. {advice}")
    return found[name].id


async def check_feed_topic(graph: KafkaGraph, topic_id: bytes) -> None:
    name = feed_topic(graph)
    found = await find_topics(graph.kafka, [name])
    is_same = name in found and found[name].id == topic_id
    if not is_same and await create_feed_topic(graph) != topic_id:  # one broker may only be late to hear of it
        raise LiverankError(f"the topic {name} was deleted. Start the feed again to fill the new one")


class FeedPartition:
    def __init__(self, graph: KafkaGraph, producer: AIOKafkaProducer, number: int) -> None:
        self._kafka, self._topic, self._producer, self._number = graph.kafka, feed_topic(graph), producer, number
        self._known = range(0)  # the offsets that `told` stands for
        self.told = Told()

    async def catch_up(self, kept: range) -> bool:
        """Returns whether the partition had changed behind this process's back."""
        if kept == self._known:
            return False
        if kept.start != self._known.start or kept.stop < self._known.stop:
            self._known, self.told = kept[:0], Told()
        tables, total = [], None
        async for _, records in self._kafka.read(self._topic, {self._number: range(self._known.stop, kept.stop)}):
            if records:
                table, total = _table(records)
                tables.append(table)
        if tables:
            self.told = self.told.after(pl.concat(tables), total)
        self._known = kept
        return True

    async def write(self, records: pl.DataFrame, total: float) -> None:
        end = self._known.stop
        for batch in _batches(self._producer, records.select("page", "value").iter_rows(), total):
            async with self._kafka.bounded():
                receipt = await (await self._producer.send_batch(batch, self._topic, partition=self._number))
            if receipt.offset != end:  # another has written too, and only reading shows who had the last word
                return
            end += batch.record_count()
        self._known = range(self._known.start, end)
        self.told = await asyncio.to_thread(self.told.after, records, total)


def _batches(producer: AIOKafkaProducer, rows: Iterable[tuple[bytes, float | None]], total: float) -> Iterator[Any]:
    """Filling batches by hand spares the future and the bookkeeping that `send` has for each record."""
    batch = producer.create_batch()
    for page, value in rows:
        text = None if value is None else msgspec.json.encode(Entry(value, total, FORMAT_VERSION))
        while batch.append(timestamp=None, key=page, value=text) is None:
            yield batch
            batch = producer.create_batch()
    yield batch


def _table(records: list[ConsumerRecord]) -> tuple[pl.DataFrame, float | None]:
    """With the total that the last of them carries."""
    pages, entries = [record.key for record in records], [_entry(record.value) for record in records]
    values = [entry.value if entry else None for entry in entries]
    return pl.DataFrame([page_ids(pages), pages, values], SCHEMA, orient="col"), (entries[-1] or _UNREADABLE).total


def _entry(text: bytes | None) -> Entry | None:
    with suppress(ValueError):
        return None if text is None else _decode(text)
    return _UNREADABLE
