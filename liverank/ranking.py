"""How ranks are shown: their order, and their score from 0 to 100."""

import heapq
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from liverank.arrays import Floats, Longs

if TYPE_CHECKING:
    import polars as pl

# Beside a largest restart of 1. With seeds, a page that can no longer be reached only decays towards 0.
NEGLIGIBLE_RANK = 1e-10
_LIVE_SPREAD = 2e-3  # the most, as a fraction, by which ranks that are truly equal differ in a settled view


class Scale(NamedTuple):
    lowest: float  # of the ranks that are not negligible
    highest: float
    error: float  # the bound, in the units of these ranks

    def scores(self, ranks: Floats) -> Floats:
        """Where each rank stands between the lowest and the highest, on a logarithmic scale."""
        if not self.highest - self.lowest > min(self.error, _LIVE_SPREAD * self.lowest):
            return np.where(ranks > NEGLIGIBLE_RANK, 100.0, 0.0)
        logarithms = np.log(np.maximum(ranks, self.lowest)) - np.log(self.lowest)
        scores: Floats = 100 * np.minimum(logarithms / (np.log(self.highest) - np.log(self.lowest)), 1)
        return scores


def contenders(ranks: Floats, count: int) -> Longs:
    """The positions of the `count` highest ranks, and of all that tie with the last of them."""
    if count >= len(ranks):
        return np.arange(len(ranks))
    return np.flatnonzero(ranks >= np.partition(ranks, -count)[-count])


def best_pages(pages: Iterable[tuple[bytes, float]], count: int) -> list[tuple[bytes, float]]:
    """Best first, and by name where ranks are equal. All may tie, and a sort would hold up other threads."""
    return [(name, -negated) for negated, name in heapq.nsmallest(count, ((-rank, name) for name, rank in pages))]


def rank_table(pages: "pl.Series", ranks: Floats, error_bound: float) -> "pl.DataFrame":
    """`page`, `rank` and `score` in the order of `best_pages`, from ranks of any sum."""
    import polars as pl  # slow to import, and workers have no use for it

    total = ranks.sum() or 1
    scale = Scale(ranks.min(initial=np.inf, where=ranks > NEGLIGIBLE_RANK), ranks.max(initial=0), error_bound * total)
    table = pl.DataFrame({"page": pages, "rank": ranks / total, "score": scale.scores(ranks)})
    return table.sort("rank", "page", descending=[True, False])
