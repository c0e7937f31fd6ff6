"""What the survey's jobs share: a worker's partitions of a graph, and ways to hear from the others."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from batch.priority import Priority
from batch.shuffle import Shuffle
from liverank.arrays import Bytes, Floats, Ids, Ints, Longs
from liverank.graph.index import Index
from liverank.graph.name_table import NameTable
from liverank.graph.shard import SavedShard
from liverank.names import rows_by_partition
from liverank.survey.layout import Rows

Result = TypeVar("Result")


class Part(NamedTuple):
    """One partition of a graph of pages or of sites."""

    saved: SavedShard  # less its ranks and declarations: most of its rows are other partitions' pages, which have none
    names: NameTable
    own: Ints  # where its own pages stand in `saved`, in the order of their ids
    ids: Ids
    ranks: Floats
    declared: Bytes

    @classmethod
    def of(cls, saved: SavedShard, names: NameTable, number: int, partitions: int) -> "Part":
        own = np.flatnonzero(saved.ids % np.uint64(partitions) == number)
        own = own[np.argsort(saved.ids[own])]
        links = saved._replace(rank=np.zeros(0), declared=np.zeros(0, np.uint8))
        return cls(links, names, own.astype(np.int32), saved.ids[own], saved.rank[own], saved.declared[own])

    def first_links(self) -> Longs:
        """For each own page, the row of its first link in `saved`."""
        counts, order, firsts = self.saved.out_count[self.own], np.argsort(self.own), np.empty(len(self.own), np.int64)
        firsts[order] = np.cumsum(counts[order], dtype=np.int64) - counts[order]
        return firsts

    def out_weights(self) -> Floats:
        """Of each own page."""
        sums = self.saved.out_count[self.own].astype(np.float64)
        if len(self.saved.link_weight):
            linking = np.flatnonzero(sums)
            linking = linking[np.argsort(self.own[linking])]
            sums[linking] = np.add.reduceat(np.abs(self.saved.link_weight), self.first_links()[linking])
        return sums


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
    parts: Parts  # less the ids in `saved`, which have crossed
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

        joined = {n: part._replace(saved=part.saved._replace(ids=np.zeros(0, np.uint64))) for n, part in parts.items()}
        return cls(crew, joined, asked, await crew.each(find))

    async def fetch(self, values: Mapping[int, Rows]) -> dict[int, Rows]:
        """From a value for each own page, gives one for each page in `saved`."""
        received = await self.crew.columns(lambda n: [values[n][places] for places in self.places[n]])

        def gather(number: int) -> Rows:
            found = np.empty(len(self.parts[number].saved.out_count), values[number].dtype)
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
