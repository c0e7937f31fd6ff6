"""The log and the drivers without any server."""

import asyncio
import json
from types import SimpleNamespace

from batch.pagerank import rank_shards
from liverank.blocks import LogRecord, waves
from liverank.event_rows import EventRows
from liverank.events import parse_valid_record
from liverank.graph.model import Model
from liverank.graph.shard import Shard
from liverank.partition import Partition


def rows_of(events, first_offset=0, time_ms=0):
    rows = EventRows()
    for offset, event in enumerate(events, first_offset):
        rows.add(parse_valid_record(json.dumps(event).encode()), offset, time_ms)
    return rows


class Log:
    def __init__(self, partitions, model=None):
        self.model = model or Model()
        self.records = [[] for _ in range(partitions)]
        self.events = 0

    def add(self, events, time_ms=0, first_offset=None):
        """With `first_offset`, the events are delivered as if from there in the events topic."""
        start = self.events if first_offset is None else first_offset
        self.events = max(self.events, start + len(events))
        if rows := rows_of(events, start, time_ms):
            for wave in waves(rows.batch(), len(self.records), 0, rows.origin()):
                for number, value in wave:
                    self.records[number].append(LogRecord(len(self.records[number]), time_ms, value))
        return self

    def partition(self, number, saved=None):
        partition = Partition(self.model, number, len(self.records), saved)
        partition.read(self.records[number])
        return partition

    def shared(self, numbers, base=None):
        """These partitions in one shard."""
        shard, count = Shard(self.model, numbers, len(self.records)), len(self.records)
        return [Partition(self.model, number, count, base and base[number], shard) for number in numbers]

    def partitions(self):
        return [self.partition(number) for number in range(len(self.records))]


def ranks_of(partitions):
    ranks = {}
    for partition in partitions:
        shard, pages = partition.shard, partition.shard.pages(partition.number)
        ranks |= zip(
            (name.decode() for name in partition.names.of(shard.ids[pages])), shard.slots.rank[pages], strict=True
        )
    total = sum(ranks.values())
    return {page: rank / total for page, rank in ranks.items()}


def solve_in_lockstep(partitions, tolerance=1e-6):
    """The batch job as one worker that holds every partition runs it, when nothing crosses the broker."""

    async def exchange(kind, blocks):
        return {receiver: [blocks[sender][receiver] for sender in sorted(blocks)] for receiver in blocks}

    async def report(*_):
        pass

    shards = {partition.number: partition.shard for partition in partitions}
    return asyncio.run(rank_shards(SimpleNamespace(exchange=exchange), shards, tolerance, report))
