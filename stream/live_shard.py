"""One worker's part in keeping ranks current. It takes records and messages and gives messages, with no I/O.

A shard says nothing until it has read the log as far as it went when its partitions were claimed. It pushes and
publishes only while it holds a vector from every other partition, or it would undo ranks and drop pages.
"""

from collections.abc import Iterable

import numpy as np

from liverank.arrays import Floats
from liverank.graph import push
from liverank.graph.model import LIVE_TOLERANCE
from liverank.graph.slots import DISTURBED, PARKED
from liverank.graph.solver import solve_alone
from liverank.partition import Partition
from liverank.ranking import NEGLIGIBLE_RANK
from liverank.view.layout import Exchanged
from stream.messages import Addressed, Ask, Message
from stream.outflow import Outflow, Thresholds
from stream.peers import Peers

_BULK_CHANGES = 100_000
_MOST_SOLVED_DAMPING = 0.95  # events wait for the solver, whose rounds grow without limit towards 1


def resting_residual(damping: float) -> float:
    """The fraction of a rank, or of a sent value, that may be left over, for the bound at rest to meet the tolerance.

    Residuals then sum to at most this fraction of all ranks, and unsent values to at most `damping` times that.
    """
    return 0.9 * LIVE_TOLERANCE * (1 - damping) / (2 * (1 + damping))


class LiveShard:
    def __init__(self, partitions: Iterable[Partition]) -> None:
        """The partitions must share one shard."""
        self.partitions = {partition.number: partition for partition in sorted(partitions, key=lambda p: p.number)}
        (self.shard,) = {partition.shard for partition in self.partitions.values()}
        self.ready = False
        self.superseded = False  # another owner has made a later claim
        self.outflow = Outflow(self.shard)
        self._peers = Peers(self.shard)
        self._relative = resting_residual(self.shard.graph.damping)
        self._log_ends = [0] * self.shard.partitions
        self._touched = self._doubted = False

    @property
    def epoch(self) -> int:
        return self.outflow.owner.epoch

    @property
    def clock_ms(self) -> int:
        return max(partition.clock_ms for partition in self.partitions.values())

    @property
    def caught_up(self) -> bool:
        return all(partition.offset >= self._log_ends[number] for number, partition in self.partitions.items())

    @property
    def busy(self) -> bool:
        """Whether `step` has anything to do."""
        has_work = self._touched or (self.ready and self.outflow.unsettled) or bool(self._peers.to_ask)
        return has_work and self.caught_up

    def begin_epoch(self, epoch: int, log_ends: list[int]) -> None:
        self.outflow.begin_epoch(epoch)
        self._log_ends, self.superseded, self._touched = log_ends, False, True
        self.ready = self._doubted = False  # what it holds from the others may be from before it was stalled
        self._peers.start_afresh()

    def doubt(self) -> None:
        """Makes it silent until it has claimed again, caught up with the log and heard from all the others."""
        self.superseded = self._doubted = True

    def ask_again(self) -> None:
        self._peers.to_ask |= self._peers.out_of_step()

    def touch(self) -> None:
        """Says that a partition has read more of the log."""
        self._touched = True

    def resume(self) -> None:
        disturbed = self.shard.graph.marks.disturbed
        disturbed[disturbed == PARKED] = DISTURBED
        self._touched = True

    def receive(self, message: Message) -> None:
        self._touched = True
        if not self.partitions.keys().isdisjoint(message.sender.members):
            self.superseded |= message.sender.epoch > self.epoch
            return
        self.superseded |= isinstance(message, Ask) and message.known_epoch > self.epoch
        self._peers.receive(message)
        self.ready &= self._peers.complete

    def solve_after(self, changes: int) -> None:
        """After a bulk load the solver is several times quicker than pushes, but it needs the whole graph."""
        shard = self.shard
        can_solve = len(shard.held) == shard.partitions and shard.graph.damping <= _MOST_SOLVED_DAMPING
        if can_solve and changes >= max(_BULK_CHANGES, shard.link_count / 10):
            solve_alone(shard, LIVE_TOLERANCE / 100)
            shard.recompute_residuals()
            self._touched = True

    def step(self, slack: float = 0.0) -> list[Addressed]:
        """One round of pushes, and all that the other shards must hear after it.

        Residuals up to `slack` are parked until `resume`.
        """
        graph, peers = self.shard.graph, self._peers
        absolute = self._relative * NEGLIGIBLE_RANK / 100  # lets ranks that decay towards 0 come to rest
        if not self.ready and not peers.out_of_step():
            self.ready = True
            push.check_all(graph)
        if self.ready:
            push.sweep(graph, self._relative, absolute + slack)
        log_offsets = [partition.offset for partition in self.partitions.values()]
        messages = [
            *self.outflow.updates(Thresholds(self._relative, absolute, slack), log_offsets, peers.owners - peers.owed),
            *self.outflow.wholes(peers.owed),
            *peers.asks(self.outflow.owner),
        ]
        self._touched, peers.owed = False, set()
        return messages

    @property
    def can_publish(self) -> bool:
        """Whether the figures are those of the present state."""
        return self.ready and not self._touched and not self._doubted

    def offsets(self) -> list[int]:
        offsets = {number: partition.offset for number, partition in self.partitions.items()}
        for members, inflow in self._peers.inflows.items():
            offsets.update(zip(members, inflow.log_offsets, strict=True))
        return [offsets[number] for number in range(self.shard.partitions)]

    def received(self) -> Floats:
        """What the other shards give each slot."""
        values = np.zeros(len(self.shard.slots.rank))
        for inflow in self._peers.inflows.values():
            inflow.add_to(values)
        return values

    def exchanged(self) -> Exchanged:
        held = {inflow.sender.epoch: (inflow.received, inflow.size) for inflow in self._peers.inflows.values()}
        return Exchanged(self.outflow.account.sent.tolist(), self.outflow.account.size.tolist(), held)
