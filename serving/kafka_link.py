"""The API's way to Kafka, which it can do without: it connects when first needed, and again after a failure."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

from liverank.errors import LostError, UnavailableError
from liverank.kafka.client import Kafka
from liverank.kafka.graphs import KafkaGraph, open_graph
from liverank.settings import Service, Settings

_DEADLINE_S = 10.0


class KafkaLink:
    def __init__(self, service: Service, settings: Settings) -> None:
        self._service, self._settings = service, settings
        self._graph: KafkaGraph | None = None
        self._opening: asyncio.Task[KafkaGraph] | None = None

    @asynccontextmanager
    async def graph(self) -> AsyncIterator[KafkaGraph]:
        graph = await self.open()
        try:
            with _as_outage():
                await graph.check_if_due()
            yield graph
        except UnavailableError:
            if self._graph is graph:  # an idempotent producer can fail for good after an outage
                await self.close()
            raise

    async def close(self) -> None:
        graph, self._graph = self._graph, None
        if graph:
            await graph.kafka.__aexit__()

    async def open(self) -> KafkaGraph:
        """Requests that come together share one try, so that none waits for another's to fail first."""
        if self._graph:
            return self._graph
        if self._opening is None or self._opening.done():
            self._opening = asyncio.create_task(self._open())
        return await asyncio.shield(self._opening)

    async def _open(self) -> KafkaGraph:
        async with AsyncExitStack() as on_failure:
            kafka = await on_failure.enter_async_context(Kafka(self._service, _DEADLINE_S))
            with _as_outage():
                self._graph = await open_graph(kafka, self._settings)
            on_failure.pop_all()
        return self._graph


@contextmanager
def _as_outage() -> Iterator[None]:
    """Reads of the last ranks go on, while writes and the status say what was lost."""
    try:
        yield
    except LostError as error:
        raise UnavailableError(str(error)) from error
