"""The index of each page's strongest links, in and out, as a job on the shuffle.

Map: each partition works out what its links bring, and keeps the strongest into each page (the combiner).
Shuffle: they go to the target's owner, in waves, so that few are in memory at once.
Reduce: the owner keeps the strongest again. Out-links are already where they belong.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from batch.survey.crew import Borders, Part
from batch.survey.tables import Fields, Tables, bucket_fields
from liverank.arrays import Floats, Ids, Ints, Longs, Mask, joined, rows_by_group, select
from liverank.graph.index import Index
from liverank.graph.shard import LinkRows
from liverank.level_names import Level
from liverank.survey.layout import LINK, LevelIndex, Rows, cells_and_places, shares_of

_LINKS_PER_WAVE = 8 * 2**20
_MOST_WAVES = 32  # each looks through all links, so time would otherwise grow with their square


def waves_for(links: int) -> int:
    """In how many parts a job sends something for each link, so that it never holds them all."""
    return min(links // _LINKS_PER_WAVE + 1, _MOST_WAVES)


class InLinks(NamedTuple):
    target: Ids  # references
    source: Ids
    weight: Floats
    brings: NDArray[np.float32]


class Sources(NamedTuple):
    """A partition's own pages that have links, in the order of those links."""

    page: Ints  # its place among the own pages
    end: Longs  # the row after its last link
    out_weight: Floats

    @classmethod
    def of(cls, part: Part) -> "Sources":
        order = np.argsort(part.own)
        pages = order[part.saved.out_count[part.own[order]] > 0]
        ends = np.cumsum(part.saved.out_count[part.own[pages]], dtype=np.int64)
        return cls(pages.astype(np.int32), ends, part.out_weights()[pages])


def _as_strength(values: Rows) -> NDArray[np.float32]:
    return np.clip(values, 0, np.finfo(np.float32).max).astype(np.float32)


def strongest(groups: Rows, strength: Rows, kept: int) -> Longs:
    """The rows of the `kept` strongest in each group, group by group, strongest first, and otherwise as they came."""
    # The bits of floats that are not negative sort as the floats do.
    weakness = ~_as_strength(strength).view(np.uint32) & 0x7FFF_FFFF
    order = _sorted_with_rows(weakness)[1]
    groups, places = _sorted_with_rows(groups.take(order))
    is_kept = np.ones(len(order), np.bool_)
    is_kept[kept:] = groups[kept:] != groups[: max(0, len(order) - kept)]
    return order.take(places[is_kept])


def _sorted_with_rows(keys: Rows) -> tuple[Longs, Longs]:
    """For keys of 31 bits. numpy sorts plain numbers several times faster than it makes a stable `argsort`."""
    both = keys.astype(np.int64) << 32 | np.arange(len(keys))
    both.sort()
    return both >> 32, both & 0xFFFF_FFFF


@dataclass
class LinkIndex:
    level: Level
    index: LevelIndex
    kept: int
    borders: Borders
    own_refs: Mapping[int, Ids]  # rising, for each own page

    async def write(self, tables: Tables) -> None:
        crew, parts = self.borders.crew, self.borders.parts
        waves = min(waves_for(self.index.links), 1 << self.index.bits)
        self._sources = await crew.each(lambda n: Sources.of(parts[n]))
        self._refs = await self.borders.fetch(self.own_refs)
        self._waves = await crew.each(lambda n: (self._buckets(self._refs[n]) % waves).astype(np.uint8))
        ranks = await self.borders.fetch(await crew.each(lambda n: _as_strength(parts[n].ranks)))
        for wave in range(waves):
            await tables.write(partial(self._out_fields, ranks, wave))
        ranks.clear()
        for wave in range(waves):
            await tables.write(partial(self._in_fields, await crew.exchange(InLinks, partial(self._map, wave))))

    def _buckets(self, refs: Ids) -> Longs:
        return cells_and_places(refs)[0] // self.borders.crew.shuffle.partitions

    def _links(self, number: int, is_due: Mask) -> LinkRows:
        """Their sources are rows of `Sources`."""
        saved, rows = self.borders.parts[number].saved, np.flatnonzero(is_due)
        counts = np.diff(np.searchsorted(rows, self._sources[number].end), prepend=0)
        source = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        weight = saved.link_weight[rows] if len(saved.link_weight) else np.ones(len(rows))
        return LinkRows(source, saved.link_target[rows], weight)

    def _out_fields(self, ranks: Mapping[int, Rows], wave: int, number: int) -> Fields:
        """Links of equal weight pass the same, and then the better target comes first."""
        part, sources = self.borders.parts[number], self._sources[number]
        slots = part.own[sources.page]
        links = self._links(number, np.repeat(self._waves[number][slots] == wave, part.saved.out_count[slots]))
        strength = ranks[number][links.target]
        if len(part.saved.link_weight):
            links = select(links, np.argsort(-strength))
            strength = shares_of(links.weight, sources.out_weight[links.source])
        links = select(links, strongest(sources.page[links.source], strength, self.kept))
        pages = self.own_refs[number][sources.page[links.source]]
        return self._fields("o", pages, self._refs[number][links.target], links.weight)

    def _map(self, wave: int, number: int) -> list[InLinks]:
        part, sources = self.borders.parts[number], self._sources[number]
        links = self._links(number, (self._waves[number] == wave)[part.saved.link_target])
        pages = sources.page[links.source]
        brings = _as_strength(part.ranks[pages] * shares_of(links.weight, sources.out_weight[links.source]))
        found = InLinks(self._refs[number][links.target], self.own_refs[number][pages], links.weight, brings)
        if np.bincount(links.target, minlength=1).max() > self.kept:
            found = select(found, strongest(links.target, brings, self.kept))
        partitions = self.borders.crew.shuffle.partitions
        owners = cells_and_places(found.target)[0] % partitions
        return [select(found, rows) for rows in rows_by_group(owners, partitions)]

    def _in_fields(self, received: dict[int, list[InLinks]], number: int) -> Fields:
        links, own = joined(received.pop(number)), Index()
        own.numbers(self.own_refs[number])
        links = select(links, strongest(own.numbers(links.target), links.brings, self.kept))
        return self._fields("i", links.target, links.source, links.weight)

    def _fields(self, kind: str, pages: Ids, others: Ids, weight: Floats) -> Fields:
        rows = np.empty(len(pages), LINK)
        rows["ref"], rows["weight"] = others, weight
        return bucket_fields(self.level, kind, rows, self._buckets(pages))
