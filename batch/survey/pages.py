"""The index of one level: each page's row, its history and its links."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from batch.survey.crew import Borders
from batch.survey.links import LinkIndex
from batch.survey.positions import positions
from batch.survey.tables import Fields, Tables, bucket_fields
from liverank.arrays import Ids
from liverank.codec import encode
from liverank.level_names import Level
from liverank.names import NAME_END, page_ids
from liverank.survey import layout
from liverank.survey.history import History, extended, movers, with_names
from liverank.survey.layout import MAX_MOVERS, PAGE, Generation, LevelIndex, Rows, index_field
from liverank.survey.plan import Keep
from liverank.view.layout import buckets_of


class Figures(NamedTuple):
    pages: int
    links: int
    total: float
    generations: list[int]  # that its history has


@dataclass
class PageIndex:
    level: Level
    borders: Borders
    keep: Keep
    seeds: Mapping[str, float]  # of the plain ranks
    histories: dict[int, History]  # `write` extends them

    async def write(self, tables: Tables, generation: Generation) -> LevelIndex:
        crew, parts = self.borders.crew, self.borders.parts
        self._index = index = await self._extend(generation)
        self._positions = await positions(crew, parts)
        self._in_counts = await self.borders.sum(self._links_into)
        self._refs = await crew.each(self._references)
        await tables.write(self._page_fields)
        await tables.write(self._history_fields)
        if self.level != "page":
            await tables.write(self._name_fields)
        del self._positions, self._in_counts
        if self.keep.links:
            await LinkIndex(self.level, index, self.keep.links, self.borders, self._refs).write(tables)
        return index

    async def _extend(self, generation: Generation) -> LevelIndex:
        """A survey that was cut short may have saved only some partitions, so only what all of them have is kept."""
        crew, parts, old = self.borders.crew, self.borders.parts, self.histories

        def figures(number: int) -> Figures:
            part, numbers = parts[number], [each.number for each in old[number].generations]
            return Figures(len(part.ids), len(part.saved.link_target), float(part.ranks.sum()), numbers)

        pages, links, totals, numbers = zip(*await crew.share(Figures, figures), strict=True)
        common = [number for number in set.intersection(*map(set, numbers)) if number < generation.number]
        kept = sorted(common, reverse=True)[: max(0, self.keep.history - 1)]
        now = replace(generation, total=sum(totals) or 1.0)
        old |= await crew.each(lambda n: extended(old.pop(n), kept, now, parts[n].ids, parts[n].ranks))
        old |= await crew.each(lambda n: with_names(old[n], self.level, parts[n].names))
        rows = sum(await crew.share(int, lambda n: len(old[n].ids)))
        bits = layout.index_bits(rows, crew.shuffle.partitions)
        return LevelIndex(bits, sum(pages), sum(links), old[crew.shuffle.numbers[0]].generations)

    def _links_into(self, number: int) -> Rows:
        saved = self.borders.parts[number].saved
        return np.bincount(saved.link_target, minlength=len(saved.out_count)).astype(np.uint32)

    def _references(self, number: int) -> Ids:
        ids = self.histories[number].ids
        cells = layout.cells_of_ids(ids, self._index.bits, self.borders.crew.shuffle.partitions)
        return layout.references(cells, np.arange(len(ids)) - np.searchsorted(cells, cells))[self._exists(number)]

    def _exists(self, number: int) -> Rows:
        """Which rows are pages now. The others have only a history."""
        exists: Rows = ~np.isnan(self.histories[number].ranks[-1])
        return exists

    def _page_fields(self, number: int) -> Fields:
        part, ids, exists = self.borders.parts[number], self.histories[number].ids, self._exists(number)
        rows = np.zeros(len(ids), PAGE)
        rows["id"], rows["rank"][exists] = ids, part.ranks
        rows["position"][exists], rows["in_count"][exists] = self._positions[number], self._in_counts[number]
        rows["out_count"][exists] = part.saved.out_count[part.own]
        rows["out_weight"][exists] = part.out_weights()
        rows["declared"][exists] = part.declared
        rows["restart"][exists] = 0 if self.seeds else 1
        seeds, weights = page_ids([seed.encode() for seed in self.seeds]), np.array(list(self.seeds.values()))
        _, places, found = np.intersect1d(ids, seeds, return_indices=True)
        rows["restart"][places], rows["declared"][places] = weights[found], True
        best = self._refs[number][np.argsort(self._positions[number])[:MAX_MOVERS]]
        return self._fields("p", rows, number) | {index_field(self.level, "best"): best.tobytes()}

    def _history_fields(self, number: int) -> Fields:
        history = self.histories[number]
        if len(history.generations) == 1:
            return {}
        moved = movers(history, self.borders.parts[number].names)
        fields: Fields = {index_field(self.level, "m", since): encode(moves) for since, moves in moved.items()}
        return fields | self._fields("h", layout.history_rows(history.ranks[:-1]), number)

    def _name_fields(self, number: int) -> Fields:
        """Pages' names are in the table that both layers share."""
        part = self.borders.parts[number]
        text = np.frombuffer(NAME_END.join([*part.names.of(part.ids), b""]), np.uint8)
        lengths = np.diff(np.flatnonzero(text == NAME_END[0]), prepend=-1)
        return bucket_fields(self.level, "n", text, np.repeat(buckets_of(part.ids, self._index.bits), lengths))

    def _fields(self, kind: str, rows: Rows, number: int) -> Fields:
        return bucket_fields(self.level, kind, rows, buckets_of(self.histories[number].ids, self._index.bits))
