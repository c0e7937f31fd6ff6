"""aiokafka's consumer, made safe to close during an outage, and to leave without fetching."""

import asyncio
from collections.abc import Awaitable, Callable

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from liverank.errors import UnavailableError


class Consumer(AIOKafkaConsumer):  # type: ignore[misc]
    async def stop(self) -> None:
        """aiokafka cancels its tasks and awaits them, and one that is pausing before a retry raises CancelledError.

        That would replace the error for which the consumer is being closed, and end its owner as if all were well.
        """
        if not await _completes(super().stop):
            await _completes(self._fetcher.close)
            await self._client.close()


def check_membership(consumer: AIOKafkaConsumer) -> None:
    """After an error, aiokafka neither rejoins nor sends heartbeats until a fetch has raised it. This does as well."""
    try:
        consumer._coordinator.check_errors()
    except KafkaError as error:
        raise UnavailableError(
            f"Kafka refuses this worker in the consumer group {consumer._group_id}: {error}"
        ) from error


async def _completes(step: Callable[[], Awaitable[None]]) -> bool:
    try:
        await step()
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        return False
    return True
