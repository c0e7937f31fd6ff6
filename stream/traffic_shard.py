"""All that the speed layer keeps from one partition of the traffic topic, and its tables in Redis."""

from collections.abc import Iterable

from liverank.blocks import LogRecord
from liverank.codec import Decoder, Record
from liverank.sketches.traffic import SavedTraffic, TrafficSketches
from liverank.traffic.columns import Visits
from liverank.traffic.reading import SavedReader, TrafficReader
from liverank.typeahead.live import LiveQueries, SavedQueries
from liverank.view.layout import Keys
from liverank.view.sketch_tables import QUERIES, TRAFFIC
from liverank.view.store import Write
from stream.sketch_table import SketchTable


class Snapshot(Record):
    """The sketches together with the offset that they reflect, so that nothing is counted twice."""

    reader: SavedReader
    sketches: SavedTraffic
    queries: SavedQueries


decode_snapshot = Decoder[Snapshot](Snapshot)


class TrafficShard:
    deferred = False

    def __init__(self, number: int, partitions: int, keys: Keys, saved: Snapshot | None, kept: range) -> None:
        """`kept` is the offsets that the partition has now. Nothing is published until they have been read."""
        self.reader = TrafficReader(saved.reader if saved else None)
        self.reader.offset = self.saved_offset = max(self.reader.offset, kept.start)
        self._first_end = kept.stop
        self._sketches = TrafficSketches(number, partitions, saved.sketches if saved else None)
        self._queries = LiveQueries(number, partitions, saved.queries if saved else None)
        self._tables = [  # waits go by the last of these
            SketchTable(keys.sketches(QUERIES, number), self._queries),
            SketchTable(keys.sketches(TRAFFIC, number), self._sketches),
        ]
        self.stored: dict[str, bytes | None] = dict.fromkeys(table.key for table in self._tables)

    def read(self, records: Iterable[LogRecord]) -> None:
        for rows in self.reader.read(records):
            if isinstance(rows, Visits):
                self._sketches.add_visits(rows)
            else:
                self._sketches.add_searches(rows)
                self._queries.add_searches(rows)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.reader.save(), self._sketches.save(), self._queries.save())

    def writes(self, instance: str, only_urgent: bool) -> list[Write]:
        if self.reader.offset < self._first_end:
            return []
        writes = (table.write_over(self.stored[table.key], instance, self.reader.offset) for table in self._tables)
        return [write for write in writes if write]
