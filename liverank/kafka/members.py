"""Who the workers are, as their consumer groups know them."""

from typing import Literal

import msgspec
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata

from liverank.codec import Decoder, encode
from liverank.kafka.graphs import KafkaGraph

_decode_capacity = Decoder[float](float)


class Member(msgspec.Struct):
    name: str
    role: Literal["stream", "batch"]
    capacity: float
    partitions: list[int]


def encode_capacity(capacity: float) -> bytes:
    return encode(float(capacity))


def member_capacity(metadata: ConsumerProtocolMemberMetadata) -> float:
    return _decode_capacity(metadata.user_data)


async def list_members(graph: KafkaGraph) -> list[Member]:
    """While a group is sharing out its partitions, its members show none."""
    async with graph.kafka.bounded():
        # One at a time: aiokafka misreads an answer that describes several groups.
        groups = (graph.topics.stream_group, graph.topics.batch_group)
        replies = [reply for group in groups for reply in await graph.kafka.admin.describe_consumer_groups([group])]
    members = []
    for group in (group for reply in replies for group in reply.to_object()["groups"]):
        for described in group["members"]:
            member = Member(described["client_id"], "stream", 1.0, [])
            if group["group"] == graph.topics.batch_group:
                member.role = "batch"
                if metadata := described["member_metadata"]:
                    member.capacity = member_capacity(ConsumerProtocolMemberMetadata.decode(metadata))
            if assignment := described["member_assignment"]:
                places = ConsumerProtocolMemberAssignment.decode(assignment).partitions()
                member.partitions = sorted({place.partition for place in places})
            members.append(member)
    return sorted(members, key=lambda member: (member.role != "stream", member.name))
