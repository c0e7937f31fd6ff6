"""Commits a layer's progress to its consumer group, so that Kafka's tools show its lag. Nothing reads it back."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError
from aiokafka.structs import OffsetAndMetadata

_INTERVAL_S = 2.0
_DEADLINE_S = 10.0

Offsets = Mapping[tuple[str, int], int]


async def keep_showing(progress: Callable[[], Offsets], commit: Callable[[Offsets], Awaitable[bool]]) -> None:
    shown: Offsets = {}
    while True:
        await asyncio.sleep(_INTERVAL_S)
        if (offsets := progress()) != shown and (not offsets or await commit(offsets)):
            shown = offsets


async def commit_offsets(consumer: AIOKafkaConsumer, offsets: Offsets) -> bool:
    """Goes round `consumer.commit`, which refuses a topic that the group reads without subscribing to it."""
    subscription = consumer._subscription.subscription
    if subscription and subscription.assignment:
        marks = {TopicPartition(*place): OffsetAndMetadata(offset, "") for place, offset in offsets.items()}
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(_DEADLINE_S):
                await consumer._coordinator.commit_offsets(subscription.assignment, marks)
            return True
    return False
