"""The fields of the sketches, as Redis has them."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache

from liverank.sketches.layout import TAIL, Description, decode_description
from liverank.view.sketch_tables import LINKS, TRAFFIC
from liverank.view.store import Store
from serving.sketch_reader import SketchReader

_ANSWERS_AT_ONCE = 4  # one may read tens of megabytes

Values = dict[int, dict[int, bytes]]  # by partition and field; missing fields are left out
Choice = Callable[[list[Description]], Mapping[int, Sequence[int]]]


class Table:
    def __init__(self, store: Store, kind: str) -> None:
        self._reader = SketchReader(store, kind)

    async def descriptions(self) -> list[Description]:
        return (await self.read(lambda _: {}))[0]

    async def read(self, choose: Choice) -> tuple[list[Description], Values]:
        """The fields chosen, with the descriptions that were written along with them."""
        stored, replies = await self._reader.read(lambda stored: choose(list(map(decode_description, stored))))
        descriptions = list(map(decode_description, stored))
        return descriptions, {
            partition: {number: value for number, value in zip(numbers, replies[partition], strict=True) if value}
            for partition, numbers in choose(descriptions).items()
        }

    async def values(self, partitions: Iterable[int], numbers: Sequence[int]) -> Values:
        wanted = dict.fromkeys(partitions, numbers)
        return (await self.read(lambda _: wanted))[1]

    async def joined(self, partitions: Iterable[int], heads: Sequence[int]) -> list[tuple[int, bytes]]:
        """Each of these fields that a partition has, with its tail."""
        values = await self.values(partitions, [head | tail for head in heads for tail in (0, TAIL)])
        return [
            (head, fields.get(head, b"") + fields.get(head | TAIL, b""))
            for fields in values.values()
            for head in {number & ~TAIL for number in fields}
        ]


class Tables:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.links, self.traffic = Table(store, LINKS), Table(store, TRAFFIC)
        self.turn = asyncio.Semaphore(_ANSWERS_AT_ONCE)


@lru_cache(1)
def tables_of(store: Store) -> Tables:
    return Tables(store)
