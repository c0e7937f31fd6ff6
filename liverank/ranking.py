"""How ranks are shown: their order, and their score from 0 to 100."""

import heapq
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from liverank.arrays import Floats, Longs

if TYPE_CHECKING:
    import polars as pl

_SAME = 1e-12  # ranks this close, as a fraction, differ only by rounding


class Scale(NamedTuple):
    lowest: float  # of the positive ranks
    highest: float

    def scores(self, ranks: Floats) -> Floats:
        """Where each rank stands between the lowest and the highest, on a logarithmic scale."""
        if not self.highest > self.lowest * (1 + _SAME):
            return np.where(ranks > 0, 100.0, 0.0)
        logarithms = np.log(np.maximum(ranks, self.lowest)) - np.log(self.lowest)
        scores: Floats = 100 * np.minimum(logarithms / (np.log(self.highest) - np.log(self.lowest)), 1)
        return scores


def contenders(ranks: Floats, count: int) -> Longs:
    """The positions of the `count` highest ranks, and of all that tie with the last of them."""
    if count >= len(ranks):
        return np.arange(len(ranks))
    return np.flatnonzero(ranks >= np.partition(ranks, -count)[-count])


def best_pages(pages: Iterable[tuple[bytes, float]], count: int) -> list[tuple[bytes, float]]:
    """Best first, and by name where ranks are equal."""
    return heapq.nsmallest(count, pages, key=lambda page: (-page[1], page[0]))


def rank_table(pages: "pl.Series", ranks: Floats) -> "pl.DataFrame":
    """`page`, `rank` and `score` in the order of `best_pages`, from ranks of any sum."""
    import polars as pl  # slow to import, and workers have no use for it

    scale = Scale(ranks.min(initial=np.inf, where=ranks > 0), ranks.max(initial=0))
    table = pl.DataFrame({"page": pages, "rank": ranks / (ranks.sum() or 1), "score": scale.scores(ranks)})
    return table.sort("rank", "page", descending=[True, False])
