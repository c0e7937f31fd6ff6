"""The other live shards, as one of them knows them: who holds each partition, and what each gives."""

from liverank.graph.shard import Shard
from stream.inflow import Inflow
from stream.messages import Addressed, Ask, Message, Owner, Update


class Peers:
    def __init__(self, shard: Shard) -> None:
        self.owners: set[Owner] = set()  # those that no later claim is known to have overtaken
        self.inflows: dict[tuple[int, ...], Inflow] = {}  # by the sender's partitions
        self.owed: set[Owner] = set()  # who must be sent the whole vector
        self.to_ask: set[int] = set()
        self._shard = shard
        self._foreign = set(range(shard.partitions)) - set(shard.held)
        self._newest_epochs = [-1] * shard.partitions
        self._answered: dict[Owner, int] = {}
        self._serial = 0

    @property
    def complete(self) -> bool:
        """Whether there is a vector from every other partition."""
        return sum(map(len, self.inflows)) == len(self._foreign)

    def out_of_step(self) -> set[int]:
        return self._foreign.difference(*(members for members, inflow in self.inflows.items() if inflow.in_step))

    def start_afresh(self) -> None:
        """For when messages may have been lost in either direction."""
        self.owed = set(self.owners)
        for inflow in self.inflows.values():
            inflow.in_step = False
        self.to_ask |= self._foreign

    def asks(self, asker: Owner) -> list[Addressed]:
        numbers, self.to_ask = sorted(self.to_ask), set()
        self._serial += 1
        return [(number, Ask(asker, self._serial, self._newest_epochs[number])) for number in numbers]

    def receive(self, message: Message) -> None:
        """The sender must hold none of this shard's partitions."""
        sender = message.sender
        if overtaken := {number for number in sender.members if self._newest_epochs[number] > sender.epoch}:
            self.to_ask |= overtaken  # it may be the rightful owner, overtaken by a stale one, and must hear of that
            return
        if sender not in self.owners:
            self._meet(sender)
        if isinstance(message, Update):
            self._take(message)
        elif message.serial > self._answered.get(sender, 0):
            self._answered[sender] = message.serial
            self.owed.add(sender)

    def _meet(self, owner: Owner) -> None:
        members = set(owner.members)
        self.owners = {other for other in self.owners if members.isdisjoint(other.members)} | {owner}
        self.owed = self.owed & self.owners | {owner}
        self._answered = {other: serial for other, serial in self._answered.items() if other in self.owners}
        for number in members:
            self._newest_epochs[number] = owner.epoch
        for inflow in self.inflows.values():
            inflow.in_step = inflow.in_step and members.isdisjoint(inflow.sender.members)

    def _take(self, update: Update) -> None:
        """Nothing past a gap is applied, since the sender's running total would then hide what was lost."""
        members = update.sender.members
        inflow = self.inflows.get(members)
        if inflow and inflow.sender != update.sender:
            inflow = None
        if update.receivers != self._shard.held or (inflow and update.sequence <= inflow.sequence):
            return
        if update.whole:
            self._swap_in(Inflow(self._shard, update))
        elif inflow and update.sequence == inflow.sequence + 1:
            inflow.apply(update)
        elif inflow and inflow.in_step:
            inflow.in_step = False
            self.to_ask.add(members[0])

    def _swap_in(self, new: Inflow) -> None:
        """The old vectors go after the new one has come, so that pages which both have do not cease to exist."""
        for members in [members for members in self.inflows if not set(members).isdisjoint(new.sender.members)]:
            self.inflows.pop(members).withdraw()
        self.inflows[new.sender.members] = new
