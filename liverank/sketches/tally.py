"""A SpaceSaving summary of one stretch of time, with what it takes to name its items and to cut it at any moment."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from cramjam import zstd
from numpy.typing import NDArray

from liverank.arrays import Floats, Ids, Longs
from liverank.codec import Decoder, encode
from liverank.sketches.layout import Span
from liverank.sketches.summary import Summary, summed
from liverank.typeahead.text import MIN_VISITORS

Witnesses = NDArray[np.uint32]

NO_WITNESSES: Witnesses = np.zeros(0, np.uint32)


class Tally(NamedTuple):
    summary: Summary
    first_ms: Longs  # of the events that make up `count - error`
    last_ms: Longs
    names: list[str]  # empty if the ids are resolved elsewhere
    witnesses: Witnesses  # for each query, the fingerprints of up to MIN_VISITORS visitors, with 0 for none

    @classmethod
    def of(
        cls, ids: Ids, weights: Floats, time_ms: Longs, names: list[str], witnesses: Witnesses = NO_WITNESSES
    ) -> "Tally":
        """One row for each event."""
        return cls(Summary.exact(ids, weights), time_ms, time_ms, names, witnesses)

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Tally":
        return _decode(bytes(zstd.decompress(stored)))

    def to_bytes(self) -> bytes:
        return bytes(zstd.compress(encode(self), level=1))

    @property
    def size(self) -> int:
        return len(self.first_ms)

    def take(self, rows: Longs) -> "Tally":
        ids, counts, errors, floor = self.summary
        return Tally(
            Summary(ids[rows], counts[rows], errors[rows], floor),
            self.first_ms[rows],
            self.last_ms[rows],
            [self.names[row] for row in rows.tolist()] if self.names else [],
            self.witnesses.reshape(-1, MIN_VISITORS)[rows].ravel() if len(self.witnesses) else NO_WITNESSES,
        )

    def best(self, capacity: int) -> "Tally":
        summary, rows = self.summary.best(capacity)
        return self.take(rows)._replace(summary=summary)

    def within(self, span: Span) -> "Tally":
        """An item whose events lie on both sides of an edge may have had any share of them inside."""
        ids, counts, errors, floor = self.summary
        inside = (self.first_ms >= span.start_ms) & (self.last_ms < span.end_ms)
        outside = (self.last_ms < span.start_ms) | (self.first_ms >= span.end_ms)
        counts = np.where(outside, errors, counts)
        cut = self._replace(summary=Summary(ids, counts, np.where(inside, errors, counts), floor))
        return cut.take(np.flatnonzero(~outside | (counts > floor)))


_decode = Decoder[Tally](Tally)


def stacked(parts: Sequence[Tally]) -> Tally:
    """The rows of all, as they are. That is a summary if the parts are exact, or if no item can be in two."""
    ids, counts, errors = (np.concatenate([part.summary[column] for part in parts]) for column in range(3))
    return Tally(
        Summary(ids, counts, errors, max(part.summary.floor for part in parts)),
        np.concatenate([part.first_ms for part in parts]),
        np.concatenate([part.last_ms for part in parts]),
        list(chain.from_iterable(part.names for part in parts)),
        np.concatenate([part.witnesses for part in parts]),
    )


def combined(parts: Sequence[Tally]) -> Tally:
    """With one row for each item."""
    rows, (summary, items) = stacked(parts), summed([part.summary for part in parts])
    size = len(summary.ids)
    first_ms, last_ms, first_row = np.full(size, 2**62), np.zeros(size, np.int64), np.full(size, len(items))
    np.minimum.at(first_ms, items, rows.first_ms)
    np.maximum.at(last_ms, items, rows.last_ms)
    np.minimum.at(first_row, items, np.arange(len(items)))
    names = [rows.names[row] for row in first_row.tolist()] if rows.names else []
    witnesses = _distinct_witnesses(rows.witnesses, items, size) if len(rows.witnesses) else NO_WITNESSES
    return Tally(summary, first_ms, last_ms, names, witnesses)


def _distinct_witnesses(witnesses: Witnesses, items: Longs, size: int) -> Witnesses:
    pairs = np.unique((np.repeat(items, MIN_VISITORS) << 32 | witnesses)[witnesses != 0])
    owners = pairs >> 32
    places = np.arange(len(pairs)) - np.searchsorted(owners, owners)
    few, distinct = places < MIN_VISITORS, np.zeros((size, MIN_VISITORS), np.uint32)
    distinct[owners[few], places[few]] = pairs[few] & 0xFFFFFFFF
    return distinct.ravel()
