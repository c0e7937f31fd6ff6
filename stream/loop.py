"""What a worker's two loops share: a bounded inbox, and turns that never overlap a change of partitions.

Neither reads offsets from Kafka. Each knows where its state stands, and the consumer is sent there after a rebalance.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from liverank.blocks import LogRecord
from liverank.monitoring.health import pulse

# A turn takes all that has come. A limit on the count alone would cap the rate of small records, and build lag.
_INBOX_BYTES = 64 * 2**20
_SWAMPING_BYTES = 2**20
_BYTES_PER_RECORD = 4096  # at the least

Place = tuple[str, int]  # a topic and one of its partitions


class Arrival(NamedTuple):
    generation: int  # of the consumer group, when the record was fetched
    place: Place
    record: LogRecord


class Loop(ABC):
    def __init__(self) -> None:
        self.generation: int | None = None  # None while partitions are being shared out
        self._inbox: list[Arrival] = []
        self._inbox_bytes = self._taken_bytes = 0
        self._emptied = asyncio.Event()
        self._wake = asyncio.Event()
        self._turn = asyncio.Lock()

    @abstractmethod
    async def hold(self, numbers: set[int]) -> None:
        """Keeps the partitions that come straight back, and loads the others."""

    @abstractmethod
    def positions(self) -> dict[Place, int]:
        """Where the consumer must read from."""

    @abstractmethod
    def due_at(self) -> float:
        """When the next turn is due even if no record comes."""

    @abstractmethod
    async def take_turn(self, arrived: dict[Place, list[LogRecord]]) -> None: ...

    @property
    def is_swamped(self) -> bool:
        """Whether much has come for this turn or during it, as in a bulk load."""
        return self._taken_bytes + self._inbox_bytes >= _SWAMPING_BYTES

    async def put(self, arrival: Arrival) -> None:
        self._inbox.append(arrival)
        self._inbox_bytes += max(len(arrival.record.value), _BYTES_PER_RECORD)
        self._wake.set()
        if self._inbox_bytes >= _INBOX_BYTES:
            self._emptied.clear()
            await self._emptied.wait()

    async def assign(self, numbers: set[int], generation: int) -> None:
        async with self._turn:
            await self.hold(numbers)
            self._take_arrivals()  # fetched before the seek that follows, so from anywhere
            self.generation = generation
        self._wake.set()

    async def run(self) -> None:
        name = type(self).__name__.removesuffix("Loop").lower()
        while True:
            pulse(name)
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0, self.due_at() - time.monotonic())):
                    await self._wake.wait()
            async with self._turn:
                self._wake.clear()
                await self.take_turn(self._take_arrivals())

    def _take_arrivals(self) -> dict[Place, list[LogRecord]]:
        """Drops what was fetched under an earlier assignment, since it will be fetched again."""
        arrived = defaultdict(list)
        inbox, self._inbox = self._inbox, []
        self._taken_bytes, self._inbox_bytes = self._inbox_bytes, 0
        self._emptied.set()
        for generation, place, record in inbox:
            if generation == self.generation:
                arrived[place].append(record)
        return arrived
