"""A scalable Bloom filter: a series of layers, each larger than the last and with half its share of the error.

A probe sets four bits of one 64-bit word. For a few percent more memory, that takes a quarter of the memory accesses.
"""

import math
from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from liverank.arrays import Ids, Mask
from liverank.codec import Record
from liverank.errors import InputError
from liverank.kernel import inlined, kernel
from liverank.sketches.hashing import Items, ids_of
from liverank.sketches.mixing import BITS_PER_PROBE, bits_of, mixed, word_of

_GROWTH = 4
_MARGIN = 0.8  # the layers' sizes give the rate on average, and the stated one is a bound
_MAX_LAYER_ITEMS = 2**28  # keeps the words far fewer than the 2**32 that a probe picks among
_MIN_LAYER_WORDS = 128  # double hashing does worse than independent hashes in a tiny layer
_RUN = 256  # items

_mixed, _word_of, _bits_of = inlined(mixed), inlined(word_of), inlined(bits_of)


class Layer(Record):
    words: Ids
    probes: int
    capacity: int
    error_rate: float  # once it is full
    count: int = 0

    def copy(self) -> "Layer":
        return replace(self, words=self.words.copy())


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
        return sum(layer.words.nbytes for layer in self.layers)

    def contains(self, items: Items) -> Mask:
        ids = ids_of(items)
        absent = np.ones(len(ids), np.bool_)
        for layer in self.layers:
            _strike_present(layer.words, _Probes.room_for(layer), ids, absent)
        return ~absent

    def add(self, items: Items) -> Mask:
        """Returns which items were new. Of repeats in one call, only the first is."""
        ids = ids_of(items)
        new, done = np.ones(len(ids), np.bool_), 0
        for layer in self._layers_without_end():
            if layer is self.layers[-1] and layer.count < layer.capacity:
                room = layer.capacity - layer.count
                rows, added = _insert(layer.words, _Probes.room_for(layer), ids[done:], new[done:], room)
                done, layer.count = done + rows, layer.count + added
            _strike_present(layer.words, _Probes.room_for(layer), ids[done:], new[done:])
            if not new[done:].any():
                break
        return new

    def merge(self, other: "BloomFilter") -> None:
        """Layers of one shape are joined where they have room. The rest are kept, and add to `error_rate`."""
        for theirs in list(other.layers):
            for own in self.layers:
                same_shape = (len(own.words), own.probes) == (len(theirs.words), theirs.probes)
                if same_shape and own.count + theirs.count <= own.capacity:
                    own.words |= theirs.words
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
            probes = max(1, round(-math.log2(error_rate) / BITS_PER_PROBE))
            size = math.ceil(probes * capacity / _bearable_load(error_rate ** (1 / probes)))
            self.layers.append(Layer(np.zeros(max(size, _MIN_LAYER_WORDS), np.uint64), probes, capacity, error_rate))
            yield self.layers[-1]


def _hit_rate(load: float) -> float:
    """The chance that a probe finds all its bits set, if words have taken `load` probes on average.

    By inclusion and exclusion over the distinct bits among its four, of which there are 1 to 4 in these many ways.
    """
    ways = {1: 64, 2: 7 * math.perm(64, 2), 3: 6 * math.perm(64, 3), 4: math.perm(64, 4)}
    all_clear = [math.exp(-load * (1 - (1 - bits / 64) ** BITS_PER_PROBE)) for bits in range(BITS_PER_PROBE + 1)]
    return sum(
        count / 64**BITS_PER_PROBE * (-1) ** clear * math.comb(distinct, clear) * all_clear[clear]
        for distinct, count in ways.items()
        for clear in range(distinct + 1)
    )


def _bearable_load(hit_rate: float) -> float:
    """The most probes a word, in hundredths, that keep to this rate."""
    return (bisect(range(10_000), hit_rate, key=lambda hundredths: _hit_rate(hundredths / 100)) - 1) / 100


class _Probes(NamedTuple):
    """Those of a run of items, by probe and item. Worked out apart from the look-ups, they take vector instructions."""

    words: Ids
    bits: Ids

    @classmethod
    def room_for(cls, layer: Layer) -> "_Probes":
        return cls(*np.empty((2, layer.probes, _RUN), np.uint64))


@inlined
def _draw(probes: _Probes, ids: Ids, size: int) -> None:
    for number in range(len(probes.words)):
        words, bits = probes.words[number], probes.bits[number]
        for row in range(len(ids)):
            first = _mixed(ids[row])
            probe = first + np.uint64(number) * _mixed(first)
            words[row], bits[row] = _word_of(probe, np.uint64(size)), _bits_of(probe)


@kernel
def _strike_present(words: Ids, probes: _Probes, ids: Ids, absent: Mask) -> None:
    for start in range(0, len(ids), _RUN):
        _draw(probes, ids[start : start + _RUN], len(words))
        run = absent[start : start + _RUN]
        for row in range(len(run)):
            missing = np.uint64(0)
            for number in range(len(probes.words)):
                missing |= probes.bits[number, row] & ~words[probes.words[number, row]]
            run[row] &= missing != 0


@kernel
def _insert(words: Ids, probes: _Probes, ids: Ids, new: Mask, room: int) -> tuple[int, int]:
    """Adds the rows marked new until `room` of them have proved so. Returns the rows done and the number added."""
    added = 0
    for start in range(0, len(ids), _RUN):
        _draw(probes, ids[start : start + _RUN], len(words))
        run = new[start : start + _RUN]
        for row in range(len(run)):
            if added == room:
                return start + row, added
            missing, wanted = np.uint64(0), np.uint64(-np.int64(run[row]))  # a mask: a branch would be unpredictable
            for number in range(len(probes.words)):
                word, bits = probes.words[number, row], probes.bits[number, row] & wanted
                missing |= bits & ~words[word]
                words[word] |= bits
            run[row] = missing != 0
            added += missing != 0
    return len(ids), added
