"""What both layers have counted of a partition's visits and searches, on its way into a backup and out of it."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping

import numpy as np
import polars as pl

from batch.suggest.sources import Saved
from liverank.arrays import Ids
from liverank.blocks import LogRecord
from liverank.codec import Decoder
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.snapshots import read_snapshots
from liverank.kafka.topic_ids import find_topics
from liverank.names import page_id, page_ids
from liverank.sketches.regrouping import Move, regrouped
from liverank.sketches.traffic import SavedTraffic
from liverank.traffic.columns import Searches
from liverank.traffic.event_rows import EVENTS_SOURCE
from liverank.traffic.reading import SavedReader, TrafficReader
from liverank.typeahead.counts import Counts, SavedCounts
from liverank.typeahead.live import SavedQueries
from liverank.typeahead.searches import faded
from liverank.typeahead.sections import pack_table, unpack_table
from liverank.typeahead.topics import SuggestTopics
from liverank.view.layout import Keys
from stream.traffic_shard import Snapshot, TrafficShard, decode_snapshot

_decode_counts = Decoder[Saved](Saved)


async def read_traffic(graph: KafkaGraph, number: int, cut: int) -> tuple[Snapshot | None, Saved | None]:
    """Each layer's last snapshot, brought up to the cut."""
    count = graph.definition.partitions
    live = await _snapshot(graph, graph.topics.sketches, number)
    batch = await _snapshot(graph, SuggestTopics(graph).counts, number)
    if not (cut or live):
        return None, None
    kept = range((await graph.kafka.start_offsets(graph.topics.traffic, count))[number], cut)
    shard = TrafficShard(number, count, Keys(""), decode_snapshot(live) if live else None, kept)
    saved = _decode_counts(batch) if batch else None
    reader = TrafficReader(saved.reader if saved else None)
    counts = Counts(count, now_ms(), saved.counts if saved else None)

    def add(record: LogRecord) -> None:
        shard.read([record])
        for rows in reader.read([record]):
            if isinstance(rows, Searches):
                counts.add(rows, record.timestamp)

    async for record in _records(graph, number, range(max(kept.start, min(reader.offset, shard.reader.offset)), cut)):
        await asyncio.to_thread(add, record)
    snapshot = shard.snapshot()
    snapshot.reader = _unplaced([snapshot.reader])
    return snapshot, Saved(_unplaced([reader.save()]), counts.save())


async def _snapshot(graph: KafkaGraph, topic: str, number: int) -> bytes | None:
    if not await find_topics(graph.kafka, [topic]):
        return None
    return (await read_snapshots(graph.kafka, topic, graph.definition.partitions, [number])).get(number)


async def _records(graph: KafkaGraph, number: int, span: range) -> AsyncIterator[LogRecord]:
    async for _, records in graph.kafka.read(graph.topics.traffic, {number: span}):
        for record in records:
            yield LogRecord(record.offset, record.timestamp, record.value)


def _unplaced(readers: Iterable[SavedReader]) -> SavedReader:
    """Still knows the files that have been counted, but no offset of the old topics."""
    files: dict[str, tuple[int, int]] = {}
    for reader in readers:
        for source, last in reader.high_water.items():
            if not source.partition(" ")[2].startswith(EVENTS_SOURCE):
                files[source] = max(last, files.get(source, last))
    return SavedReader(0, files)


def regrouped_snapshot(parts: Mapping[int, Snapshot], move: Move, pages: Ids) -> Snapshot:
    sketches = regrouped({number: part.sketches for number, part in parts.items()}, move, pages, SavedTraffic)
    followed = {
        key: query for part in parts.values() for key, query in part.queries.followed.items() if move.owns(page_id(key))
    }
    queries = SavedQueries(max(part.queries.newest_ms for part in parts.values()), followed)
    return Snapshot(_unplaced(part.reader for part in parts.values()), sketches, queries)


def regrouped_counts(parts: list[Saved], move: Move) -> Saved:
    def own(packed: bytes) -> pl.DataFrame:
        table = unpack_table(packed)
        return table[np.flatnonzero(move.owns(page_ids(table["key"].cast(pl.Binary).to_list())))]

    counts = [part.counts for part in parts]
    newest_ms = max(each.newest_ms for each in counts)
    spellings = (
        own(each.spellings).with_columns(pl.col("weight") * faded(newest_ms - each.newest_ms)) for each in counts
    )
    tables = pl.concat(spellings), pl.concat(own(each.witnesses) for each in counts)
    return Saved(_unplaced(part.reader for part in parts), SavedCounts(newest_ms, *map(pack_table, tables)))
