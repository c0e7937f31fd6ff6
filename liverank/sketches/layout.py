"""How a partition's sketches are stored: as fields of bytes, the same in the worker, in Kafka and in Redis.

A field's number is its kind (8 bits), its UTC day (20), its part (35), and a bit that marks a tail. What grows by
small steps is added to the short tail and only now and then folded into the head, so a step rewrites little.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from liverank.codec import Decoder, Record

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
RETENTION_MS = 30 * DAY_MS

TIMELESS = 2**20 - 1  # the day of a field that never expires
TAIL = 1
SEEN_ERROR_RATE = 0.001  # half for the pages of links and half for those of visits
SEEN_CHUNK_WORDS = 64
LABEL_PARTS = 64
KEYED_PARTS = 64
# So many of a partition's newest visits displace no others from its sliding sketch. A window can then end before them,
# as every window does while some producer's clock is fast.
LOOSE_MARKS = 32_768


class Kind(IntEnum):
    SEEN = 1  # chunks of the Bloom filter, with the layer in place of the day
    HOST_PAGES = 2  # keyed.py
    LINKING_HOSTS = 3
    RECENT_VISITORS = 4  # the marks of a sliding HyperLogLog
    SLOT_VISITORS = 5  # a HyperLogLog for each day and hour
    BY_PAGE = 6  # ledger.py
    BY_HOST = 7
    BY_ADDRESS = 8
    SEGMENT_LABELS = 9  # labels.py
    HOST_LABELS = 10
    ADDRESS_LABELS = 11
    TOP_VISITS = 12  # trend.py
    TOP_VISITORS = 13
    TOP_SEARCHES = 14
    TOP_LINKS = 15


LABEL_KINDS = (Kind.SEGMENT_LABELS, Kind.HOST_LABELS, Kind.ADDRESS_LABELS)


class Description(Record):
    newest_ms: int = 0
    clock_ms: int = 0  # the newest event's time, but never ahead of the wall clock; retention runs back from it
    seen_layers: list[tuple[int, int]] = []  # noqa: RUF012  # words and probes


decode_description = Decoder[Description](Description)


class Span(NamedTuple):
    start_ms: int
    end_ms: int  # the first moment after it

    def within(self, other: "Span") -> "Span":
        return Span(max(self.start_ms, other.start_ms), min(self.end_ms, other.end_ms))

    def covers(self, other: "Span") -> bool:
        return self.start_ms <= other.start_ms and other.end_ms <= self.end_ms

    def slots(self, unit_ms: int) -> list["Span"]:
        """The whole days, hours or minutes that it touches."""
        starts = range(self.start_ms - self.start_ms % unit_ms, self.end_ms, unit_ms)
        return [Span(start, start + unit_ms) for start in starts if self.start_ms < self.end_ms]

    def tiles(self, minutes_from_ms: float = float("inf")) -> Iterator["Span"]:
        """The fewest slots that cover it. Only those at its two ends may stick out."""
        for day in self.slots(DAY_MS):
            if self.covers(day):
                yield day
                continue
            for hour in self.within(day).slots(HOUR_MS):
                whole = self.covers(hour) or hour.start_ms < minutes_from_ms
                yield from [hour] if whole else self.within(hour).slots(MINUTE_MS)


def field(kind: Kind, part: Any = 0, day: Any = TIMELESS) -> Any:
    """Of numbers, or of arrays of them."""
    return kind.value << 56 | day << 36 | part << 1


def kind_of(number: int) -> int:
    return number >> 56


def day_of(number: Any) -> Any:
    return number >> 36 & TIMELESS


def slot_field(kind: Kind, slot: Span) -> int:
    """Of a day, an hour or a minute. Its part is its length and its start within the day, in minutes."""
    part = (slot.end_ms - slot.start_ms) // MINUTE_MS << 11 | slot.start_ms % DAY_MS // MINUTE_MS
    return int(field(kind, part, slot.start_ms // DAY_MS))


def slot_of(number: int) -> Span:
    start_ms = day_of(number) * DAY_MS + (number >> 1 & 2047) * MINUTE_MS
    return Span(start_ms, start_ms + (number >> 12 & 2047) * MINUTE_MS)


def fingerprint(ids: Any) -> Any:
    """32 bits of an id, or of each in an array. Only the id 0, which stands for none, gives 0."""
    top = ids >> 32
    return top + ((top == 0) & (ids != 0))


def part_of(ids: Any, parts: int) -> Any:
    """From bits that neither the fingerprint nor the partition has used."""
    return (ids >> 16 & 0xFFFF) % parts
