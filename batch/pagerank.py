"""PageRank as a job on the shuffle.

Map: each shard sweeps, and its foreign slots sum what its links give each page elsewhere (the combiner).
Shuffle: the pages' ids cross once, and after that only values, in the same order.
Reduce: the owner adds them to its residuals.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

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

    def expect(self, blocks: list[Targets]) -> None:
        self._incoming = [self._shard.slots_of(block.ids) for block in blocks]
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

    def reduce(self, blocks: list[Contributions]) -> Figures:
        """Every shard sums the same figures in the same order, so all come to the same decision."""
        for slots, block in zip(self._incoming, blocks, strict=True):
            _add(self._shard.slots.residual, slots, block.values)
        return Figures._make(map(sum, zip(*(block.figures for block in blocks), strict=True)))


async def rank_shards(
    shuffle: Shuffle, shards: Mapping[int, Shard], tolerance: float, report: Callable[[int, float], Awaitable[None]]
) -> Solution:
    """Leaves in the shards ranks that are within `tolerance`, starting from those that they have."""
    tasks = await asyncio.to_thread(lambda: {number: Task(shard, tolerance) for number, shard in shards.items()})
    targets = await shuffle.exchange(Targets, {number: task.targets() for number, task in tasks.items()})
    first, damping = next(iter(tasks.values())), next(iter(shards.values())).graph.damping

    def begin() -> dict[int, list[Contributions]]:
        for number, task in tasks.items():
            task.expect(targets[number])
        return {number: task.map(None) for number, task in tasks.items()}

    def reduce_and_map(received: dict[int, list[Contributions]]) -> tuple[Figures, dict[int, list[Contributions]]]:
        mapped = {}
        for number, task in tasks.items():
            everyone = task.reduce(received[number])
            mapped[number] = task.map(everyone)
        return everyone, mapped

    rounds, blocks = 0, await asyncio.to_thread(begin)
    while first.error_bound is None:
        everyone, blocks = await asyncio.to_thread(reduce_and_map, await shuffle.exchange(Contributions, blocks))
        rounds += 1
        if everyone.total:
            await report(rounds, everyone.bound(damping))
    return Solution(rounds, first.error_bound)


@kernel
def _take(residual: Floats, slots: Longs, values: Floats) -> None:
    for place, slot in enumerate(slots):
        values[place], residual[slot] = residual[slot], 0.0


@kernel
def _add(residual: Floats, slots: Ints, values: Floats) -> None:
    for place, slot in enumerate(slots):
        residual[slot] += values[place]
