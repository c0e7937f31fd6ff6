"""One partition's part in keeping ranks current. It takes records and messages and gives messages, with no I/O.

A shard says nothing until it has read the log as far as it went when the partition was claimed. It pushes nothing until
it also holds every other partition's vector, or it would undo the ranks that it loaded from the base.
"""

from liverank.graph import push
from liverank.graph.model import LIVE_TOLERANCE
from liverank.graph.slots import DISTURBED, PARKED
from liverank.partition import Partition
from liverank.ranking import NEGLIGIBLE_RANK
from liverank.view.layout import Exchanged
from stream.inflow import Inflow
from stream.messages import Ask, Message
from stream.outflow import Outflow, Thresholds


def resting_residual(damping: float) -> float:
    """The fraction of a rank, or of a sent value, that may be left over, for the bound at rest to meet the tolerance.

    Residuals then sum to at most this fraction of all ranks, and unsent values to at most `damping` times that.
    """
    return 0.9 * LIVE_TOLERANCE * (1 - damping) / (2 * (1 + damping))


class LiveShard:
    def __init__(self, partition: Partition) -> None:
        self.partition, self.number = partition, partition.number
        shard = partition.shard
        self.ready = False
        self.superseded = False  # another owner has made a later claim
        self.outflow = Outflow(partition)
        self._inflows = {sender: Inflow(shard) for sender in range(shard.partitions) if sender != self.number}
        self._relative = resting_residual(shard.graph.damping)
        self._log_end = 0
        self._to_ask: set[int] = set()
        self._asked_by: set[int] = set()
        self._touched = False

    @property
    def epoch(self) -> int:
        return self.outflow.epoch

    @property
    def busy(self) -> bool:
        """Whether `step` has anything to do."""
        if self.partition.offset < self._log_end:
            return False
        return self._touched or (self.ready and self.outflow.unsettled) or bool(self._to_ask or self._asked_by)

    def begin_epoch(self, epoch: int, log_end: int) -> None:
        """Starts afresh with all other partitions, since messages may have been lost in either direction."""
        self.outflow.begin_epoch(epoch)
        self._log_end, self.superseded, self._touched = log_end, False, True
        self._asked_by = set(self._inflows)
        for inflow in self._inflows.values():
            inflow.in_step = False
        self.ask_again()

    def ask_again(self) -> None:
        self._to_ask |= {sender for sender, inflow in self._inflows.items() if not inflow.in_step}

    def touch(self) -> None:
        """Says that the partition has read more of the log."""
        self._touched = True

    def resume(self) -> None:
        disturbed = self.partition.shard.graph.marks.disturbed
        disturbed[disturbed == PARKED] = DISTURBED
        self._touched = True

    def receive(self, message: Message) -> None:
        self._touched = True
        if isinstance(message, Ask):
            self._asked_by.add(message.sender)
            self.superseded = self.superseded or message.known_epoch > self.epoch
        elif self._inflows[message.sender].receive(message):
            self._to_ask.add(message.sender)

    def step(self, slack: float = 0.0) -> list[Message]:
        """One round of pushes, and all that the other partitions must hear after it.

        Residuals up to `slack` are parked until `resume`.
        """
        graph = self.partition.shard.graph
        absolute = self._relative * NEGLIGIBLE_RANK / 100  # lets ranks that decay towards 0 come to rest
        if not self.ready and all(inflow.in_step for inflow in self._inflows.values()):
            self.ready = True
            push.check_all(graph)
        if self.ready:
            push.sweep(graph, self._relative, absolute + slack)
        messages: list[Message] = [
            *self.outflow.updates(Thresholds(self._relative, absolute, slack)),
            *self.outflow.wholes(self._asked_by),
            *(Ask(self.number, sender, self._inflows[sender].newest_epoch) for sender in sorted(self._to_ask)),
        ]
        self._touched, self._asked_by, self._to_ask = False, set(), set()
        return messages

    @property
    def can_publish(self) -> bool:
        """Whether the figures are those of the present state."""
        return self.ready and not self._touched

    def offsets(self) -> list[int]:
        offsets = [inflow.log_offset for inflow in self._inflows.values()]
        offsets.insert(self.number, self.partition.offset)
        return offsets

    def exchanged(self) -> Exchanged:
        held = [(inflow.epoch, inflow.received, inflow.size) for inflow in self._inflows.values()]
        held.insert(self.number, (self.epoch, 0.0, 0.0))
        epochs, received, sizes = map(list, zip(*held, strict=True))
        return Exchanged(
            self.outflow.account.sent.tolist(), self.outflow.account.size.tolist(), epochs, received, sizes
        )
