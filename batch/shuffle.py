"""The shuffle that every batch job runs on: in each round, every partition hands one block to every partition.

All that a worker has for one partition goes as one chunked message, keyed `attempt/round/partition`. Partitions on the
same worker skip the broker. Nobody can begin a round before everybody has sent the one before, so at most two rounds
are ever in the topic unread, and a slow worker holds the others back.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, TopicPartition

from liverank.codec import Decoder, encode
from liverank.errors import UnavailableError
from liverank.kafka.chunks import Assembler
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.topics import LONGEST_ROUND_S
from liverank.together import together

_CHUNKS_IN_FLIGHT = 8

Block = TypeVar("Block")


@cache
def _bundle_decoder(kind: type) -> Decoder[dict[int, Any]]:
    return Decoder(dict[int, kind])  # type: ignore[valid-type]


class Shuffle:
    def __init__(
        self, graph: KafkaGraph, consumer: AIOKafkaConsumer, attempt: int, starts: Mapping[int, int], topic: str
    ) -> None:
        """`starts` has this worker's partitions, each with the offset that the topic had before the attempt."""
        self.numbers = sorted(starts)
        self.partitions = graph.definition.partitions
        self._graph, self._consumer, self._attempt, self._topic = graph, consumer, attempt, topic
        self._round = 0
        self._assembler = Assembler()
        self._arrived: defaultdict[bytes, list[bytes]] = defaultdict(list)
        self._sending = asyncio.Semaphore(_CHUNKS_IN_FLIGHT)
        for number, offset in starts.items():
            consumer.seek(TopicPartition(topic, number), offset)

    async def exchange(self, kind: type[Block], blocks: Mapping[int, Sequence[Block]]) -> dict[int, list[Block]]:
        """From `blocks[sender][receiver]` for this worker's senders, gives `[receiver][sender]` for its receivers."""
        self._round += 1
        bundles = [{sender: blocks[sender][receiver] for sender in blocks} for receiver in range(self.partitions)]
        own = {number: bundles[number] for number in self.numbers}
        sends = [self._send(receiver, bundle) for receiver, bundle in enumerate(bundles) if receiver not in own]
        await together(self._receive(kind, own), *sends)
        return {number: [bundle[sender] for sender in range(self.partitions)] for number, bundle in own.items()}

    async def share(self, kind: type[Block], blocks: Mapping[int, Block]) -> list[Block]:
        """From one small block for each of this worker's partitions, gives those of all partitions."""
        received = await self.exchange(kind, {sender: [block] * self.partitions for sender, block in blocks.items()})
        return received[self.numbers[0]]

    def _key(self, receiver: int) -> bytes:
        return f"{self._attempt}/{self._round}/{receiver}".encode()

    async def _send(self, receiver: int, bundle: Mapping[int, object]) -> None:
        async with self._sending:
            await self._graph.kafka.send_chunked(self._topic, receiver, encode(bundle), self._key(receiver))

    async def _receive(self, kind: type, bundles: dict[int, dict[int, Any]]) -> None:
        deadline = asyncio.get_running_loop().time() + LONGEST_ROUND_S  # its group notices a dead worker far sooner
        while True:
            for receiver, bundle in bundles.items():
                for message in self._arrived.pop(self._key(receiver), ()):
                    bundle |= _bundle_decoder(kind)(message)
            if all(len(bundle) == self.partitions for bundle in bundles.values()):
                return
            if asyncio.get_running_loop().time() > deadline:
                raise UnavailableError(f"another batch worker has sent nothing for round {self._round}")
            await self._fetch()

    async def _fetch(self) -> None:
        this_attempt = f"{self._attempt}/".encode()
        for records in (await self._consumer.getmany(timeout_ms=1000)).values():
            for record in records:
                if record.key.startswith(this_attempt) and (message := self._assembler.add(record.value)):
                    self._arrived[record.key].append(message)
