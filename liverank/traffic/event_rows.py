"""Turns visit and search events into columns."""

from collections.abc import Iterator

import numpy as np
from xxhash import xxh3_64_intdigest

from liverank.blocks import Wave
from liverank.events import Search, Visit, event_time_ms
from liverank.graph.changes import Origin
from liverank.names import canonical
from liverank.traffic.blocks import traffic_waves
from liverank.traffic.columns import Searches, Texts, Visits, search_texts, visit_texts

EVENTS_SOURCE = "events "  # and the partition


class TrafficRows:
    """Gathers from the records of one partition of the events topic, in order."""

    def __init__(self, search_sample_rate: float = 1.0) -> None:
        self._rate = search_sample_rate
        self._visits: list[tuple[int, int, int, str, str, str, str]] = []
        self._searches: list[tuple[int, int, int, str, str]] = []

    def add(self, event: Visit | Search, offset: int, index: int, timestamp_ms: int) -> None:
        time_ms = event_time_ms(event, timestamp_ms)
        if isinstance(event, Visit):
            self._visits.append((offset, index, time_ms, *visit_texts(event)))
        # Chosen by its origin, so that an event that is delivered again meets the same fate.
        elif self._rate == 1 or xxh3_64_intdigest(b"%d %d" % (offset, index)) < self._rate * 2**64:
            self._searches.append((offset, index, time_ms, *search_texts(event)))

    def waves(self, partitions: int, events_partition: int) -> Iterator[Wave]:
        source = f"{EVENTS_SOURCE}{events_partition}"
        if self._visits:
            offsets, indexes, times, pages, *others = zip(*self._visits, strict=True)
            written = Texts.of(pages)
            page = written.renamed(map(canonical, written.values))
            visits = Visits(np.array(times, np.int64), page, *map(Texts.of, others))
            yield from traffic_waves(visits, partitions, source, _origin(offsets, indexes))
        if self._searches:
            offsets, indexes, times, queries, visitors = zip(*self._searches, strict=True)
            weight, public = np.full(len(times), 1 / self._rate), np.zeros(len(times), np.bool_)
            searches = Searches(np.array(times, np.int64), Texts.of(queries), Texts.of(visitors), weight, public)
            yield from traffic_waves(searches, partitions, source, _origin(offsets, indexes))


def _origin(offsets: tuple[int, ...], indexes: tuple[int, ...]) -> Origin:
    return Origin(np.array(offsets, np.int64), np.array(indexes, np.int32))
