"""A scalable Bloom filter: a series of layers, each larger than the last and with half its share of the error."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from liverank.arrays import Bytes, Ids, Mask
from liverank.codec import Record
from liverank.errors import InputError
from liverank.kernel import inlined, kernel
from liverank.sketches import mixing
from liverank.sketches.hashing import Items, ids_of

_GROWTH = 4
_MARGIN = 0.8  # the textbook sizes give the rate on average, and the stated one is a bound
_MAX_LAYER_ITEMS = 2**26  # a probe picks among 2**32 places
_MIN_LAYER_BYTES = 1024  # double hashing does worse than the textbook in a tiny layer
_PROBES_AT_ONCE = 4

_mixed, _probe = inlined(mixing.mixed), inlined(mixing.probe)


class Layer(Record):
    bits: Bytes
    probes: int
    capacity: int
    error_rate: float  # once it is full
    count: int = 0

    def copy(self) -> "Layer":
        return replace(self, bits=self.bits.copy())


class BloomFilter:
    """A set that never misses an item it was given, and wrongly claims at most `error_rate` of all others."""

    def __init__(self, capacity: int = 65_536, error_rate: float = 0.001) -> None:
        """`capacity` is only that of the first layer."""
        if capacity < 1 or not 0 < error_rate < 1:
            raise InputError("a Bloom filter needs a capacity of 1 or more, and an error rate between 0 and 1")
        self._capacity, self._error_rate = capacity, error_rate
        self.layers: list[Layer] = []

    def __len__(self) -> int:
        """How many items were new when they came."""
        return sum(layer.count for layer in self.layers)

    def __contains__(self, item: str | int) -> bool:
        return bool(self.contains(np.array([item], object))[0])

    @property
    def error_rate(self) -> float:
        """The bound on false positives. Only merging can raise it."""
        return max(self._error_rate, sum(layer.error_rate for layer in self.layers) / _MARGIN)

    @property
    def nbytes(self) -> int:
        return sum(len(layer.bits) for layer in self.layers)

    def contains(self, items: Items) -> Mask:
        ids = ids_of(items)
        absent = np.ones(len(ids), np.bool_)
        for layer in self.layers:
            _strike_present(layer.bits, layer.probes, ids, absent)
        return ~absent

    def add(self, items: Items) -> Mask:
        """Returns which items were new. Of repeats in one call, only the first is."""
        ids = ids_of(items)
        new, done = np.ones(len(ids), np.bool_), 0
        for layer in self._layers_without_end():
            if layer is self.layers[-1] and layer.count < layer.capacity:
                room = layer.capacity - layer.count
                rows, added = _insert(layer.bits, layer.probes, ids[done:], new[done:], room)
                done, layer.count = done + rows, layer.count + added
            _strike_present(layer.bits, layer.probes, ids[done:], new[done:])
            if not new[done:].any():
                break
        return new

    def merge(self, other: "BloomFilter") -> None:
        """Layers of one shape are joined where they have room. The rest are kept, and add to `error_rate`."""
        for theirs in list(other.layers):
            for own in self.layers:
                same_shape = (len(own.bits), own.probes) == (len(theirs.bits), theirs.probes)
                if same_shape and own.count + theirs.count <= own.capacity:
                    own.bits |= theirs.bits
                    own.count += theirs.count
                    break
            else:
                self.layers.append(theirs.copy())

    def _layers_without_end(self) -> Iterator[Layer]:
        yield from self.layers
        while True:
            depth = len(self.layers)
            capacity = min(self._capacity * _GROWTH**depth, _MAX_LAYER_ITEMS)
            error_rate = _MARGIN * self._error_rate / 2 ** (depth + 1)
            probes = math.ceil(-math.log2(error_rate))
            size = math.ceil(-probes * capacity / math.log1p(-(error_rate ** (1 / probes))) / 8)
            self.layers.append(Layer(np.zeros(max(size, _MIN_LAYER_BYTES), np.uint8), probes, capacity, error_rate))
            yield self.layers[-1]


@inlined
def _all_set(bits: Bytes, first: int, step: int, start: int, end: int) -> bool:
    found = np.uint64(1)
    for number in range(start, end):
        place = _probe(first, step, np.uint64(number), np.uint64(len(bits)))
        found &= np.uint64(bits[place >> np.uint64(3)]) >> (place & np.uint64(7))
    return bool(found)


@kernel
def _strike_present(bits: Bytes, probes: int, ids: Ids, absent: Mask) -> None:
    """Tests a few bits before it branches: one bit is set half of the time, which no processor predicts."""
    few = min(probes, _PROBES_AT_ONCE)
    for row in range(len(ids)):
        if absent[row]:
            first = _mixed(ids[row])
            step = _mixed(first)
            if _all_set(bits, first, step, 0, few) and _all_set(bits, first, step, few, probes):
                absent[row] = False


@kernel
def _insert(bits: Bytes, probes: int, ids: Ids, new: Mask, room: int) -> tuple[int, int]:
    """Adds the rows marked new until `room` of them have proved so. Returns the rows done and the number added."""
    added = 0
    for row in range(len(ids)):
        if added == room:
            return row, added
        if new[row]:
            first = _mixed(ids[row])
            step, found = _mixed(first), np.uint64(1)
            for number in range(probes):
                place = _probe(first, step, np.uint64(number), np.uint64(len(bits)))
                byte, bit = place >> np.uint64(3), place & np.uint64(7)
                found &= np.uint64(bits[byte]) >> bit
                bits[byte] |= np.uint64(1) << bit
            new[row] = not found
            added += not found
    return len(ids), added
