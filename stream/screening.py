"""Sorts the records of the events topic into rows for the log and dead letters."""

from collections.abc import Iterable

from aiokafka import ConsumerRecord

from liverank.errors import InputError
from liverank.event_rows import EventRows
from liverank.events import Event, GraphEvent, iso_time, now_ms, parse_event, parse_valid_record, split_events
from liverank.kafka.dead_letters import dead_letter
from liverank.kafka.unpacking import why_too_large
from liverank.limits import MAX_BODY_BYTES, MAX_FUTURE_MS

_NO_KEY = "with several event partitions, a change to the graph needs its source page as its key, to keep its order"


def screen(
    records: Iterable[ConsumerRecord], needs_key: bool, search_sample_rate: float
) -> tuple[EventRows, list[bytes]]:
    rows, letters = EventRows(search_sample_rate), list[bytes]()
    now = now_ms()

    def refuse(record: ConsumerRecord, reason: str, index: int | None, value: bytes | None) -> None:
        letters.append(dead_letter(reason, (record.partition, record.offset, index), iso_time(now), value))

    def salvage(record: ConsumerRecord, unordered: bool) -> list[Event]:
        """The good events of a record that has something wrong."""
        try:
            texts = split_events(record.value)
        except InputError as error:
            refuse(record, str(error), None, record.value)
            return []
        events = []
        for index, text in enumerate(texts):
            try:
                event = parse_event(text)
                if unordered and isinstance(event, GraphEvent):
                    raise InputError(_NO_KEY)
                events.append(event)
            except InputError as error:
                refuse(record, str(error), index if len(texts) > 1 else None, text)
        return events

    for record in records:
        if record.serialized_value_size > MAX_BODY_BYTES:
            refuse(record, why_too_large(record), None, record.value)
        elif not record.value or record.value.isspace():
            refuse(record, "the record has no value", None, record.value)
        elif record.timestamp > now + MAX_FUTURE_MS:
            refuse(record, f"the record's timestamp {record.timestamp} is over a day in the future", None, record.value)
        else:
            unordered = needs_key and not record.key
            events = None if unordered else parse_valid_record(record.value)
            rows.add(salvage(record, unordered) if events is None else events, record.offset, record.timestamp)
    return rows, letters
