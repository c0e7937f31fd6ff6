"""Times `liverank.rank` beside its peers, from the same input in memory: `python -m benchmarks.python_api [FILE]`.

FILE is an edge list of integers; without one, `--links` are generated. Every contender ends with a rank for each page,
and fails the run if it is further from igraph's exact solve than the tolerance.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse

import liverank

DAMPING = 0.85
TOLERANCE = 1e-6
# A power step that moves the ranks by this much leaves them within the tolerance.
LAST_STEP = TOLERANCE * (1 - DAMPING) / DAMPING

Ranked = tuple[Iterable[Any], Iterable[float]]  # pages and their ranks


def ours(*links: Any) -> Ranked:
    table = liverank.rank(*links, tolerance=TOLERANCE).table
    return table["page"], table["rank"]


def numbered(source: Any, target: Any) -> tuple[Any, np.ndarray]:
    """The pages, and the links by their numbers, as igraph and SciPy need them."""
    codes, pages = pd.factorize(pd.concat([pd.Series(source), pd.Series(target)]))
    return pages, codes.reshape(2, -1)


def by_igraph(source: Any, target: Any) -> Ranked:
    pages, ends = numbered(source, target)
    graph = igraph.Graph(len(pages), directed=True)
    graph.add_edges(np.ascontiguousarray(ends.T))
    return pages, graph.pagerank(damping=DAMPING)


def by_scipy(source: Any, target: Any) -> Ranked:
    pages, (source, target) = numbered(source, target)
    count = len(pages)
    shares = DAMPING / np.bincount(source, minlength=count)[source]
    matrix, ranks = scipy.sparse.csr_array((shares, (target, source)), shape=(count, count)), np.full(count, 1 / count)
    while True:
        before, ranks = ranks, matrix @ ranks
        ranks += (1 - ranks.sum()) / count
        if np.abs(ranks - before).sum() < LAST_STEP:
            return pages, ranks


def by_networkx(graph: nx.DiGraph) -> Ranked:
    ranks = nx.pagerank(graph, DAMPING, tol=LAST_STEP / len(graph), max_iter=1000)
    return ranks.keys(), ranks.values()


def by_igraph_from_networkx(graph: nx.DiGraph) -> Ranked:
    return list(graph), igraph.Graph.from_networkx(graph).pagerank(damping=DAMPING)


def as_networkx(source: Any, target: Any) -> nx.DiGraph:
    return nx.DiGraph(zip(source.tolist(), target.tolist(), strict=True))


def as_series(ranked: Ranked) -> pd.Series:
    return pd.Series(list(ranked[1]), list(ranked[0]))


def compare(title: str, contenders: dict[str, Callable[[], Ranked]], exact: Ranked, repeats: int) -> None:
    print(f"\n{title}")
    seconds, expected = {}, as_series(exact)
    for name, contender in contenders.items():
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            ranked = contender()
            times.append(time.perf_counter() - started)
        error = (as_series(ranked) - expected).abs().sum(skipna=False)
        if not error <= TOLERANCE:
            raise SystemExit(f"{name} is off by {error:.1e}")
        seconds[name] = statistics.median(times)
        print(f"  {name:10} {seconds[name]:8.3f} s   error {error:.1e}")
    own = seconds.pop("liverank")
    print(f"  liverank is {min(seconds.values()) / own:.1f} times as fast as the fastest peer")


def read_links(file: str | None, count: int) -> pd.DataFrame:
    """Without repeats, which the peers would add up."""
    if file:
        links = pd.read_csv(file, sep=r"\s+", comment="#", names=["source", "target"], usecols=[0, 1])
    else:  # most links stay near their page, as on a site, and the rest favour few pages
        random, pages = np.random.default_rng(1), count // 10
        source, far = np.sort(random.integers(pages, size=count)), (pages * random.random(count) ** 4).astype(int)
        near = source // 100 * 100 + random.integers(100, size=count)
        links = pd.DataFrame({"source": source, "target": np.where(random.random(count) < 0.9, near, far)})
    return links.drop_duplicates(ignore_index=True)


def compare_columns(title: str, source: Any, target: Any, links: tuple[Any, ...], options: argparse.Namespace) -> None:
    contenders = {
        "liverank": lambda: ours(*links),
        "igraph": lambda: by_igraph(source, target),
        "SciPy": lambda: by_scipy(source, target),
    }
    if not options.no_networkx:
        contenders["NetworkX"] = lambda: by_networkx(as_networkx(source, target))
    compare(title, contenders, by_igraph(source, target), options.repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?")
    parser.add_argument("--links", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-networkx", action="store_true", help="it is slow, and needs some 500 bytes a link")
    options = parser.parse_args()
    links = read_links(options.file, options.links)
    source, target = links["source"].to_numpy(), links["target"].to_numpy()
    urls = links.map("https://www.example.org/articles/{}/index.html".format)
    ours([(1, 2)]), ours([("a", "b")])  # loads the kernels, as the peers' are loaded by now
    print(f"{len(links):,} links")
    compare_columns("NumPy arrays of integers", source, target, (source, target), options)
    compare_columns("A pandas frame of URLs", urls["source"], urls["target"], (urls,), options)
    if not options.no_networkx:
        graph = as_networkx(source, target)
        contenders = {"liverank": ours, "igraph": by_igraph_from_networkx, "NetworkX": by_networkx}
        bound = {name: partial(contender, graph) for name, contender in contenders.items()}
        compare("A NetworkX graph", bound, by_igraph(source, target), options.repeats)


if __name__ == "__main__":
    main()
