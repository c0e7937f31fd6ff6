"""The solve alone, on a graph in memory. Each time is the best of several."""

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import numpy as np
import polars as pl

from benchmarks.graphs import Graph, Links
from benchmarks.measure import Result, compare, exact_ranks, exact_table, output_of, peer_command, seconds_of
from liverank.graph.changes import Changes
from liverank.graph.model import BATCH_TOLERANCE, Model
from liverank.graph.shard import Shard
from liverank.graph.solver import solve_alone

_RUNS = 7
_GAP_STEPS = 120
_NEAR = 1.2  # GAP is stopped once it is this close to the least error that its single precision reaches


def ours(links: Links, exact: np.ndarray, tolerance: float, runs: int = _RUNS) -> Result:
    times = []
    for _ in range(runs):
        shard = Shard(Model())
        shard.slots_of(np.arange(len(exact), dtype=np.uint64))  # the order of pages that the peers have
        shard.apply(Changes.links(*(ends.astype(np.uint64) for ends in links)))
        times.append(seconds_of(lambda: solve_alone(shard, tolerance)))  # noqa: B023
    ranks = shard.slots.rank[: len(exact)]
    return Result("liverank", min(times), error=float(np.abs(ranks / ranks.sum() - exact).sum()))


def beside_libraries(graph: Graph) -> None:
    (source, target), exact = graph.numbered[1], exact_table(graph)["exact"].to_numpy()
    with TemporaryDirectory() as folder:
        np.savez(arrays := Path(folder, "graph.npz"), source=source, target=target, exact=exact)
        timed = json.loads(output_of(peer_command("solve", arrays, BATCH_TOLERANCE)))
    peers = [Result(name, seconds, error=error) for name, (seconds, error) in timed.items()]
    compare(f"solve to 1e-6, {graph.name}", ours((source, target), exact, BATCH_TOLERANCE), *peers)


def beside_gap(graph: Graph, program: Path) -> None:
    """GAP drops self-links, and prints only its five best ranks.

    So its error is taken from a replay of its steps in single precision, which those five ranks must confirm.
    """
    source, target = graph.numbered[1]
    _, ends = np.unique(np.stack((source, target))[:, source != target], return_inverse=True)
    links = ends[0], ends[1]
    exact = exact_ranks(links)
    errors = [np.abs(ranks / ranks.sum(dtype=np.float64) - exact).sum() for ranks in _replay(links, _GAP_STEPS)]
    steps = next(step for step, error in enumerate(errors, 1) if error <= max(BATCH_TOLERANCE, _NEAR * min(errors)))
    with TemporaryDirectory() as folder:
        pl.DataFrame(ends.T).write_csv(file := Path(folder, "graph.el"), separator=" ", include_header=False)
        command = [program, "-f", file, "-i", str(steps), "-t", "0", "-n", str(_RUNS), "-a"]
        report = output_of(command, os.environ | {"OMP_NUM_THREADS": "2"})
    *_, replayed = _replay(links, steps)
    best = re.findall(r"^(\d+):(\S+)$", report, re.MULTILINE)
    assert best and all(abs(float(rank) / replayed[int(page)] - 1) < 1e-3 for page, rank in best), report
    gap = Result("GAP", min(map(float, re.findall(r"Trial Time:\s+(\S+)", report))), error=errors[steps - 1])
    tolerances = (errors[steps - 1] * 20 / 1.25**step for step in range(30))
    tolerance = next(each for each in tolerances if (ours(links, exact, each, 1).error or 0) <= errors[steps - 1])
    compare(f"solve to GAP's error, {graph.name} without self-links", ours(links, exact, tolerance), gap)


def _replay(links: Links, steps: int):
    source, target = links
    pages = max(source.max(), target.max()) + 1
    degree, order = np.bincount(source, minlength=pages).astype(np.float32), np.lexsort((source, target))
    starts, ranks = np.searchsorted(target[order], np.arange(pages + 1)), np.full(pages, 1 / pages, np.float32)
    linking, given = source[order], ranks / np.maximum(degree, 1)
    for _ in range(steps):
        _pull_in_place(starts, linking, np.maximum(degree, 1), ranks, given)
        yield ranks


@numba.njit
def _pull_in_place(starts, linking, degree, ranks, given):
    damping = np.float32(0.85)
    for page in range(len(ranks)):
        received = np.float32(0)
        for link in range(starts[page], starts[page + 1]):
            received += given[linking[link]]
        ranks[page] = (np.float32(1) - damping) / np.float32(len(ranks)) + damping * received
        given[page] = ranks[page] / degree[page]
