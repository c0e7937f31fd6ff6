"""Sliding HyperLogLogs for any number of keys, in bounded memory.

Most keys have few visitors, so a sketch is only rows of 32-bit numbers in a field that it shares with others: the key's
fingerprint, the time of day, the visitor's coupon, and the fingerprints of what else a question may filter by. A
reader picks rows and fills registers from them. Room is made in these steps, each of which leaves a note:

1. A key with too many rows in a field is thinned to what windows that reach the start or the end of an hour need.
2. An address that still has too many forgets which pages they were for.
3. The key drops its lowest ranks, which leaves a sample of its visitors.
4. Over its budget, the ledger lowers what counts as too many, and at last empties its oldest fields.

A note is a row of rank 0, with the bits of `Loss` in place of its register.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Ids, Longs, Mask
from liverank.sketches.layout import DAY_MS, HOUR_MS, Kind, Span, day_of, field, fingerprint, part_of
from liverank.sketches.mixing import mixed
from liverank.sketches.registers import RANK_BITS, RANK_MASK
from liverank.sketches.table import Table, groups

Rows = NDArray[np.uint32]
KEY, TIME, COUPON, SEGMENT, PAGE, HOST = range(6)

MAX_KEY_ROWS = 32_768  # in one field
_RELIEVED = 0.85  # of the budget; making room is slow, so it should last
_RECENT_FAVOUR = 16  # times as many rows for the last two days, where windows are short and a sample is small


class Loss:
    LEVEL = 63  # a mask: ranks up to this are missing. A note of 0 means thinned
    PAGES = 64
    EMPTIED = 128  # of the whole field


class Shape(NamedTuple):
    kind: Kind
    width: int
    graph_parts: int  # of a day, by key, over all partitions; 0 if a day is cut into hours
    graph_rows: int  # the budget of all partitions together
    min_key_rows: int

    def parts(self, partitions: int) -> int:
        return max(1, self.graph_parts // partitions)

    def heads(self, keys: Any, time_ms: Any, partitions: int) -> Any:
        """The field of a key at a time, or of each in arrays of int64."""
        part = part_of(keys, self.parts(partitions)) if self.graph_parts else time_ms % DAY_MS // HOUR_MS
        return field(self.kind, part, time_ms // DAY_MS)

    def heads_of(self, span: Span, key: int | None, partitions: int) -> list[int]:
        """The fields that may hold a key's rows of a span, or those of all keys."""
        if not self.graph_parts:
            return [self.heads(0, hour.start_ms, partitions) for hour in span.slots(HOUR_MS)]
        parts = range(self.parts(partitions)) if key is None else [part_of(key, self.parts(partitions))]
        return [field(self.kind, part, day.start_ms // DAY_MS) for day in span.slots(DAY_MS) for part in parts]

    def slots(self, heads: Longs) -> tuple[Longs, int]:
        """When these fields start, and how long each lasts."""
        start_ms = day_of(heads) * DAY_MS
        return (start_ms, DAY_MS) if self.graph_parts else (start_ms + (heads >> 1 & 31) * HOUR_MS, HOUR_MS)

    def rows(self, stored: bytes) -> Rows:
        return np.frombuffer(stored, np.uint32).reshape(-1, self.width)


BY_PAGE = Shape(Kind.BY_PAGE, 4, 256, 6_000_000, 4096)
BY_HOST = Shape(Kind.BY_HOST, 4, 0, 1_500_000, 128)
BY_ADDRESS = Shape(Kind.BY_ADDRESS, 6, 128, 1_000_000, 1024)


def are_notes(rows: Rows) -> Mask:
    notes: Mask = rows[:, COUPON] & RANK_MASK == 0
    return notes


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


def emptied_note(shape: Shape) -> bytes:
    return _note(shape.width, 0, Loss.EMPTIED).tobytes()


def _note(width: int, key: int, loss: int) -> Rows:
    note = np.zeros((1, width), np.uint32)
    note[0, KEY], note[0, COUPON] = key, loss << RANK_BITS
    return note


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
    return np.concatenate((_note(width, key, level | flags), rows))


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
