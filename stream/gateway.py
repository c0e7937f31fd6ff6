"""Moves public JSON events into the log, a fetch at a time, which is some thirty times what an agent could take.

For each fetch, in this order: dead letters, names, changes, and only then the offsets. A crash in between sends rows
again, and readers of the log know them by their origin. A failed send ends the process.
"""

import asyncio
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from liverank.blocks import Wave, waves
from liverank.kafka.graphs import KafkaGraph
from stream.screening import screen

_RECORDS_PER_TURN = 20_000


class Gateway:
    def __init__(self, graph: KafkaGraph) -> None:
        self._graph = graph
        self._committed: dict[TopicPartition, int] = {}

    async def run(self) -> None:
        kafka, topics = self._graph.kafka, self._graph.topics
        consumer = kafka.consumer(group_id=topics.gateway_group, auto_offset_reset="earliest")
        consumer.subscribe([topics.events])
        async with consumer:
            while True:
                fetched = await consumer.getmany(timeout_ms=500, max_records=_RECORDS_PER_TURN)
                # Positions go past the markers that end a producer's transactions, which no record's offset does.
                positions = await _positions(consumer)
                for place, records in fetched.items():
                    await self._forward(place.partition, records)
                await self._commit(consumer, positions)

    async def _forward(self, partition: int, records: list[ConsumerRecord]) -> None:
        letters, log_waves = await asyncio.to_thread(self._convert, partition, records)
        await self._graph.kafka.send(self._graph.topics.dead_letters, ((0, letter) for letter in letters))
        for wave in log_waves:
            await self._graph.write_log(wave)

    def _convert(self, partition: int, records: list[ConsumerRecord]) -> tuple[list[bytes], list[Wave]]:
        definition = self._graph.definition
        rows, letters = screen(records, needs_key=definition.event_partitions > 1)
        return letters, list(waves(rows.batch(), definition.partitions, partition, rows.origin())) if rows else []

    async def _commit(self, consumer: AIOKafkaConsumer, positions: dict[TopicPartition, int]) -> None:
        if positions and positions != self._committed:
            async with self._graph.kafka.bounded():
                # After a rebalance the next owner reads from the last commit, and its rows are known as repeats.
                with suppress(CommitFailedError, IllegalStateError):
                    await consumer.commit(positions)
                    self._committed = positions


async def _positions(consumer: AIOKafkaConsumer) -> dict[TopicPartition, int]:
    try:
        return {place: await consumer.position(place) for place in consumer.assignment()}
    except IllegalStateError:  # a rebalance has come in between
        return {}
