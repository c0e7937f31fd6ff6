"""Times each library on a graph that it already holds: `solve.py GRAPH.npz ERROR`. Prints JSON.

Each gets the loosest setting at which its true error is within ERROR.
"""

import json
import sys
import timeit

import graphblas as gb
import igraph
import networkit as nk
import numpy as np
import scipy.sparse
import sknetwork

DAMPING = 0.85
TOLERANCES = [1e-5 / 2**step for step in range(20)]
STEPS = range(4, 200)

arrays, allowed = np.load(sys.argv[1]), float(sys.argv[2])
source, target, exact = arrays["source"], arrays["target"], arrays["exact"]
pages = len(exact)
degree = np.bincount(source, minlength=pages)
share = np.divide(DAMPING, degree, out=np.zeros(pages), where=degree > 0)
adjacency = scipy.sparse.csr_matrix((np.ones(len(source)), (source, target)), (pages, pages))


def with_igraph():
    graph = igraph.Graph(pages, zip(source.tolist(), target.tolist(), strict=True), directed=True)
    return lambda _: graph.pagerank(), [None]


def with_networkit():
    graph = nk.GraphFromCoo((source.astype(np.uint64), target.astype(np.uint64)), pages, directed=True)

    def solve(tolerance):
        ranker = nk.centrality.PageRank(graph, DAMPING, tolerance, False, nk.centrality.SinkHandling.DistributeSinks)
        ranker.norm = nk.centrality.Norm.L1_NORM
        return ranker.run().scores()

    return solve, TOLERANCES


def power_steps(multiply):
    def solve(steps):
        rank = np.full(pages, 1 / pages)
        for _ in range(steps):
            rank = multiply(rank)
            rank += (1 - rank.sum()) / pages
        return rank

    return solve, STEPS


def with_scipy():
    return power_steps(scipy.sparse.csr_matrix((share[source], (target, source)), (pages, pages)).dot)


def with_graphblas():
    matrix = gb.Matrix.from_coo(target, source, 1.0, nrows=pages, ncols=pages)
    return power_steps(lambda rank: matrix.mxv(gb.Vector.from_dense(rank * share), "plus_second").new().to_dense(0.0))


def with_scikit_network():
    """Of its solvers, this one alone spreads the rank of pages without links as the others do."""
    return lambda steps: sknetwork.ranking.PageRank(DAMPING, "RH", steps, 0).fit_predict(adjacency), STEPS


def error_of(ranks):
    ranks = np.asarray(ranks, np.float64)
    return float(np.abs(ranks / ranks.sum() - exact).sum())


def timed(solve, settings):
    low, high = 0, len(settings) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if error_of(solve(settings[middle])) <= allowed else (middle + 1, high)
    return min(timeit.repeat(lambda: solve(settings[low]), number=1, repeat=3)), error_of(solve(settings[low]))


libraries = {
    "igraph": with_igraph,
    "NetworKit": with_networkit,
    "SciPy": with_scipy,
    "python-graphblas": with_graphblas,
    "scikit-network": with_scikit_network,
}
print(json.dumps({name: timed(*prepare()) for name, prepare in libraries.items()}))
