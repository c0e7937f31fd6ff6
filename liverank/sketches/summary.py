"""What a SpaceSaving sketch knows, as plain arrays, and how several such summaries become one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids, Longs


class Summary(NamedTuple):
    """Each listed item's true count is from `count - error` to `count`. No other item's is above `floor`."""

    ids: Ids
    counts: Floats
    errors: Floats
    floor: float

    @classmethod
    def exact(cls, ids: Ids, counts: Floats) -> "Summary":
        """`ids` may repeat."""
        return cls(ids, counts, np.zeros(len(ids)), 0.0)

    def best(self, capacity: int) -> tuple["Summary", Longs]:
        """Cut down to the highest counts. Also returns the rows that stay."""
        if len(self.ids) <= capacity:
            return self, np.arange(len(self.ids))
        evicted = float(np.sort(self.counts)[-capacity - 1])  # with many ties, sorting beats partitioning
        above = np.flatnonzero(self.counts > evicted)
        rows = np.concatenate((above, np.flatnonzero(self.counts == evicted)[: capacity - len(above)]))
        floor = max(self.floor, evicted)
        return Summary(self.ids[rows], self.counts[rows], self.errors[rows], floor), rows


def summed(parts: Sequence[Summary]) -> tuple[Summary, Longs]:
    """The summary of all the streams together, and for each row of the parts, in order, its row in that.

    An item that a part does not list counts there as that part's floor, all of it error.
    """
    ids, rows = np.unique(np.concatenate([part.ids for part in parts]), return_inverse=True)
    floor = sum(part.floor for part in parts)
    counts = np.bincount(rows, np.concatenate([part.counts - part.floor for part in parts]), len(ids)) + floor
    errors = np.bincount(rows, np.concatenate([part.errors - part.floor for part in parts]), len(ids)) + floor
    return Summary(ids, counts.astype(float), np.maximum(errors, 0.0), floor), rows
