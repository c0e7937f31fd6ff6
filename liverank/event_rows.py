"""Turns events into columns of changes."""

import numpy as np

from liverank.events import Event, Link, Name, OutLink, Page, Remove, Unlink, event_time_ms
from liverank.graph.changes import DECLARE, LINK, LISTED, REMOVE, REPLACE, UNLINK, Batch, Changes, Origin
from liverank.names import canonical, page_ids
from liverank.traffic.event_rows import TrafficRows

_ROW = np.dtype([("action", "u1"), ("source", "i4"), ("target", "i4"), ("weight", "f8"), ("time_ms", "i8")])


class _Numbers(dict[Name, int]):
    """Numbers names as they first come, so that each is canonicalised and hashed once."""

    def __missing__(self, name: Name) -> int:
        number = self[name] = len(self)
        return number


def _signed(link: Link | OutLink) -> float:
    return -link.weight if link.nofollow else link.weight


class EventRows:
    """Gathers the records of one partition of the events topic, in order."""

    def __init__(self, search_sample_rate: float = 1.0) -> None:
        self.traffic = TrafficRows(search_sample_rate)
        self._numbers = _Numbers()
        self._rows: list[tuple[int, int, int, float, int]] = []
        self._offsets: list[int] = []
        self._first_rows: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, events: list[Event], offset: int, timestamp_ms: int) -> None:
        numbers, rows = self._numbers, self._rows
        self._offsets.append(offset)
        self._first_rows.append(len(rows))
        for index, event in enumerate(events):
            if isinstance(event, Link):
                rows.append((LINK, numbers[event.source], numbers[event.target], _signed(event), 0))
            elif isinstance(event, Unlink):
                rows.append((UNLINK, numbers[event.source], numbers[event.target], 1.0, 0))
            elif isinstance(event, Page):
                self._add_page(numbers[event.page], event.links, event_time_ms(event, timestamp_ms))
            elif isinstance(event, Remove):
                rows.append((REMOVE, numbers[event.page], numbers[event.page], 1.0, event_time_ms(event, timestamp_ms)))
            else:
                self.traffic.add(event, offset, index, timestamp_ms)

    def batch(self) -> Batch:
        names = [canonical(str(name)).encode() for name in self._numbers]
        ids = page_ids(names)
        rows = np.array(self._rows, _ROW)
        action, weight, time_ms = (rows[column].copy() for column in ("action", "weight", "time_ms"))
        return Batch(Changes(action, ids[rows["source"]], ids[rows["target"]], weight, time_ms), ids, names)

    def origin(self) -> Origin:
        counts = np.diff([*self._first_rows, len(self._rows)])
        rows = np.arange(len(self._rows)) - np.repeat(self._first_rows, counts)
        return Origin(np.repeat(np.array(self._offsets, np.int64), counts), rows.astype(np.int32))

    def _add_page(self, page: int, links: list[Name | OutLink] | None, time_ms: int) -> None:
        numbers, rows = self._numbers, self._rows
        rows.append((DECLARE if links is None else REPLACE, page, page, 1.0, time_ms))
        for link in links or ():
            if isinstance(link, OutLink):
                rows.append((LISTED, page, numbers[link.target], _signed(link), time_ms))
            else:
                rows.append((LISTED, page, numbers[link], 1.0, time_ms))
