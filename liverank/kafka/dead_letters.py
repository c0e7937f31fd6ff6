"""Refused events, as JSON that any Kafka client can read."""

import base64
from collections.abc import AsyncIterator

import msgspec
from aiokafka import ConsumerRecord

from liverank.codec import FormatError
from liverank.errors import LiverankError
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.replays import Place, read_replayed

FORMAT_VERSION = 1
_MAX_REASON_LENGTH = 1000
_MAX_VALUE_BYTES = 100_000  # JSON may need six bytes for one


class _Versioned(msgspec.Struct):
    version: int


class DeadLetter(_Versioned, omit_defaults=True):
    reason: str
    partition: int
    offset: int
    index: int | None  # of the event within its record; None if the whole record was refused
    time: str
    value: str | None
    value_base64: str | None = None  # the exact bytes, where they are not UTF-8
    truncated: bool = False  # the whole of it is in its topic, at this partition and offset
    topic: str | None = None  # a followed topic; None for the events topic

    @property
    def place(self) -> Place:
        return self.topic, self.partition, self.offset, self.index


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


def letter_in(record: ConsumerRecord) -> DeadLetter:
    what = f"the record at offset {record.offset} of {record.topic}"
    try:
        if (version := msgspec.json.decode(record.value or b"", type=_Versioned).version) != FORMAT_VERSION:
            raise FormatError(what, version, FORMAT_VERSION)
        return msgspec.json.decode(record.value, type=DeadLetter)
    except ValueError as error:
        raise LiverankError(f"{what} is not a dead letter ({error}): only liverank may write there") from None


async def kept_offsets(graph: KafkaGraph) -> range:
    (start,) = await graph.kafka.start_offsets(graph.topics.dead_letters, 1)
    (end,) = await graph.kafka.end_offsets(graph.topics.dead_letters, 1)
    return range(start, end)


async def read_dead_letters(graph: KafkaGraph, limit: int) -> list[DeadLetter]:
    """The newest ones that have not been replayed, oldest first. One that was written twice is listed once."""
    replayed = await read_replayed(graph)
    span = (await kept_offsets(graph))[-limit - len(replayed) :]
    letters = {letter.place: letter async for _, letter in _letters(graph, span) if letter.place not in replayed}
    return list(letters.values())[-limit:]


async def drop_replayed(graph: KafkaGraph) -> None:
    """Deletes the letters before the oldest that is still open, as Kafka can delete only from a topic's start."""
    replayed, span = await read_replayed(graph), await kept_offsets(graph)
    first_open = span.stop
    async for offset, letter in _letters(graph, span):
        if letter.place not in replayed:
            first_open = min(first_open, offset)
    await graph.kafka.delete_before(graph.topics.dead_letters, [first_open])


async def _letters(graph: KafkaGraph, span: range) -> AsyncIterator[tuple[int, DeadLetter]]:
    async for _, records in graph.kafka.read(graph.topics.dead_letters, {0: span}):
        for record in records:
            yield record.offset, letter_in(record)
