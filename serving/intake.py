"""Checks posted events and puts them on the events topic, as any producer would."""

from collections import defaultdict

from liverank.errors import InputError
from liverank.events import parse_event, split_events, subject_of
from liverank.json_arrays import json_arrays
from liverank.kafka.graphs import KafkaGraph
from liverank.limits import MAX_RECORD_BYTES
from liverank.names import canonical, page_id

_KEY = b"api"  # partitions are chosen here, by source page, but a record without any key would be refused

Checked = list[tuple[str, bytes]]  # each event's source page and its text


def check_events(body: bytes) -> Checked:
    checked = []
    for number, text in enumerate(split_events(body), 1):
        try:
            if len(text) > MAX_RECORD_BYTES:
                raise InputError(f"it is larger than {MAX_RECORD_BYTES:,} bytes")
            checked.append((subject_of(parse_event(text)), text))
        except InputError as error:
            raise InputError(f"event {number} is invalid, so none was accepted: {error}") from None
    return checked


async def send_events(graph: KafkaGraph, events: Checked) -> dict[int, int]:
    """Returns, for each partition written to, the offset after the last record."""
    partitions = graph.definition.event_partitions
    texts = defaultdict(list)
    for source, text in events:
        texts[page_id(canonical(source)) % partitions if partitions > 1 else 0].append(text)
    records = [(partition, record) for partition in texts for record in json_arrays(texts[partition], MAX_RECORD_BYTES)]
    offsets = await graph.kafka.send(graph.topics.events, records, _KEY)
    return {partition: offset + 1 for (partition, _), offset in zip(records, offsets, strict=True)}
