"""Ranks pages that have numbers. Each number serves as an id, so no name is made, hashed or stored."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from liverank.arrays import Floats, Ids, Longs
from liverank.errors import InputError
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.levels import declarations
from liverank.names import page_ids
from liverank.offline import Ranking, solve_changes
from liverank.ranking import rank_table

_HALF = np.uint64(32)


class Numbered(NamedTuple):
    source: Longs
    target: Longs
    weight: Floats | None = None
    pages: int = 0  # those below this number exist even without links
    names: pl.Series | None = None  # by number, unless the numbers are the pages


def rank_numbered(links: Numbered, model: Model, tolerance: float, iterations: int | None) -> Ranking:
    """A shard knows a seed by the hash of its name, so that stands in for it."""
    own, hashed = _ids(_seed_numbers(list(model.seeds), links.names)), page_ids([name.encode() for name in model.seeds])
    source, target, declared = (_swapped(_ids(each), own, hashed) for each in (*links[:2], np.arange(links.pages)))
    changes = [declarations(declared), Changes.links(source, target, links.weight)]
    solved = solve_changes([each for each in changes if len(each.source)], model, tolerance, iterations)
    pages = pl.Series(_ids(_swapped(solved.ids, hashed, own)).view(np.int64))
    if links.names is not None:
        pages = links.names.gather(pages)
    return Ranking(rank_table(pages, solved.ranks, solved.error_bound), solved.links, solved.error_bound)


def _seed_numbers(seeds: list[str], names: pl.Series | None) -> Longs:
    given = pl.Series(seeds, dtype=pl.String)
    if names is None or not seeds:
        numbers = given.cast(pl.Int64, strict=False)
        is_known = numbers.cast(pl.String).eq_missing(given)
    else:
        numbers = given.replace_strict(names, pl.int_range(len(names), eager=True), default=None, return_dtype=pl.Int64)
        is_known = numbers.is_not_null()
    for seed in given.filter(~is_known):
        raise InputError(f"the seed {seed!r} is not a page of the graph")
    return numbers.to_numpy()


def _ids(numbers: np.ndarray[Any, Any]) -> Ids:
    """Spreads numbers that differ only in their high bits over the shard's hash table. It is its own inverse."""
    bits = numbers.view(np.uint64)
    ids: Ids = bits >> _HALF
    ids ^= bits
    return ids


def _swapped(ids: Ids, old: Ids, new: Ids) -> Ids:
    return pl.Series(ids).replace(pl.Series(old), pl.Series(new)).to_numpy(writable=True) if len(old) else ids
