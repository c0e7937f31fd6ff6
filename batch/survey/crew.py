"""What the survey's jobs share: a worker's partitions of a graph, and ways to hear from the others."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from batch.priority import Priority
from batch.shuffle import Shuffle
from liverank.arrays import Floats, Ids, Ints
from liverank.graph.index import Index
from liverank.graph.name_table import NameTable
from liverank.graph.shard import SavedShard
from liverank.names import rows_by_partition
from liverank.survey.layout import Rows

Result = TypeVar("Result")


class Part(NamedTuple):
    """One partition of a graph of pages or of sites."""

    saved: SavedShard
    names: NameTable
    own: Ints  # where its own pages stand in `saved`, in the order of their ids
    ids: Ids
    ranks: Floats

    @classmethod
    def of(cls, saved: SavedShard, names: NameTable, number: int, partitions: int) -> "Part":
        own = rows_by_partition(saved.ids, partitions)[number]
        own = own[np.argsort(saved.ids[own])]
        return cls(saved, names, own.astype(np.int32), saved.ids[own], saved.rank[own])


Parts = Mapping[int, Part]


class Crew(NamedTuple):
    shuffle: Shuffle
    priority: Priority

    async def each(self, work: Callable[[int], Result]) -> dict[int, Result]:
        """Works on this worker's partitions in turn, giving way to a run before each."""
        return {number: await self.priority.step(work, number) for number in self.shuffle.numbers}

    async def share(self, kind: type[Result], work: Callable[[int], Result]) -> list[Result]:
        return await self.shuffle.share(kind, await self.each(work))

    async def exchange(self, kind: type[Result], work: Callable[[int], Sequence[Result]]) -> dict[int, list[Result]]:
        return await self.shuffle.exchange(kind, await self.each(work))

    async def columns(self, work: Callable[[int], Sequence[Rows]]) -> dict[int, list[Rows]]:
        kind: Any = Rows
        return await self.exchange(kind, work)


class Borders(NamedTuple):
    """Joins the pages that each partition's links lead to with their owners. Ids cross once, and then only values."""

    crew: Crew
    parts: Parts
    asked: dict[int, list[Ints]]  # for each owner, where its pages stand in `saved`
    places: dict[int, list[Ints]]  # for each partition, where the pages that it knows stand among the own

    @classmethod
    async def of(cls, crew: Crew, parts: Parts) -> "Borders":
        count = crew.shuffle.partitions
        asked = await crew.each(lambda n: [r.astype(np.int32) for r in rows_by_partition(parts[n].saved.ids, count)])
        ids = await crew.columns(lambda n: [parts[n].saved.ids[rows] for rows in asked[n]])

        def find(number: int) -> list[Ints]:
            own = Index()
            own.numbers(parts[number].ids)
            return [own.numbers(block) for block in ids.pop(number)]

        return cls(crew, parts, asked, await crew.each(find))

    async def fetch(self, values: Mapping[int, Rows]) -> dict[int, Rows]:
        """From a value for each own page, gives one for each page in `saved`."""
        received = await self.crew.columns(lambda n: [values[n][places] for places in self.places[n]])

        def gather(number: int) -> Rows:
            found = np.empty(len(self.parts[number].saved.ids), values[number].dtype)
            for rows, block in zip(self.asked[number], received.pop(number), strict=True):
                found[rows] = block
            return found

        return await self.crew.each(gather)

    async def sum(self, values_of: Callable[[int], Rows]) -> dict[int, Rows]:
        """From a value for each page in `saved`, gives for each own page the sum over all partitions."""

        def split(number: int) -> list[Rows]:
            values = values_of(number)
            return [values[rows] for rows in self.asked[number]]

        def add(number: int) -> Rows:
            sums = np.zeros(len(self.parts[number].ids), received[number][0].dtype)
            for places, block in zip(self.places[number], received.pop(number), strict=True):
                sums[places] += block
            return sums

        received = await self.crew.columns(split)
        return await self.crew.each(add)
