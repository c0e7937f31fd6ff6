"""Shares the shuffle's partitions among batch workers in proportion to their capacities."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import uuid4

from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata

from liverank.kafka.members import encode_capacity, member_capacity


def shares(capacities: Mapping[str, float], partitions: int) -> dict[str, list[int]]:
    """Gives each partition to the worker that would then be least loaded, so the slowest finishes soonest."""
    held: dict[str, list[int]] = {member: [] for member in sorted(capacities)}
    for partition in range(partitions):
        held[min(held, key=lambda member: (len(held[member]) + 1) / capacities[member])].append(partition)
    return held


class CapacityAssignor:
    """An aiokafka assignor. It also hands all members one name for the assignment, by which they know their runs."""

    name = "liverank-capacity"

    def __init__(self, capacity: float, partitions: int) -> None:
        self._capacity, self._partitions = capacity, partitions
        self.assignment = ""

    def metadata(self, topics: Iterable[str]) -> ConsumerProtocolMemberMetadata:
        return ConsumerProtocolMemberMetadata(0, list(topics), encode_capacity(self._capacity))

    def assign(self, _: Any, members: Mapping[str, Any]) -> dict[str, ConsumerProtocolMemberAssignment]:
        held = shares({member: member_capacity(metadata) for member, metadata in members.items()}, self._partitions)
        name = uuid4().hex.encode()
        return {
            member: ConsumerProtocolMemberAssignment(
                0, [(topic, held[member]) for topic in metadata.subscription], name
            )
            for member, metadata in members.items()
        }

    def on_assignment(self, assignment: ConsumerProtocolMemberAssignment) -> None:
        self.assignment = assignment.user_data.decode()
