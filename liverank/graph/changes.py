"""Changes to the graph as columns: the one form in which events and files reach a shard."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Floats, Ids, Ints, Longs, Mask

# These numbers are stored in the log.
LINK = 0
UNLINK = 1
DECLARE = 2
REPLACE = 3  # declares the source and clears its links; the new ones follow as LISTED rows
LISTED = 4  # a LINK that is ignored whenever its REPLACE is
REMOVE = 5


class Changes(NamedTuple):
    action: Bytes
    source: Ids
    target: Ids  # the source again, where the action has no target
    weight: Floats  # negated for a nofollow link
    time_ms: Longs  # read for REPLACE, LISTED and REMOVE only

    @classmethod
    def links(cls, source: Ids, target: Ids, weight: Floats | None = None) -> "Changes":
        rows = len(source)
        weight = np.ones(rows) if weight is None else weight
        return cls(np.zeros(rows, np.uint8), source, target, weight, np.zeros(rows, np.int64))


class Origin(NamedTuple):
    """Where each row came from, in one partition of the events topic or in one file. Rows stand in this order."""

    offset: Longs  # or the line
    row: Ints  # counted within the record


def unseen_rows(origin: Origin, high_water: tuple[int, int] | None) -> tuple[Mask | None, tuple[int, int]]:
    """Which rows are past the last one that was seen, or None if all are; and the last one now."""
    offset, row = high_water or (-1, 0)
    last = max((offset, row), (int(origin.offset[-1]), int(origin.row[-1])))
    if (origin.offset[0], origin.row[0]) > (offset, row):
        return None, last
    return (origin.offset > offset) | ((origin.offset == offset) & (origin.row > row)), last


class Batch(NamedTuple):
    """Changes with the names of all the pages that they mention."""

    changes: Changes
    ids: Ids
    names: list[bytes]
