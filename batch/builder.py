"""Takes part, for one batch worker, in each build of one job that is started for its share of the partitions."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Generic, NamedTuple, Protocol

from aiokafka import AIOKafkaConsumer, TopicPartition

from batch.builds import BuildEnded, Builds, Start, Started
from batch.priority import Priority
from batch.schedule import RestAfterFailure
from batch.shuffle import Shuffle
from liverank.codec import Decoder, encode
from liverank.errors import LiverankError, UnavailableError
from liverank.events import now_ms
from liverank.kafka.client import LONG_POLL_MS
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Runs
from liverank.memory import give_back_memory

log = logging.getLogger(__name__)

_LOOK_INTERVAL_S = 1.0


class Share(NamedTuple):
    assignment: str
    numbers: list[int]


class JobTopics(Protocol):
    builds: str
    shuffle: str

    async def create(self) -> None: ...


class Job(Protocol[Started]):
    """Something that is built beside the ranks, and gives way to them."""

    name: str
    record: type[Started]

    @property
    def topics(self) -> JobTopics: ...

    async def due(self, runs: Runs) -> Started | None:
        """The build to start now, if any. Only the owner of partition 0 asks, and only between builds."""

    async def discard(self, attempt: int) -> None:
        """Frees what a failed build wrote to Redis, which may be the room that the ranks need."""

    async def build(self, shuffle: Shuffle, attempt: int, started: Started, priority: Priority) -> None:
        """This worker's part. The owner of partition 0 returns last, having put the outcome to use."""


class Builder(Generic[Started]):
    def __init__(self, graph: KafkaGraph, job: Job[Started], share: Callable[[], Share], priority: Priority) -> None:
        self._graph, self._job, self._share, self._priority = graph, job, share, priority
        self._builds = Builds[Started]()
        self._attempt: asyncio.Task[None] | None = None
        self._joined = -1  # the last attempt that this worker took part in
        self._last_record = self._trimmed = -1
        self._rest = RestAfterFailure()
        self.news = asyncio.Event()

    async def run(self, runs: Runs) -> None:
        """The worker keeps `runs` current, and sets `news` when it changes."""
        await self._job.topics.create()
        consumer = self._graph.kafka.consumer(auto_offset_reset="earliest", fetch_max_wait_ms=LONG_POLL_MS)
        async with consumer, AsyncExitStack() as closing:
            consumer.assign([TopicPartition(self._job.topics.builds, 0)])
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
                    log.warning("the %s cannot be built: %s", self._job.name, error)
            following.result()

    def abandon(self) -> None:
        if self._attempt:
            self._attempt.cancel()
            self._attempt = None

    async def _follow(self, consumer: AIOKafkaConsumer) -> None:
        decode = Decoder[Started | BuildEnded](self._job.record | BuildEnded)
        async for record in consumer:
            self._builds.add(record.offset, decode(record.value))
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
            await self._start_if_due(runs, share.assignment)

    async def _start_if_due(self, runs: Runs, assignment: str) -> None:
        builds, kafka, topics = self._builds, self._graph.kafka, self._job.topics
        if builds.position <= self._last_record:  # or a build that has just failed would look cut short
            return
        if builds.failed:
            rested = self._rest.is_over(builds.attempt, now_ms())
            await self._job.discard(builds.attempt)
            if not rested:
                return
        if builds.attempt > self._trimmed and not builds.running:
            self._trimmed = builds.attempt
            await kafka.delete_before(topics.builds, [builds.attempt])
        if started := await self._job.due(runs):
            started.assignment = assignment
            started.shuffle_starts = await kafka.end_offsets(topics.shuffle, self._graph.definition.partitions)
            await self._record(started)

    async def _take_part(self, attempt: int, started: Started, numbers: list[int]) -> None:
        """A failure ends the attempt for everybody, but not the worker, which has ranks to see to."""
        topic = self._job.topics.shuffle
        try:
            async with self._graph.kafka.consumer(fetch_max_wait_ms=100) as consumer:
                consumer.assign([TopicPartition(topic, number) for number in numbers])
                starts = {number: started.shuffle_starts[number] for number in numbers}
                shuffle = Shuffle(self._graph, consumer, attempt, starts, topic)
                await self._job.build(shuffle, attempt, started, self._priority)
                if 0 in numbers:
                    await self._record(BuildEnded(attempt))
                    await self._graph.kafka.delete_before(topic, started.shuffle_starts)
            await give_back_memory()
        except Exception as error:
            expected = isinstance(error, LiverankError)
            log.warning("the %s will be built again: %s", self._job.name, error, exc_info=not expected)
            with suppress(UnavailableError):
                await self._record(BuildEnded(attempt, failed=True))

    async def _record(self, record: Start | BuildEnded) -> None:
        self._last_record = await self._graph.kafka.append(self._job.topics.builds, encode(record))
