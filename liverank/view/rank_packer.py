"""Packs a shard's ranks into buckets, and afterwards only the buckets in which a rank has moved."""

import math
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from liverank.arrays import Floats, Ids, Ints, Longs, Mask, grown
from liverank.graph.shard import Shard
from liverank.graph.slots import BLOCK, CALM, DISTURBED, EXISTS, OWN, PARKED, Graph, Sums, add_up, blocks_to_visit
from liverank.kernel import inlined, kernel
from liverank.ranking import NEGLIGIBLE_RANK
from liverank.view.buckets import Buckets, bucket_of, cut_fields
from liverank.view.layout import ENTRY, LARGE_BUCKET, PEAKS_PER_FIELD, Field, Summary, peaks_field


class Ranked(Protocol):
    @property
    def shard(self) -> Shard: ...

    @property
    def clock_ms(self) -> int: ...


class Packed(NamedTuple):
    """Of one partition's table."""

    fields: dict[Field, bytes]
    summary: Summary


class _Shown(NamedTuple):
    """The ranks as the tables have them."""

    rank: Floats
    present: Mask
    drift: Sums  # the L1 distance from the shard's ranks


class _Changed(NamedTuple):
    table_of: Longs
    bits: int
    buckets: Mask
    first_refreshed: int
    refreshed: int


class _Figures(NamedTuple):
    pages: Floats
    total: Floats
    lowest: Floats
    highest: Floats


_REDUCTIONS = (np.add.reduce, np.add.reduce, np.minimum.reduce, np.maximum.reduce)


