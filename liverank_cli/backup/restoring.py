"""Fills an empty graph from a backup, one partition at a time.

The graph goes straight into a base, which counts only once its manifest is written. So a restore that is cut short
while it builds leaves the graph empty, and can be run again.
"""

import asyncio
from uuid import uuid4

import numpy as np
from msgspec.structs import replace

from liverank.arrays import Ids, joined, select
from liverank.codec import encode
from liverank.errors import InputError, UnavailableError
from liverank.kafka.bases import write_saved
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.origins import read_origins, write_note
from liverank.kafka.restored import RESTORED_EDITION, adopt_base, signal_workers
from liverank.kafka.snapshots import write_snapshot
from liverank.names import Names
from liverank.partition import Partition, SavedPartition
from liverank.sketches.links import SavedLinks
from liverank.sketches.regrouping import Move, regrouped
from liverank.typeahead.topics import SuggestTopics
from liverank_cli.backup.archive import TOPICS, Archive
from liverank_cli.backup.records import ChangesPart, Head, NamesPart, State, decode_part, decode_topic_part
from liverank_cli.backup.side_topics import kept_spans, side_topics, write_side_topics
from liverank_cli.backup.traffic import regrouped_counts, regrouped_snapshot

_NOTE = "restore"
_VISITS_LEFT_OUT = (
    "Visitors by page for pages outside the graph, and by address for rare addresses. So such answers for the days "
    "before now say that they may be too low. The backup's own --partitions keeps everything."
)
_SEEN_LEFT_OUT = (
    "`seen` forgets the pages that are not in the graph. A multiple of the backup's --partitions keeps them."
)


async def restore_backup(graph: KafkaGraph, archive: Archive, head: Head) -> list[str]:
    """Returns what could not move, in words for the user."""
    kafka, count = graph.kafka, graph.definition.partitions
    await _check_empty(graph)
    spans, traffic = [], {}
    for number in range(count):
        saved, state = await asyncio.to_thread(_build, archive, head, Move(head.partitions, count, number))
        spans.append(await write_saved(graph, number, saved))
        if state.traffic:  # of bounded size, whatever the graph's
            traffic[number] = encode(state.traffic), encode(state.counts)
    await _claim(graph, spans)
    await SuggestTopics(graph).create()
    for number, (sketches, counts) in traffic.items():
        await write_snapshot(kafka, graph.topics.sketches, number, sketches)
        await write_snapshot(kafka, SuggestTopics(graph).counts, number, counts)
    await write_side_topics(graph, map(decode_topic_part, archive.shelf(TOPICS)))
    await adopt_base(graph, spans)
    await signal_workers(graph, list(traffic))
    losses = {_VISITS_LEFT_OUT: traffic and count != head.partitions, _SEEN_LEFT_OUT: count % head.partitions}
    return [loss for loss, applies in losses.items() if applies]


def _has_data(graph: KafkaGraph, what: str) -> InputError:
    return InputError(
        f"graph {graph.kafka.service.graph!r} already has {what}, and a restore never mixes into that: "
        "name a new graph with --graph"
    )


async def _check_empty(graph: KafkaGraph) -> None:
    topics = graph.topics.log, graph.topics.events, graph.topics.traffic, *side_topics(graph)
    for topic, spans in (await kept_spans(graph.kafka, topics)).items():
        if any(span.stop for span in spans):
            raise _has_data(graph, f"data in {topic}")
    if _NOTE in (await read_origins(graph.kafka)).notes:
        raise _has_data(graph, "part of another restore")


async def _claim(graph: KafkaGraph, spans: list[tuple[int, int]]) -> None:
    """Building may have taken long. Of two restores at once, the first to leave its note goes on."""
    await _check_empty(graph)
    starts = await graph.kafka.start_offsets(graph.topics.bases, len(spans))
    if any(start > first for start, (first, _) in zip(starts, spans, strict=True)):
        raise UnavailableError("batch runs have deleted what was being restored: ask for none, and restore again")
    await write_note(graph.kafka, _NOTE, token := uuid4().bytes)
    if (await read_origins(graph.kafka)).notes[_NOTE] != token:
        raise _has_data(graph, "part of another restore")


def _build(archive: Archive, head: Head, move: Move) -> tuple[SavedPartition, State]:
    partition, states = Partition(head.model, move.number, move.new_count), {}
    partition.names.edition = RESTORED_EDITION
    for source in move.sources():
        for part in map(decode_part, archive.shelf(source)):
            if isinstance(part, NamesPart):
                partition.names.add(_own_names(part.names, move))
            elif isinstance(part, ChangesPart):
                partition.shard.apply(select(part.changes, move.owns(part.changes.source)))
            else:
                states[source] = part
    state = states[move.number] if move.old_count == move.new_count else _regrouped(states, move, partition.names.ids)
    return replace(partition.save(), clock_ms=state.clock_ms, versions=state.versions, links=state.links), state


def _own_names(names: Names, move: Move) -> Names:
    own = move.owns(names.ids)
    return Names(names.ids[own], names.text[np.repeat(own, np.diff(names.ends(), prepend=0))])


def _regrouped(states: dict[int, State], move: Move, pages: Ids) -> State:
    versions = joined([select(state.versions, move.owns(state.versions.ids)) for state in states.values()])
    links = regrouped({source: state.links for source, state in states.items()}, move, pages, SavedLinks)
    snapshots = {source: state.traffic for source, state in states.items() if state.traffic}
    counts = [state.counts for state in states.values() if state.counts]
    traffic = regrouped_snapshot(snapshots, move, pages) if snapshots else None
    clock_ms = max(state.clock_ms for state in states.values())
    return State(clock_ms, versions, links, traffic, regrouped_counts(counts, move) if counts else None)
