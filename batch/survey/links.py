"""The index of each page's strongest links, in and out, as a job on the shuffle.

Map: each partition works out what its links bring, and keeps the strongest into each page (the combiner).
Shuffle: they go to the target's owner, in waves of a few million, so that memory does not grow with the graph.
Reduce: the owner keeps the strongest again. Out-links are already where they belong.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from batch.survey.crew import Borders
from batch.survey.tables import Fields, Tables, bucket_fields
from liverank.arrays import Floats, Ids, Longs, Mask, joined, rows_by_group, select
from liverank.graph.index import Index
from liverank.graph.shard import SavedShard
from liverank.level_names import Level
from liverank.levels import LinkRows, link_rows
from liverank.survey.layout import LINK, LevelIndex, Rows, cells_and_places, shares_of

_LINKS_PER_WAVE = 8 * 2**20


class InLinks(NamedTuple):
    target: Ids  # references
    source: Ids
    weight: Floats
    brings: NDArray[np.float32]


def out_weights(saved: SavedShard) -> Floats:
    if not len(saved.link_weight):
        return saved.out_count.astype(np.float64)
    sums, linking = np.zeros(len(saved.ids)), np.flatnonzero(saved.out_count)
    starts = np.cumsum(saved.out_count, dtype=np.int64) - saved.out_count
    sums[linking] = np.add.reduceat(np.abs(saved.link_weight), starts[linking])
    return sums


def strongest(groups: Rows, strength: Rows, kept: int) -> Longs:
    """The rows of the `kept` strongest in each group, group by group, strongest first, and otherwise as they came."""
    # The bits of floats that are not negative sort as the floats do.
    weakness = ~np.clip(strength, 0, np.finfo(np.float32).max).astype(np.float32).view(np.uint32) & 0x7FFF_FFFF
    order = np.argsort(groups.astype(np.uint64) << np.uint64(32) | weakness, kind="stable")
    is_kept = np.ones(len(order), np.bool_)
    is_kept[kept:] = groups[order[kept:]] != groups[order[: max(0, len(order) - kept)]]
    return order[is_kept]


@dataclass
class LinkIndex:
    level: Level
    index: LevelIndex
    kept: int
    borders: Borders
    own_refs: Mapping[int, Ids]  # rising, for each own page

    async def write(self, tables: Tables) -> None:
        crew, parts = self.borders.crew, self.borders.parts
        self._refs = await self.borders.fetch(self.own_refs)
        self._ranks = await self.borders.fetch({number: part.ranks for number, part in parts.items()})
        self._waves = min(self.index.links // _LINKS_PER_WAVE + 1, 1 << self.index.bits)
        for wave in range(self._waves):
            await tables.write(partial(self._out_fields, wave))
            await tables.write(partial(self._in_fields, await crew.exchange(InLinks, partial(self._map, wave))))

    def _buckets(self, refs: Ids) -> Longs:
        return cells_and_places(refs)[0] // self.borders.crew.shuffle.partitions

    def _links(self, wave: int, number: int, end: str) -> LinkRows:
        """The links whose source, or whose target, is in this wave's buckets."""
        is_due: Mask = self._buckets(self._refs[number]) % self._waves == wave
        none = LinkRows(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0))
        chunks = link_rows(self.borders.parts[number].saved)
        return joined([none, *(select(rows, np.flatnonzero(is_due[getattr(rows, end)])) for rows in chunks)])

    def _out_fields(self, wave: int, number: int) -> Fields:
        """Links of equal weight pass the same, and then the better target comes first."""
        part, refs, links = self.borders.parts[number], self._refs[number], self._links(wave, number, "source")
        place = np.zeros(len(refs), np.int32)
        place[part.own] = np.arange(len(part.own))
        strength = self._ranks[number][links.target]
        if len(part.saved.link_weight):
            links = select(links, np.argsort(-strength))
            strength = shares_of(links.weight, out_weights(part.saved)[links.source])
        links = select(links, strongest(place[links.source], strength, self.kept))
        return self._fields("o", refs[links.source], refs[links.target], links.weight)

    def _map(self, wave: int, number: int) -> list[InLinks]:
        saved, refs, links = self.borders.parts[number].saved, self._refs[number], self._links(wave, number, "target")
        brings = saved.rank[links.source] * shares_of(links.weight, out_weights(saved)[links.source])
        found = InLinks(refs[links.target], refs[links.source], links.weight, brings.astype(np.float32))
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
