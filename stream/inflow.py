"""What one other live shard gives this one's pages."""

import numpy as np

from liverank.arrays import Floats, Ints, Mask, with_room
from liverank.graph.index import Index
from liverank.graph.shard import Shard
from liverank.graph.slots import BLOCK_BITS, DISTURBED, Graph, check_existence
from liverank.kernel import kernel
from stream.messages import Update


class Inflow:
    def __init__(self, shard: Shard, whole: Update) -> None:
        self.sender, self.size = whole.sender, 0.0
        self.in_step = True
        self._shard = shard
        self._index = Index()
        self._slot: Ints = np.zeros(0, np.int32)
        self._value: Floats = np.zeros(0)
        self._present: Mask = np.zeros(0, np.bool_)
        self.apply(whole)

    def apply(self, update: Update) -> None:
        self.sequence, self.log_offsets, self.received = update.sequence, update.log_offsets, update.sent
        if not len(update.ids):
            return
        known = self._index.size
        entries = self._index.numbers(update.ids)
        size = self._index.size
        if size > known:
            self._slot, self._value = with_room(self._slot, size), with_room(self._value, size)
            self._present = with_room(self._present, size)
            self._slot[known:size] = self._shard.slots_of(self._index.keys[known:])
        self._set(entries, update.values)

    def add_to(self, values: Floats) -> None:
        """Adds what is held to each slot's value."""
        values[self._slot[: self._index.size]] += self._value[: self._index.size]

    def withdraw(self) -> None:
        self._set(np.arange(self._index.size, dtype=np.int32), np.full(self._index.size, np.nan))

    def _set(self, entries: Ints, values: Floats) -> None:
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
