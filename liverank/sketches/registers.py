"""HyperLogLog registers, and the two forms in which a few of them are stored.

    a coupon    what one item does to a sketch: its register (14 bits), then its rank (6 bits)
    a mark      a time in milliseconds (44 bits), then a coupon

A rank is 1 for half of all items, 2 for a quarter, and so on. So those of a rank above some `level` are a sample of
1 in 2**level, and it is the same sample wherever and whenever it is drawn.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Ids, Longs, Mask
from liverank.sketches.counter import HyperLogLogPlusPlus

PRECISION = 14
REGISTERS = 1 << PRECISION
RANK_BITS = 6
COUPON_BITS = PRECISION + RANK_BITS
RANK_MASK = (1 << RANK_BITS) - 1
COUPON_MASK = (1 << COUPON_BITS) - 1
RELATIVE_ERROR = 1.04 / math.sqrt(REGISTERS)
MAX_SPARSE = REGISTERS // 4 - 1  # coupons that take less room than the registers

Coupons = NDArray[np.uint32]
Registers = NDArray[np.int8]


class Count(NamedTuple):
    estimate: float
    relative_error: float
    sampled: bool


def registers_of(coupons: NDArray[Any]) -> Registers:
    """Only the low bits are read, so marks will do too."""
    registers = np.zeros(REGISTERS, np.int8)
    np.maximum.at(registers, (coupons & COUPON_MASK) >> RANK_BITS, (coupons & RANK_MASK).astype(np.int8))
    return registers


def last_of_runs(values: NDArray[Any]) -> Mask:
    last = np.ones(len(values), np.bool_)
    last[:-1] = values[1:] != values[:-1]
    return last


def highest(coupons: NDArray[Any]) -> NDArray[Any]:
    """The one coupon that counts for each register, in order. Bits above the coupon keep sketches apart."""
    ordered = np.sort(coupons)
    return ordered[last_of_runs(ordered >> RANK_BITS)]


def times_of(marks: Ids) -> Longs:
    return (marks >> COUPON_BITS).astype(np.int64)


def unpacked(stored: bytes) -> Registers:
    """From `HyperLogLog.to_bytes`."""
    if len(stored) == REGISTERS:
        return np.frombuffer(stored, np.int8)
    return registers_of(np.frombuffer(stored, "<u4"))


def merged(parts: Iterable[Registers]) -> Registers:
    union = HyperLogLogPlusPlus(reg=np.zeros(REGISTERS, np.int8))
    for registers in parts:
        union.merge(HyperLogLogPlusPlus(reg=registers))
    registers_of_all: Registers = union.reg
    return registers_of_all


def count(registers: Registers, level: int = 0) -> Count:
    """`level` says that ranks up to it may be missing, which costs nothing once every register is that high."""
    if not level or registers.min() >= level:
        return Count(float(HyperLogLogPlusPlus(reg=registers).count()), RELATIVE_ERROR, False)
    sample = float(HyperLogLogPlusPlus(reg=np.maximum(registers - np.int8(level), np.int8(0))).count())
    return Count(sample * 2**level, math.sqrt(RELATIVE_ERROR**2 + (1 - 0.5**level) / max(sample, 1)), True)
