"""Turns events into batches of changes."""

from collections.abc import Iterable, Iterator

from liverank.event_rows import EventRows
from liverank.events import Event
from liverank.graph.changes import Batch

BATCH_ROWS = 500_000


def event_batches(events: Iterable[Event]) -> Iterator[Batch]:
    """For events that carry their own times."""
    rows = EventRows()
    for event in events:
        rows.add([event], offset=0, timestamp_ms=0)
        if len(rows) >= BATCH_ROWS:
            yield rows.batch()
            rows = EventRows()
    if len(rows):
        yield rows.batch()
