"""One process's connections to Kafka. Every call ends in bounded time, with UnavailableError if Kafka fails it."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Self, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, OffsetOutOfRangeError

from liverank.errors import TrimmedError, UnavailableError
from liverank.kafka.admin import Admin
from liverank.kafka.chunks import chunks
from liverank.kafka.consumer import Consumer
from liverank.kafka.refusal import explain
from liverank.settings import Service

DEADLINE_S = 30.0
FETCH_BYTES = 4 * 2**20  # for each partition
# While a fetch waits for some partitions, aiokafka cannot ask that broker for any other.
FETCH_WAIT_MS = 200
# A broker answers a waiting fetch as soon as it has a record, so the follower of one partition loses nothing by this.
LONG_POLL_MS = 10_000
# A worker that dies loses its partitions after the session; a new one gets its share after a heartbeat.
SESSION_MS = 10_000
HEARTBEAT_MS = 500
# For a member that may never fetch. Past the limit, aiokafka would leave the group and stay out until it does.
NO_POLL_LIMIT_MS = 2**62
_READS_PAST_TRIMS = 5

Result = TypeVar("Result")


def process_name() -> str:
    return f"{socket.gethostname()}-{os.getpid()}"


class Kafka:
    def __init__(self, service: Service, deadline_s: float = DEADLINE_S) -> None:
        self.service = service
        self._deadline_s = deadline_s
        self._security = service.kafka_security.client_options()
        self._options = {"bootstrap_servers": service.brokers, "client_id": process_name(), **self._security}
        self._closing = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self.admin = Admin(**self._options)
        self._producer = AIOKafkaProducer(**self._options, enable_idempotence=True, acks="all")
        # This one never fetches, so its questions do not queue behind a long poll.
        self._offsets = self.consumer()
        self._closing.push_async_callback(stop_producer, self._producer)
        for close in (self.admin.close, self._offsets.stop):
            self._closing.push_async_callback(_close_soon, close)
        try:
            async with self.bounded():
                for client in (self.admin, self._producer, self._offsets):
                    await client.start()
        except BaseException as error:
            await self._closing.aclose()
            if isinstance(error.__cause__, KafkaError) and (why := await explain(self.service.brokers, self._security)):
                raise why from None
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    @asynccontextmanager
    async def bounded(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._deadline_s):
                yield
        except TimeoutError:
            raise UnavailableError(f"Kafka at {self.service.kafka} gave no answer in {self._deadline_s:g} s") from None
        except KafkaError as error:
            raise UnavailableError(f"Kafka at {self.service.kafka} is not usable: {error}") from error

    def consumer(self, **options: Any) -> AIOKafkaConsumer:
        defaults = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "max_partition_fetch_bytes": FETCH_BYTES,
            "fetch_max_wait_ms": FETCH_WAIT_MS,
            "consumer_timeout_ms": LONG_POLL_MS,  # how often the fetcher looks round when nothing has woken it
            "session_timeout_ms": SESSION_MS,
            "heartbeat_interval_ms": HEARTBEAT_MS,
        }
        return Consumer(**self._options, **defaults | options)

    async def extra_producer(self, **options: Any) -> AIOKafkaProducer:
        """For a writer that fills its own batches. It is started, and closes with the rest."""
        producer = AIOKafkaProducer(**self._options, enable_idempotence=True, acks="all", **options)
        self._closing.push_async_callback(stop_producer, producer)
        async with self.bounded():
            await producer.start()
        return producer

    async def send(self, topic: str, records: Iterable[tuple[int, bytes]], key: bytes | None = None) -> list[int]:
        """Sends `(partition, value)` records, and returns their offsets once all are acknowledged."""
        async with self.bounded():
            sent = [await self._producer.send(topic, value, key, partition) for partition, value in records]
            return [receipt.offset for receipt in await asyncio.gather(*sent)]

    async def send_chunked(self, topic: str, partition: int, message: bytes, key: bytes | None = None) -> range:
        """Sends a message of any size, a chunk at a time. Returns the offsets from its first chunk to its last."""
        offsets = [(await self.send(topic, [(partition, chunk)], key))[0] for chunk in chunks(message)]
        return range(offsets[0], offsets[-1] + 1)

    async def append(self, topic: str, value: bytes) -> int:
        return (await self.send(topic, [(0, value)]))[0]

    async def end_offsets(self, topic: str, partitions: int) -> list[int]:
        return await self._ask_offsets(self._offsets.end_offsets, topic, partitions)

    async def start_offsets(self, topic: str, partitions: int) -> list[int]:
        return await self._ask_offsets(self._offsets.beginning_offsets, topic, partitions)

    async def committed_offsets(self, group: str, topic: str, partitions: int) -> list[int]:
        async with self.bounded():
            committed = await self.admin.group_offsets(group)
        places = [TopicPartition(topic, partition) for partition in range(partitions)]
        return [max(0, committed[place].offset) if place in committed else 0 for place in places]

    async def read(self, topic: str, spans: Mapping[int, range]) -> AsyncIterator[tuple[int, list[ConsumerRecord]]]:
        """The records at these offsets of each partition, a fetch at a time."""
        ends = {TopicPartition(topic, partition): span.stop for partition, span in spans.items() if span}
        if not ends:
            return
        consumer = self.consumer(fetch_max_wait_ms=50)
        try:
            async with self.bounded():
                await consumer.start()
            consumer.assign(list(ends))
            for place in ends:
                consumer.seek(place, spans[place.partition].start)
            while ends:
                for place, records in (await self._fetch(consumer, ends)).items():
                    end = ends[place]
                    if records[-1].offset + 1 >= end:
                        consumer.pause(place)
                        del ends[place]
                    yield place.partition, [record for record in records if record.offset < end]
        finally:
            await _close_soon(consumer.stop)

    async def delete_before(self, topic: str, offsets: Iterable[int]) -> None:
        if cuts := {partition: offset for partition, offset in enumerate(offsets) if offset}:
            async with self.bounded():
                await self.admin.delete_before(topic, cuts)

    async def _fetch(self, consumer: AIOKafkaConsumer, places: Iterable[TopicPartition]) -> Any:
        async with self.bounded():
            try:
                while not (fetched := await consumer.getmany(*places, timeout_ms=1000)):
                    pass
            except OffsetOutOfRangeError as error:
                raise TrimmedError(f"Kafka no longer has records that are needed: {error}") from error
            return fetched

    async def _ask_offsets(self, ask: Any, topic: str, partitions: int) -> list[int]:
        places = [TopicPartition(topic, partition) for partition in range(partitions)]
        async with self.bounded():
            await self._offsets._client.add_topic(topic)  # or aiokafka sleeps 0.1 s at each topic's first question
            offsets = await ask(places)
        return [offsets[place] for place in places]


async def past_trims(read: Callable[[], Awaitable[Result]]) -> Result:
    """Starts a read of the newest records again if their writer has meanwhile replaced them."""
    for _ in range(_READS_PAST_TRIMS):
        with suppress(TrimmedError):
            return await read()
    return await read()


async def stop_producer(producer: AIOKafkaProducer) -> None:
    """Drops what cannot be flushed, which would be retried for ever and arrive behind newer records."""
    await _close_soon(producer.stop)
    if sending := producer._sender.sender_task:
        sending.cancel()
    await _close_soon(producer.client.close)


async def _close_soon(close: Any) -> None:
    """A client that cannot reach the broker may wait for ever."""
    with suppress(TimeoutError, KafkaError):
        async with asyncio.timeout(2):
            await close()
