"""PageRank as a job on the shuffle.

Map: each shard sweeps, and its foreign slots sum what its links give each page elsewhere (the combiner).
Shuffle: the pages' ids cross once, and after that only values, in the same order.
Reduce: the owner adds them to its residuals.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from batch.shuffle import Shuffle
from liverank.arrays import Floats, Ids, Ints, Longs
from liverank.graph import push
from liverank.graph.shard import Shard
from liverank.graph.solver import Figures, solve
from liverank.kernel import kernel
from liverank.names import rows_by_partition


class Targets(NamedTuple):
    ids: Ids


class Contributions(NamedTuple):
    figures: Figures
    values: Floats


class Solution(NamedTuple):
    rounds: int
    error_bound: float


Block = TypeVar("Block")
Received = dict[int, list[Block]]  # for each of some partitions, a block for or from every partition

_NO_TARGETS = Targets(np.zeros(0, np.uint64))
_NO_CONTRIBUTIONS = Contributions(Figures(0.0, 0.0, 0.0, 0.0, 0.0), np.zeros(0))


class Task:
    """One shard's side of the job."""

    def __init__(self, shard: Shard, tolerance: float) -> None:
        self._shard = shard
        self._rounds = solve(shard, tolerance)
        self.error_bound: float | None = None
        slots = shard.foreign_targets()
        self._outgoing = [slots[rows] for rows in rows_by_partition(shard.ids[slots], shard.partitions)]
        self._incoming: list[Ints] = []

    def targets(self) -> list[Targets]:
        return [Targets(self._shard.ids[slots]) for slots in self._outgoing]

    def expect(self, received: Received[Targets]) -> None:
        self._incoming = [self._shard.slots_of(block.ids) for block in self._own(received)]
        for slots in self._incoming:
            self._shard.slots.in_count[slots] += 1
        push.check_all(self._shard.graph)

    def map(self, everyone: Figures | None) -> list[Contributions]:
        try:
            figures = self._rounds.send(everyone)  # type: ignore[arg-type]  # None starts the generator
        except StopIteration as finished:
            self.error_bound = finished.value
            return []
        blocks = [Contributions(figures, np.empty(len(slots))) for slots in self._outgoing]
        for slots, block in zip(self._outgoing, blocks, strict=True):
            _take(self._shard.slots.residual, slots, block.values)
        return blocks

    def reduce(self, received: Received[Contributions]) -> Figures:
        """Every shard sums the same figures in the same order, so all come to the same decision."""
        for slots, block in zip(self._incoming, self._own(received), strict=True):
            _add(self._shard.slots.residual, slots, block.values)
        blocks = received[self._shard.held[0]]
        return Figures._make(map(sum, zip(*(block.figures for block in blocks), strict=True)))

    def _own(self, received: Received[Block]) -> list[Block]:
        return [block for number in self._shard.held for block in received[number]]


async def rank_shards(
    shuffle: Shuffle, shards: Mapping[int, Shard], tolerance: float, report: Callable[[int, float], Awaitable[None]]
) -> Solution:
    """Leaves in the shards ranks that are within `tolerance`, starting from those that they have.

    Where partitions share a shard, the first of them speaks for it.
    """
    tasks = await asyncio.to_thread(lambda: {shard.held[0]: Task(shard, tolerance) for shard in set(shards.values())})
    first, any_shard = next(iter(tasks.values())), next(iter(shards.values()))

    async def exchange(blocks: Received[Block], nothing: Block) -> Received[Block]:
        silence = [nothing] * any_shard.partitions
        return await shuffle.exchange(type(nothing), {number: blocks.get(number, silence) for number in shards})

    def begin(targets: Received[Targets]) -> Received[Contributions]:
        for task in tasks.values():
            task.expect(targets)
        return {number: task.map(None) for number, task in tasks.items()}

    def reduce_and_map(received: Received[Contributions]) -> tuple[Figures, Received[Contributions]]:
        mapped = {}
        for number, task in tasks.items():
            everyone = task.reduce(received)
            mapped[number] = task.map(everyone)
        return everyone, mapped

    targets = await exchange({number: task.targets() for number, task in tasks.items()}, _NO_TARGETS)
    rounds, blocks = 0, await asyncio.to_thread(begin, targets)
    while first.error_bound is None:
        everyone, blocks = await asyncio.to_thread(reduce_and_map, await exchange(blocks, _NO_CONTRIBUTIONS))
        rounds += 1
        if everyone.total:
            await report(rounds, everyone.bound(any_shard.graph.damping))
    return Solution(rounds, first.error_bound)


@kernel
def _take(residual: Floats, slots: Longs, values: Floats) -> None:
    for place, slot in enumerate(slots):
        values[place], residual[slot] = residual[slot], 0.0


@kernel
def _add(residual: Floats, slots: Ints, values: Floats) -> None:
    for place, slot in enumerate(slots):
        residual[slot] += values[place]
