"""HyperLogLog++. Registers are filled here in bulk; datasketch counts and merges them."""

from typing import Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from liverank.arrays import Ids
from liverank.errors import InputError
from liverank.kernel import inlined, kernel
from liverank.sketches import mixing
from liverank.sketches.hashing import Items, ids_of
from liverank.sketches.registers import (
    MAX_SPARSE,
    PRECISION,
    RANK_BITS,
    RANK_MASK,
    REGISTERS,
    RELATIVE_ERROR,
    Coupons,
    Registers,
    count,
    highest,
    merged,
    unpacked,
)

_mixed = inlined(mixing.mixed)


class HyperLogLog:
    """Counts distinct items in at most 16 KB. A small set takes 4 bytes an item."""

    __slots__ = ("_stored",)

    standard_error = RELATIVE_ERROR  # as a share of the count

    def __init__(self) -> None:
        self._stored = b""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HyperLogLog) and self._stored == other._stored

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        if len(stored) > REGISTERS or len(stored) % 4:
            raise InputError(f"{len(stored)} bytes are not a HyperLogLog")
        sketch = cls()
        sketch._stored = stored
        return sketch

    def to_bytes(self) -> bytes:
        """16,384 registers of one byte, or, while that is shorter, the coupons of those in use."""
        return self._stored

    @property
    def registers(self) -> Registers:
        """As `datasketch.HyperLogLogPlusPlus(reg=...)` takes them."""
        return unpacked(self._stored).copy()

    def add(self, items: Items) -> None:
        self.add_coupons(coupons_of(ids_of(items)))

    def add_coupons(self, coupons: Coupons) -> None:
        if len(self._stored) // 4 + len(coupons) <= MAX_SPARSE:
            self._stored = highest(np.concatenate((np.frombuffer(self._stored, "<u4"), coupons))).tobytes()
        else:
            registers = self.registers
            _fill(registers, coupons)
            self._keep(registers)

    def merge(self, other: "HyperLogLog") -> None:
        self._keep(merged((self.registers, other.registers)))

    def count(self) -> float:
        return count(self.registers).estimate

    def _keep(self, registers: Registers) -> None:
        if np.count_nonzero(registers) > MAX_SPARSE:
            self._stored = registers.tobytes()
        else:
            used = np.flatnonzero(registers)
            self._stored = (used << RANK_BITS | registers[used]).astype("<u4").tobytes()


def coupons_of(ids: Ids) -> Coupons:
    coupons = np.empty(len(ids), np.uint32)
    _draw(ids, coupons)
    return coupons


@kernel
def _draw(ids: Ids, coupons: Coupons) -> None:
    for row in range(len(ids)):
        bits = _mixed(ids[row])
        rank = trailing_zeros(bits | np.uint64(1 << (64 - PRECISION))) + np.uint64(1)
        coupons[row] = (bits >> np.uint64(64 - PRECISION)) << np.uint64(RANK_BITS) | rank


@kernel
def _fill(registers: Registers, coupons: Coupons) -> None:
    for coupon in coupons:
        registers[coupon >> RANK_BITS] = max(registers[coupon >> RANK_BITS], coupon & RANK_MASK)
