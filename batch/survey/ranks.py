"""Ranks a graph of pages or sites from given seeds, on the shuffle."""

from collections.abc import Callable, Mapping

import numpy as np

from batch.pagerank import rank_shards
from batch.survey.crew import Crew, Part, Parts
from liverank.graph.model import BATCH_TOLERANCE, Model
from liverank.graph.shard import SavedShard, Shard
from liverank.graph.solver import solve_alone
from liverank.names import page_ids

_MOST_GATHERED = 2**20  # pages and links; fewer are solved sooner in one place than in rounds through Kafka

_Solved = tuple[SavedShard, float]


async def seeds_in(crew: Crew, parts: Parts, seeds: Mapping[str, float]) -> dict[str, float]:
    """Those that the graph has."""
    names = list(seeds)
    ids = page_ids([name.encode() for name in names])
    found = await crew.columns(lambda n: [np.flatnonzero(np.isin(ids, parts[n].ids))] * crew.shuffle.partitions)
    return {names[place]: seeds[names[place]] for place in np.concatenate(found[crew.shuffle.numbers[0]]).tolist()}


async def ranked(crew: Crew, parts: Parts, model: Model) -> tuple[Shard, float]:
    """One shard with the ranks of all of this worker's partitions, and the bound."""
    if sum(await crew.share(int, lambda n: len(parts[n].ids) + len(parts[n].saved.link_target))) <= _MOST_GATHERED:
        return await _ranked_in_one_place(crew, parts, model)
    shard = await _loaded(crew, model, lambda n: _cold(parts[n]))
    shards = dict.fromkeys(crew.shuffle.numbers, shard)
    solution = await rank_shards(crew.shuffle, shards, BATCH_TOLERANCE, lambda *_: crew.priority.step(_nothing))
    return shard, solution.error_bound


async def _ranked_in_one_place(crew: Crew, parts: Parts, model: Model) -> tuple[Shard, float]:
    count = crew.shuffle.partitions
    gathered = await crew.exchange(list[SavedShard], lambda n: [[_cold(parts[n])], *[[]] * (count - 1)])

    def solve(number: int) -> list[list[_Solved]]:
        if number:
            return [[]] * count
        whole = Shard(model, range(count), count)
        for (saved,) in gathered[0]:
            whole.load(saved)
        bound = solve_alone(whole, BATCH_TOLERANCE)
        return [[(whole.save(each), bound)] for each in range(count)]

    solved = {number: blocks[0][0] for number, blocks in (await crew.exchange(list[_Solved], solve)).items()}
    return await _loaded(crew, model, lambda n: solved[n][0]), solved[crew.shuffle.numbers[0]][1]


def _cold(part: Part) -> SavedShard:
    """Starting from nothing leaves at exactly 0 the pages that no seed leads to."""
    declared = np.zeros(len(part.saved.ids), np.uint8)
    declared[part.own] = 1  # a seed of the plain ranks may have nothing else to exist by
    return part.saved._replace(rank=np.zeros(len(declared)), declared=declared)


async def _loaded(crew: Crew, model: Model, saved_of: Callable[[int], SavedShard]) -> Shard:
    shard = await crew.priority.step(Shard, model, crew.shuffle.numbers, crew.shuffle.partitions)
    await crew.each(lambda n: shard.load(saved_of(n)))
    return shard


def _nothing() -> None:
    """A step that only gives way to a run."""
