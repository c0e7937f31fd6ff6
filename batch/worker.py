"""One batch worker: holds its share of the partitions, and takes part in each run that is started for that share."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition

from batch.assignor import CapacityAssignor
from batch.attempt import Attempt
from batch.builder import Share
from batch.shuffle import Shuffle
from batch.side_jobs import SideJobs
from batch.starter import Starter
from batch.vitals import Vitals
from liverank.errors import UnavailableError
from liverank.kafka.client import LONG_POLL_MS, NO_POLL_LIMIT_MS, Kafka
from liverank.kafka.consumer import check_membership
from liverank.kafka.graphs import KafkaGraph, open_graph
from liverank.kafka.runs import Failed, Runs, read_runs, record_run
from liverank.memory import give_back_memory
from liverank.monitoring.health import pulse
from liverank.settings import Settings
from liverank.view.store import Store

log = logging.getLogger(__name__)

_LOOK_INTERVAL_MS = 1000


class Worker(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, graph: KafkaGraph, store: Store, capacity: float) -> None:
        self._graph, self._store = graph, store
        self._assignor = CapacityAssignor(capacity, graph.definition.partitions)
        self._starter = Starter(graph, store)
        self._numbers: list[int] = []
        self._side_jobs = SideJobs(graph, store, lambda: Share(self._assignor.assignment, self._numbers))
        self._attempt: asyncio.Task[None] | None = None
        self._joined = -1  # the last attempt that this worker took part in
        self._consumer = graph.kafka.consumer(
            group_id=graph.topics.batch_group,
            partition_assignment_strategy=[self._assignor],
            auto_offset_reset="latest",  # each attempt says where it starts
            max_poll_interval_ms=NO_POLL_LIMIT_MS,  # the shuffle is read only during a run
        )

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._numbers = []
        self._abandon()
        self._side_jobs.abandon()

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._numbers = sorted(place.partition for place in assigned)
        self._consumer.pause(*self._consumer.assignment())
        log.info("holding partitions %s", self._numbers)

    async def run(self) -> None:
        graph = self._graph
        runs = await read_runs(graph)
        self._consumer.subscribe([graph.topics.shuffle], listener=self)
        runs_consumer = graph.kafka.consumer(fetch_max_wait_ms=LONG_POLL_MS)
        async with self._consumer, runs_consumer, AsyncExitStack() as closing:
            closing.callback(self._abandon)
            building = asyncio.create_task(self._side_jobs.run(runs))
            closing.push_async_callback(_end, building)
            runs_consumer.assign([place := TopicPartition(graph.topics.runs, 0)])
            runs_consumer.seek(place, runs.position)
            await closing.enter_async_context(Vitals(graph, self._store, self._consumer, runs).shown())
            while not building.done():
                pulse("runs")
                check_membership(self._consumer)
                await self._follow(runs_consumer, runs)
                await graph.check_if_due()
                self._join(runs)
                if 0 in self._numbers and not self._attempt:
                    await self._starter.start_if_due(runs, self._assignor.assignment)

    async def _follow(self, consumer: AIOKafkaConsumer, runs: Runs) -> None:
        """Reads the runs topic for a moment."""
        for records in (await consumer.getmany(timeout_ms=_LOOK_INTERVAL_MS)).values():
            for record in records:
                runs.add(record.offset, record.value)
            self._side_jobs.wake()
        if runs.failed and runs.attempt == self._joined:
            self._abandon()
        if self._attempt and self._attempt.done():
            self._attempt.result()
            self._abandon()
            await give_back_memory()
            # The manifest may not have been fetched yet, and without it the attempt would look cut short.
            (end,) = await self._graph.kafka.end_offsets(self._graph.topics.runs, 1)
            while runs.position < end:
                await self._follow(consumer, runs)

    def _join(self, runs: Runs) -> None:
        started = runs.running
        if (
            started
            and not runs.failed
            and runs.attempt > self._joined
            and self._numbers
            and started.assignment == self._assignor.assignment
        ):
            self._abandon()
            self._joined = runs.attempt
            log.info("starting on generation %d", runs.generation + 1)
            starts = {number: started.shuffle_starts[number] for number in self._numbers}
            shuffle = Shuffle(self._graph, self._consumer, runs.attempt, starts, self._graph.topics.shuffle)
            self._consumer.resume(*self._consumer.assignment())
            attempt = Attempt(self._graph, self._store, shuffle, runs.attempt, started, runs.finished)
            self._attempt = asyncio.create_task(self._take_part(attempt))
            self._side_jobs.priority.give_to(self._attempt)

    async def _take_part(self, attempt: Attempt) -> None:
        """An outage ends the attempt for everybody. Any other failure ends the worker, and so the attempt too."""
        try:
            await attempt.run()
        except UnavailableError as error:
            log.warning("the run will start again: %s", error)
            await record_run(self._graph, Failed(attempt.number))

    def _abandon(self) -> None:
        """Between attempts the shuffle is not fetched."""
        if self._attempt:
            self._attempt.cancel()
            self._attempt = None
            self._consumer.pause(*self._consumer.assignment())


async def _end(task: asyncio.Task[None]) -> None:
    """Raises what made it fail, if it has."""
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


async def run_worker(settings: Settings, capacity: float) -> None:
    service = settings.service()
    async with Kafka(service) as kafka, Store(service) as store:
        await Worker(await open_graph(kafka, settings), store, capacity).run()
