"""Windowed SpaceSaving: a tally for each day, each hour and each recent minute.

The newest events wait in small fields of their own, so that publishing a few of them does not rewrite three tallies.
"""

import numpy as np

from liverank.sketches.layout import (
    DAY_MS,
    HOUR_MS,
    MINUTE_MS,
    RETENTION_MS,
    Description,
    Kind,
    Span,
    field,
    slot_field,
    slot_of,
)
from liverank.sketches.table import Table, groups
from liverank.sketches.tally import Tally, combined, stacked

# For each partition of eight. Fewer partitions have as much between them.
_CAPACITIES = {DAY_MS: 512, HOUR_MS: 256, MINUTE_MS: 64}
_OLD_HOUR_CAPACITY = 24
_OLD_AFTER_MS = 2 * DAY_MS
_MINUTES_KEPT_MS = 3 * HOUR_MS

_PIECES = 64
_MAX_PIECE_ROWS = 256
_MAX_WAITING_ROWS = 200_000


def piece_fields(kind: Kind) -> list[int]:
    return [field(kind, number) for number in range(_PIECES)]


def minutes_from_ms(clock_ms: int) -> int:
    return clock_ms - clock_ms % HOUR_MS - _MINUTES_KEPT_MS


class Trend:
    def __init__(self, table: Table, kind: Kind, partitions: int, description: Description) -> None:
        self._table, self._kind, self._description = table, kind, description
        self._scale = max(1, 8 // partitions)
        self._pieces = piece_fields(kind)
        self._pieces_used = sum(bool(table.get(piece)) for piece in self._pieces)
        self._waiting: list[Tally] = []
        self._waiting_rows = 0
        self._aged_ms = 0  # the hours before this have been cut down

    def add(self, events: Tally) -> None:
        self._waiting.append(events)
        self._waiting_rows += events.size + 1
        if self._waiting_rows > _MAX_WAITING_ROWS:
            self.fold()

    def store(self) -> None:
        """Makes the table reflect all that has been added."""
        if self._waiting_rows > _MAX_PIECE_ROWS or (self._waiting and self._pieces_used == _PIECES):
            self.fold()
        elif self._waiting:
            self._table.put(self._pieces[self._pieces_used], stacked(self._waiting).to_bytes())
            self._waiting, self._waiting_rows, self._pieces_used = [], 0, self._pieces_used + 1

    def fold(self) -> None:
        used = self._pieces[: self._pieces_used]
        parts = [Tally.from_bytes(self._table.get(piece)) for piece in used] + self._waiting
        for piece in used:
            self._table.put(piece, b"")
        self._waiting, self._waiting_rows, self._pieces_used = [], 0, 0
        if parts:
            self._spread(stacked(parts))
        self._age()

    def _spread(self, events: Tally) -> None:
        clock_ms, time_ms = self._description.clock_ms, events.first_ms
        one_minute = events.size and time_ms.min() // MINUTE_MS == time_ms.max() // MINUTE_MS
        if one_minute:  # as in a bulk load: count once for all three tallies
            events = combined([events]).best(2 * self._scale * _CAPACITIES[DAY_MS])
        for unit_ms in _CAPACITIES:
            oldest_ms = minutes_from_ms(clock_ms) if unit_ms == MINUTE_MS else clock_ms - RETENTION_MS
            kept = np.flatnonzero(events.first_ms // unit_ms >= oldest_ms // unit_ms)
            for number, rows in groups(events.first_ms[kept] // unit_ms):
                self._merge(Span(number * unit_ms, (number + 1) * unit_ms), [events.take(kept[rows])])

    def _merge(self, slot: Span, more: list[Tally]) -> None:
        unit_ms, number = slot.end_ms - slot.start_ms, slot_field(self._kind, slot)
        old = unit_ms == HOUR_MS and slot.end_ms <= self._description.clock_ms - _OLD_AFTER_MS
        parts = [Tally.from_bytes(stored), *more] if (stored := self._table.get(number)) else more
        capacity = self._scale * (_OLD_HOUR_CAPACITY if old else _CAPACITIES[unit_ms])
        self._table.put(number, combined(parts).best(capacity).to_bytes())

    def _age(self) -> None:
        clock_ms = self._description.clock_ms
        old_ms = clock_ms - clock_ms % HOUR_MS - _OLD_AFTER_MS
        if old_ms <= self._aged_ms:
            return
        for number in self._table.heads(self._kind):
            start_ms, end_ms = slot = slot_of(number)
            if end_ms - start_ms == MINUTE_MS and start_ms < minutes_from_ms(clock_ms):
                self._table.put(number, b"")
            elif end_ms - start_ms == HOUR_MS and self._aged_ms <= start_ms < old_ms:
                self._merge(slot, [])
        self._aged_ms = old_ms
