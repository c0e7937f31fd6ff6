"""Finds pages, with their links and names, in the index of one level."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from liverank.arrays import Ids, Longs
from liverank.events import iso_time
from liverank.level_names import Level
from liverank.names import NAME_END, page_ids
from liverank.survey.layout import LINK, PAGE, Rows, cells_and_places, cells_of_ids, index_field, unpack_rows
from liverank.view.store import Store
from serving.missing import MissingError
from serving.names import names_of
from serving.survey.reader import Surveyed, last_survey


class Place(NamedTuple):
    cell: int
    place: int
    bucket: Rows  # the pages of its cell

    @property
    def row(self) -> Any:
        return self.bucket[self.place]


class LevelReader:
    def __init__(self, survey: Surveyed, level: Level) -> None:
        if level not in survey.pointer.indexes:
            raise survey.missing(level)
        self.survey, self.level, self.index = survey, level, survey.pointer.indexes[level]
        self.partitions, self.kept = len(survey.tables), survey.pointer.keep.links
        self.now = self.index.generations[-1]
        self.pages: dict[int, Rows] = {}  # of the cells that have been read

    def about(self, error_bound: float | None = None) -> dict[str, Any]:
        """The fields of `Answer`."""
        as_of = iso_time(self.now.as_of_ms) if self.now.as_of_ms else None
        bound = self.now.error_bound if error_bound is None else error_bound
        return {"error_bound": bound, "layer": "batch", "as_of": as_of, "generation": self.now.number}

    def missing(self, name: str) -> MissingError:
        return MissingError(f"generation {self.now.number} has no {self.level} {name!r}")

    async def cells(self, kind: str, cells: Iterable[int]) -> dict[int, bytes]:
        wanted: list[list[int]] = [[] for _ in range(self.partitions)]
        for cell in cells:
            wanted[cell % self.partitions].append(cell)
        fields = [[index_field(self.level, kind, cell // self.partitions) for cell in own] for own in wanted]
        found = zip(wanted, await self.survey.read(fields), strict=True)
        return {cell: value for own, values in found for cell, value in zip(own, values, strict=True)}

    async def from_each_partition(self, kind: str, number: int | str = "") -> list[bytes]:
        return [
            value for (value,) in await self.survey.read([[index_field(self.level, kind, number)]] * self.partitions)
        ]

    async def read_pages(self, cells: Iterable[int]) -> None:
        packed = await self.cells("p", set(cells) - self.pages.keys())
        self.pages |= {cell: unpack_rows(value, PAGE) for cell, value in packed.items()}

    async def find(self, names: list[str]) -> list[Place | None]:
        """A page that has gone is found too, for as long as it has a history."""
        ids = page_ids([name.encode() for name in names])
        cells = cells_of_ids(ids, self.index.bits, self.partitions).tolist()
        await self.read_pages(cells)
        places = [np.flatnonzero(self.pages[cell]["id"] == id_) for cell, id_ in zip(cells, ids, strict=True)]
        return [Place(c, int(at[0]), self.pages[c]) if len(at) else None for c, at in zip(cells, places, strict=True)]

    async def rows(self, refs: Ids) -> Rows:
        cells, places = (column.tolist() for column in cells_and_places(refs))
        await self.read_pages(cells)
        return np.array([self.pages[cell][place] for cell, place in zip(cells, places, strict=True)], PAGE)

    def listed(self, counts: Rows) -> Longs:
        """Of these numbers of links, how many the index has."""
        return np.minimum(counts.astype(np.int64), self.kept)

    async def links(self, page: Place, kind: str, count_column: str) -> Rows:
        listed = self.listed(page.bucket[count_column])
        start, packed = listed[: page.place].sum(), await self.cells(kind, [page.cell])
        return unpack_rows(packed[page.cell], LINK)[start : start + listed[page.place]]

    async def names(self, ids: Ids) -> list[bytes]:
        if self.level == "page":
            return await names_of(self.survey.store, ids, self.partitions)
        packed = await self.cells("n", np.unique(cells_of_ids(ids, self.index.bits, self.partitions)).tolist())
        names = b"".join(unpack_rows(value, np.dtype("u1")).tobytes() for value in packed.values()).split(NAME_END)
        by_id = dict(zip(page_ids(names).tolist(), names, strict=True))
        return [by_id[id_] for id_ in ids.tolist()]


async def level_reader(store: Store, level: Level) -> LevelReader:
    return LevelReader(await last_survey(store), level)
