"""Takes part, for one batch worker, in each build that is started for its share of the partitions."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition

from batch.shuffle import Shuffle
from batch.suggest.builds import BuildEnded, Builds, BuildStarted, record_build
from batch.suggest.priority import Priority
from batch.suggest.starter import BuildStarter
from liverank.errors import LiverankError, UnavailableError
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Runs
from liverank.typeahead.topics import SuggestTopics
from liverank.view.store import Store

log = logging.getLogger(__name__)

_LOOK_INTERVAL_S = 1.0


class Share(NamedTuple):
    assignment: str
    numbers: list[int]


class Builder:
    def __init__(self, graph: KafkaGraph, store: Store, share: Callable[[], Share]) -> None:
        self._graph, self._store, self._share = graph, store, share
        self._topics = SuggestTopics(graph)
        self._starter = BuildStarter(graph, store)
        self._builds = Builds()
        self._attempt: asyncio.Task[None] | None = None
        self._joined = -1  # the last attempt that this worker took part in
        self.priority = Priority()
        self.news = asyncio.Event()

    async def run(self, runs: Runs) -> None:
        """The worker keeps `runs` current, and sets `news` when it changes."""
        async with self._graph.kafka.consumer(auto_offset_reset="earliest") as consumer, AsyncExitStack() as closing:
            consumer.assign([TopicPartition(self._topics.builds, 0)])
            following = asyncio.create_task(self._follow(consumer))
            closing.callback(following.cancel)
            closing.callback(self.abandon)
            while not following.done():
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_INTERVAL_S):
                        await self.news.wait()
                self.news.clear()
                try:
                    await self._look(runs)
                except UnavailableError as error:
                    log.warning("no index can be built: %s", error)
            following.result()

    def abandon(self) -> None:
        if self._attempt:
            self._attempt.cancel()
            self._attempt = None

    async def _follow(self, consumer: AIOKafkaConsumer) -> None:
        async for record in consumer:
            self._builds.add(record.offset, record.value)
            self.news.set()

    async def _look(self, runs: Runs) -> None:
        builds, share = self._builds, self._share()
        if builds.failed or builds.attempt != self._joined or (self._attempt and self._attempt.done()):
            self.abandon()
        started = builds.running
        if started and builds.attempt > self._joined and share.numbers and started.assignment == share.assignment:
            self._joined = builds.attempt
            self._attempt = asyncio.create_task(self._take_part(builds.attempt, started, share.numbers))
            self._attempt.add_done_callback(lambda _: self.news.set())
        elif 0 in share.numbers and not self._attempt:
            await self._starter.start_if_due(builds, runs.finished, runs.last_answered, share.assignment)

    async def _take_part(self, attempt: int, started: BuildStarted, numbers: list[int]) -> None:
        """A failure ends the attempt for everybody, but not the worker, which has ranks to see to."""
        topic = self._topics.shuffle
        try:
            module = await self.priority.step(import_module, "batch.suggest.build")  # polars is slow to import
            async with self._graph.kafka.consumer(fetch_max_wait_ms=100) as consumer:
                consumer.assign([TopicPartition(topic, number) for number in numbers])
                starts = {number: started.shuffle_starts[number] for number in numbers}
                shuffle = Shuffle(self._graph, consumer, attempt, starts, topic)
                await module.Build(self._graph, self._store, shuffle, attempt, started, self.priority).run()
        except Exception as error:
            expected = isinstance(error, LiverankError)
            log.warning("the index of %s will be built again: %s", started.kind, error, exc_info=not expected)
            with suppress(UnavailableError):
                await record_build(self._graph, BuildEnded(attempt, failed=True))
