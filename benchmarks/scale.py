"""Graphs of any size through every command, with no peers: time, memory, one live update, and idling."""

import time

import numba
import numpy as np
import polars as pl

from benchmarks import events, service
from benchmarks.graphs import Graph, Links
from benchmarks.measure import LIVERANK, compare, process, true_error
from benchmarks.stack import Stack, fresh_stack

IDLE_S = 20
_STEPS = 120  # 0.85 to this power is 3e-9


def distinct_links(graph: Graph) -> Links:
    """The pages must be numbers."""
    pairs = pl.scan_csv(graph.file, separator="\t", has_header=False, new_columns=["s", "t"])
    pairs = np.sort(pairs.select(pl.col("s") * 2**32 + pl.col("t")).collect().to_series().to_numpy())
    target, source = pairs[np.diff(pairs, prepend=-1) != 0].view(np.int32).reshape(-1, 2).T
    return source, target


def exact_table(source: np.ndarray, target: np.ndarray) -> pl.DataFrame:
    """By plain power steps, since igraph needs over 100 bytes a link."""
    ranks = _power_steps(source, target, np.bincount(source, minlength=max(source.max(), target.max()) + 1))
    pages = np.union1d(np.flatnonzero(np.bincount(source)), np.flatnonzero(np.bincount(target)))
    return pl.DataFrame({"page": pl.Series(pages).cast(pl.String), "exact": ranks[pages] / ranks[pages].sum()})


@numba.njit
def _power_steps(source, target, degree):
    ranks = np.ones(len(degree))
    for _ in range(_STEPS):
        share, ranks = 0.85 * ranks / np.maximum(degree, 1), np.ones(len(degree))
        for link in range(len(source)):
            ranks[target[link]] += share[source[link]]
    return ranks


def shuffled_per_link(source: np.ndarray, target: np.ndarray, workers: int) -> float:
    """The values that cross in one round: one for each page and each other worker that links to it."""
    worker = np.random.default_rng(1).integers(workers, size=max(source.max(), target.max()) + 1, dtype=np.uint8)
    sends = np.zeros((len(worker), workers), np.bool_)
    sends[target, worker[source]] = True
    sends[np.arange(len(worker)), worker] = False
    return np.count_nonzero(sends) / len(source)


def idle(stack: Stack) -> None:
    before = stack.cpu_seconds()
    time.sleep(IDLE_S)
    shares = (f"{kind} {(used - before[kind]) / IDLE_S:.1%}" for kind, used in stack.cpu_seconds().items())
    print("idle, of one core:", ", ".join(shares), flush=True)


def run(graph: Graph, stream_workers: int, batch_workers: int) -> None:
    exact, count = exact_table(*(links := distinct_links(graph))), len(links[0])
    shuffled = ", ".join(f"{shuffled_per_link(*links, workers):.2f} among {workers}" for workers in (2, 8, 32))
    print(f"{graph.name}: {len(exact):,} pages, {count:,} links; values a link and round: {shuffled}", flush=True)
    del links
    with fresh_stack() as stack:
        out = stack.folder / "ranks.parquet"
        ranked = process("liverank", [*LIVERANK, "rank", graph.file, "--out", out])
        compare("rank", ranked._replace(error=true_error(pl.read_parquet(out), exact)))
        ingested = service.ingest(stack, graph, stream_workers)
        compare("ingest --wait", ingested._replace(error=true_error(stack.export("live"), exact)))
        stack.start_workers("batch", batch_workers)
        cold = service.next_run(stack, 1)._replace(megabytes=stack.peak_megabytes()["batch"])
        compare("a cold batch run", cold._replace(error=true_error(stack.export("batch"), exact)))
        service.rest(stack)
        at_rest = stack.megabytes("VmRSS")
        for kind, peak in stack.peak_megabytes().items():
            sizes = (f"{size:,.0f} MB, {size * 2**20 / count:.1f} bytes a link" for size in (peak, at_rest[kind]))
            print(f"    {kind}, at its peak and at rest:", "; ".join(sizes))
        for command in (["top"], ["status"], ["export", "--out", stack.folder / "served.csv"]):
            compare(str(command[0]), stack.run(*command))
        idle(stack)
        events.time_to_visible(stack, exact["page"].sample(300_000, with_replacement=True, seed=1).to_list(), None)
