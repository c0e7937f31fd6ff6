"""One process of the change feed. Several share its partitions, and take over from one another.

It is a process of its own and only reads Redis, so neither layer waits for it or does anything for its sake.
"""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, suppress
from functools import partial

from aiokafka import AIOKafkaProducer

from liverank.errors import UnavailableError
from liverank.kafka.client import NO_POLL_LIMIT_MS, Kafka
from liverank.kafka.consumer import check_membership
from liverank.kafka.graphs import KafkaGraph, open_graph
from liverank.monitoring.health import pulse, watched
from liverank.monitoring.readings import probe_member
from liverank.settings import Settings
from liverank.view.store import Store
from serving.feed.difference import difference
from serving.feed.served import served_values, with_names
from serving.feed.topic import BATCH_BYTES, FeedPartition, check_feed_topic, create_feed_topic, feed_topic
from serving.merge import View
from serving.reader import Reader

log = logging.getLogger(__name__)

_REST_PER_WORK = 3  # a large graph is compared less often, and not all the time
# During a bulk load every value is on its way somewhere, and writing it would be wasted.
_LOOSE_BOUND = 0.05
_LONGEST_HOLD_S = 30.0


class Feed:
    def __init__(self, graph: KafkaGraph, reader: Reader, producer: AIOKafkaProducer, threshold: float) -> None:
        self._graph, self._reader, self._producer, self._threshold = graph, reader, producer, threshold
        self._partitions: dict[int, FeedPartition] = {}
        self._compared: dict[int, View] = {}
        self._hold_until = time.monotonic() + _LONGEST_HOLD_S
        self._problem = ""

    async def run(self, interval_s: float) -> None:
        topic, topic_id = feed_topic(self._graph), await create_feed_topic(self._graph)
        group = self._graph.kafka.consumer(  # it only shares out the partitions
            group_id=self._graph.topics.prefix + "feed",
            auto_offset_reset="latest",
            max_poll_interval_ms=NO_POLL_LIMIT_MS,
        )
        group.subscribe([topic])
        async with group, AsyncExitStack() as closing:
            closing.enter_context(watched(partial(probe_member, self._graph, group, self._reader.store)))
            while True:
                started = time.process_time()
                check_membership(group)
                await check_feed_topic(self._graph, topic_id)
                group.pause(*group.assignment())
                await self._catch_up(topic, sorted(place.partition for place in group.assignment()))
                for number in await self._behind():
                    pulse("feed")
                    await self._bring_up_to_date(number)
                pulse("feed", rest_s := max(interval_s, _REST_PER_WORK * (time.process_time() - started)))
                await asyncio.sleep(rest_s)

    async def _catch_up(self, topic: str, numbers: list[int]) -> None:
        graph, held = self._graph, self._partitions
        if numbers != list(held):
            log.info("holding partitions %s of %s", numbers, topic)
            self._partitions = {n: held.get(n) or FeedPartition(graph, self._producer, n) for n in numbers}
            self._compared = {}
        starts = await graph.kafka.start_offsets(topic, graph.definition.partitions)
        ends = await graph.kafka.end_offsets(topic, graph.definition.partitions)
        for number, partition in self._partitions.items():
            if await partition.catch_up(range(starts[number], ends[number])):
                self._compared.pop(number, None)

    async def _behind(self) -> list[int]:
        """The partitions that have not been compared with the view as it is now."""
        with suppress(UnavailableError):
            view = await self._reader.view()
            return [number for number in self._partitions if self._compared.get(number) != view]
        return list(self._partitions)

    async def _bring_up_to_date(self, number: int) -> None:
        """Without a view nothing is written: a Redis that is being rebuilt has not lost its pages."""
        partition = self._partitions[number]
        try:
            view = await self._reader.view()
            if self._compared.get(number) == view or self._holds_back(view):
                return
            served = await served_values(self._reader, view, number)
            records = await asyncio.to_thread(difference, partition.told, served, view.total, self._threshold)
            records = await with_names(self._reader.store, records, len(view.tables))
        except UnavailableError as error:
            if self._problem != str(error):
                log.warning("waiting, because %s", error)
            self._problem = str(error)
            return
        if len(records):
            await partition.write(records, view.total)
        self._compared[number], self._problem = view, ""
        if number == max(self._partitions):
            self._hold_until = 0.0

    def _holds_back(self, view: View) -> bool:
        if view.error_bound <= _LOOSE_BOUND:
            return False
        self._hold_until = self._hold_until or time.monotonic() + _LONGEST_HOLD_S
        return time.monotonic() < self._hold_until


async def run_feed(settings: Settings, threshold: float, interval_s: float) -> None:
    """A failure of Kafka ends the process, and the next one finds in the topic what was written."""
    service = settings.service()
    async with Kafka(service) as kafka, Store(service) as store:
        graph = await open_graph(kafka, settings)
        await store.register(graph.definition)
        producer = await kafka.extra_producer(max_batch_size=BATCH_BYTES)
        await Feed(graph, Reader(store), producer, threshold).run(interval_s)
