"""The definition topic: what a graph was created with, and notes that hold for the rest of its life.

Records without a key are the chunks of proposed definitions. One with a key is a note, such as a topic's id under the
topic's name. Of the definitions, and of the notes under one key, the first stands.
"""

from typing import NamedTuple

from liverank.codec import Decoder, encode
from liverank.definition import Definition, decode_definition
from liverank.kafka.chunks import Assembler
from liverank.kafka.client import Kafka
from liverank.kafka.topics import Topics

_decode_note = Decoder[bytes](bytes)


class Origins(NamedTuple):
    definition: Definition | None
    notes: dict[str, bytes]


async def read_origins(kafka: Kafka) -> Origins:
    topic = Topics(kafka.service.graph).definition
    (end,) = await kafka.end_offsets(topic, 1)
    definition, notes, assembler = None, dict[str, bytes](), Assembler()
    async for _, records in kafka.read(topic, {0: range(end)}):
        for record in records:
            if record.key:
                notes.setdefault(record.key.decode(), _decode_note(record.value))
            elif definition is None and (whole := assembler.add(record.value)):
                definition = decode_definition(whole)
    return Origins(definition, notes)


async def write_note(kafka: Kafka, key: str, note: bytes = b"") -> None:
    await kafka.send(Topics(kafka.service.graph).definition, [(0, encode(note))], key.encode())
