"""What a live shard gives the pages of other partitions, and how much of that it has told them."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids, Longs, padded
from liverank.graph.push import is_due
from liverank.graph.slots import ANNOUNCED, BLOCK, CALM, DISTURBED, EXISTS, OWN, PARKED, Graph
from liverank.kernel import inlined, kernel
from liverank.names import rows_by_partition
from liverank.partition import Partition
from stream.messages import Update


class Thresholds(NamedTuple):
    """A residual is due above `relative * rank + absolute + slack`, and parked if only the slack holds it back."""

    relative: float
    absolute: float
    slack: float


class _Account(NamedTuple):
    sent: Floats  # by receiver
    size: Floats


class Outflow:
    def __init__(self, partition: Partition) -> None:
        self._partition, self._shard = partition, partition.shard
        self._receivers = [number for number in range(self._shard.partitions) if number != partition.number]
        self.account = _Account(*np.zeros((2, self._shard.partitions)))
        self.unsettled = True  # whether an own page is due for a push
        self._block_residual: Floats = np.zeros(0)
        self._found: Longs = np.zeros(0, np.int64)
        self.begin_epoch(-1)

    def begin_epoch(self, epoch: int) -> None:
        self.epoch = epoch
        self.account.sent[:] = 0
        self._sequences = [0] * self._shard.partitions
        self._told_offset = -1

    def residual(self) -> float:
        """The L1 norm of the residuals and of what is yet to be sent, as of the last `updates`."""
        return float(self._block_residual.sum())

    def updates(self, thresholds: Thresholds) -> list[Update]:
        """Takes the values that are due. A new log offset goes out even with none, since waits depend on it."""
        graph, ids = self._shard.graph, self._shard.ids
        if len(self._found) < len(graph.slots.rank):
            self._found = np.empty(len(graph.slots.rank), np.int64)
            self._block_residual = padded(self._block_residual, len(graph.marks.disturbed))
        count, self.unsettled = _collect(graph, ids, thresholds, self.account, self._block_residual, self._found)
        new_offset, self._told_offset = self._told_offset != self._partition.offset, self._partition.offset
        if not count and not new_offset:
            return []
        slots = self._found[:count]
        found_ids, values = ids[slots], np.where(graph.slots.flags[slots] & EXISTS, graph.slots.rank[slots], np.nan)
        rows = rows_by_partition(found_ids, self._shard.partitions)
        return [
            self._update(receiver, False, found_ids[rows[receiver]], values[rows[receiver]])
            for receiver in self._receivers
            if new_offset or len(rows[receiver])
        ]

    def wholes(self, receivers: set[int]) -> list[Update]:
        """Everything as last sent. Call it straight after `updates`, so that it agrees with the log offset."""
        if not receivers:
            return []
        slots = self._shard.foreign_targets()
        ids, values = self._shard.ids[slots], self._shard.slots.rank[slots]
        rows = rows_by_partition(ids, self._shard.partitions)
        return [self._update(to, True, ids[rows[to]], values[rows[to]]) for to in sorted(receivers)]

    def _update(self, receiver: int, whole: bool, ids: Ids, values: Floats) -> Update:
        self._sequences[receiver] += 1
        sequence, sent = self._sequences[receiver], float(self.account.sent[receiver])
        return Update(
            self._partition.number, receiver, self.epoch, sequence, self._told_offset, sent, whole, ids, values
        )


@kernel
def _collect(
    graph: Graph, ids: Ids, thresholds: Thresholds, account: _Account, block_residual: Floats, found: Longs
) -> tuple[int, bool]:
    """Goes through the disturbed blocks, and leaves disturbed only those where an own page is due.

    Returns the number of foreign slots put in `found`, and whether any block stays disturbed.
    """
    slots, disturbed = graph.slots, graph.marks.disturbed
    relative, absolute, slack = thresholds
    count, unsettled = 0, False
    for block in range(len(disturbed)):
        if disturbed[block] == DISTURBED:
            residual, own_due, parked = 0.0, False, False
            for slot in range(block * BLOCK, (block + 1) * BLOCK):
                flags, due = slots.flags[slot], is_due(graph, slot, relative, absolute + slack)
                if flags & OWN:
                    own_due |= due
                elif due or ((flags & EXISTS) != 0) != ((flags & ANNOUNCED) != 0):
                    _settle(graph, slot, account, np.int64(ids[slot] % np.uint64(len(account.sent))))
                    found[count] = slot
                    count += 1
                residual += abs(slots.residual[slot])
                parked |= is_due(graph, slot, relative, absolute)
            disturbed[block] = DISTURBED if own_due else PARKED if parked else CALM
            unsettled |= own_due
            block_residual[block] = residual
    return count, unsettled


@inlined
def _settle(graph: Graph, slot: int, account: _Account, receiver: np.int64) -> None:
    slots = graph.slots
    exists, announced = int((slots.flags[slot] & EXISTS) != 0), int((slots.flags[slot] & ANNOUNCED) != 0)
    old = slots.rank[slot]
    new = old + slots.residual[slot] if exists else 0.0
    account.sent[receiver] += abs(new - old) + abs(exists - announced)
    account.size[receiver] += abs(new) - abs(old) + exists - announced
    slots.rank[slot], slots.residual[slot] = new, 0.0
    if exists != announced:
        slots.flags[slot] ^= ANNOUNCED
