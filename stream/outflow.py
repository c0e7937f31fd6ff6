"""What a live shard gives the pages of other partitions, and how much of that it has told them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids, Longs, with_room
from liverank.graph.push import is_due
from liverank.graph.shard import Shard
from liverank.graph.slots import (
    ANNOUNCED,
    BLOCK,
    CALM,
    DISTURBED,
    EXISTS,
    OWN,
    PARKED,
    Graph,
    Sums,
    add_up,
    blocks_to_visit,
)
from liverank.kernel import inlined, kernel
from stream.messages import Addressed, Owner, Update


class Thresholds(NamedTuple):
    """A residual is due above `relative * rank + absolute + slack`, and parked if only the slack holds it back."""

    relative: float
    absolute: float
    slack: float


class _Account(NamedTuple):
    sent: Floats  # by partition
    size: Floats


class Outflow:
    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        self.account = _Account(*np.zeros((2, shard.partitions)))
        self.unsettled = True  # whether an own page is due for a push
        self.residuals = Sums(np.zeros(0), np.zeros(0))  # L1, with what is yet to be sent, as of the last `updates`
        self._found: Longs = np.zeros(0, np.int64)
        self.begin_epoch(-1)

    def begin_epoch(self, epoch: int) -> None:
        self.owner = Owner(epoch, self._shard.held)
        self.account.sent[:] = 0
        self._sequences: Counter[tuple[int, ...]] = Counter()
        self._told_offsets: list[int] = []

    def updates(self, thresholds: Thresholds, log_offsets: list[int], receivers: set[Owner]) -> list[Addressed]:
        """Takes the values that are due. New log offsets go out even with none, since waits depend on them."""
        graph, ids = self._shard.graph, self._shard.ids
        self._found = with_room(self._found, len(graph.slots.rank))
        self.residuals = self.residuals.covering(len(graph.marks.disturbed))
        count, self.unsettled = _collect(graph, ids, thresholds, self.account, self.residuals, self._found)
        has_read, self._told_offsets = self._told_offsets != log_offsets, log_offsets
        shares = self._split(self._found[:count], receivers)
        return [self._update(members, slots, whole=False) for members, slots in shares if has_read or len(slots)]

    def wholes(self, receivers: set[Owner]) -> list[Addressed]:
        """Everything as last sent. Call it straight after `updates`, so that it agrees with the log offsets."""
        shares = self._split(self._shard.foreign_targets(), receivers) if receivers else ()
        return [self._update(members, slots, whole=True) for members, slots in shares]

    def _split(self, slots: Longs, receivers: set[Owner]) -> Iterator[tuple[tuple[int, ...], Longs]]:
        partitions = self._shard.ids[slots] % np.uint64(self._shard.partitions)
        for _, members in sorted(receivers):
            is_member = np.zeros(self._shard.partitions, np.bool_)
            is_member[list(members)] = True
            yield members, slots[is_member[partitions]]

    def _update(self, members: tuple[int, ...], slots: Longs, whole: bool) -> Addressed:
        shard = self._shard
        self._sequences[members] += 1
        sent = sum(self.account.sent[list(members)].tolist())  # as readers add it up, so that the two cancel
        values = np.where(shard.slots.flags[slots] & EXISTS, shard.slots.rank[slots], np.nan)
        head = (self.owner, members, self._sequences[members], self._told_offsets)
        return members[0], Update(*head, sent, whole, shard.ids[slots], values)


@kernel
def _collect(
    graph: Graph, ids: Ids, thresholds: Thresholds, account: _Account, residuals: Sums, found: Longs
) -> tuple[int, bool]:
    """Goes through the disturbed blocks, and leaves disturbed only those where an own page is due.

    Returns the number of foreign slots put in `found`, and whether any block stays disturbed.
    """
    slots, disturbed = graph.slots, graph.marks.disturbed
    relative, absolute, slack = thresholds
    count, unsettled = 0, False
    for region in range(len(residuals.by_region)):
        blocks = blocks_to_visit(disturbed, region, DISTURBED)
        for block in blocks:
            if disturbed[block] != DISTURBED:
                continue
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
            residuals.by_block[block] = residual
        add_up(residuals, region, blocks)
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
