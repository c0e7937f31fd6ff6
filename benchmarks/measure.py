"""Times processes, checks ranks against an exact solve, and prints a comparison."""

import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import igraph
import numpy as np
import polars as pl

from benchmarks.graphs import CACHE, Graph, Links

PEERS = Path(__file__).with_name("peers")
LIVERANK = [sys.executable, "-m", "liverank_cli"]

# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""

Command = Sequence[str | Path]


class Result(NamedTuple):
    name: str
    seconds: float
    megabytes: float | None = None
    error: float | None = None  # the true one, in L1

    def __str__(self) -> str:
        memory = "" if self.megabytes is None else f", {self.megabytes:,.0f} MB"
        return f"{self.name} {self.seconds:.3g} s{memory}" + ("" if self.error is None else f", error {self.error:.1e}")


def compare(work: str, ours: Result, *peers: Result) -> None:
    print(f"{work}: {ours}", flush=True)
    for peer in sorted(peers, key=lambda peer: peer.seconds):
        memory = f", {peer.megabytes / ours.megabytes:.1f}x the memory" if peer.megabytes and ours.megabytes else ""
        print(f"    {peer}: {peer.seconds / ours.seconds:.1f}x the time{memory}", flush=True)


@cache
def peers_python(requirements: str = "most") -> Path:
    """Peers live in environments of their own, which are made at first use."""
    folder = CACHE / f"peers-{requirements}"
    if not (done := folder / "installed").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "-r", PEERS / f"{requirements}.txt"], check=True)
        done.touch()
    return folder / "bin/python"


def peer_command(script: str, *arguments: object, requirements: str | None = "most") -> Command:
    """With no `requirements`, it runs in this environment."""
    return [
        peers_python(requirements) if requirements else sys.executable,
        "-P",
        PEERS / f"{script}.py",
        *map(str, arguments),
    ]


def output_of(command: Command, environment: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def process(name: str, command: Command, environment: Mapping[str, str] | None = None) -> Result:
    figures = output_of([sys.executable, "-S", "-c", _LAUNCHER, *command], environment).split()[-2:]
    return Result(name, *map(float, figures))


def in_turns(commands: Mapping[str, Command], runs: int) -> list[Result]:
    """The medians, after a first turn that fills the caches."""
    turns = [[process(*named) for named in commands.items()] for _ in range(1 + runs)][1:]
    return [
        Result(name, statistics.median(r.seconds for r in own), statistics.median(r.megabytes or 0 for r in own))
        for name, own in zip(commands, zip(*turns, strict=True), strict=True)
    ]


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def as_igraph(links: Links) -> igraph.Graph:
    return igraph.Graph(zip(*(ends.tolist() for ends in links), strict=True), directed=True)


def exact_ranks(links: Links) -> np.ndarray:
    """By igraph's PRPACK, which solves to 1e-10."""
    return np.array(as_igraph(links).pagerank())


@cache
def exact_table(graph: Graph) -> pl.DataFrame:
    names, links = graph.numbered
    return pl.DataFrame({"page": names, "exact": exact_ranks(links)})


def true_error(ranks: pl.DataFrame, exact: pl.DataFrame) -> float:
    """From `page` and `rank` of any sum. A missing page counts as rank 0."""
    ranks = ranks.select(pl.col("page").cast(pl.String), pl.col("rank") / pl.col("rank").sum())
    both = exact.join(ranks, on="page", how="full").fill_null(0)
    return float((both["rank"] - both["exact"]).abs().sum())


def read_ranks(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, columns=["page", "rank"], schema_overrides={"page": pl.String, "rank": pl.Float64})