class RankPacker:
    def __init__(self, ranked: Ranked, bucket_size: int = LARGE_BUCKET) -> None:
        self.moved = 0.0  # the L1 of all changes that have been packed
        self._ranked, self._shard = ranked, ranked.shard
        table_of = np.zeros(self._shard.partitions, np.int64)
        table_of[list(self._shard.held)] = range(len(self._shard.held))
        self._buckets = Buckets(bucket_size, table_of)
        self._bucketed = self._bits = 0
        self._turn = 0.0
        self._shown = _Shown(np.zeros(0), np.zeros(0, np.bool_), Sums(np.zeros(0), np.zeros(0)))

    @property
    def drift(self) -> float:
        return self._shown.drift.total()

    @property
    def buckets(self) -> int:
        return self._buckets.tables << self._buckets.bits

    def pack_changes(self, whole: bool, ignored_move: float = 0.0, refreshed: float = 0.0) -> tuple[list[Packed], bool]:
        """A table for each partition, and whether they are whole.

        Leaves for later the ranks that have moved by less than the fraction `ignored_move`, except in the share
        `refreshed` of the buckets, which take turns.
        """
        shard, buckets = self._shard, self._buckets
        self._take_new_slots()
        count = self.buckets
        if self._bits != buckets.bits:
            self._bits, self._run, whole = buckets.bits, min(PEAKS_PER_FIELD, 1 << buckets.bits), True
            self._by_bucket = _Figures(*np.zeros((4, count)))
            self._by_run = _Figures(*np.zeros((4, count // self._run)))
        turn = int(self._turn * count), math.ceil(refreshed * count)
        self._turn = (self._turn + refreshed) % 1
        changed = _Changed(buckets.table_of, buckets.bits, np.full(count, whole), *turn)
        self.moved += _show(shard.graph, shard.ids, self._shown, ignored_move, changed)
        fields = self._fields(np.flatnonzero(changed.buckets))
        return [*map(Packed, fields, self._summaries())], whole

    def _take_new_slots(self) -> None:
        shard = self._shard
        if len(shard.ids) > self._bucketed:
            own = np.flatnonzero(shard.slots.flags[self._bucketed : len(shard.ids)] & OWN)
            self._buckets.add(self._bucketed + own, shard.ids)
            self._bucketed = len(shard.ids)
        if (slots := len(shard.slots.rank)) > len(self._shown.rank):
            rank, present, drift = self._shown
            self._shown = _Shown(grown(rank, slots), grown(present, slots), drift.covering(slots // BLOCK))

    def _fields(self, changed: Longs) -> list[dict[Field, bytes]]:
        tables, size = self._buckets.tables, 1 << self._bits
        members, starts = self._buckets.members(changed)
        entries = np.empty(len(members), ENTRY)
        _fill(self._shard.ids, self._shown, changed, members, starts, self._by_bucket, entries)
        content, within, starts = entries[: starts[-1]].tobytes(), changed % size, starts * ENTRY.itemsize
        edges = np.searchsorted(changed, np.arange(tables + 1) * size).tolist()
        fields = [cut_fields(content, within[first:end], starts[first : end + 1]) for first, end in pairwise(edges)]
        runs = np.unique(changed // self._run)
        for by_bucket, by_run, reduce in zip(self._by_bucket, self._by_run, _REDUCTIONS, strict=True):
            by_run[runs] = reduce(by_bucket.reshape(-1, self._run)[runs], axis=1)
        for run in runs.tolist():
            table, number = divmod(run, size // self._run)
            fields[table][peaks_field(number)] = self._by_bucket.highest.reshape(-1, self._run)[run].tobytes()
        return fields

    def _summaries(self) -> list[Summary]:
        """The first table is credited with all of the shard's links."""
        columns = (
            reduce(by_run.reshape(self._buckets.tables, -1), axis=1).tolist()
            for by_run, reduce in zip(self._by_run, _REDUCTIONS, strict=True)
        )
        clock_ms = self._ranked.clock_ms
        return [
            Summary(self._bits, int(pages), 0 if table else self._shard.link_count, total, lowest, highest, clock_ms)
            for table, (pages, total, lowest, highest) in enumerate(zip(*columns, strict=True))
        ]


@inlined
def _has_its_turn(id_: np.uint64, changed: _Changed) -> bool:
    place = bucket_of(id_, changed.table_of, changed.bits) - changed.first_refreshed
    return bool((place if place >= 0 else place + len(changed.buckets)) < changed.refreshed)


@kernel
def _show(graph: Graph, ids: Ids, shown: _Shown, ignored_move: float, changed: _Changed) -> float:
    """Copies ranks that have moved into `shown` and marks their buckets. Returns the L1 of what was copied."""
    slots, moved, copied = graph.slots, graph.marks.moved, 0.0
    wanted = DISTURBED if ignored_move and not changed.refreshed else DISTURBED | PARKED
    for region in range(len(shown.drift.by_region)):
        blocks = blocks_to_visit(moved, region, wanted)
        for block in blocks:
            if not moved[block] & wanted:
                continue
            moved[block], drift = CALM, 0.0
            for slot in range(block * BLOCK, (block + 1) * BLOCK):
                if slots.flags[slot] & OWN:
                    exists, rank = (slots.flags[slot] & EXISTS) != 0, max(slots.rank[slot], 0.0)
                    is_due = exists != shown.present[slot] or abs(rank - shown.rank[slot]) > ignored_move * rank
                    if is_due or (changed.refreshed and rank != shown.rank[slot] and _has_its_turn(ids[slot], changed)):
                        copied += abs(rank - shown.rank[slot])
                        shown.rank[slot], shown.present[slot] = rank, exists
                        changed.buckets[bucket_of(ids[slot], changed.table_of, changed.bits)] = True
                    elif rank != shown.rank[slot]:
                        moved[block] = PARKED
                    drift += abs(slots.rank[slot] - shown.rank[slot])
            shown.drift.by_block[block] = drift
        add_up(shown.drift, region, blocks)
    return copied


@kernel
def _fill(
    ids: Ids, shown: _Shown, buckets: Longs, members: Ints, starts: Longs, figures: _Figures, entries: np.ndarray
) -> None:
    """Writes the buckets' entries and figures, and moves `starts` to leave out the members that do not exist."""
    count = 0
    for place, bucket in enumerate(buckets):
        first, total, lowest, highest = count, 0.0, np.inf, -1.0
        for slot in members[starts[place] : starts[place + 1]]:
            if shown.present[slot]:
                rank = shown.rank[slot]
                entries[count]["id"], entries[count]["rank"] = ids[slot], rank
                count += 1
                total, highest = total + rank, max(highest, rank)
                lowest = min(lowest, rank) if rank > NEGLIGIBLE_RANK else lowest
        starts[place] = first
        figures.pages[bucket], figures.total[bucket] = count - first, total
        figures.lowest[bucket], figures.highest[bucket] = lowest, highest
    starts[len(buckets)] = count
