"""A hash table that numbers 64-bit keys 0, 1, 2... in the order in which they first come."""

import numpy as np

from liverank.arrays import Ids, Ints, padded
from liverank.kernel import inlined, kernel
from liverank.simd import prefetch

_MIX = np.uint64(0x9E3779B97F4A7C15)  # the keys of one partition agree in their low bits
_AHEAD = 12  # rows
_CACHED = 2**15  # places


class Index:
    def __init__(self) -> None:
        self.size = 0
        self._keys: Ids = np.zeros(16, np.uint64)
        self._table: Ints = np.zeros(32, np.int32)  # a key's number plus 1; at most half full

    @property
    def keys(self) -> Ids:
        return self._keys[: self.size]

    def numbers(self, keys: Ids) -> Ints:
        """The number of each key. New keys take the next ones."""
        numbers = np.empty(len(keys), np.int32)
        done = 0
        while True:
            done, self.size = _number(self._table, self._keys, self.size, keys, numbers, done)
            if done == len(keys):
                return numbers
            self._grow()

    def _grow(self) -> None:
        self._keys = padded(self._keys, 2 * self.size)
        self._table = np.zeros(4 * self.size, np.int32)
        _number(self._table, self._keys, 0, self.keys, np.empty(self.size, np.int32), 0)


@inlined
def _home(key: np.uint64, mask: int) -> np.int64:
    return np.int64((key * _MIX) >> np.uint64(32)) & mask


@kernel
def _number(table: Ints, known: Ids, size: int, keys: Ids, numbers: Ints, first_row: int) -> tuple[int, int]:
    """Numbers keys from `first_row` until `known` is full. Returns the row that it stopped at, and the new size."""
    mask = len(table) - 1
    for row in range(first_row, len(keys)):
        if row + 2 * _AHEAD < len(keys) and mask > _CACHED:
            prefetch(table, _home(keys[row + 2 * _AHEAD], mask))
            prefetch(known, table[_home(keys[row + _AHEAD], mask)] - 1)
        key = keys[row]
        if row > first_row and key == keys[row - 1]:  # a page's links tend to stand together
            numbers[row] = numbers[row - 1]
            continue
        place = _home(key, mask)
        while table[place] != 0 and known[table[place] - 1] != key:
            place = (place + 1) & mask
        if table[place] == 0:
            if size == len(known):
                return row, size
            known[size] = key
            size += 1
            table[place] = size
        numbers[row] = table[place] - 1
    return len(keys), size
