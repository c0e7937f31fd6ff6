"""Waits until ranks reflect what was sent. Each wait returns whether that happened before its deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from liverank.errors import UnavailableError
from liverank.kafka.graphs import KafkaGraph
from serving.reader import Reader

_SHORTEST_PAUSE_S = 0.002
_LONGEST_PAUSE_S = 0.1


async def wait_for_events(graph: KafkaGraph, reader: Reader, ends: Mapping[int, int], timeout_s: float) -> bool:
    """`ends` are offsets in the events topic. Once the gateway has passed them, the events are in the log."""
    log_ends: list[int] = []

    async def applied() -> bool:
        if not log_ends:
            positions = await graph.gateway_positions()
            if any(positions[partition] < end for partition, end in ends.items()):
                return False
            log_ends.extend(await graph.log_ends())
        view = (await reader.views()).chosen()
        return view is not None and view.reflects(log_ends)

    return await _until(applied, timeout_s)


async def wait_for_run(reader: Reader, request: int, timeout_s: float) -> bool:
    """`request` is the offset of a request in the runs topic."""

    async def answered() -> bool:
        views = await reader.views()
        return views.batch is not None and views.pointer is not None and views.pointer.answers > request

    return await _until(answered, timeout_s)


async def _until(condition: Callable[[], Awaitable[bool]], timeout_s: float) -> bool:
    started = time.monotonic()
    while (waited := time.monotonic() - started) < timeout_s:
        with suppress(UnavailableError):  # what was sent is safe in Kafka, so an outage is only a delay
            if await condition():
                return True
        await asyncio.sleep(min(max(waited / 10, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S))
    return False
