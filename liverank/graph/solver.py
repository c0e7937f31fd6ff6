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

    for _ in range(_MAX_CHECKS):
        shard.recompute_residuals()
        yield own
        everyone = yield measure()
        bound = everyone.bound(damping)
        if bound <= tolerance:
            return bound
        while everyone.bound(damping) > max(tolerance, 2 * rounding):
            before = measure()
            push.sweep(shard.graph, 0.0, _SKIPPED * everyone.residual_norm / everyone.pages)
            everyone = yield before._replace(residual_sum=float(residual.sum()))
            _rescale(rank, residual, restart, everyone.restart_sum / (everyone.restart_sum - everyone.residual_sum))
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
