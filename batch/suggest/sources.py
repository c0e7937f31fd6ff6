"""What one partition has to suggest: its queries by their faded counts, or its best pages by their ranks."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from batch.priority import Priority
from batch.suggest.job import BuildStarted
from liverank.blocks import LogRecord
from liverank.codec import Decoder, Record, encode
from liverank.graph.name_table import NameTable
from liverank.kafka.bases import read_base
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.snapshots import read_snapshots, write_snapshot
from liverank.names import rows_by_partition
from liverank.partition import SavedPartition
from liverank.traffic.columns import Searches
from liverank.traffic.reading import SavedReader, TrafficReader
from liverank.typeahead.counts import Counts, SavedCounts
from liverank.typeahead.sections import SUGGESTIONS
from liverank.typeahead.topics import SuggestTopics

MAX_PAGES = 200_000  # in equal shares from the partitions, among which pages are spread at random
MAX_PAGE_LENGTH = 500  # characters; a longer name is never suggested


class Saved(Record):
    """Counts go with the offset that they reflect, so an attempt that is cut short counts nothing twice."""

    reader: SavedReader
    counts: SavedCounts


class Scale(NamedTuple):
    """What the other partitions need to know to make their weights comparable with this one's."""

    newest_ms: int = 0
    total_rank: float = 0.0


class Source(NamedTuple):
    suggestions: pl.DataFrame
    scale: Scale


_decode = Decoder[Saved](Saved)


async def count_queries(graph: KafkaGraph, started: BuildStarted, number: int, priority: Priority) -> Source:
    """Adds the searches up to the cut to the last counts, and saves the outcome. A query's are all in one partition."""
    kafka, topic, partitions = graph.kafka, SuggestTopics(graph).counts, graph.definition.partitions
    stored = await read_snapshots(kafka, topic, partitions, [number])
    saved = _decode(stored.pop(number)) if stored else None
    reader = TrafficReader(saved.reader if saved else None)
    counts = await priority.step(Counts, partitions, started.started_ms, saved.counts if saved else None)

    def add(records: list[Any]) -> None:
        for record in records:
            for rows in reader.read([LogRecord(record.offset, record.timestamp, record.value)]):
                if isinstance(rows, Searches):
                    counts.add(rows, record.timestamp)

    kept_from = (await kafka.start_offsets(graph.topics.traffic, partitions))[number]
    tail = range(max(reader.offset, kept_from), started.cut[number])
    async for _, fetched in kafka.read(graph.topics.traffic, {number: tail}):
        await priority.step(add, fetched)
    if started.cut[number]:  # or else the graph is empty, and a restore may be writing its counts just now
        message = await priority.step(lambda: encode(Saved(reader.save(), counts.save())))
        await write_snapshot(kafka, topic, number, message)
    return Source(await priority.step(counts.suggestions), Scale(newest_ms=counts.newest_ms))


async def best_pages(graph: KafkaGraph, started: BuildStarted, number: int, priority: Priority) -> Source:
    if started.base is None:
        return Source(pl.DataFrame(schema=SUGGESTIONS), Scale())
    (saved,) = [saved async for _, saved in read_base(graph, started.base, [number])]
    return await priority.step(_best_pages, saved, number, graph.definition.partitions)


def _best_pages(saved: SavedPartition, number: int, partitions: int) -> Source:
    own, known = rows_by_partition(saved.shard.ids, partitions)[number], NameTable()
    ids, ranks = saved.shard.ids[own], saved.shard.rank[own]
    best = np.argsort(-ranks, kind="stable")[: MAX_PAGES // partitions]
    known.add(saved.names)
    names = [name.decode() for name in known.of(ids[best])]
    table, text = pl.DataFrame({"text": names, "weight": ranks[best]}, SUGGESTIONS), pl.col("text").str
    fit = table.filter(text.len_chars() <= MAX_PAGE_LENGTH, ~text.contains(r"\p{Cc}"))
    return Source(fit, Scale(total_rank=float(ranks.sum())))
