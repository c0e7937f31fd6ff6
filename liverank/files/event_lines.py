"""JSON Lines of the service's events. A line may also hold an array of them, and a file one array over many lines."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from liverank.errors import InputError
from liverank.event_rows import EventRows
from liverank.events import (
    Event,
    Search,
    Visit,
    event_time_ms,
    now_ms,
    parse_event,
    parse_valid_record,
    split_events,
)
from liverank.files.account import skipped_note
from liverank.files.canonical import canonical_names
from liverank.files.source import FileError, Source
from liverank.graph.changes import Batch
from liverank.traffic.columns import search_texts, visit_texts
from liverank.wording import counted

BATCH_CHARACTERS = 4 * 2**20
MAX_DOCUMENT_CHARACTERS = 64 * 2**20

_VISIT = {"time_ms": pl.Int64, "page": pl.String, "visitor": pl.String, "ip": pl.String, "segment": pl.String}
_SEARCH = {"time_ms": pl.Int64, "query": pl.String, "visitor": pl.String}


class EventLines:
    """An event without a time is as new as this reading. Visits and searches gather in `visits` and `searches`."""

    def __init__(self, source: Source, takes_traffic: bool) -> None:
        self._source, self._takes_traffic = source, takes_traffic
        self.read_ms = now_ms()
        self.visits: list[pl.DataFrame] = []
        self.searches: list[pl.DataFrame] = []
        self._counts: Counter[str] = Counter()

    @property
    def has_changes(self) -> bool:
        return bool(self._counts["change to the graph|changes to the graph"])

    def batches(self) -> Iterator[Batch]:
        for events in self._events():
            changes: list[Event] = [event for event in events if not isinstance(event, Visit | Search)]
            self._counts["change to the graph|changes to the graph"] += len(changes)
            if len(changes) < len(events):
                self._gather_traffic(events)
            if changes:
                rows = EventRows()
                rows.add(changes, offset=0, timestamp_ms=self.read_ms)
                yield rows.batch()

    def account(self) -> str:
        traffic = Counter({noun: self._counts[noun] for noun in ("visit", "search|searches")})
        kept = self._counts if self._takes_traffic else self._counts - traffic
        totals = [f"{counted(self._counts.total(), 'event')} read", *(counted(n, noun) for noun, n in (+kept).items())]
        return "; ".join(filter(None, [", ".join(totals), None if self._takes_traffic else skipped_note(traffic)]))

    def _events(self) -> Iterator[list[Event]]:
        first_line = next((line.strip() for line in self._source.first_lines if line.strip()), "}")
        if first_line.endswith(("{", "[", ",")):
            yield self._document()
            return
        first = 1
        for piece in self._source.text(BATCH_CHARACTERS):
            lines = piece.encode(errors="surrogateescape").split(b"\n")[:-1]
            yield [event for number, line in enumerate(lines, first) for event in _line(line, number)]
            first += len(lines)

    def _document(self) -> list[Event]:
        text = next(self._source.text(MAX_DOCUMENT_CHARACTERS))
        if len(text) > MAX_DOCUMENT_CHARACTERS:
            raise FileError("JSON that runs over several lines is read only up to 64 MiB; write one event a line")
        return _parsed(text.encode(errors="surrogateescape"), "")

    def _gather_traffic(self, events: list[Event]) -> None:
        visits = [event for event in events if isinstance(event, Visit)]
        searches = [event for event in events if isinstance(event, Search)]
        self._counts.update({"visit": len(visits), "search|searches": len(searches)})
        if self._takes_traffic:
            rows = pl.DataFrame([(_time_ms(visit), *visit_texts(visit)) for visit in visits], _VISIT, orient="row")
            self.visits.append(rows.with_columns(canonical_names(rows["page"])))
            searched = [(_time_ms(search), *search_texts(search)) for search in searches]
            self.searches.append(pl.DataFrame(searched, _SEARCH, orient="row"))


def _line(line: bytes, number: int) -> list[Event]:
    return parse_valid_record(line) or _parsed(line, f"line {number}: ")


def _parsed(text: bytes, place: str) -> list[Event]:
    """The slow way, which says what is wrong."""
    events: list[Event] = []
    parts: list[bytes] = []
    try:
        parts = split_events(text)
        for part in parts:
            events.append(parse_event(part))
    except InputError as error:
        raise FileError(f"{place}{f'event {len(events) + 1}: ' if len(parts) > 1 else ''}{error}") from error
    return events


def _time_ms(event: Event) -> int | None:
    return None if event.time is None else event_time_ms(event, 0)
