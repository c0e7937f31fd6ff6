"""A HyperLogLog over any stretch of time that ends with its newest item.

An item matters to a window only if nothing as late has as high a rank in its register. So each register keeps a
staircase of ranks that fall as time goes on (Chabchoub and Hébrail's future possible maxima). Which items are on it
does not depend on the order in which they came.
"""

import numpy as np
from numpy.typing import ArrayLike

from liverank.arrays import Ids, Longs, Mask
from liverank.errors import InputError
from liverank.kernel import kernel
from liverank.sketches.hashing import Items, ids_of
from liverank.sketches.hyperloglog import HyperLogLog, coupons_of
from liverank.sketches.layout import RETENTION_MS
from liverank.sketches.registers import (
    COUPON_BITS,
    COUPON_MASK,
    RANK_BITS,
    RANK_MASK,
    REGISTERS,
    Coupons,
    Registers,
    times_of,
)

_MAX_TIME_MS = 2 ** (64 - COUPON_BITS) - 1


class SlidingHyperLogLog:
    def __init__(self, retention_ms: int = RETENTION_MS) -> None:
        self.retention_ms = retention_ms
        self._marks: Ids = np.zeros(0, np.uint64)

    @property
    def newest_ms(self) -> int:
        return int(self._marks[-1]) >> COUPON_BITS if len(self._marks) else 0

    @property
    def nbytes(self) -> int:
        return self._marks.nbytes

    def add(self, items: Items, time_ms: ArrayLike) -> None:
        """`time_ms` is in Unix milliseconds: one for all items, or one for each, in any order."""
        ids, times = ids_of(items), np.asarray(time_ms, np.int64)
        if times.shape not in ((), ids.shape) or ((times < 0) | (times > _MAX_TIME_MS)).any():
            raise InputError("give one time, or one for each item, in Unix milliseconds")
        self._take(marks_of(coupons_of(ids), times))

    def merge(self, other: "SlidingHyperLogLog") -> None:
        if other.retention_ms < self.retention_ms:
            raise InputError("cannot merge in a sketch of a shorter retention")
        self._take(other._marks)

    def window(self, window_ms: int | None = None, now_ms: int | None = None) -> HyperLogLog:
        """The very sketch that the items after `now_ms - window_ms` give. By default, now is the newest item's time."""
        now_ms = self.newest_ms if now_ms is None else now_ms
        if now_ms < self.newest_ms:
            raise InputError(f"a window cannot end before the newest item, at {self.newest_ms}")
        if window_ms is not None and not 0 < window_ms <= self.retention_ms:
            raise InputError(f"a window is from 1 ms up to the retention, {self.retention_ms} ms")
        inside = self._marks[times_of(self._marks) > now_ms - (window_ms or self.retention_ms)]
        sketch = HyperLogLog()
        sketch.add_coupons((inside & COUPON_MASK).astype(np.uint32))
        return sketch

    def count(self, window_ms: int | None = None, now_ms: int | None = None) -> float:
        return self.window(window_ms, now_ms).count()

    def _take(self, marks: Ids) -> None:
        self._marks = staircases(np.concatenate((self._marks, marks)))
        self._marks = self._marks[times_of(self._marks) > self.newest_ms - self.retention_ms]


def marks_of(coupons: Coupons, time_ms: Longs) -> Ids:
    return (time_ms << COUPON_BITS | coupons).view(np.uint64)


def staircases(marks: Ids) -> Ids:
    """The marks that matter to some window, oldest first."""
    ordered, kept = np.sort(marks), np.zeros(len(marks), np.bool_)
    _keep_steps(ordered, np.zeros(REGISTERS, np.int8), kept)
    return ordered[kept]


@kernel
def _keep_steps(marks: Ids, registers: Registers, kept: Mask) -> None:
    for row in range(len(marks) - 1, -1, -1):
        coupon = np.int64(marks[row] & np.uint64(COUPON_MASK))
        if coupon & RANK_MASK > registers[coupon >> RANK_BITS]:
            registers[coupon >> RANK_BITS], kept[row] = coupon & RANK_MASK, True
