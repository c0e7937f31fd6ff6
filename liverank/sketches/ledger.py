"""Sliding HyperLogLogs for any number of keys, in bounded memory.

Most keys have few visitors, so a sketch is only rows (`ledger_layout.py`) in a field that it shares with others. A
reader picks rows and fills registers from them. Room is made in these steps, each of which leaves a note:

1. A key with too many rows in a field is thinned to what windows that reach the start or the end of an hour need.
2. An address that still has too many forgets which pages they were for.
3. The key drops its lowest ranks, which leaves a sample of its visitors.
4. Over its budget, the ledger lowers what counts as too many, and at last empties its oldest fields.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Ids, Longs, Mask
from liverank.sketches.layout import DAY_MS, HOUR_MS, day_of, fingerprint
from liverank.sketches.ledger_layout import (
    COUPON,
    KEY,
    PAGE,
    SEGMENT,
    TIME,
    Loss,
    Rows,
    Shape,
    are_notes,
    emptied_note,
    note,
)
from liverank.sketches.mixing import mixed
from liverank.sketches.registers import RANK_BITS, RANK_MASK
from liverank.sketches.table import Table, groups

MAX_KEY_ROWS = 32_768  # in one field
_RELIEVED = 0.85  # of the budget; making room is slow, so it should last
_RECENT_FAVOUR = 16  # times as many rows for the last two days, where windows are short and a sample is small


class Ledger:
    def __init__(self, table: Table, shape: Shape, partitions: int) -> None:
        self._table, self._shape, self._partitions = table, shape, partitions
        self._row_bytes = 4 * shape.width
        self._budget_bytes = shape.graph_rows // partitions * self._row_bytes

    def add(self, keys: Ids, time_ms: Longs, *columns: NDArray[Any]) -> None:
        """`columns` are those from `COUPON` on. A key of 0 stands for none."""
        rows = np.empty((len(keys), self._shape.width), np.uint32)
        for place, column in enumerate((fingerprint(keys), time_ms % DAY_MS, *columns)):
            rows[:, place] = column
        for head in self._table.scatter(self._shape.heads(keys.view(np.int64), time_ms, self._partitions), rows):
            self._table.replace(head, self._table.joined(head))
            self._limit(head, MAX_KEY_ROWS)
        if self._table.bytes_by_kind[self._shape.kind] > self._budget_bytes:
            self._make_room()

    def _make_room(self) -> None:
        heads, most = self._table.heads(self._shape.kind), MAX_KEY_ROWS * _RECENT_FAVOUR
        recent_day = day_of(heads[-1]) - 1
        while (most := most // 2) >= self._shape.min_key_rows:
            for head in heads:
                if self._has_room():
                    return
                share = most if day_of(head) >= recent_day else most // _RECENT_FAVOUR
                self._limit(head, max(share, self._shape.min_key_rows))
        for head in heads:
            if self._has_room():
                return
            self._table.replace(head, emptied_note(self._shape))

    def _has_room(self) -> bool:
        return self._table.bytes_by_kind[self._shape.kind] <= _RELIEVED * self._budget_bytes

    def _limit(self, head: int, most: int) -> None:
        rows = self._shape.rows(self._table.joined(head))
        if len(rows) <= most:
            return
        keys, counts = np.unique(rows[:, KEY], return_counts=True)
        if counts.max() > most:
            crowded = np.isin(rows[:, KEY], keys[counts > most])
            large = rows[crowded]
            shrunk = [_shrunk(large[part], most * 3 // 4) for _, part in groups(large[:, KEY])]
            self._table.replace(head, np.concatenate((rows[~crowded], *shrunk)).tobytes())


def _shrunk(rows: Rows, most: int) -> Rows:
    """At most so many of one key's rows, and one note of all that the key has lost."""
    key, width = rows[0, KEY], rows.shape[1]
    losses = rows[are_notes(rows), COUPON] >> RANK_BITS
    level, flags = int((losses & Loss.LEVEL).max(initial=0)), int(np.bitwise_or.reduce(losses)) & ~Loss.LEVEL
    rows = _thinned(rows[rows[:, COUPON] & RANK_MASK > level])
    if len(rows) > most and width > PAGE:
        rows[:, PAGE] = 0
        rows, flags = _thinned(rows), flags | Loss.PAGES
    while len(rows) > most:
        level += 1
        rows = rows[rows[:, COUPON] & RANK_MASK > level]
    return np.concatenate((note(width, key, level | flags), rows))


def _thinned(rows: Rows) -> Rows:
    """Drops a row if one before it and one after it, of the same hour, filters and register, rank as high."""
    sketches = (rows[:, TIME] // HOUR_MS).astype(np.uint64) << 32 | rows[:, COUPON] >> RANK_BITS
    for column in rows.T[SEGMENT:]:
        sketches = mixed(sketches) ^ column
    order = np.lexsort((rows[:, TIME], sketches))
    rows, sketches = rows[order], sketches[order]
    runs = np.cumsum(sketches != np.roll(sketches, 1)) << RANK_BITS
    ranks = rows[:, COUPON] & RANK_MASK
    kept: Rows = rows[_are_records(runs + ranks) | _are_records((ranks - runs)[::-1])[::-1]]
    return kept


def _are_records(values: Longs) -> Mask:
    records = np.ones(len(values), np.bool_)
    records[1:] = values[1:] > np.maximum.accumulate(values)[:-1]
    return records
