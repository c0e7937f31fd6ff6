"""From `window`, `until` and `date` to a span of time."""

import datetime
import re
from collections.abc import Sequence

from liverank.errors import InputError
from liverank.events import iso_time, now_ms, parse_time_ms
from liverank.sketches.layout import DAY_MS, HOUR_MS, MINUTE_MS, RETENTION_MS, Description, Span

ALWAYS = Span(0, 2**62)

_UNITS_MS = {"s": 1000, "m": MINUTE_MS, "h": HOUR_MS, "d": DAY_MS, "w": 7 * DAY_MS}
_WINDOW = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)([smhdw])")
_NUMBER = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,9})?")


def span_of(window: str | None = None, until: str | None = None, date: str | None = None) -> Span:
    """A window holds its last moment and not its first."""
    span = ALWAYS
    if window is not None or until is not None:
        end_ms = 1 + (now_ms() if until is None else _moment_ms(until))
        span = Span(0 if window is None else end_ms - _length_ms(window), end_ms)
    return span if date is None else span.within(_day(date))


def retained(span: Span, descriptions: Sequence[Description]) -> Span:
    """The part of it that is kept. If it passes the newest event it ends with that day, so that whole slots fit."""
    newest_ms = max(description.newest_ms for description in descriptions)
    end_ms = (newest_ms // DAY_MS + 1) * DAY_MS if span.end_ms > newest_ms else span.end_ms
    return Span(max(span.start_ms, _oldest_ms(descriptions)), end_ms)


def expiry(span: Span, descriptions: Sequence[Description]) -> list[str]:
    """What to say if the question names a time that is no longer kept. A minute is allowed for clocks that differ."""
    oldest_ms = _oldest_ms(descriptions)
    if span.end_ms <= oldest_ms or 0 < span.start_ms < oldest_ms - MINUTE_MS:
        return [f"only {RETENTION_MS // DAY_MS} days are kept, so nothing before {iso_time(oldest_ms)} is counted"]
    return []


def _oldest_ms(descriptions: Sequence[Description]) -> int:
    return max(max(description.clock_ms for description in descriptions) - RETENTION_MS, 0)


def _length_ms(window: str) -> int:
    length_ms = round(float(found[1]) * _UNITS_MS[found[2]]) if (found := _WINDOW.fullmatch(window)) else 0
    if not length_ms:
        raise InputError(f"`window` must be a length of time such as 90s, 15m, 1h or 7d, not {window[:50]!r}")
    if length_ms > RETENTION_MS:
        raise InputError(f"`window` {window} is longer than the {RETENTION_MS // DAY_MS} days that are kept")
    return length_ms


def _moment_ms(until: str) -> int:
    until = re.sub(r"(:[0-9.]+) (?=[0-9])", r"\1+", until)  # in a URL, the + before a zone means a space
    try:
        return parse_time_ms(float(until) if _NUMBER.fullmatch(until) else until)
    except ValueError as error:
        raise InputError(str(error).replace("`time`", "`until`")) from None


def _day(date: str) -> Span:
    try:
        days = (datetime.date.fromisoformat(date) - datetime.date(1970, 1, 1)).days
    except ValueError:
        raise InputError(f"`date` must be a day such as 2027-01-02, not {date[:50]!r}") from None
    return Span(days * DAY_MS, (days + 1) * DAY_MS)
