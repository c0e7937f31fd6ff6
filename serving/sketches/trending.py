"""The most frequent pages, queries and visitors of a span of time."""

import asyncio
import math
from itertools import islice
from typing import Literal

import numpy as np

from liverank.arrays import Ids
from liverank.errors import InputError
from liverank.sketches.layout import Description, Kind, Span, slot_field
from liverank.sketches.tally import Tally, combined, stacked
from liverank.sketches.trend import minutes_from_ms, piece_fields
from liverank.typeahead.rules import Filter
from liverank.typeahead.text import MIN_VISITORS
from serving.names import known_names
from serving.sketches.answers import Trending, Trends
from serving.sketches.periods import expiry, retained
from serving.sketches.tables import Tables, Values

Subject = Literal["visits", "links", "searches", "visitors"]

MAX_ITEMS = 1000

_KINDS = {
    "visits": Kind.TOP_VISITS,
    "links": Kind.TOP_LINKS,
    "searches": Kind.TOP_SEARCHES,
    "visitors": Kind.TOP_VISITORS,
}
_PARTITIONED_BY_ITEM = (Kind.TOP_VISITS, Kind.TOP_SEARCHES)
_EVICTED = "there were too many items to count each one, so some are missing or have an error"
_DIGITS = 6  # sums of weights such as 1/0.3 are not exact


async def trending(tables: Tables, by: Subject, span: Span, limit: int, hidden: Filter | None = None) -> Trends:
    """`hidden` has the rules that keep a query from being listed."""
    if limit > MAX_ITEMS:
        raise InputError(f"`limit` can be at most {MAX_ITEMS}")
    kind = _KINDS[by]

    def choose(descriptions: list[Description]) -> dict[int, list[int]]:
        kept = retained(span, descriptions)
        return {
            partition: [slot_field(kind, slot) for slot in kept.tiles(minutes_from_ms(own.clock_ms))]
            + piece_fields(kind)
            for partition, own in enumerate(descriptions)
        }

    async with tables.turn:
        descriptions, values = await (tables.links if by == "links" else tables.traffic).read(choose)
        most = MAX_ITEMS if by == "links" else limit
        top = await asyncio.to_thread(_top, kind, values, retained(span, descriptions), most, hidden)
    if top is None:
        return Trends([], 0, expiry(span, descriptions))
    ids, counts, errors, floor = top.summary
    names = await _page_names(tables, ids, len(descriptions), limit) if by == "links" else top.names
    found = [item for item in map(_item, names, counts.tolist(), errors.tolist()) if item.item or by != "links"]
    items = sorted(found[:limit], key=lambda it: (-it.count, it.error, it.item))
    return Trends(items, math.ceil(floor), [_EVICTED] * bool(floor) + expiry(span, descriptions))


async def _page_names(tables: Tables, ids: Ids, partitions: int, limit: int) -> list[str]:
    """A page that has left the graph soon loses its name, and then gives up its place to the next."""
    names = await known_names(tables.store, ids[:limit], partitions)
    if not all(names):
        names += await known_names(tables.store, ids[limit:], partitions)
    return [name.decode() for name in names]


def _top(kind: Kind, values: Values, span: Span, limit: int, hidden: Filter | None) -> Tally | None:
    by_partition = [
        combined([Tally.from_bytes(stored).within(span) for stored in fields.values()])
        for fields in values.values()
        if fields
    ]
    if not by_partition:
        return None
    tally = stacked(by_partition) if kind in _PARTITIONED_BY_ITEM else combined(by_partition)
    if len(tally.witnesses):
        tally = tally.take(np.flatnonzero(tally.witnesses[MIN_VISITORS - 1 :: MIN_VISITORS]))
    best_first = np.lexsort((tally.summary.errors, -tally.summary.counts))
    shown = (row for row in best_first if not (hidden and hidden.hides(tally.names[row])))
    return tally.take(np.fromiter(islice(shown, limit), np.int64))


def _item(name: str, count: float, error: float) -> Trending:
    highest, lowest = math.ceil(round(count, _DIGITS)), math.floor(round(count - error, _DIGITS))
    return Trending(name, highest, highest - lowest)
