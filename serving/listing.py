"""Pages in order of rank: the best few, or all of them."""

import asyncio
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from liverank.errors import InputError
from liverank.limits import MAX_TOP_DEPTH
from liverank.ranking import best_pages, contenders, rank_table
from liverank.view.layout import ENTRY, PEAKS_PER_FIELD, peaks_field
from serving.answers import PageRank
from serving.merge import Layer, View
from serving.rankings import PLAIN, Which
from serving.reader import Fields, Reader, Values

if TYPE_CHECKING:
    import polars as pl

_NAMES_AT_ONCE = 200_000  # as Python objects they take several times their size


async def top(
    reader: Reader, limit: int, offset: int, layer: Layer | None, which: Which = PLAIN
) -> tuple[View, list[PageRank]]:
    """The best n pages are in the n buckets with the highest peaks, so no sorted list has to be kept current."""
    if (depth := offset + limit) > MAX_TOP_DEPTH:
        raise InputError(f"the top list goes {MAX_TOP_DEPTH:,} pages deep, not {depth:,}; an export has the rest")
    source = await which.source(reader, layer)
    seen, peak_fields = await source.reader.read(layer, _peak_fields)
    peaks = [np.frombuffer(b"".join(fields)) for fields in peak_fields]
    everywhere = np.concatenate(peaks)
    lowest_peak = max(0.0, everywhere[contenders(everywhere, depth)].min())

    def buckets(view: View) -> Fields:
        if view.tables != seen.tables:  # a new generation, or a table that has grown, in between
            return _all_buckets(view)
        return [np.flatnonzero(partition >= lowest_peak).tolist() for partition in peaks]

    view, values = await source.reader.read(seen.layer, buckets)
    entries = _entries(values)
    entries = entries[contenders(entries["rank"], depth)]
    names = await source.names(entries["id"], view)
    best = (await asyncio.to_thread(best_pages, zip(names, entries["rank"].tolist(), strict=True), depth))[offset:]
    scores = view.scale.scores(np.array([rank for _, rank in best])).tolist()
    return view, [PageRank(name.decode(), rank / view.total, s) for (name, rank), s in zip(best, scores, strict=True)]


async def export(reader: Reader, layer: Layer | None, which: Which = PLAIN) -> tuple[View, "pl.DataFrame"]:
    import polars as pl  # slow to import, and only exports need it

    source = await which.source(reader, layer)
    view, values = await source.reader.read(layer, _all_buckets)
    entries = _entries(values)
    del values
    pages = pl.Series(dtype=pl.String)
    for first in range(0, len(entries), _NAMES_AT_ONCE):  # neighbours share their buckets of names
        names = await source.names(entries["id"][first : first + _NAMES_AT_ONCE], view)
        pages.append(pl.Series(names, dtype=pl.Binary).cast(pl.String))
    return view, await asyncio.to_thread(rank_table, pages, entries["rank"].copy(), view.error_bound)


def _peak_fields(view: View) -> Fields:
    return [[peaks_field(n) for n in range(max(1, (1 << bits) // PEAKS_PER_FIELD))] for _, bits in view.tables]


def _all_buckets(view: View) -> Fields:
    return [range(1 << bits) for _, bits in view.tables]


def _entries(values: Values) -> NDArray[np.void]:
    return np.frombuffer(b"".join(bucket for partition in values for bucket in partition), ENTRY)
