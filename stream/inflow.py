"""What one other partition gives a live shard's pages."""

import numpy as np

from liverank.arrays import Floats, Ints, Mask, with_room
from liverank.graph.index import Index
from liverank.graph.shard import Shard
from liverank.graph.slots import BLOCK_BITS, DISTURBED, Graph, check_existence
from liverank.kernel import kernel
from stream.messages import Update


class Inflow:
    def __init__(self, shard: Shard) -> None:
        self.epoch, self.sequence = -1, 0  # of the last update applied
        self.log_offset, self.received, self.size = 0, 0.0, 0.0
        self.newest_epoch = -1
        self.in_step = False
        self._shard = shard
        self._index = Index()
        self._slot: Ints = np.zeros(0, np.int32)
        self._value: Floats = np.zeros(0)
        self._present: Mask = np.zeros(0, np.bool_)

    def receive(self, update: Update) -> bool:
        """Applies the update if it is the next one or a whole vector. Returns whether the sender must be asked.

        Nothing past a gap is applied, since the sender's running total would then hide what was lost.
        """
        if update.epoch < self.newest_epoch:
            return True  # it may be the rightful owner, overtaken by a stale one's claim, and must hear of that
        self.newest_epoch = update.epoch
        if update.epoch == self.epoch and update.sequence <= self.sequence:
            return False
        if update.whole or (update.epoch == self.epoch and update.sequence == self.sequence + 1):
            self._apply(update)
            self.in_step = self.in_step or update.whole
            return False
        was_in_step, self.in_step = self.in_step, False
        return was_in_step

    def _apply(self, update: Update) -> None:
        self.epoch, self.sequence = update.epoch, update.sequence
        self.log_offset, self.received = update.log_offset, update.sent
        if not len(update.ids) and not update.whole:
            return
        known = self._index.size
        entries, values = self._index.numbers(update.ids), update.values
        size = self._index.size
        if size > known:
            self._slot, self._value = with_room(self._slot, size), with_room(self._value, size)
            self._present = with_room(self._present, size)
            self._slot[known:size] = self._shard.slots_of(self._index.keys[known:])
        if update.whole:
            values = np.full(size, np.nan)
            values[entries] = update.values
            entries = np.arange(size, dtype=np.int32)
        self.size += _replace(self._shard.graph, self._slot, self._value, self._present, entries, values)


@kernel
def _replace(graph: Graph, slot_of: Ints, held: Floats, present: Mask, entries: Ints, values: Floats) -> float:
    """Adds to each page's residual the change in what it is given. Returns the change in the vector's size."""
    grown = 0.0
    for place, entry in enumerate(entries):
        slot, linked = slot_of[entry], not np.isnan(values[place])
        value = values[place] if linked else 0.0
        graph.slots.residual[slot] += value - held[entry]
        graph.marks.disturbed[slot >> BLOCK_BITS] = DISTURBED
        grown += abs(value) - abs(held[entry])
        held[entry] = value
        if linked != present[entry]:
            present[entry] = linked
            graph.slots.in_count[slot] += 1 if linked else -1
            grown += 1 if linked else -1
            check_existence(graph, slot)
    return grown
