"""Each page's position among all, as a job on the shuffle: a sample sort whose outcome goes back to the pages."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from batch.survey.crew import Crew, Parts
from liverank.arrays import Floats
from liverank.survey.layout import Rows

_SAMPLES = 256


class Range(NamedTuple):
    """The ranks of one partition that lie in the receiver's range."""

    above: int  # how many more it has in higher ranges
    ranks: Floats


async def positions(crew: Crew, parts: Parts) -> dict[int, Rows]:
    """One more than the number of pages with a higher rank, so that equal ranks share a position."""
    count = crew.shuffle.partitions
    orders = await crew.each(lambda n: np.argsort(parts[n].ranks))
    # Ids are hashes, so a partition's first pages are a random sample.
    samples = await crew.columns(lambda n: [parts[n].ranks[:_SAMPLES]] * count)
    sample = np.sort(np.concatenate([np.zeros(1), *samples[crew.shuffle.numbers[0]]]))
    splitters = sample[np.arange(1, count) * len(sample) // count]

    def map_(number: int) -> list[Range]:
        ranks = parts[number].ranks[orders[number]]
        edges = [0, *np.searchsorted(ranks, splitters).tolist(), len(ranks)]
        return [Range(len(ranks) - end, ranks[start:end]) for start, end in pairwise(edges)]

    def reduce(number: int) -> list[Rows]:
        blocks = ranges.pop(number)
        ranks = np.sort(np.concatenate([block.ranks for block in blocks]))
        last = sum(block.above for block in blocks) + len(ranks) + 1
        return [(last - np.searchsorted(ranks, block.ranks, "right")).astype(np.uint32) for block in blocks]

    def restore_order(number: int) -> Rows:
        found = np.empty(len(orders[number]), np.uint32)
        found[orders[number]] = np.concatenate(answers[number])
        return found

    ranges = await crew.exchange(Range, map_)
    answers = await crew.columns(reduce)
    return await crew.each(restore_order)
