"""Passes over a whole shard, on several threads.

The slots are cut into stripes, which are dealt out to the lanes. Each lane passes rank on into residuals of its own, so
none writes where another does, and afterwards each gathers what all have for its stripes. The outcome so depends on
the number of lanes, but not on how their threads are scheduled.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

from liverank.arrays import Floats
from liverank.graph.push import absorb
from liverank.graph.slots import DISTURBED, EXISTS, OWN, Graph, spread
from liverank.kernel import inlined, kernel, summing_kernel
from liverank.simd import lowest_bit, prefetch

LINK_COST = 0.2  # of pushing along one link, beside 1 for visiting a page
_STRIPE = 8192  # slots: far more than a cluster of pages that link to one another usually spans
_LOOKAHEAD = 32
_PREFETCHED = 8  # slots ahead
_LINKS_PER_LANE = 200_000
_MOST_LANES = 8

Result = TypeVar("Result")


class _Lane(NamedTuple):
    number: int
    lanes: int
    graph: Graph  # the shard's, with this lane's residuals


def lanes_for(links: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, _MOST_LANES, links // _LINKS_PER_LANE))


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads."""
    return ThreadPoolExecutor(_MOST_LANES - 1)


class Lanes:
    def __init__(self, graph: Graph, restart: Floats, count: int = 1) -> None:
        self._graph, self._restart = graph, restart
        self._others = np.zeros((count - 1, len(restart)))
        self._lanes = [
            _Lane(number, count, graph._replace(slots=graph.slots._replace(residual=own)))
            for number, own in enumerate((graph.slots.residual, *self._others))
        ]

    def recompute(self) -> None:
        """Works the residuals out afresh from the ranks, as if nothing had been sent or received."""
        graph = self._graph
        graph.slots.residual[:], self._others[:] = self._restart, 0
        self._run(_pass_on_ranks)
        graph.marks.disturbed[:] = graph.marks.moved[:] = DISTURBED

    def merge(self) -> None:
        """Leaves all of the residuals in the shard."""
        for other in self._others:
            self._graph.slots.residual[:] += other
            other[:] = 0

    def sweep(self, threshold: float) -> float:
        """Pushes each residual that is above `threshold` times the cost of that. Returns the residuals' sum."""
        return sum(self._run(_sweep, threshold))

    def gather(self, scale: float = 1.0) -> tuple[float, float]:
        """Must come before a sweep. Scales the ranks, and returns the residuals' L1 norm and the ranks' sum."""
        parts = self._run(_gather, self._graph.slots.residual, self._others, self._restart, scale)
        norms, totals = zip(*parts, strict=True)
        return sum(norms), sum(totals)

    def _run(self, work: Callable[..., Result], *arguments: object) -> list[Result]:
        others = [_threads(os.getpid()).submit(work, lane, *arguments) for lane in self._lanes[1:]]
        return [work(self._lanes[0], *arguments), *(other.result() for other in others)]


@inlined
def _stripes(lane: _Lane) -> range:
    return range(lane.number * _STRIPE, len(lane.graph.slots.rank), lane.lanes * _STRIPE)


@inlined
def _expect_links(graph: Graph, slot: int) -> None:
    """Those of a page a little further on. If links came in no order, each page's stand somewhere else."""
    later: int = min(np.int64(slot) + _PREFETCHED, len(graph.slots.rank) - 1)  # type: ignore[assignment]
    prefetch(graph.links.target, graph.slots.out_start[later])
    prefetch(graph.links.target, graph.slots.out_start[later] + graph.slots.out_count[later])


@kernel
def _pass_on_ranks(lane: _Lane) -> None:
    slots = lane.graph.slots
    for start in _stripes(lane):
        for slot in range(start, min(start + _STRIPE, len(slots.rank))):
            is_page = slots.flags[slot] & (OWN | EXISTS) == OWN | EXISTS
            slots.rank[slot] = rank = max(slots.rank[slot], 0.0) if is_page else 0.0
            slots.residual[slot] -= rank
            _expect_links(lane.graph, slot)
            spread(lane.graph, slot, rank, False)


@kernel
def _sweep(lane: _Lane, threshold: float) -> float:
    """Marks a few due pages at a time without a branch, since no processor could predict which are due."""
    graph, slots = lane.graph, lane.graph.slots
    for start in _stripes(lane):
        for first in range(start, min(start + _STRIPE, len(slots.rank)), _LOOKAHEAD):
            ahead, due = slice(first, first + _LOOKAHEAD), np.uint64(0)
            residual, out_count, flags = slots.residual[ahead], slots.out_count[ahead], slots.flags[ahead]
            for place in range(len(residual)):
                is_due = abs(residual[place]) > threshold * (1 + LINK_COST * out_count[place])
                due |= np.uint64(is_due & (flags[place] & OWN)) << np.uint64(place)
            while due:
                page = np.uint64(first + lowest_bit(due))
                due &= due - np.uint64(1)
                _expect_links(graph, page)  # type: ignore[arg-type]
                spread(graph, page, absorb(graph, page), False)  # type: ignore[arg-type]
    return _sum(slots.residual)


@summing_kernel
def _sum(values: Floats) -> float:
    total = 0.0
    for place in range(len(values)):
        total += values[place]
    return total


@summing_kernel
def _gather(
    lane: _Lane, first_lanes: Floats, other_lanes: Floats, restart: Floats, scale: float
) -> tuple[float, float]:
    norm = total = 0.0
    for start in _stripes(lane):
        stripe = slice(start, start + _STRIPE)
        gathered, own = first_lanes[stripe], lane.graph.slots.residual[stripe]
        for other in range(len(other_lanes)):
            given = other_lanes[other, stripe]
            for slot in range(len(given)):
                gathered[slot] += given[slot]
                given[slot] = 0.0
        rank, restarts = lane.graph.slots.rank[stripe], restart[stripe]
        for slot in range(len(rank)):
            residual = scale * gathered[slot] + (1 - scale) * restarts[slot]
            gathered[slot] = 0.0
            own[slot] = residual
            rank[slot] *= scale
            norm += abs(residual)
            total += rank[slot]
    return norm, total
