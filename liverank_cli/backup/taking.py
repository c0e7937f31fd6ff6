"""Writes a backup of a running graph, holding one partition at a time. It reads only Kafka, and needs no worker."""

import asyncio
import time
from collections.abc import Iterator
from typing import IO

import numpy as np

from liverank.events import now_ms
from liverank.follow.groups import list_followed
from liverank.graph.changes import DECLARE, Changes
from liverank.graph.shard import SavedShard
from liverank.kafka.bases import catch_up, load_partitions, read_log
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.members import list_members
from liverank.kafka.runs import Finished, read_runs
from liverank.partition import SavedPartition
from liverank.wording import counted
from liverank_cli.backup.archive import HEAD, TOPICS, ArchiveWriter
from liverank_cli.backup.records import ChangesPart, Head, NamesPart, State
from liverank_cli.backup.side_topics import read_side_topics
from liverank_cli.backup.traffic import read_traffic
from serving.progress import behind

_ROWS_PER_PART = 1_000_000
_GATEWAY_WAIT_S = 30


async def take_backup(graph: KafkaGraph, file: IO[bytes]) -> Head:
    """Raises TrimmedError if later runs replace the base meanwhile. It may then be called again."""
    file.seek(0)
    file.truncate()
    left_out = await _left_out(graph)
    if base := (await read_runs(graph)).finished:
        left_out.append("The ranks of earlier runs, which `history` and `movers` show. Runs are numbered afresh.")
    cut = await graph.ends()
    names_cut = await graph.log_ends()
    archive, links = ArchiveWriter(file), 0
    for number in range(graph.definition.partitions):
        saved = await _folded(graph, base, number, cut.log[number], names_cut[number])
        links += int(saved.shard.out_count.sum())
        await asyncio.to_thread(_add_graph, archive, number, saved)
        traffic = await read_traffic(graph, number, cut.traffic[number])
        archive.add(number, State(saved.clock_ms, saved.versions, saved.links, *traffic))
    async for part in read_side_topics(graph):
        archive.add(TOPICS, part)
    definition = graph.definition
    counts = definition.partitions, definition.event_partitions, links
    archive.add(HEAD, head := Head(graph.kafka.service.graph, now_ms(), definition.model, *counts, left_out))
    archive.close()
    return head


async def _left_out(graph: KafkaGraph) -> list[str]:
    """Gives the gateway a while to take the events that have been acknowledged."""
    ends = await graph.kafka.end_offsets(graph.topics.events, graph.definition.event_partitions)
    has_gateway = any(member.role == "stream" for member in await list_members(graph))
    deadline = time.monotonic() + _GATEWAY_WAIT_S * has_gateway
    while (waiting := behind(await graph.gateway_positions(), ends)) and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    notes = [f"{counted(waiting, 'record')} of the events topic that no stream worker had taken yet."] * bool(waiting)
    return notes + [
        f"How far the topic {followed.topic} was followed: `liverank follow` reads it from its start again."
        for followed in await list_followed(graph)
    ]


async def _folded(graph: KafkaGraph, base: Finished | None, number: int, cut: int, names_cut: int) -> SavedPartition:
    partitions = await load_partitions(graph, base, [number])
    await catch_up(graph, partitions, {number: cut})
    async for _, records in read_log(graph, {number: range(cut, names_cut)}):
        partitions[number].read_names(records)
    return await asyncio.to_thread(partitions[number].save)


def _add_graph(archive: ArchiveWriter, number: int, saved: SavedPartition) -> None:
    archive.add(number, NamesPart(saved.names))
    for changes in _changes(saved.shard):
        archive.add(number, ChangesPart(changes))


def _changes(shard: SavedShard) -> Iterator[Changes]:
    declared = shard.ids[shard.declared != 0]
    yield Changes.links(declared, declared)._replace(action=np.full(len(declared), DECLARE, np.uint8))
    sources = np.repeat(shard.ids, shard.out_count)
    for first in range(0, len(sources), _ROWS_PER_PART):
        rows = slice(first, first + _ROWS_PER_PART)
        weight = shard.link_weight[rows] if len(shard.link_weight) else None
        yield Changes.links(sources[rows], shard.ids[shard.link_target[rows]], weight)
