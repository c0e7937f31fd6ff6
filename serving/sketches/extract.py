"""The rows of a ledger that a question is about, with the notes of what they lack."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from liverank.arrays import Longs, select
from liverank.sketches.layout import DAY_MS, HOUR_MS, Span, day_of
from liverank.sketches.ledger_layout import COUPON, KEY, PAGE, TIME, Loss, Rows, Shape, are_notes
from liverank.sketches.registers import RANK_BITS, Registers, count, merged, registers_of
from serving.sketches.answers import Estimate, estimate_of

_EMPTIED = "the oldest detail was dropped for lack of room, so this may be too low"
_THINNED = "so busy an hour can only be cut from its start or up to its end, so this may be too low"
_PAGES_FORGOTTEN = "an address had too many visits to keep their pages, so this may be too low"


class Notes(NamedTuple):
    start_ms: Longs  # of the field that it stood in
    end_ms: Longs
    key: Longs
    loss: Longs


class Extract(NamedTuple):
    rows: Rows
    time_ms: Longs
    notes: Notes

    @classmethod
    def of(cls, shape: Shape, fields: Sequence[tuple[int, bytes]], span: Span, filters: Mapping[int, int]) -> "Extract":
        """`filters` has the fingerprints that columns must hold."""
        rows = shape.rows(b"".join(value for _, value in fields))
        lengths = [len(value) // (4 * shape.width) for _, value in fields]
        heads = np.repeat(np.array([head for head, _ in fields], np.int64), lengths)
        is_note = are_notes(rows)
        wanted = ~is_note
        for column, value in filters.items():
            wanted &= rows[:, column] == value
        time_ms = day_of(heads[wanted]) * DAY_MS + rows[wanted, TIME]
        found = cls(rows[wanted], time_ms, _notes(shape, heads[is_note], rows[is_note], filters))
        return found.during(span)

    def during(self, span: Span) -> "Extract":
        inside = (self.time_ms >= span.start_ms) & (self.time_ms < span.end_ms)
        overlapping = (self.notes.start_ms < span.end_ms) & (self.notes.end_ms > span.start_ms)
        return Extract(self.rows[inside], self.time_ms[inside], select(self.notes, overlapping))

    def part(self, rows: Longs, key: int | None = None) -> "Extract":
        """Some rows, perhaps all of one key."""
        notes = self.notes if key is None else select(self.notes, _concerning(self.notes, key))
        return Extract(self.rows[rows], self.time_ms[rows], notes)

    def estimate(self, span: Span, others: Sequence[Registers] = ()) -> Estimate:
        """Of the visitors in these rows, which are those of `span`, together with those in other sketches."""
        losses, registers = self.notes.loss, registers_of(self.rows[:, COUPON])
        strictly_inside_an_hour = span.start_ms % HOUR_MS and span.start_ms // HOUR_MS == span.end_ms // HOUR_MS
        limits = {
            _EMPTIED: (losses & Loss.EMPTIED).any(),
            _PAGES_FORGOTTEN: (losses & Loss.PAGES).any(),
            _THINNED: strictly_inside_an_hour and (losses != Loss.EMPTIED).any(),
        }
        counted = count(
            merged([registers, *others]) if others else registers, int((losses & Loss.LEVEL).max(initial=0))
        )
        return estimate_of(counted, *(text for text, applies in limits.items() if applies))


def _concerning(notes: Notes, key: int) -> Longs:
    return np.flatnonzero((notes.key == key) | (notes.loss & Loss.EMPTIED != 0))


def _notes(shape: Shape, heads: Longs, rows: Rows, filters: Mapping[int, int]) -> Notes:
    start_ms, length_ms = shape.slots(heads)
    losses = rows[:, COUPON].astype(np.int64) >> RANK_BITS
    losses &= -1 if PAGE in filters else ~Loss.PAGES
    notes = Notes(start_ms, start_ms + length_ms, rows[:, KEY].astype(np.int64), losses)
    return select(notes, _concerning(notes, filters[KEY])) if KEY in filters else notes
