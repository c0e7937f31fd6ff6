"""Ranks pages that are integers. Each is its own id, so no name is made, hashed or stored."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from liverank.arrays import Floats, Ids, Longs
from liverank.errors import InputError
from liverank.files.edge_header import known_columns
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.levels import declarations
from liverank.limits import MAX_WEIGHT
from liverank.names import page_ids
from liverank.offline import Ranking, solve_changes
from liverank.ranking import rank_table

_HALF = np.uint64(32)


class Numbered(NamedTuple):
    source: Longs
    target: Longs
    weight: Floats | None = None
    pages: int = 0  # those below this number exist even without links


def numbered_links(frame: pl.DataFrame) -> Numbered | None:
    """None unless the frame plainly is sound links between integers. The readers take, or refuse, all the rest."""
    source, target, weight, kind = (
        known_columns(frame.columns, role) for role in ("source", "target", "weight", "type")
    )
    if frame.width == 2 and not (source or target or weight):
        source, target = [0], [1]
    if len(source) != 1 or len(target) != 1 or len(weight) > 1 or kind:
        return None
    ends, weights = [frame[:, at] for at in source + target], [frame[:, at] for at in weight]
    if not all(end.dtype.is_integer() for end in ends) or not all(each.dtype.is_numeric() for each in weights):
        return None
    ends = [end.cast(pl.Int64, strict=False) for end in ends]
    weights = [each.cast(pl.Float64) for each in weights]
    if any(each.has_nulls() for each in ends + weights) or not all(w.is_between(0, MAX_WEIGHT).all() for w in weights):
        return None
    return Numbered(
        ends[0].to_numpy(), ends[1].to_numpy(), weights[0].abs().to_numpy(writable=True) if weights else None
    )


def rank_numbered(links: Numbered, model: Model, tolerance: float, iterations: int | None) -> Ranking:
    """Seeds are named by their digits. A shard knows a seed by the hash of its name, so that stands in for it."""
    numbers = pl.Series(list(model.seeds), dtype=pl.String).cast(pl.Int64, strict=False).fill_null(0).to_numpy()
    for name, number in zip(model.seeds, numbers.tolist(), strict=True):
        if name != str(number):
            raise InputError(f"the seed {name!r} is not a page of the graph")
    own, hashed = _ids(numbers), page_ids([name.encode() for name in model.seeds])
    source, target, declared = (_swapped(_ids(each), own, hashed) for each in (*links[:2], np.arange(links.pages)))
    changes = [declarations(declared), Changes.links(source, target, links.weight)]
    solved = solve_changes([each for each in changes if len(each.source)], model, tolerance, iterations)
    pages = pl.Series(_ids(_swapped(solved.ids, hashed, own)).view(np.int64))
    return Ranking(rank_table(pages, solved.ranks, solved.error_bound), solved.links, solved.error_bound)


def _ids(numbers: np.ndarray[Any, Any]) -> Ids:
    """Spreads numbers that differ only in their high bits over the shard's hash table. It is its own inverse."""
    bits = numbers.view(np.uint64)
    ids: Ids = bits >> _HALF
    ids ^= bits
    return ids


def _swapped(ids: Ids, old: Ids, new: Ids) -> Ids:
    return pl.Series(ids).replace(pl.Series(old), pl.Series(new)).to_numpy(writable=True) if len(old) else ids
