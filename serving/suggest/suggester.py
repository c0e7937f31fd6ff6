"""Keeps a snapshot of one kind of suggestions current.

A snapshot is trusted for `LEASE_S` from the moment it was asked for. Whoever changes a rule, or waits for an index,
lets that much time pass before saying that it is done: so no API process then still answers from what was there before.
"""

import asyncio
import time

from liverank.errors import UnavailableError
from liverank.typeahead.keys import Kind
from liverank.typeahead.layout import SuggestKeys, decode_index_pointer
from liverank.typeahead.rule_store import sync_rules
from liverank.typeahead.rules import Filter, Rules, decode_rules
from serving.backend import Backend
from serving.suggest.index import Index
from serving.suggest.snapshot import Snapshot
from serving.suggest.trending import TrendReader, Trends
from serving.waiting import LEASE_S

_PAUSE_PER_REPLY_S = 0.0005
_LONGEST_PAUSE_S = 2.0


class Suggester:
    def __init__(self, backend: Backend, kind: Kind) -> None:
        self._backend, self._store, self._kind = backend, backend.reader.store, kind
        self._keys = SuggestKeys(self._store.keys)
        self._trend_reader = TrendReader(self._store) if kind == "queries" else None
        self._rules_offset, self._hidden = -1, Filter((), ())
        self._snapshot: Snapshot | None = None
        self._trusted_until = 0.0
        self._refreshing: asyncio.Task[None] | None = None

    def trusted(self) -> Snapshot | None:
        return self._snapshot if time.monotonic() < self._trusted_until else None

    async def snapshot(self) -> Snapshot:
        asked = time.monotonic()
        while not (self._snapshot and asked < self._trusted_until):
            if self._refreshing is None or self._refreshing.done():
                self._refreshing = asyncio.create_task(self._refresh())
            await asyncio.shield(self._refreshing)
        return self._snapshot

    async def _refresh(self) -> None:
        started, last = time.monotonic(), self._snapshot
        pointer, (offset, instance) = await self._store.call(
            [("GET", self._keys.pointer(self._kind)), ("HMGET", self._keys.rules, "offset", "instance")]
        )
        trends = await self._trends(started)
        if not (pointer or trends):
            raise UnavailableError(
                f"no worker has yet published {self._kind} to suggest for graph {self._store.graph!r}"
            )
        if instance != self._store.instance.encode():
            # Redis was emptied, or restarted from an older dump. Nothing is shown until the rules are back.
            async with self._backend.kafka.graph() as graph:
                self._take_rules(await sync_rules(graph, self._store, []))
        elif int(offset) != self._rules_offset:
            self._take_rules(await self._stored_rules())
        index = await self._index(pointer) if pointer else None
        if not (last and last.index is index and last.trends is trends and last.hidden is self._hidden):
            self._snapshot = Snapshot(index, trends, self._hidden, last)
        self._trusted_until = started + LEASE_S

    async def _trends(self, now: float) -> Trends | None:
        """New trends cost the cached replies, so a busy process takes them less often."""
        last = self._snapshot
        if last and last.trends and now < last.made + min(len(last.replies) * _PAUSE_PER_REPLY_S, _LONGEST_PAUSE_S):
            return last.trends
        return await self._trend_reader.read() if self._trend_reader else None

    async def _index(self, stored: bytes) -> Index:
        pointer, held = decode_index_pointer(stored), self._snapshot.index if self._snapshot else None
        return (
            held
            if held and held.pointer.attempt == pointer.attempt
            else await Index.load(self._store, self._kind, pointer)
        )

    async def _stored_rules(self) -> Rules:
        (stored,) = await self._store.call([("HGET", self._keys.rules, "rules")])
        if stored is None:
            raise UnavailableError("the suggestions in Redis are being rebuilt")
        return decode_rules(stored)

    def _take_rules(self, rules: Rules) -> None:
        self._rules_offset, self._hidden = rules.offset, Filter(rules.deleted, rules.blocked)
