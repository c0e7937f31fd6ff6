"""Knows which entries of a growing array stand in each bucket, so that one bucket can be packed alone."""

import numpy as np

from liverank.arrays import Ids, Ints, Longs, with_room
from liverank.kernel import kernel
from liverank.view.layout import Field, bits_for, buckets_of


class Buckets:
    def __init__(self) -> None:
        self.bits = bits_for(0)
        self._entries = 0
        self._first: Ints = np.zeros(1 << self.bits, np.int32)  # an entry plus 1, as in `_next`
        self._sizes: Ints = np.zeros(1 << self.bits, np.int32)
        self._next: Ints = np.zeros(0, np.int32)

    def all(self) -> Longs:
        return np.arange(1 << self.bits)

    def add(self, entries: Longs, ids: Ids) -> None:
        """Adds entries, given the ids of all entries. The number of buckets may grow."""
        self._entries += len(entries)
        if bits_for(self._entries) != self.bits:
            entries = np.concatenate((self.members(self.all())[0], entries))
            self.bits = bits_for(self._entries)
            self._first, self._sizes = np.zeros((2, 1 << self.bits), np.int32)
        self._next = with_room(self._next, len(ids))
        _chain(self._first, self._sizes, self._next, entries, buckets_of(ids[entries], self.bits))

    def members(self, buckets: Longs) -> tuple[Ints, Longs]:
        """The entries of these buckets, and where each bucket's start among them, with the end of the last."""
        starts = np.concatenate(([0], np.cumsum(self._sizes[buckets])))
        members = np.empty(starts[-1], np.int32)
        _walk(self._first, self._next, buckets, members)
        return members, starts


def cut_fields(content: bytes, buckets: Longs, starts: Longs) -> dict[Field, bytes]:
    edges = starts.tolist()
    return {bucket: content[start:end] for bucket, start, end in zip(buckets.tolist(), edges, edges[1:], strict=False)}


@kernel
def _chain(first: Ints, sizes: Ints, following: Ints, entries: Longs, buckets: Longs) -> None:
    for place, entry in enumerate(entries):
        bucket = buckets[place]
        following[entry], first[bucket] = first[bucket], entry + 1
        sizes[bucket] += 1


@kernel
def _walk(first: Ints, following: Ints, buckets: Longs, members: Ints) -> None:
    count = 0
    for bucket in buckets:
        entry = first[bucket] - 1
        while entry >= 0:
            members[count] = entry
            count += 1
            entry = following[entry] - 1
