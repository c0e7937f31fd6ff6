"""NetworkX graphs and SciPy's sparse matrices, read as `networkx.pagerank` reads them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np
import polars as pl

from liverank.arrays import Floats
from liverank.errors import InputError
from liverank.limits import MAX_WEIGHT
from liverank.python.numbered import Numbered

_values = methodcaller("values")


class Network:
    """Numbers the nodes in the graph's own order. An undirected edge is a link each way, and parallel edges add up."""

    def __init__(self, graph: Any) -> None:
        adjacency = dict(graph.adjacency())
        self._nodes, self._neighbours = list(adjacency), list(adjacency.values())
        self._numbers = {node: number for number, node in enumerate(self._nodes)}
        self._is_multigraph = graph.is_multigraph()

    def links(self, weight: Hashable | None) -> Numbered:
        count = len(self._nodes)
        source = np.repeat(np.arange(count), np.fromiter(map(len, self._neighbours), np.int64, count))
        targets = map(self._numbers.__getitem__, chain.from_iterable(self._neighbours))
        target = np.fromiter(targets, np.int64, len(source))
        return _checked(Numbered(source, target, self._weights(weight), count), self._nodes)

    def numbered_seeds(self, seeds: Mapping[Any, float]) -> dict[int, float]:
        for seed in seeds.keys() - self._numbers.keys():
            raise InputError(f"the seed {seed!r} is not a node of the graph")
        return {self._numbers[seed]: weight for seed, weight in seeds.items()}

    def with_nodes(self, table: pl.DataFrame) -> pl.DataFrame:
        nodes = list(map(self._nodes.__getitem__, table["page"].to_list()))
        kinds = set(map(type, nodes))
        is_plain = kinds == {str} or (kinds == {int} and max(map(abs, nodes)) < 2**63)
        return table.with_columns(page=pl.Series(nodes, dtype=None if is_plain else pl.Object))

    def _edges(self) -> Iterator[Any]:
        """The attributes of each edge, or in a multigraph each bundle of parallel edges."""
        return chain.from_iterable(map(_values, self._neighbours))

    def _weights(self, key: Hashable | None) -> Floats | None:
        if not self._is_multigraph:
            return _attribute(self._edges(), key) if key is not None and any(self._edges()) else None
        sizes = np.fromiter(map(len, self._edges()), np.int64)
        if key is None or not len(sizes):
            return sizes.astype(np.float64)
        weights, starts = _attribute(chain.from_iterable(map(_values, self._edges())), key), sizes.cumsum() - sizes
        lowest = np.minimum.reduceat(weights, starts)
        return np.where(lowest < 0, lowest, np.add.reduceat(weights, starts))  # a sum must not hide a bad weight


def matrix_links(matrix: Any, is_weighted: bool) -> Numbered:
    """Entry (i, j) is the weight of the link from i to j."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "iufb":
        raise InputError(f"a matrix of links must be square and real, not {matrix.shape} of {matrix.dtype}")
    rows, count = matrix.tocsr(copy=True), matrix.shape[0]
    rows.sum_duplicates()
    rows.eliminate_zeros()
    source, weight = np.repeat(np.arange(count), np.diff(rows.indptr)), rows.data.astype(np.float64)
    return _checked(
        Numbered(source, rows.indices.astype(np.int64), weight if is_weighted else None, count), range(count)
    )


def _attribute(edges: Iterable[Mapping[Any, Any]], key: Hashable) -> Floats:
    try:
        return np.fromiter(map(methodcaller("get", key, 1), edges), np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the {key!r} of an edge is not a number: {error}") from None


def _checked(links: Numbered, nodes: list[Any] | range) -> Numbered:
    if links.weight is None:
        return links
    for at in np.flatnonzero(~((links.weight >= 0) & (links.weight <= MAX_WEIGHT)))[:1]:
        raise InputError(
            f"the link from {nodes[links.source[at]]!r} to {nodes[links.target[at]]!r} has the weight "
            f"{links.weight[at]}, which is not a number from 0 to {MAX_WEIGHT:g}"
        )
    return links
