"""Who the workers are, as their consumer groups know them."""

from typing import Literal

import msgspec
from aiokafka.coordinator.protocol import ConsumerProtocolMemberMetadata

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
    admin, topics = graph.kafka.admin, graph.topics
    async with graph.kafka.bounded():
        stream, batch = await admin.group_members(topics.stream_group), await admin.group_members(topics.batch_group)
    return [
        *(Member(name, "stream", 1.0, held) for name, _, held in stream),
        *(Member(name, "batch", _decode_capacity(label) if label else 1.0, held) for name, label, held in batch),
    ]
