"""Packs a shard's ranks into buckets, and afterwards only the buckets in which a rank has moved."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids, Ints, Longs, Mask, padded
from liverank.graph.slots import BLOCK, EXISTS, OWN, Graph
from liverank.kernel import kernel
from liverank.partition import Partition
from liverank.ranking import NEGLIGIBLE_RANK
from liverank.view.buckets import Buckets, cut_fields
from liverank.view.layout import ENTRY, PEAKS_PER_FIELD, Field, Summary, peaks_field


class _Shown(NamedTuple):
    """The ranks as the table has them."""

    rank: Floats
    present: Mask
    drift: Floats  # for each block of slots, the L1 distance from the shard's ranks


class _BucketFigures(NamedTuple):
    pages: Longs
    total: Floats
    lowest: Floats
    highest: Floats


class Packed(NamedTuple):
    fields: dict[Field, bytes]
    whole: bool
    summary: Summary
    drift: float
    deferred: bool  # whether some move was too small to be packed this time


class RankPacker:
    def __init__(self, partition: Partition) -> None:
        self._partition = partition
        self._buckets = Buckets()
        self._bucketed = 0
        self._shown = _Shown(np.zeros(0), np.zeros(0, np.bool_), np.zeros(0))
        self._figures = _no_figures(0)

    def pack(self, whole: bool = False, ignored_move: float = 0.0) -> Packed:
        """Leaves for later the ranks that have moved by less than the fraction `ignored_move`."""
        shard = self._partition.shard
        self._take_new_slots()
        if len(self._figures.total) != 1 << self._buckets.bits:
            self._figures, whole = _no_figures(1 << self._buckets.bits), True
        is_changed = np.full(1 << self._buckets.bits, whole)
        deferred = _show(shard.graph, shard.ids, self._shown, ignored_move, 64 - self._buckets.bits, is_changed)
        fields = self._fields(np.flatnonzero(is_changed))
        return Packed(fields, whole, self._summary(), float(self._shown.drift.sum()), deferred)

    def _take_new_slots(self) -> None:
        shard = self._partition.shard
        if len(shard.ids) > self._bucketed:
            own = np.flatnonzero(shard.slots.flags[self._bucketed : len(shard.ids)] & OWN)
            self._buckets.add(self._bucketed + own, shard.ids)
            self._bucketed = len(shard.ids)
        if (slots := len(shard.slots.rank)) > len(self._shown.rank):
            rank, present, drift = self._shown
            self._shown = _Shown(padded(rank, slots), padded(present, slots), padded(drift, slots // BLOCK))

    def _fields(self, changed: Longs) -> dict[Field, bytes]:
        if not len(changed):
            return {}
        members, starts = self._buckets.members(changed)
        entries = np.empty(len(members), ENTRY)
        _fill(self._partition.shard.ids, self._shown, changed, members, starts, self._figures, entries)
        fields = cut_fields(entries[: starts[-1]].tobytes(), changed, starts * ENTRY.itemsize)
        for number in set((changed // PEAKS_PER_FIELD).tolist()):
            peaks = self._figures.highest[number * PEAKS_PER_FIELD : (number + 1) * PEAKS_PER_FIELD]
            fields[peaks_field(number)] = peaks.tobytes()
        return fields

    def _summary(self) -> Summary:
        figures = self._figures
        return Summary(
            self._buckets.bits,
            int(figures.pages.sum()),
            self._partition.shard.link_count,
            float(figures.total.sum()),
            float(figures.lowest.min()),
            float(figures.highest.max()),
            self._partition.clock_ms,
        )


def _no_figures(buckets: int) -> _BucketFigures:
    return _BucketFigures(np.zeros(buckets, np.int64), *np.zeros((3, buckets)))


@kernel
def _show(graph: Graph, ids: Ids, shown: _Shown, ignored_move: float, shift: int, is_changed: Mask) -> bool:
    """Copies ranks that have moved into `shown` and marks their buckets. Returns whether any was left for later."""
    slots, moved, deferred = graph.slots, graph.marks.moved, False
    for block in range(len(moved)):
        if moved[block]:
            moved[block], shown.drift[block] = 0, 0.0
            for slot in range(block * BLOCK, (block + 1) * BLOCK):
                if slots.flags[slot] & OWN:
                    exists, rank = (slots.flags[slot] & EXISTS) != 0, max(slots.rank[slot], 0.0)
                    if exists != shown.present[slot] or abs(rank - shown.rank[slot]) > ignored_move * rank:
                        shown.rank[slot], shown.present[slot] = rank, exists
                        is_changed[ids[slot] >> np.uint64(shift)] = True
                    elif rank != shown.rank[slot]:
                        moved[block], deferred = 1, True
                    shown.drift[block] += abs(slots.rank[slot] - shown.rank[slot])
    return deferred


@kernel
def _fill(
    ids: Ids, shown: _Shown, buckets: Longs, members: Ints, starts: Longs, figures: _BucketFigures, entries: np.ndarray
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
