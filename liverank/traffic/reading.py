"""Reads one partition of the traffic topic, so that each visit and search comes out once."""

from collections.abc import Iterable, Iterator

from liverank.arrays import select
from liverank.blocks import LogRecord
from liverank.codec import Record
from liverank.graph.changes import unseen_rows
from liverank.traffic.blocks import VisitsBlock, decode_traffic
from liverank.traffic.columns import Searches, Visits

MAX_SOURCES = 100_000  # past this, the file that was ingested longest ago would count again


class SavedReader(Record):
    offset: int
    high_water: dict[str, tuple[int, int]]


class TrafficReader:
    def __init__(self, saved: SavedReader | None = None) -> None:
        self.offset = saved.offset if saved else 0  # the next record to read
        self._high_water = dict(saved.high_water) if saved else {}

    def read(self, records: Iterable[LogRecord]) -> Iterator[Visits | Searches]:
        """Passes over records that it has had, and any gap that expiry has left."""
        for record in records:
            if record.offset < self.offset:
                continue
            self.offset = record.offset + 1
            block = decode_traffic(record.value)
            source = f"{'visits' if isinstance(block, VisitsBlock) else 'searches'} {block.source}"
            unseen, self._high_water[source] = unseen_rows(block.origin, self._high_water.pop(source, None))
            if len(self._high_water) > MAX_SOURCES:
                del self._high_water[next(iter(self._high_water))]
            if unseen is None:
                yield block.rows
            elif unseen.any():
                yield select(block.rows, unseen)

    def save(self) -> SavedReader:
        return SavedReader(self.offset, dict(self._high_water))
