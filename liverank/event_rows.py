"""Turns events into columns of changes."""

from collections import defaultdict
from itertools import count

import numpy as np

from liverank.events import Event, Link, Name, OutLink, Page, Remove, Search, Unlink, Visit, event_time_ms
from liverank.graph.changes import DECLARE, LINK, LISTED, REMOVE, REPLACE, UNLINK, Batch, Changes, Origin
from liverank.names import page_ids
from liverank.plain_names import make_canonical
from liverank.traffic.event_rows import TrafficRows

_COLUMNS = len(Changes._fields)


def _signed(link: Link | OutLink) -> float:
    return -abs(link.weight) if link.nofollow else abs(link.weight)  # JSON has a -0


class EventRows:
    """Gathers the records of one partition of the events topic, in order."""

    def __init__(self, search_sample_rate: float = 1.0) -> None:
        self.traffic = TrafficRows(search_sample_rate)
        # Names are numbered as they first come, so that each is canonicalised and hashed once.
        self._numbers: defaultdict[Name, int] = defaultdict(count().__next__)
        self._cells: list[float] = []  # the columns of `Changes`, row after row; a double holds any of them exactly
        self._records: list[int] = []  # each one's offset, and then its first cell

    def __len__(self) -> int:
        return len(self._cells) // _COLUMNS

    def add(self, events: list[Event], offset: int, timestamp_ms: int) -> None:
        numbers, cells = self._numbers, self._cells
        self._records += offset, len(cells)
        for index, event in enumerate(events):
            if type(event) is Link:
                cells += LINK, numbers[event.source], numbers[event.target], _signed(event), 0
            elif type(event) is Unlink:
                cells += UNLINK, numbers[event.source], numbers[event.target], 1.0, 0
            elif isinstance(event, Page):
                self._add_page(numbers[event.page], event.links, event_time_ms(event, timestamp_ms))
            elif isinstance(event, Remove):
                cells += REMOVE, numbers[event.page], numbers[event.page], 1.0, event_time_ms(event, timestamp_ms)
            elif isinstance(event, Visit | Search):
                self.traffic.add(event, offset, index, timestamp_ms)

    def batch(self) -> Batch:
        make_canonical(names := list(map(str.encode, map(str, self._numbers))))
        ids = page_ids(names)
        action, source, target, weight, time_ms = (
            np.fromiter(self._cells, "f8", len(self._cells)).reshape(-1, _COLUMNS).T
        )
        ends = ids[source.astype(np.int64)], ids[target.astype(np.int64)]
        return Batch(Changes(action.astype(np.uint8), *ends, weight.copy(), time_ms.astype(np.int64)), ids, names)

    def origin(self) -> Origin:
        offsets, first_cells = np.fromiter(self._records, np.int64, len(self._records)).reshape(-1, 2).T
        first_rows = first_cells // _COLUMNS
        counts = np.diff(first_rows, append=len(self))
        rows = np.arange(len(self)) - np.repeat(first_rows, counts)
        return Origin(np.repeat(offsets, counts), rows.astype(np.int32))

    def _add_page(self, page: int, links: list[Name | OutLink] | None, time_ms: int) -> None:
        numbers, cells = self._numbers, self._cells
        cells += DECLARE if links is None else REPLACE, page, page, 1.0, time_ms
        for link in links or ():
            if isinstance(link, OutLink):
                cells += LISTED, page, numbers[link.target], _signed(link), time_ms
            else:
                cells += LISTED, page, numbers[link], 1.0, time_ms
