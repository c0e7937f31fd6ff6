"""Merges the two layers: from their headers, which view to answer from and how far off it can be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from liverank.events import iso_time
from liverank.graph.model import LIVE_TOLERANCE
from liverank.ranking import Scale
from liverank.view.bound import live_bound
from liverank.view.layout import BatchPointer, Keys, LiveHeader, Summary

Layer = Literal["live", "batch"]


@dataclass(frozen=True)
class View:
    layer: Layer
    generation: int
    error_bound: float
    offsets: list[int]  # how far every partition reflects each partition of the log
    tables: list[tuple[str, int]]  # for each partition, its key and its bits
    pages: int
    links: int
    total: float
    scale: Scale
    as_of: str | None

    def reflects(self, log_ends: Sequence[int]) -> bool:
        reached = all(offset >= end for offset, end in zip(self.offsets, log_ends, strict=True))
        return reached and self.error_bound <= LIVE_TOLERANCE


def view_of(
    layer: Layer, generation: int, bound: float, offsets: list[int], keys: list[str], summaries: Sequence[Summary]
) -> View:
    as_of_ms = max(summary.as_of_ms for summary in summaries)
    total = sum(summary.total for summary in summaries) or 1.0
    lowest, highest = min(summary.lowest for summary in summaries), max(summary.highest for summary in summaries)
    return View(
        layer,
        generation,
        bound,
        offsets,
        [(key, summary.bits) for key, summary in zip(keys, summaries, strict=True)],
        sum(summary.pages for summary in summaries),
        sum(summary.links for summary in summaries),
        total,
        Scale(lowest, highest, bound * total),
        iso_time(as_of_ms) if as_of_ms else None,
    )


def batch_view(pointer: BatchPointer, keys: Keys) -> View:
    tables = [keys.batch(number, pointer.attempt) for number in range(len(pointer.cut))]
    return view_of("batch", pointer.generation, pointer.error_bound, pointer.cut, tables, pointer.summaries)


def live_view(headers: Sequence[LiveHeader], keys: Keys, damping: float, generation: int) -> View:
    offsets = [min(column) for column in zip(*(header.offsets for header in headers), strict=True)]
    tables = [keys.live(number) for number in range(len(headers))]
    summaries = [header.summary for header in headers]
    return view_of("live", generation, live_bound(headers, damping), offsets, tables, summaries)


def merged(live: View | None, batch: View | None) -> View | None:
    """One view for the whole graph, since the two have different sums: live only if it knows all that batch does.

    At the same offsets batch wins, being the more exact.
    """
    if live is None or batch is None:
        return live or batch
    reached = all(offset >= cut for offset, cut in zip(live.offsets, batch.offsets, strict=True))
    return live if reached and (live.offsets != batch.offsets or batch.generation == 0) else batch
