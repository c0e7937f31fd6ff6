"""Ranks a graph in this process, with no servers: the third driver of the shard."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from liverank.arrays import Floats, Ids
from liverank.errors import InputError
from liverank.graph.changes import Batch, Changes
from liverank.graph.model import BATCH_TOLERANCE, Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import Shard
from liverank.graph.slots import DECLARED
from liverank.graph.solver import solve_alone, take_power_steps
from liverank.names import Names, page_ids
from liverank.ranking import rank_table


class Ranking(NamedTuple):
    table: pl.DataFrame  # page, rank and score, best first
    links: int
    error_bound: float


class Solved(NamedTuple):
    ids: Ids
    ranks: Floats  # of any sum
    links: int
    error_bound: float


def rank_batches(
    batches: Iterable[Batch], model: Model, tolerance: float = BATCH_TOLERANCE, iterations: int | None = None
) -> Ranking:
    names = NameTable()
    ids, ranks, links, bound = solve_changes(named_changes(batches, names), model, tolerance, iterations)
    pages = pl.concat(pl.Series(names.of(part), dtype=pl.Binary).cast(pl.String) for part in _parts(ids))
    names = NameTable()  # frees them before the sort
    return Ranking(rank_table(pages, ranks, bound), links, bound)


def solve_changes(changes: Iterable[Changes], model: Model, tolerance: float, iterations: int | None) -> Solved:
    """For callers whose pages need no names, too."""
    shard = checked_shard(changes, model, tolerance, iterations)
    bound = solve_alone(shard, tolerance) if iterations is None else take_power_steps(shard, iterations)
    slots = shard.pages()
    return Solved(shard.ids[slots], shard.slots.rank[slots], shard.link_count, bound)


def named_changes(batches: Iterable[Batch], names: NameTable) -> Iterator[Changes]:
    """The batches' changes, while their names go to `names`."""
    for batch in batches:
        names.add(Names.of(batch.ids, batch.names))
        yield batch.changes


def checked_shard(changes: Iterable[Changes], model: Model, tolerance: float, iterations: int | None) -> Shard:
    _check(model, tolerance, iterations)
    shard = Shard(model)
    shard.apply_all(changes)
    _check_seeds(list(model.seeds), shard)
    return shard


def _parts(ids: Ids) -> list[Ids]:
    """So that only a few names at a time are Python objects."""
    return np.array_split(ids, 1 + len(ids) // 20_000)


def _check_seeds(seeds: list[str], shard: Shard) -> None:
    """That the files name a seed is not enough: it may be a redirect that was folded into its target."""
    at = shard.slots_of(page_ids([seed.encode() for seed in seeds]))
    slots = shard.slots
    for seed, known in zip(seeds, slots.in_count[at] | slots.out_count[at] | slots.flags[at] & DECLARED, strict=True):
        if not known:
            raise InputError(f"the seed {seed!r} is not a page of the graph")


def _check(model: Model, tolerance: float, iterations: int | None) -> None:
    if not (0 <= model.damping < 1 or (model.damping == 1 and iterations is not None)):
        raise InputError(f"--damping must be at least 0 and below 1 (or 1, with --iterations), not {model.damping}")
    if not 0 < tolerance < 2:
        raise InputError(f"--tolerance must be above 0 and below 2, not {tolerance}")
