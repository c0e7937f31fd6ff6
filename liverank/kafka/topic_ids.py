"""The id that Kafka gives each topic, which tells it from an earlier one of the same name.

Ids came with version 10 of the Metadata request, in Kafka 2.8. aiokafka stops at version 5, so it is spelt out here.
"""

import struct
from collections.abc import Iterable
from functools import lru_cache
from io import BytesIO
from typing import Any, NamedTuple

from aiokafka.errors import InvalidTopicError, UnknownTopicOrPartitionError, for_code
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema, TaggedFields

from liverank.kafka.client import Kafka

_TEXT, _NODES, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)
_ID = ("id", Schema(("high", Int64), ("low", Int64)))
_BROKER = Schema(("node", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)
_PARTITION = Schema(
    *(("error", Int16), ("number", Int32), ("leader", Int32), ("epoch", Int32)),
    *(("replicas", _NODES), ("in_sync", _NODES), ("offline", _NODES), _TAGS),
)
_TOPIC = Schema(
    *(("error", Int16), ("name", _TEXT), _ID, ("internal", Boolean)),
    *(("partitions", CompactArray(_PARTITION)), ("allowed", Int32), _TAGS),
)


class _Answer(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        *(("throttle_ms", Int32), ("brokers", CompactArray(_BROKER)), ("cluster", _TEXT), ("controller", Int32)),
        *(("topics", CompactArray(_TOPIC)), ("allowed", Int32), _TAGS),
    )

    @classmethod
    def decode(cls, data: BytesIO) -> Any:
        return cls._decoded(data.read())

    @classmethod
    @lru_cache(8)  # each process asks every second, and nearly always hears the same
    def _decoded(cls, data: bytes) -> Any:
        return super().decode(data)


class _Question(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE, FLEXIBLE_VERSION = 3, 10, _Answer, True
    SCHEMA = Schema(
        ("topics", CompactArray(_ID, ("name", _TEXT), _TAGS)),
        *(("create", Boolean), ("with_cluster_rights", Boolean), ("with_topic_rights", Boolean), _TAGS),
    )


class _Metadata(Request[_Question]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, names: Iterable[str]) -> None:
        self._topics = [((0, 0), name, {}) for name in names]  # type: ignore[var-annotated]

    def build(self, question: Any) -> Any:
        return question(self._topics, False, False, False, {})


class Found(NamedTuple):
    id: bytes
    partitions: int
    has_leaders: bool


async def find_topics(kafka: Kafka, names: Iterable[str]) -> dict[str, Found]:
    """Those that exist. Asking creates none, whatever the broker's settings."""
    found = {}
    async with kafka.bounded():
        for error, name, id_, _, partitions, *_ in (await kafka.admin._send_request(_Metadata(names))).topics:
            if not error:
                has_leaders = all(leader >= 0 for _, _, leader, *_ in partitions)
                found[name] = Found(struct.pack(">qq", *id_), len(partitions), has_leaders)
            elif error not in (UnknownTopicOrPartitionError.errno, InvalidTopicError.errno):
                raise for_code(error)(name)
    return found
