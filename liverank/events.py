"""The public JSON events, and what makes one valid. docs/events.md describes them for producers."""

import re
import time
from datetime import UTC, datetime
from functools import lru_cache
from ipaddress import ip_address
from typing import Annotated

import msgspec
from msgspec import Meta, Raw

from liverank.errors import InputError
from liverank.json_shape import TOO_DEEP, check_density, check_nesting, why_not_json
from liverank.limits import (
    MAX_FUTURE_MS,
    MAX_LABEL_LENGTH,
    MAX_LINKS_PER_EVENT,
    MAX_NAME_LENGTH,
    MAX_NESTING,
    MAX_WEIGHT,
)

_SMALLEST_MS = 1e11  # as seconds this is in the year 5138, as milliseconds in 1973

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)] | int
Label = Annotated[str, Meta(min_length=1, max_length=MAX_LABEL_LENGTH)]
Visitor = Label | int
Weight = Annotated[float, Meta(ge=0, le=MAX_WEIGHT)]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def iso_time(time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time_ms(value: str | float) -> int:
    """From ISO 8601 (UTC unless it says otherwise), Unix seconds or Unix milliseconds."""
    if isinstance(value, str):
        if value.isdecimal() and len(value) > len("20270102"):  # Python would find a date in some of these
            raise ValueError(f"`time` must be ISO 8601 or a number without quotes, not {value[:50]!r}")
        if value[10:11] in ("+", "-") and value[4] == "-":  # and would take this zone for a time of day
            raise ValueError(f"`time` needs a T and a time of day after its date, which {value[:50]!r} lacks")
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"`time` must be ISO 8601 or a number, not {value[:50]!r}") from None
        time_ms = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000
    else:
        time_ms = value if value >= _SMALLEST_MS else value * 1000
    if time_ms < 0:
        raise ValueError(f"`time` {value} is before 1970")
    if time_ms > now_ms() + MAX_FUTURE_MS:
        raise ValueError(f"`time` {value} is more than a day in the future")
    return round(time_ms)


@lru_cache(65_536)
def canonical_address(text: str) -> str:
    """One spelling for each address, so that it counts as one visitor."""
    try:
        address = ip_address(text)
    except ValueError:
        raise ValueError(f"`ip` must be an IPv4 or IPv6 address, not {text[:50]!r}") from None
    return str(getattr(address, "ipv4_mapped", None) or address)


class _Event(msgspec.Struct, tag_field="type", forbid_unknown_fields=True, kw_only=True, gc=False):
    time: str | float | None = None
    meta: Raw = None  # type: ignore[assignment]  # left as text, which costs no time or memory

    def __post_init__(self) -> None:
        if self.time is not None:
            parse_time_ms(self.time)
        if self.meta is not None and len(self.meta) > 2 * MAX_NESTING:
            check_nesting(bytes(self.meta))


class Link(_Event, tag="link"):
    """Adds a link, or sets its weight again."""

    source: Name
    target: Name
    weight: Weight = 1.0
    nofollow: bool = False


class Unlink(_Event, tag="unlink"):
    """Deletes a link, if it is there."""

    source: Name
    target: Name


class OutLink(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    target: Name
    weight: Weight = 1.0
    nofollow: bool = False


class Page(_Event, tag="page"):
    """Declares a page. With `links`, replaces all of its out-links."""

    page: Name
    links: Annotated[list[Name | OutLink], Meta(max_length=MAX_LINKS_PER_EVENT)] | None = None


class Remove(_Event, tag="remove"):
    """Drops a page's out-links and its declaration. Links to it stay."""

    page: Name


class Visit(_Event, tag="visit"):
    """One view of a page. Without `visitor`, the address is the visitor."""

    page: Name
    visitor: Visitor | None = None
    ip: Label | None = None
    segment: Label | None = None

    def __post_init__(self) -> None:
        _Event.__post_init__(self)
        if self.ip is not None:
            canonical_address(self.ip)
        elif self.visitor is None:
            raise ValueError("a visit needs `visitor` or `ip`")


class Search(_Event, tag="search"):
    query: Label
    visitor: Visitor | None = None

    def __post_init__(self) -> None:
        _Event.__post_init__(self)
        if self.query.isspace():
            raise ValueError("`query` is blank")


GraphEvent = Link | Unlink | Page | Remove
Event = GraphEvent | Visit | Search

_JSON_ERRORS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_decode_event = msgspec.json.Decoder(Event).decode
_decode_record = msgspec.json.Decoder(Event | list[Event]).decode
_decode_array = msgspec.json.Decoder(list[Raw]).decode
_decode_values = msgspec.json.Decoder(Raw).decode_lines


def subject_of(event: Event) -> str:
    """What the event must keep its order with: the page whose links it changes, as it was written."""
    if isinstance(event, Search):
        return event.query
    return str(event.source if isinstance(event, Link | Unlink) else event.page)


def event_time_ms(event: Event, record_time_ms: int) -> int:
    return record_time_ms if event.time is None else parse_time_ms(event.time)


def parse_event(text: bytes) -> Event:
    try:
        event: Event = _decode_event(text)
    except _JSON_ERRORS as error:
        raise InputError(str(error)) from None
    return event


def parse_valid_record(value: bytes) -> list[Event] | None:
    """The quick way through a record: all of its events, or None if anything in it is wrong."""
    try:
        events = _decode_record(value)
    except _JSON_ERRORS:
        return None
    return events if type(events) is list else [events]


def split_events(text: bytes) -> list[bytes]:
    """The text of each event in a JSON value, an array of them, or JSON Lines of either."""
    check_density(text)
    try:
        values = [bytes(value) for value in _decode_values(text)]
        return [bytes(item) for value in values for item in (_decode_array(value) if value[:1] == b"[" else [value])]
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except _JSON_ERRORS as error:
        place = re.search(r"\(byte (\d+)\)", why := why_not_json(text, error))
        line = text.count(b"\n", 0, int(place[1]) if place else len(text.rstrip())) + 1
        raise InputError(
            f"{why}, in line {line}" if line > 1 and isinstance(error, msgspec.DecodeError) else why
        ) from None
