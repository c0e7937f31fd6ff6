"""Looks after a live shard in the background: audits it against each new base, and has it shed what is dead."""

import asyncio
import logging
import time
from contextlib import AbstractAsyncContextManager, suppress
from typing import NamedTuple, Protocol

from liverank.errors import TrimmedError, UnavailableError
from liverank.kafka.bases import catch_up, checked_log_starts, read_base, read_log
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished, Runs, read_runs
from liverank.memory import give_back_memory
from liverank.naming import Naming
from liverank.view.bound import bounded_offsets, live_bound
from liverank.view.layout import decode_live_header
from liverank.view.store import Store
from stream import audit
from stream.live_shard import LiveShard
from stream.loop import Place

log = logging.getLogger(__name__)

_LOOK_INTERVAL_S = 3.0
_REST_PER_LOOK = 10  # times the time that it took


class Tended(Protocol):
    @property
    def shard(self) -> LiveShard | None:
        """None while partitions are being shared out."""

    def positions(self) -> dict[Place, int]: ...

    def paused(self) -> AbstractAsyncContextManager[None]: ...

    async def renew(self, reason: str, from_base: bool) -> None: ...


class _Names(NamedTuple):
    naming: Naming
    offset: int


class _Unfit(Exception):
    """The live shard has to be loaded again. Takes the reason for the metric, and the cause in words."""


class Caretaker:
    def __init__(self, graph: KafkaGraph, store: Store, loop: Tended) -> None:
        self._graph, self._store, self._loop = graph, store, loop
        self._runs = Runs()
        self._audited = -1  # the attempt that wrote that base
        self._exchange_starts: list[int] = []

    async def run(self) -> None:
        rest_s = _LOOK_INTERVAL_S
        while True:
            await asyncio.sleep(rest_s)
            started = time.monotonic()
            if shard := self._loop.shard:
                await self._look(shard)
            rest_s = max(_LOOK_INTERVAL_S, _REST_PER_LOOK * (time.monotonic() - started))

    async def _look(self, live: LiveShard) -> None:
        try:
            names = await self._inspect(live)
        except (UnavailableError, TrimmedError) as error:
            log.debug("the audit has to wait: %s", error)
        except _Unfit as unfit:
            await self._reload(live, *unfit.args)
        else:
            if live.ready and (names or await asyncio.to_thread(audit.is_wasteful, live.shard)):
                await self._shed(live, names)

    async def _inspect(self, live: LiveShard) -> dict[int, _Names]:
        base = await self._newest_base()
        starts = await checked_log_starts(self._graph, base)
        if any(partition.offset < starts[number] for number, partition in live.partitions.items()):
            raise _Unfit("trim", "the log was trimmed past it")
        await self._delete_exchanged()
        return (
            await self._audit(live, base) if base and base.attempt > self._audited and _has_reached(live, base) else {}
        )

    async def _newest_base(self) -> Finished | None:
        if await self._graph.kafka.end_offsets(self._graph.topics.runs, 1) != [self._runs.position]:
            self._runs = await read_runs(self._graph)
        return self._runs.finished

    async def _audit(self, live: LiveShard, base: Finished) -> dict[int, _Names]:
        """A partition at a time, to spare memory. Returns the names of those whose base has dropped some."""
        names = {}
        for number in live.partitions:
            if renamed := await self._audit_partition(live, base, number):
                names[number] = renamed
            await give_back_memory()
        async with self._loop.paused():
            if self._loop.shard is live and not await asyncio.to_thread(audit.has_true_residuals, live):
                raise _Unfit("audit", "its residuals are not those of its ranks")
        self._audited = base.attempt
        return names

    async def _audit_partition(self, live: LiveShard, base: Finished, number: int) -> _Names | None:
        partition = live.partitions[number]
        async with self._loop.paused():
            saved, offset = await asyncio.to_thread(partition.shard.save, number), partition.offset
            allowed = await self._allowed_distance(live, base)
        ours = await asyncio.to_thread(audit.gist, saved)
        del saved
        replay = await self._replay(base, number, offset)
        theirs = await asyncio.to_thread(replay.gist)
        if ours.digest != theirs.digest:
            raise _Unfit("audit", f"partition {number} has other links than the base and the log")
        if allowed and not await asyncio.to_thread(audit.distance, ours, theirs) <= allowed:
            raise _Unfit("audit", f"the ranks of partition {number} differ by more than both bounds allow")
        names = replay.partition.names
        return _Names(names, offset) if audit.has_dead_names(partition.names, names) else None

    async def _replay(self, base: Finished, number: int, offset: int) -> audit.Replay:
        graph, definition = self._graph, self._graph.definition
        (saved,), changing = [saved async for _, saved in read_base(graph, base, [number])], []
        async for _, records in read_log(graph, {number: range(saved.offset, offset)}):
            changing += await asyncio.to_thread(audit.changed_pages, records)
        replay = await asyncio.to_thread(audit.Replay, definition.model, number, definition.partitions, saved, changing)
        del saved
        await catch_up(graph, {number: replay.partition}, {number: offset})
        return replay

    async def _allowed_distance(self, live: LiveShard, base: Finished) -> float | None:
        """None unless both layers have ranks of the very same graph."""
        if live.ready and live.offsets() == base.started.cut:
            with suppress(UnavailableError):
                stored = await self._store.headers([self._store.keys.live(n) for n in range(live.shard.partitions)])
                headers = [decode_live_header(header) for header in stored if header]
                if len(headers) == len(stored) and bounded_offsets(headers) == base.started.cut:
                    bounds = live_bound(headers, live.shard.graph.damping) + base.error_bound
                    if bounds < 1 and headers[live.shard.held[0]].epoch == live.epoch:
                        return bounds * sum(header.summary.total for header in headers)
        return None

    async def _reload(self, live: LiveShard, reason: str, cause: str) -> None:
        async with self._loop.paused():
            if self._loop.shard is live:
                log.warning("loading the live shard from the base again, since %s", cause)
                await self._loop.renew(reason, from_base=True)

    async def _shed(self, live: LiveShard, names: dict[int, _Names]) -> None:
        """Moves all that is alive, with its ranks, to a new shard."""
        async with self._loop.paused():
            spans = {number: range(each.offset, live.partitions[number].offset) for number, each in names.items()}
            try:
                tails = [tail async for tail in read_log(self._graph, spans)]
            except (UnavailableError, TrimmedError):
                self._audited = -1
                return
            if self._loop.shard is live:
                for number, each in names.items():
                    live.partitions[number].names = each.naming
                for number, records in tails:
                    live.partitions[number].read_names(records)
                await self._loop.renew("garbage", from_base=False)

    async def _delete_exchanged(self) -> None:
        """Nobody reads them twice: a new owner starts at the end, and asks for whole vectors."""
        topic, positions = self._graph.topics.exchange, self._loop.positions()
        taken = [positions.get((topic, number), 0) for number in range(self._graph.definition.partitions)]
        if taken != self._exchange_starts:
            self._exchange_starts = taken
            await self._graph.kafka.delete_before(topic, taken)


def _has_reached(live: LiveShard, base: Finished) -> bool:
    return live.ready and all(each.offset >= base.started.cut[number] for number, each in live.partitions.items())
