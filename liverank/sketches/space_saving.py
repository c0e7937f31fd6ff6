"""SpaceSaving, with evictions made in bulk.

Items are counted in a table with room to spare. When it is full, all but the highest counts are evicted, and the
highest count evicted is the floor at which each newcomer starts. That keeps the guarantee of one eviction at a time:
no error is above the stream's total weight over the capacity.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from liverank.arrays import Floats, Ids, Ints, Longs, padded
from liverank.errors import InputError
from liverank.kernel import inlined, kernel
from liverank.sketches.hashing import Items, ids_of
from liverank.sketches.summary import Summary, summed

_ROOM = 8  # times the capacity
_SLOTS_PER_COUNTER = 8  # so few are taken that a search nearly always ends at the first
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Counted(NamedTuple):
    """The true count is from `count - error` to `count`."""

    item: str | int
    count: float  # type: ignore[assignment]
    error: float


class _Counters(NamedTuple):
    ids: Ids
    counts: Floats
    errors: Floats
    rows: Longs  # where in the present call's items each one came in, or -1 if before


class SpaceSaving:
    """Finds the most frequent items. It lists every one that makes up more than 1/`capacity` of the stream."""

    def __init__(self, capacity: int = 1024) -> None:
        if capacity < 1:
            raise InputError("SpaceSaving needs a capacity of 1 or more")
        self.capacity = capacity
        self.summary = Summary.exact(np.zeros(0, np.uint64), np.zeros(0))
        self._names: dict[int, str | int] = {}

    def add(self, items: Items, weights: ArrayLike | None = None, *, ids: Ids | None = None) -> None:
        """If you have `ids_of(items)` already, pass it as `ids`."""
        ids = ids_of(items if ids is None else ids)
        amounts = np.ones(1) if weights is None else np.ascontiguousarray(weights, np.float64)
        if len(ids) != len(items) or amounts.shape not in ((1,), ids.shape):
            raise InputError("give as many ids and weights as items")
        if not (np.isfinite(amounts) & (amounts >= 0)).all():
            raise InputError("a weight must be finite and not negative")
        self.summary, rows = self._counted(ids, amounts)
        self._names = {
            key: self._names[key] if row < 0 else _plain(items[row])
            for key, row in zip(self.summary.ids.tolist(), rows.tolist(), strict=True)
        }

    def merge(self, other: "SpaceSaving") -> None:
        names = other._names | self._names
        self.summary = summed([self.summary, other.summary])[0].best(self.capacity)[0]
        self._names = {key: names[key] for key in self.summary.ids.tolist()}

    def top(self, limit: int = 10) -> list[Counted]:
        ids, counts, errors, _ = self.summary
        rows = np.lexsort((ids, errors, -counts))[:limit].tolist()
        return [Counted(self._names[int(ids[row])], float(counts[row]), float(errors[row])) for row in rows]

    def _counted(self, ids: Ids, weights: Floats) -> tuple[Summary, Longs]:
        summary, rows, done = self.summary, np.full(len(self.summary.ids), -1), 0
        room = min(_ROOM * max(self.capacity, 1024), len(rows) + len(ids))
        while done < len(ids):
            table = _Counters._make(padded(column, room) for column in (*summary[:3], rows))
            slots = np.zeros(1 << (_SLOTS_PER_COUNTER * room - 1).bit_length(), np.int32)
            done, size = _count(table, slots, len(rows), summary.floor, ids, weights, done)
            full = Summary(table.ids[:size], table.counts[:size], table.errors[:size], summary.floor)
            summary, kept = full.best(self.capacity)
            rows = table.rows[kept]
        return summary, rows


def _plain(item: str | int | np.generic) -> str | int:
    return str(item) if isinstance(item, str) else int(item)


@inlined
def _slot(slots: Ints, known: Ids, key: np.uint64) -> np.uint64:
    """Where the key's counter is noted, plus 1, or else a free slot."""
    mask = np.uint64(len(slots) - 1)
    slot = ((key * _SPREAD) >> np.uint64(32)) & mask
    while slots[slot] != 0 and known[slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _count(
    table: _Counters, slots: Ints, size: int, floor: float, ids: Ids, weights: Floats, first_row: int
) -> tuple[int, int]:
    """Counts from `first_row` until the table is full. Returns the row that it stopped at, and the table's size."""
    for counter in range(size):
        slots[_slot(slots, table.ids, table.ids[counter])] = counter + 1
    for row in range(first_row, len(ids)):
        slot, weight = _slot(slots, table.ids, ids[row]), weights[min(row, len(weights) - 1)]
        if slots[slot]:
            table.counts[slots[slot] - 1] += weight
        elif size == len(table.ids):
            return row, size
        else:
            table.ids[size], table.rows[size] = ids[row], row
            table.counts[size], table.errors[size] = floor + weight, floor
            size += 1
            slots[slot] = size
    return len(ids), size
