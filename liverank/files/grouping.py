"""A counting sort of links by their source, which also folds their ends and merges their repeats."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ints, Longs, Mask
from liverank.kernel import kernel
from liverank.simd import prefetch

_AHEAD = 16  # rows


class Rows(NamedTuple):
    source: Ints
    target: Ints
    weight: Floats  # negated for nofollow; empty if every weight is 1


class Grouped(NamedTuple):
    ends: Longs  # where each page's links end
    target: Ints
    weight: Floats
    self_links: int
    unwanted: int
    repeats: int


def grouped(parts: list[Rows], folded: Ints, wanted: Mask) -> Grouped:
    """Each page stands for `folded[page]`, and only links to `wanted` pages count. Empties `parts` to save memory."""
    counts, total = np.zeros(len(folded), np.int64), sum(len(rows.source) for rows in parts)
    self_links = sum(_count(rows, folded, wanted, counts) for rows in parts)
    kept, ends = int(counts.sum()), np.cumsum(counts) - counts
    target, weight = np.empty(kept, np.int32), np.empty(kept if any(len(rows.weight) for rows in parts) else 0)
    while parts:
        _place(parts.pop(), folded, wanted, ends, target, weight)
    size = _merge_repeats(ends, target, weight, np.full(len(folded), -1))
    return Grouped(ends, target[:size], weight[:size], self_links, total - self_links - kept, kept - size)


@kernel
def _count(rows: Rows, folded: Ints, wanted: Mask, counts: Longs) -> int:
    """Counts each page's links. Returns the number of self-links."""
    self_links = 0
    for row in range(len(rows.source)):
        source, target = folded[rows.source[row]], folded[rows.target[row]]
        self_links += source == target
        counts[source] += source != target and wanted[target]
    return self_links


@kernel
def _place(rows: Rows, folded: Ints, wanted: Mask, ends: Longs, targets: Ints, weights: Floats) -> None:
    for row in range(len(rows.source)):
        source, target = folded[rows.source[row]], folded[rows.target[row]]
        later = ends[folded[rows.source[min(row + _AHEAD, len(rows.source) - 1)]]]
        prefetch(targets, later)
        prefetch(weights, later)
        if source != target and wanted[target]:
            targets[ends[source]] = target
            if len(weights):
                weights[ends[source]] = rows.weight[row] if len(rows.weight) else 1.0
            ends[source] += 1


@kernel
def _merge_repeats(ends: Longs, targets: Ints, weights: Floats, place_of: Longs) -> int:
    """Keeps of each link's copies the heaviest that is followed, or else the heaviest. Returns how many are left."""
    start = size = 0
    for page, end in enumerate(ends):
        first = size
        for link in range(start, end):
            place = place_of[targets[link]]
            if place < first:
                place_of[targets[link]], targets[size] = size, targets[link]
                if len(weights):
                    weights[size] = weights[link]
                size += 1
            elif len(weights):
                highest = max(weights[place], weights[link])
                weights[place] = highest if highest > 0 else min(weights[place], weights[link])
        start, ends[page] = end, size
    return size
