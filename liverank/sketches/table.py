"""The fields of one partition's sketches, and which of them have changed."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Longs
from liverank.sketches.layout import TAIL, Kind, day_of, kind_of
from liverank.view.layout import Field

_MIN_TAIL_BYTES = 2048


class Table:
    def __init__(self, saved: dict[int, bytes]) -> None:
        self.bytes_by_kind: Counter[int] = Counter()
        self._values: dict[int, bytes] = {}
        self._changed: set[int] | None = None  # None until the first `pack`, which gives all
        for number, value in saved.items():
            self.put(number, value)

    def get(self, number: int) -> bytes:
        return self._values.get(number, b"")

    def put(self, number: int, value: bytes) -> None:
        """An empty value deletes the field."""
        old = self.get(number)
        if value == old:
            return
        self.bytes_by_kind[kind_of(number)] += len(value) - len(old)
        if value:
            self._values[number] = value
        else:
            del self._values[number]
        if self._changed is not None:
            self._changed.add(number)

    def joined(self, head: int) -> bytes:
        return self.get(head) + self.get(head | TAIL)

    def replace(self, head: int, value: bytes) -> None:
        self.put(head, value)
        self.put(head | TAIL, b"")

    def append(self, head: int, rows: bytes) -> bool:
        """Returns whether the tail is due to be folded in. A root of the head's size balances their rewriting."""
        tail = self.get(head | TAIL) + rows
        self.put(head | TAIL, tail)
        return len(tail) > _MIN_TAIL_BYTES and len(tail) > 32 * math.isqrt(len(self.get(head)))

    def scatter(self, heads: Longs, rows: NDArray[Any]) -> list[int]:
        """Appends each row to its field. Returns the fields that are due."""
        return [head for head, part in groups(heads) if self.append(head, rows.take(part, axis=0).tobytes())]

    def heads(self, kind: Kind) -> list[int]:
        """Oldest first."""
        return sorted({number & ~TAIL for number in self._values if kind_of(number) == kind})

    def drop_before(self, day: int) -> None:
        for number in [number for number in self._values if day_of(number) < day]:
            self.put(number, b"")

    def save(self) -> dict[int, bytes]:
        return dict(self._values)

    def pack(self, whole: bool) -> tuple[dict[Field, bytes], bool]:
        changed, self._changed = self._changed, set()
        numbers = self._values if whole or changed is None else changed
        return {number: self.get(number) for number in numbers}, numbers is self._values


def groups(keys: NDArray[Any]) -> Iterator[tuple[int, Longs]]:
    """Each distinct key, lowest first, with its rows."""
    if not len(keys):
        return
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist()]
    for key, start, end in zip(ordered[starts].tolist(), starts, [*starts[1:], len(keys)], strict=True):
        yield key, order[start:end]
