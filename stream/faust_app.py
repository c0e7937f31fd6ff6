"""Puts the worker and the gateway inside a Faust app.

Faust shares out the partitions of the log, exchange and traffic topics, keeps them aligned, and delivers their blocks
to the agent. Its acknowledgements, tables and producer are not used: they can commit past a record that failed, log a
whole array for each change, and drop a failed send.
"""

import asyncio
import logging
import sys
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from typing import Any, cast

import faust
import uvloop
from faust.app import BootStrategy
from faust.tables import TableManager
from faust.types import StreamT

from liverank.errors import LiverankError
from liverank.kafka.client import FETCH_BYTES, HEARTBEAT_MS, NO_POLL_LIMIT_MS, SESSION_MS, Kafka, process_name
from liverank.kafka.graphs import open_graph
from liverank.kafka.shown_offsets import keep_showing
from liverank.kafka.topics import Topics
from liverank.monitoring.health import watched
from liverank.partition import LogRecord
from liverank.settings import Service, Settings
from liverank.together import together
from liverank.view.store import Store
from stream.faust_driver import FAUST_LOG, Consumer, Transport
from stream.gateway import Gateway
from stream.loop import Arrival, Loop
from stream.rank_loop import RankLoop
from stream.stopwatch import Stopwatch
from stream.traffic_loop import TrafficLoop
from stream.vitals import Vitals

log = logging.getLogger(__name__)

_TOPICS_REFRESH_MS = 10_000  # until then Faust leaves out a new topic that the broker it asked had not heard of
_SWITCH_INTERVAL_S = 0.0005  # an event passes between three threads many times, and by default may wait 5 ms each time


class _Boot(BootStrategy):
    enable_kafka_producer = False
    enable_web = False  # `faust worker` would turn it on, for all addresses


class _NoTables(TableManager):
    logger = FAUST_LOG

    async def sleep(self, *_: Any, **__: Any) -> None:
        """Faust would give tables a second to be declared before it joins the group."""


class StreamApp(faust.App):
    BootStrategy = _Boot
    logger = FAUST_LOG
    loops: tuple[Loop, ...]

    def __init__(self, settings: Settings) -> None:
        self._settings, self._service = settings, settings.service()
        self._resources = AsyncExitStack()
        self._topics = topics = Topics(self._service.graph)
        super().__init__(
            topics.stream_group,
            broker=[f"kafka://{broker}" for broker in self._service.brokers],
            broker_credentials=_credentials(self._service),
            broker_client_id=process_name(),
            broker_session_timeout=SESSION_MS / 1000,
            broker_heartbeat_interval=HEARTBEAT_MS / 1000,
            broker_max_poll_interval=NO_POLL_LIMIT_MS / 1000,  # Faust does not fetch while it holds no partitions
            consumer_max_fetch_size=FETCH_BYTES,
            consumer_metadata_max_age_ms=_TOPICS_REFRESH_MS,
            env_prefix="LIVERANK_FAUST_",
            stream_buffer_maxsize=32,
            stream_recovery_delay=0,
            stream_wait_empty=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            TableManager=_NoTables,
        )
        blocks = self.topic(
            topics.log, topics.exchange, topics.traffic, acks=False, key_serializer="raw", value_serializer="raw"
        )
        self.agent(blocks, name="live_shards")(lambda stream: self._or_crash(self._feed_shards(stream)))
        self.on_partitions_revoked.connect(self._revoked)
        self.on_rebalance_complete.connect(self._assigned)

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self, loop=self.loop)

    def _create_directories(self) -> None:
        """They are for tables, and a killed worker would leave them behind."""

    async def on_first_start(self) -> None:
        """Runs before the consumer starts, so that the topics are there for it."""
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        kafka = await self._resources.enter_async_context(Kafka(self._service))
        graph = await open_graph(kafka, self._settings)
        store = await self._resources.enter_async_context(Store(self._service))
        self.loops = ranks, traffic = RankLoop(graph, store), TrafficLoop(graph, store)
        vitals, stopwatch = Vitals(graph, store, ranks, traffic), Stopwatch(graph, store)
        gateway = Gateway(graph, self._settings.search_sample_rate, stopwatch.start)
        consumer = cast(Consumer, self.consumer)
        consumer.positions = lambda: ranks.positions() | traffic.positions()
        showing, watching = keep_showing(vitals.progress, consumer.show_offsets), consumer.watch_membership()
        for work in (ranks.run(), traffic.run(), stopwatch.run(), showing, watching, gateway.run()):
            self._resources.push_async_callback(_cancel, asyncio.create_task(self._or_crash(work)))
        self._resources.enter_context(watched(vitals.probe))

    async def on_stop(self) -> None:
        await super().on_stop()
        await self._resources.aclose()

    async def _feed_shards(self, blocks: StreamT[bytes]) -> None:
        async for event in blocks.events():
            message = event.message
            record = LogRecord(message.offset, round(message.timestamp * 1000), message.value or b"")
            loop = self.loops[message.topic == self._topics.traffic]
            await loop.put(Arrival(message.generation_id or 0, (message.topic, message.partition), record))

    async def _revoked(self, *_: Any, **__: Any) -> None:
        for loop in self.loops:
            loop.generation = None

    async def _assigned(self, *_: Any, **__: Any) -> None:
        # Faust leaves the flow on if the worker held nothing, or if a rebalance began while it was loading. It would
        # then deliver from the group's offsets until the seek, and after that drop what is queued.
        self.consumer.stop_flow()
        self.flow_control.suspend()
        numbers = {place.partition for place in self.consumer.assignment()}
        generation = self.consumer_generation_id
        await self._or_crash(together(*(loop.assign(numbers, generation) for loop in self.loops)))
        log.info("holding partitions %s", sorted(numbers))

    async def _or_crash(self, work: Awaitable[object]) -> None:
        """Ends the process on any failure, where Faust would carry on with state that is half updated."""
        try:
            await work
        except Exception as error:
            log.error("stopping: %s", error, exc_info=not isinstance(error, LiverankError))
            await self.crash(error)


def _credentials(service: Service) -> faust.SASLCredentials | faust.SSLCredentials | None:
    given = service.kafka_security.client_options()
    context = given.get("ssl_context")
    if "sasl_mechanism" not in given:
        return faust.SSLCredentials(context) if context else None
    login = {"username": given["sasl_plain_username"], "password": given["sasl_plain_password"]}
    return faust.SASLCredentials(**login, mechanism=given["sasl_mechanism"], ssl_context=context)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task], timeout=5)


def run_worker(settings: Settings) -> None:
    """What `faust worker` does, with these settings."""
    asyncio.set_event_loop(loop := uvloop.new_event_loop())
    app = StreamApp(settings)
    app.finalize()
    worker = faust.Worker(app, loop=loop, quiet=True, override_logging=False, redirect_stdouts=False)
    worker.spinner = None  # it writes terminal codes among the log's lines
    worker.execute_from_commandline()
