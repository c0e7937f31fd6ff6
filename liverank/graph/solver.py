"""Solves for ranks to a given bound, on one shard or on many in lockstep.

Each round is a Gauss-Seidel sweep and then a rescaling of all ranks so that the residuals sum to zero. Without that
step the unnormalised equation loses its error no faster than the damping allows, even on a well-mixed graph. The
bound that is returned comes from residuals worked out afresh, so it owes nothing to the rounds before.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats
from liverank.errors import InputError
from liverank.graph.lanes import LINK_COST, Lanes, lanes_for
from liverank.graph.model import error_bound
from liverank.graph.shard import Shard

# Of the mean residual for the cost of a push: a page with less waits. That saves work, but adds rounds.
_SKIPPED_ALONE = 0.4
_SKIPPED = 0.2
_PATIENCE = 20  # rounds that lose ground, after which rescaling stops; sweeps alone always converge
_MAX_CHECKS = 4
# Ranks that are truly equal should come out equal, so that they are listed by name. On a small graph it costs little to
# go on until they differ by less than the precision that is shown.
_POLISHED_PAGES = 10_000
_POLISHED = 1e-13
_POLISHING_ROUNDS = 150
_DROPPED_BITS = 22
_EVENING_ERROR = 2 * 2.0 ** (_DROPPED_BITS - 53)


class Figures(NamedTuple):
    """A shard's part of the sums that decisions rest on."""

    residual_norm: float  # before this round's sweep, the last time that it was known
    total: float
    residual_sum: float  # after the sweep: passing residuals between shards does not change it
    restart_sum: float
    pages: float

    def bound(self, damping: float) -> float:
        return error_bound(self.residual_norm, self.total, damping)

    def balancing_scale(self) -> float:
        return self.restart_sum / (self.restart_sum - self.residual_sum)


def solve(shard: Shard, tolerance: float) -> Generator[Figures, Figures, float]:
    """Improves the shard's ranks until the whole graph's are within `tolerance`, and returns their bound.

    At each yield the driver moves the residuals of foreign slots to the pages' owners, and sends back the sum of all
    shards' figures. All shards so take the same decisions, with no master.
    """
    damping, restart = shard.graph.damping, shard.restart_weights()
    is_alone = len(shard.held) == shard.partitions
    lanes = Lanes(shard.graph, restart, lanes_for(shard.link_count) if is_alone else 1)
    own = Figures(0.0, 0.0, 0.0, float(restart.sum()), float(shard.page_count()))
    skipped = (_SKIPPED_ALONE if is_alone else _SKIPPED) / (own.pages + LINK_COST * shard.link_count or 1)
    rounding = error_bound(0.0, 1.0, damping)

    def gathered(scale: float = 1.0) -> Figures:
        norm, total = lanes.gather(scale)
        return own._replace(residual_norm=norm, total=total)

    def improve(here: Figures, everyone: Figures, goal: float) -> Generator[Figures, Figures, None]:
        """Goes on past the tolerance towards `goal`, but only for so long."""
        spare_rounds, patience, best = _POLISHING_ROUNDS, _PATIENCE, everyone.residual_norm
        while spare_rounds and (bound := everyone.bound(damping)) > max(goal, 2 * rounding):
            spare_rounds -= bound <= tolerance
            if not is_alone:  # a second sweep costs less than the exchanges that it saves
                lanes.sweep(skipped * here.residual_norm)
            everyone = yield here._replace(residual_sum=lanes.sweep(skipped * here.residual_norm))
            patience -= everyone.residual_norm > best
            best = min(best, everyone.residual_norm)
            here = gathered(everyone.balancing_scale() if patience > 0 else 1.0)
            everyone = here if is_alone else everyone

    evening_error = _EVENING_ERROR if tolerance > 10 * _EVENING_ERROR else 0.0
    tolerance -= evening_error
    for check in range(_MAX_CHECKS):
        lanes.recompute()
        yield own
        everyone = yield (here := gathered())
        if not everyone.pages:
            return 0.0
        bound = everyone.bound(damping)
        goal = min(tolerance, _POLISHED) if everyone.pages <= _POLISHED_PAGES and not check else tolerance
        if bound <= goal:
            lanes.merge()
            if evening_error:
                _even_out(shard.slots.rank, shard.slots.residual)
            return bound + evening_error
        yield from improve(here, everyone, goal)
    raise InputError(f"a bound of {tolerance:g} is out of floating point's reach here; the best is {bound:.1e}")


def solve_alone(shard: Shard, tolerance: float) -> float:
    """`solve` for a shard that holds the whole graph."""
    rounds = solve(shard, tolerance)
    try:
        figures = next(rounds)
        while True:
            figures = rounds.send(figures)
    except StopIteration as finished:
        return float(finished.value)


def take_power_steps(shard: Shard, steps: int) -> float:
    """The textbook iteration on a whole graph: normalised steps from equal ranks. Returns the bound reached."""
    pages, restart = shard.pages(), shard.restart_weights()
    if not len(pages):
        return 0.0
    rank, residual = shard.slots.rank, shard.slots.residual
    rank[pages] = 1 / len(pages)
    lanes = Lanes(shard.graph, np.zeros(len(rank)), lanes_for(shard.link_count))
    for step in range(steps + 1):
        lanes.recompute()
        lanes.merge()
        passed = residual + rank
        stepped = passed + (1 - passed.sum()) / restart.sum() * restart
        if step < steps:
            rank[:] = np.maximum(stepped, 0)
    # One more step would move the ranks by the residual of the equation whose restarts sum to what the links lose.
    return error_bound(float(np.abs(stepped - rank).sum()), 1.0, shard.graph.damping)


def _even_out(rank: Floats, residual: Floats) -> None:
    """Takes a last step on all pages at once, which gives pages with the same in-links the same rank, and rounds.

    The step cannot raise the bound.
    """
    rank += residual
    np.maximum(rank, 0, out=rank)
    bits = rank.view(np.uint64)
    bits += 1 << _DROPPED_BITS - 1
    bits &= (1 << 64) - (1 << _DROPPED_BITS)
