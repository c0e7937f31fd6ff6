"""Refused events, as JSON that any Kafka client can read."""

import base64

import msgspec

from liverank.kafka.graphs import KafkaGraph

FORMAT_VERSION = 1
_MAX_REASON_LENGTH = 1000
_MAX_VALUE_BYTES = 100_000  # JSON may need six bytes for one


class DeadLetter(msgspec.Struct, omit_defaults=True):
    version: int
    reason: str
    partition: int
    offset: int
    index: int | None  # of the event within its record; None if the whole record was refused
    time: str
    value: str | None
    value_base64: str | None = None  # the exact bytes, where they are not UTF-8
    truncated: bool = False  # the whole of it is in its topic, at this partition and offset
    topic: str | None = None  # a followed topic; None for the events topic


def dead_letter(
    reason: str, origin: tuple[int, int, int | None], time: str, value: bytes | None, topic: str | None = None
) -> bytes:
    letter = DeadLetter(FORMAT_VERSION, reason[:_MAX_REASON_LENGTH], *origin, time, None, topic=topic)
    if value is not None:
        kept = value[:_MAX_VALUE_BYTES]
        letter.value, letter.truncated = kept.decode(errors="replace"), kept != value
        if letter.value.encode() != kept:
            letter.value_base64 = base64.b64encode(kept).decode()
    return msgspec.json.encode(letter)


async def kept_offsets(graph: KafkaGraph) -> range:
    (start,) = await graph.kafka.start_offsets(graph.topics.dead_letters, 1)
    (end,) = await graph.kafka.end_offsets(graph.topics.dead_letters, 1)
    return range(start, end)


async def read_dead_letters(graph: KafkaGraph, limit: int) -> list[DeadLetter]:
    """The newest ones, oldest first. One that a restarted gateway wrote again is listed once."""
    letters = {}
    async for _, records in graph.kafka.read(graph.topics.dead_letters, {0: (await kept_offsets(graph))[-limit:]}):
        for record in records:
            letter = msgspec.json.decode(record.value, type=DeadLetter)
            letters[letter.topic, letter.partition, letter.offset, letter.index] = letter
    return list(letters.values())
