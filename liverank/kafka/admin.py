"""aiokafka's admin client, without its two habits that matter on a shared cluster.

It fetches the metadata of all topics to learn the brokers or one leader, and it gives an empty answer, with no error,
about a group whose coordinator is still loading. None of these calls has a deadline: see `Kafka.bounded`.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from aiokafka import OffsetAndMetadata, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata
from aiokafka.errors import LeaderNotAvailableError, for_code
from aiokafka.protocol.admin import DeleteRecordsRequest, DescribeGroupsRequest
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.metadata import MetadataRequest

_PAUSE_S = 0.05


class GroupMember(NamedTuple):
    """While its group is sharing out the partitions, it has no label and none of them."""

    name: str
    label: bytes  # what its assignor has said of it
    partitions: list[int]


class Admin(AIOKafkaAdminClient):  # type: ignore[misc]
    async def brokers(self) -> list[int]:
        return [node for node, *_ in (await self._metadata()).brokers]

    async def group_names(self) -> set[str]:
        return {name for name, *_ in await self.list_consumer_groups(await self.brokers())}

    async def group_members(self, group: str) -> list[GroupMember]:
        """One group at a time: aiokafka misreads an answer that describes several."""
        while True:
            reply = await self._send_request(DescribeGroupsRequest([group]), await self.find_coordinator(group))
            (described,) = reply.to_object()["groups"]
            if await _is_final(described["error_code"], group):
                return sorted(map(_member, described["members"]), key=lambda member: member.name)

    async def group_offsets(self, group: str) -> dict[TopicPartition, OffsetAndMetadata]:
        while True:
            reply = await self._send_request(OffsetFetchRequest(group, None), await self.find_coordinator(group))
            rows = [(topic, *row) for topic, partitions in reply.topics for row in partitions]
            if await _is_final(reply.error_code or next((code for *_, code in rows if code), 0), group):
                return {TopicPartition(topic, n): OffsetAndMetadata(offset, note) for topic, n, offset, note, _ in rows}

    async def delete_before(self, topic: str, offsets: Mapping[int, int]) -> None:
        await self._metadata(topic)
        by_leader = defaultdict(list)
        for partition, offset in offsets.items():
            leader = self._client.cluster.leader_for_partition(TopicPartition(topic, partition))
            by_leader[leader].append((partition, offset))
        for leader, cuts in by_leader.items():
            if leader in (None, -1):
                raise LeaderNotAvailableError(topic)
            reply = await self._send_request(DeleteRecordsRequest([(topic, cuts)], self._request_timeout_ms), leader)
            if code := next((code for _, partitions, *_ in reply.topics for _, _, code, *_ in partitions if code), 0):
                raise for_code(code)(topic)

    async def _metadata(self, *topics: str) -> Any:
        reply = await self._send_request(MetadataRequest(list(topics), allow_auto_topic_creation=False))
        self._client.cluster.update_metadata(reply)
        return reply


async def _is_final(code: int, group: str) -> bool:
    """If it is not, pauses for another try."""
    if code and not for_code(code).retriable:
        raise for_code(code)(group)
    if code:
        await asyncio.sleep(_PAUSE_S)
    return not code


def _member(described: dict[str, Any]) -> GroupMember:
    metadata, assignment = described["member_metadata"], described["member_assignment"]
    label = ConsumerProtocolMemberMetadata.decode(metadata).user_data if metadata else b""
    places = ConsumerProtocolMemberAssignment.decode(assignment).partitions() if assignment else []
    return GroupMember(described["client_id"], label, sorted({place.partition for place in places}))
