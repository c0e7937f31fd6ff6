"""Waits until ranks reflect what was sent. Each wait returns whether that happened before its deadline."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from liverank.errors import UnavailableError
from liverank.kafka.graphs import Ends
from liverank.typeahead.keys import KINDS
from liverank.typeahead.layout import SuggestKeys, decode_index_pointer
from liverank.view.store import Store
from serving.kafka_link import KafkaLink
from serving.progress import applied_lag
from serving.reader import Reader
from serving.survey.reader import last_survey

LEASE_S = 0.05  # how long an API process goes by what it has last read of the suggestions and their rules
_SHORTEST_PAUSE_S = 0.002
_LONGEST_PAUSE_S = 0.1


async def wait_for_events(
    link: KafkaLink, reader: Reader, event_ends: Mapping[int, int], timeout_s: float, traffic: bool = True
) -> bool:
    """Once the gateway has passed `event_ends`, the events are in the log or the traffic topic.

    Only the speed layer takes traffic, so a wait for links alone should leave that out.
    """
    ends: Ends | None = None

    async def applied() -> bool:
        nonlocal ends
        if ends is None:
            async with link.graph() as graph:
                positions = await graph.gateway_positions()
                if any(positions[partition] < end for partition, end in event_ends.items()):
                    return False
                ends = await graph.ends() if traffic else Ends(await graph.log_ends(), [])
        view = await reader.view()
        return view.reflects(ends.log) and not await applied_lag(reader, ends, view)

    return await until(applied, timeout_s)


async def wait_for_run(reader: Reader, request: int, timeout_s: float) -> bool:
    """`request` is the offset of a request in the runs topic."""

    async def answered() -> bool:
        views = await reader.views()
        return views.batch is not None and views.pointer is not None and views.pointer.answers > request

    return await until(answered, timeout_s)


async def wait_for_indexes(store: Store, request: int, timeout_s: float) -> bool:
    """The survey and both kinds of suggestions are brought up to date after the ranks of a run that was asked for."""

    async def answered() -> bool:
        pointers = [await store.get(SuggestKeys(store.keys).pointer(kind)) for kind in KINDS]
        surveyed = (await last_survey(store)).pointer.answers > request
        return surveyed and all(stored and decode_index_pointer(stored).answers > request for stored in pointers)

    if switched := await until(answered, timeout_s):
        await asyncio.sleep(LEASE_S)
    return switched


async def until(condition: Callable[[], Awaitable[bool]], timeout_s: float) -> bool:
    started = time.monotonic()
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            while True:
                with suppress(UnavailableError):  # what was sent is safe in Kafka, so an outage is only a delay
                    if await condition():
                        return True
                await asyncio.sleep(min(max((time.monotonic() - started) / 10, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S))
    return False
