"""All that follows from one partition of the log, up to some offset. Both layers read the log into this."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from liverank.arrays import joined
from liverank.blocks import ChangesBlock, LogRecord, NamesBlock, decode_block
from liverank.codec import Record, check_rows
from liverank.errors import LiverankError
from liverank.gathering import gathered
from liverank.graph.admission import Admission, Versions
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.graph.shard import SavedShard, Shard
from liverank.link_tally import Gains, HostLinks, LinkTally
from liverank.names import Names, page_id, page_ids
from liverank.naming import Naming, SavedNaming
from liverank.record_checks import check_names, check_shard
from liverank.sketches.links import LinkSketches, SavedLinks

__all__ = ["LogRecord", "Partition", "SavedPartition", "read_together"]

_ROWS_AT_ONCE = 200_000


class SavedPartition(Record):
    """One partition of a base."""

    offset: int
    clock_ms: int
    shard: SavedShard
    naming: SavedNaming
    high_water: dict[int, tuple[int, int]]
    versions: Versions
    links: SavedLinks

    def __post_init__(self) -> None:
        check_shard(self.shard)
        check_names(self.names)
        check_rows(self.names.ids, self.naming.in_use)

    @property
    def names(self) -> Names:
        return self.naming.names


class _Taken(NamedTuple):
    partition: "Partition"
    changes: Changes
    time_ms: int


class Partition:
    def __init__(
        self,
        model: Model,
        number: int,
        partitions: int,
        saved: SavedPartition | None = None,
        shard: Shard | None = None,
    ) -> None:
        """Partitions that one worker holds may share a shard."""
        self.number = number
        self.shard = shard or Shard(model, number, partitions)
        self.names = Naming(saved.naming if saved else None)
        self.links = LinkTally(LinkSketches(number, partitions, saved.links if saved else None))
        if saved:
            self.offset, self.clock_ms = saved.offset, saved.clock_ms
            self.shard.load(saved.shard)
            self._admission = Admission(saved.high_water, saved.versions)
        else:
            self.offset = self.clock_ms = 0  # the next record to read, and the time of the newest so far
            seeds = [name.encode() for name in model.seeds if page_id(name) % partitions == number]
            self._add_names(Names.of(page_ids(seeds), seeds))
            self._admission = Admission()

    def read(self, records: Iterable[LogRecord]) -> None:
        """Applies records in log order, passing over those that it has had."""
        read_together([(self, records)])

    def would_skip(self, records: Sequence[LogRecord]) -> bool:
        """Whether some are missing before these or among them, as when the log is trimmed past a reader."""
        return records[0].offset > self.offset or records[-1].offset - records[0].offset >= len(records)

    def read_names(self, records: Iterable[LogRecord]) -> None:
        """Takes only the names from records past the offset, and stays at the offset."""
        for record in records:
            block = decode_block(record.value)
            if isinstance(block, NamesBlock):
                self._take_names(block, record.offset)

    def drop_unused_names(self, attempt: int) -> None:
        """For a batch run, once the other partitions have said which pages they link to, and before it saves."""
        self.names.drop_unused(self.shard.ids[self.shard.pages(self.number)], attempt, self.clock_ms)

    def save(self) -> SavedPartition:
        high_water, versions = self._admission.high_water, self._admission.versions(self.clock_ms)
        shard, links = self.shard.save(self.number), self.links.sketches().save()
        return SavedPartition(self.offset, self.clock_ms, shard, self.names.save(), high_water, versions, links)

    def move_to(self, shard: Shard) -> None:
        """Leaves behind what it still had of pages that have gone, except for their names."""
        shard.load(self.shard.save(self.number))
        self.shard = shard
        self._admission = Admission(self._admission.high_water, self._admission.versions(self.clock_ms))

    def _take(self, records: Iterable[LogRecord]) -> Iterator[_Taken]:
        """Applies all but the changes."""
        for record in records:
            if record.offset > self.offset:
                raise LiverankError(f"the log's partition {self.number} skips from {self.offset} to {record.offset}")
            if record.offset == self.offset:
                self.offset += 1
                self.clock_ms = max(self.clock_ms, record.timestamp)
                block = decode_block(record.value)
                if isinstance(block, NamesBlock):
                    self._take_names(block, record.offset)
                    self.names.hold(block, self.clock_ms)
                elif isinstance(block, ChangesBlock):
                    yield _Taken(self, self._admit(block), record.timestamp)
                else:
                    self.links.add(HostLinks(block.source_hosts, block.target_hosts))

    def _take_names(self, block: NamesBlock, offset: int) -> None:
        self._add_names(block.names)
        self.names.through = max(self.names.through, offset + 1)

    def _add_names(self, names: Names) -> None:
        known = len(self.names)
        self.names.add(names)
        self.links.add(self.names.all(known))

    def _admit(self, block: ChangesBlock) -> Changes:
        changes = block.changes
        if block.origin is not None:
            changes = self._admission.unseen(changes, block.events_partition, block.origin)
        return self._admission.current(changes, self.clock_ms)


def read_together(logs: Iterable[tuple[Partition, Iterable[LogRecord]]]) -> int:
    """For partitions that share a shard. Returns the number of changes.

    A fold costs nearly as much for a few rows as for hundreds.
    """
    blocks = (taken for partition, records in logs for taken in partition._take(records))
    return sum(map(_apply, gathered(blocks, lambda taken: len(taken.changes.action), lambda: _ROWS_AT_ONCE)))


def _apply(blocks: list[_Taken]) -> int:
    is_new, end = blocks[0].partition.shard.apply(joined([block.changes for block in blocks])), 0
    for partition, changes, time_ms in blocks:
        start, end = end, end + len(changes.action)
        targets = changes.target[is_new[start:end]]
        partition.links.add(Gains(targets, np.full(len(targets), time_ms)))
    return end
