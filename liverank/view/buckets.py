"""Knows which entries of a growing array stand in each bucket, so that one bucket can be packed alone."""

import numpy as np

from liverank.arrays import Ids, Ints, Longs, with_room
from liverank.kernel import inlined, kernel
from liverank.view.layout import Field, bits_for


class Buckets:
    def __init__(self, size: int, table_of: Longs | None = None) -> None:
        """`table_of` has, for each partition, its place among several tables, whose buckets are numbered through."""
        self.table_of = np.zeros(1, np.int64) if table_of is None else table_of
        self.tables = int(self.table_of.max()) + 1
        self._size, self._entries = size, 0
        self._next: Ints = np.zeros(0, np.int32)  # an entry plus 1
        self._empty()

    def all(self) -> Longs:
        return np.arange(len(self._first))

    def add(self, entries: Longs, ids: Ids) -> None:
        """Adds entries, given the ids of all entries. The number of buckets may grow."""
        self._entries += len(entries)
        if bits_for(self._entries // self.tables, self._size) != self.bits:
            entries = np.concatenate((self.members(self.all())[0], entries))
            self._empty()
        self._next = with_room(self._next, len(ids))
        _chain(self._first, self._sizes, self._next, entries, ids, self.table_of, self.bits)

    def members(self, buckets: Longs) -> tuple[Ints, Longs]:
        """The entries of these buckets, and where each bucket's start among them, with the end of the last."""
        starts = np.concatenate(([0], np.cumsum(self._sizes[buckets])))
        members = np.empty(starts[-1], np.int32)
        _walk(self._first, self._next, buckets, members)
        return members, starts

    def _empty(self) -> None:
        self.bits = bits_for(self._entries // self.tables, self._size)
        self._first, self._sizes = np.zeros((2, self.tables << self.bits), np.int32)


def cut_fields(content: bytes, buckets: Longs, starts: Longs) -> dict[Field, bytes]:
    edges = starts.tolist()
    return {bucket: content[start:end] for bucket, start, end in zip(buckets.tolist(), edges, edges[1:], strict=False)}


@inlined
def bucket_of(id_: np.uint64, table_of: Longs, bits: int) -> np.int64:
    return np.int64(table_of[id_ % np.uint64(len(table_of))] << bits) + np.int64(id_ >> np.uint64(64 - bits))


@kernel
def _chain(first: Ints, sizes: Ints, following: Ints, entries: Longs, ids: Ids, table_of: Longs, bits: int) -> None:
    for entry in entries:
        bucket = bucket_of(ids[entry], table_of, bits)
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
