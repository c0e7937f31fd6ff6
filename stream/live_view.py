"""Decides what to write to a live shard's tables in Redis, from what they were last seen to hold."""

import time
from typing import NamedTuple

from liverank.codec import encode
from liverank.view.layout import SMALL_BUCKET, Exchanged, Keys, LiveHeader, Summary, decode_live_header
from liverank.view.name_packer import NamePacker
from liverank.view.rank_packer import RankPacker
from liverank.view.sketch_tables import LINKS
from liverank.view.store import Write
from stream.live_shard import LiveShard
from stream.sketch_table import SketchTable

_SMALL_MOVE = 0.02  # of a rank. New pages and larger moves are urgent; smaller ones touch far more buckets
_FIELDS_AT_ONCE = 800
_LONGEST_CYCLE_S = 5.0
_MOST_REFRESHED_PER_S = 3_000  # buckets: a large graph has a longer cycle
_LINKS_INTERVAL_S = 1.0
_QUIET_S = 0.1
_WRITTEN_PER_S = 200_000  # buckets, roughly. All are written only after a pause as long as that would take


class _Said(NamedTuple):
    """What the headers last said."""

    instance: str
    epoch: int
    offsets: list[int]
    figures: tuple[float, float, float, Exchanged]
    summary: Summary


class LiveView:
    def __init__(self, shard: LiveShard, keys: Keys) -> None:
        self.shard = shard
        self._deferred = False
        self._ranks = RankPacker(shard, SMALL_BUCKET)
        held = shard.partitions.items()
        self._names = [NamePacker(keys.names(number), partition.names) for number, partition in held]
        self._links = [(SketchTable(keys.sketches(LINKS, number), each.links), each) for number, each in held]
        self._keys = [keys.live(number) for number in shard.partitions]
        others = [table.key for table in self._names] + [table.key for table, _ in self._links]
        self.stored: dict[str, bytes | None] = dict.fromkeys(others + self._keys)
        self._written: list[bytes] = []
        self._said: _Said | None = None
        self._sequence = 0
        self._offsets: list[int] = []
        self._share = 1.0
        self._refreshed_at = self._quiet_at = self._links_at = 0.0

    @property
    def deferred(self) -> bool:
        return self._deferred and self.shard.can_publish

    def writes(self, instance: str, only_urgent: bool) -> list[Write]:
        """Ranks last, so that a reader who finds a rank finds its name. Link sketches wait with the small moves.

        While events keep coming, small moves go out for a share of the buckets at a time, so that none waits long.
        """
        if not self.shard.can_publish:
            return []
        if self._has_lost_its_tables(instance):
            self.shard.doubt()
            return []
        writes = [table.write_over(self.stored[table.key]) for table in self._names]
        now = time.monotonic()
        if (offsets := self.shard.offsets()) != self._offsets:
            self._offsets, self._quiet_at = offsets, now + max(_QUIET_S, self._ranks.buckets / _WRITTEN_PER_S)
        share = 0.0 if only_urgent else self._next_share(now)
        self._deferred = share < 1
        if share == 1 or (share and now >= self._links_at):
            self._links_at = now + _LINKS_INTERVAL_S
            for table, partition in self._links:
                writes.append(table.write_over(self.stored[table.key], instance, partition.offset))
        ranks = self._rank_writes(instance, share)
        if share and ranks:
            self._share = share * _FIELDS_AT_ONCE / (1 + sum(len(write.fields) for write in ranks))
        return [write for write in writes if write] + ranks

    def _next_share(self, now: float) -> float:
        """Large moves alone may fill a write, so the share also has a floor that grows with time."""
        cycle_s = max(_LONGEST_CYCLE_S, self._ranks.buckets / _MOST_REFRESHED_PER_S)
        least, self._refreshed_at = min(now - self._refreshed_at, _LONGEST_CYCLE_S) / cycle_s, now
        return min(1.0, max(self._share, least)) if now < self._quiet_at else 1.0

    def _rank_writes(self, instance: str, share: float) -> list[Write]:
        shard, ranks, offsets = self.shard, self._ranks, self._offsets
        stored = [self.stored[key] for key in self._keys]
        # A header other than the last one written means that a write was lost, or that Redis was.
        intact = stored == self._written
        if self._is_overtaken([decode_live_header(header) for header in stored[: 1 if intact else None] if header]):
            return []
        tables, whole = ranks.pack_changes(not intact, 0.0 if share == 1 else _SMALL_MOVE, share)
        figures = (shard.outflow.residuals.total(), ranks.drift, ranks.moved, shard.exchanged())
        said = _Said(instance, shard.epoch, offsets, figures, tables[0].summary)
        if said == self._said and not any(table.fields for table in tables):
            return []
        self._said, self._sequence = said, self._sequence + 1
        head = (instance, shard.epoch, shard.shard.held, self._sequence, offsets)
        self._written = [encode(LiveHeader(*head, table.summary, *figures)) for table in tables]
        return [
            Write(key, expected, header, table.fields, whole)
            for key, expected, header, table in zip(self._keys, stored, self._written, tables, strict=True)
        ]

    def _has_lost_its_tables(self, instance: str) -> bool:
        """In this epoch. Redis can then no longer say whether another worker has published newer ranks meanwhile."""
        if not self._said or self._said.epoch != self.shard.epoch:
            return False
        return self._said.instance != instance or any(self.stored[key] is None for key in self._keys)

    def _is_overtaken(self, headers: list[LiveHeader]) -> bool:
        """Answers never go back in time, so a recovering shard is silent until it has caught up."""
        if any(header.epoch > self.shard.epoch for header in headers):
            self.shard.superseded = True
            return True
        return any(own < shown for header in headers for own, shown in zip(self._offsets, header.offsets, strict=True))
