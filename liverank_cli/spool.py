"""Records that wait on disk until all files have been read, as waves that are each marked as traffic or not."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO

from liverank.arrays import joined
from liverank.blocks import Wave, waves
from liverank.errors import UnavailableError
from liverank.files.traffic import TrafficBatch
from liverank.gathering import gathered
from liverank.graph.changes import REMOVE, UNLINK, Batch, Changes
from liverank.graph.index import Index
from liverank.graph.name_table import NameTable
from liverank.kafka.graphs import KafkaGraph
from liverank.traffic.blocks import traffic_waves

_BATCH_ROWS = 400_000  # smaller batches repeat more names, and wait for the broker more often


class Spool:
    def __init__(self, file: IO[bytes], partitions: int) -> None:
        self._file, self._partitions = file, partitions
        self.names = NameTable()
        self.count = 0
        self.has_traffic = False

    def add_changes(self, parts: Iterable[Changes]) -> None:
        for group in gathered(parts, lambda changes: len(changes.action), lambda: _BATCH_ROWS):
            changes = joined(group)
            group.clear()
            self._add_batch(changes)

    def add_traffic(self, batch: TrafficBatch) -> None:
        self.has_traffic = True
        self._add(traffic_waves(batch.rows, self._partitions, batch.source, batch.origin), is_traffic=True)

    def rewind(self) -> None:
        self._file.seek(0)

    def _add_batch(self, changes: Changes) -> None:
        """The service drops unused names, so each batch brings all of its own."""
        mentioned, is_named = Index(), (changes.action != UNLINK) & (changes.action != REMOVE)
        for ids in (changes.source, changes.target):
            mentioned.numbers(ids[is_named])
        batch = Batch(changes, mentioned.keys, self.names.of(mentioned.keys))
        self._add(waves(batch, self._partitions), is_traffic=False)

    def _add(self, cut: Iterator[Wave], is_traffic: bool) -> None:
        for wave in cut:
            pickle.dump((is_traffic, wave), self._file)
            self.count += 1

    async def send_next(self, graph: KafkaGraph) -> None:
        is_traffic, wave = pickle.load(self._file)
        try:
            await (graph.write_traffic if is_traffic else graph.write_log)(wave)
        except UnavailableError as error:
            raise UnavailableError(f"{error}. Some rows may have been taken; it is safe to ingest again") from error
