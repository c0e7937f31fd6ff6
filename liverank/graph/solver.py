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
from liverank.graph import push
from liverank.graph.model import error_bound
from liverank.graph.shard import Shard
from liverank.kernel import kernel

_SKIPPED = 0.1  # of the mean residual: a page with less waits for a later round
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


def solve(shard: Shard, tolerance: float) -> Generator[Figures, Figures, float]:
    """Improves the shard's ranks until the whole graph's are within `tolerance`, and returns their bound.

    At each yield the driver moves the residuals of foreign slots to the pages' owners, and sends back the sum of all
    shards' figures. All shards so take the same decisions, with no master.
    """
    damping, restart = shard.graph.damping, shard.restart_weights()
    rank, residual = shard.slots.rank, shard.slots.residual
    own = Figures(0.0, 0.0, 0.0, float(restart.sum()), float(len(shard.pages())))
    rounding = error_bound(0.0, 1.0, damping)

    def measure() -> Figures:
        return own._replace(residual_norm=_norm(residual), total=float(rank.sum()))

    def improve(everyone: Figures, goal: float) -> Generator[Figures, Figures, None]:
        """Goes on past the tolerance towards `goal`, but only for so long."""
        spare_rounds = _POLISHING_ROUNDS
        while spare_rounds and (bound := everyone.bound(damping)) > max(goal, 2 * rounding):
            spare_rounds -= bound <= tolerance
            before = measure()
            push.sweep(shard.graph, 0.0, _SKIPPED * everyone.residual_norm / everyone.pages)
            everyone = yield before._replace(residual_sum=float(residual.sum()))
            _rescale(rank, residual, restart, everyone.restart_sum / (everyone.restart_sum - everyone.residual_sum))

    evening_error = _EVENING_ERROR if tolerance > 10 * _EVENING_ERROR else 0.0
    tolerance -= evening_error
    for check in range(_MAX_CHECKS):
        shard.recompute_residuals()
        yield own
        everyone = yield measure()
        if not everyone.pages:
            return 0.0
        bound = everyone.bound(damping)
        goal = min(tolerance, _POLISHED) if everyone.pages <= _POLISHED_PAGES and not check else tolerance
        if bound <= goal:
            if evening_error:
                _even_out(rank, residual)
            return bound + evening_error
        yield from improve(everyone, goal)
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
    for step in range(steps + 1):
        residual[:] = 0
        push.pass_on_all(shard.graph)
        stepped = residual + (1 - residual.sum()) / restart.sum() * restart
        if step < steps:
            rank[:] = np.maximum(stepped, 0)
    # One more step would move the ranks by the residual of the equation whose restarts sum to what the links lose.
    return error_bound(_norm(stepped - rank), 1.0, shard.graph.damping)


def _even_out(rank: Floats, residual: Floats) -> None:
    """Takes a last step on all pages at once, which gives pages with the same in-links the same rank, and rounds.

    The step cannot raise the bound.
    """
    np.maximum(rank + residual, 0, out=rank)
    bits = rank.view(np.uint64)
    bits[:] = (bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS


@kernel
def _norm(values: Floats) -> float:
    norm = 0.0
    for value in values:
        norm += abs(value)
    return norm


@kernel
def _rescale(rank: Floats, residual: Floats, restart: Floats, scale: float) -> None:
    for slot in range(len(rank)):
        rank[slot] *= scale
        residual[slot] = scale * residual[slot] + (1 - scale) * restart[slot]
