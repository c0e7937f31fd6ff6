"""Who would gain and lose if links were added to a graph in this process, or removed from it."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from liverank.arrays import Floats
from liverank.edits import NOISE, Edits, push_through, residual_norm
from liverank.graph.changes import Batch
from liverank.graph.model import Model, error_bound
from liverank.graph.name_table import NameTable
from liverank.graph.shard import Shard
from liverank.graph.solver import solve_alone
from liverank.moves import Moves, biggest_moves
from liverank.names import Names, page_id, page_ids
from liverank.offline import checked_shard, named_changes


class Outcome(Moves):
    pages: int
    new_pages: list[str]  # a slip in a name shows here
    new_links: int
    error_bound: float  # of the ranks before, and of those after


def what_if(batches: Iterable[Batch], model: Model, tolerance: float, edits: Edits, limit: int) -> Outcome:
    names, edited = NameTable(), [name.encode() for name in edits.names()]
    shard = checked_shard(named_changes(batches, names), model, tolerance, None)
    names.add(Names.of(page_ids(edited), edited))
    ends = shard.slots_of(page_ids(edited))
    solve_alone(shard, tolerance / 4)
    shard.recompute_residuals()
    (before, old_total), old_residual = _normalised(shard), residual_norm(shard)
    # What the solver left stays in the bound but is not pushed, so that all that moves is moved by the edits.
    shard.slots.residual[:] = 0
    new_links = edits.apply(shard, page_id)
    left = push_through(shard, tolerance * (1 - model.damping) * max(old_total, 1) / 16)
    after, total = _normalised(shard)
    bound = max(error_bound(old_residual + left, each, model.damping) for each in (old_total, total) if each)
    moves = biggest_moves(before, after, limit, NOISE * before, lambda slots: names.of(shard.ids[slots]))
    new_pages = list(compress(edits.names(), np.isnan(before[ends])))
    return Outcome(moves.gainers, moves.losers, len(shard.pages()), new_pages, new_links, bound)


def _normalised(shard: Shard) -> tuple[Floats, float]:
    """A rank for each slot, NaN where there is no page, and the sum that they were divided by."""
    pages, ranks = shard.pages(), np.full(len(shard.ids), np.nan)
    ranks[pages] = np.maximum(shard.slots.rank[pages], 0)
    total = float(ranks[pages].sum())
    return ranks / (total or 1), total
