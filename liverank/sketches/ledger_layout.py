"""The rows of the ledgers, and the fields that they stand in.

A row is 32-bit numbers: a key's fingerprint, the time of day, the visitor's coupon, and the fingerprints of what else a
question may filter by. A note is a row of rank 0, with the bits of `Loss` in place of its register.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Longs, Mask
from liverank.sketches.layout import DAY_MS, HOUR_MS, Kind, Span, day_of, field, part_of
from liverank.sketches.registers import RANK_BITS, RANK_MASK

Rows = NDArray[np.uint32]
KEY, TIME, COUPON, SEGMENT, PAGE, HOST = range(6)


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


def emptied_note(shape: Shape) -> bytes:
    return note(shape.width, 0, Loss.EMPTIED).tobytes()


def note(width: int, key: int, loss: int) -> Rows:
    row = np.zeros((1, width), np.uint32)
    row[0, KEY], row[0, COUPON] = key, loss << RANK_BITS
    return row
