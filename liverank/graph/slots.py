"""A shard's arrays, and the two steps that every kernel on them shares.

Each page that a shard has heard of has a slot. In the slot of a page of its own, `rank` and `residual` are those of the
model. In the slot of another partition's page, `residual` gathers what this shard's links give that page and have yet
to send, which makes it the combiner, and `rank` is what has been sent.

Slots stand in blocks. A mark for each block lets kernels skip what nothing has touched, and they look at the marks of a
whole region at once, so that a small change costs next to nothing more in a large shard.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Bytes, Floats, Ints, Longs, padded
from liverank.kernel import inlined

BLOCK_BITS = 4
BLOCK = 1 << BLOCK_BITS
REGION = 256  # blocks

OWN = 1
DECLARED = 2
SEED = 4  # a seed always exists
EXISTS = 8  # of another partition's page: some link here leads to it
ANNOUNCED = 16  # EXISTS, as the page's owner was last told
UNLISTED = 32  # only while a page's links are being replaced: an old target that has not been named again


# Values of `Marks`.
CALM = 0
DISTURBED = 1
PARKED = 2  # has only what can wait while the worker is busy

_ONE, _TWO, _THREE, _FOUR = np.arange(1, 5, dtype=np.uint64)


class Slots(NamedTuple):
    rank: Floats
    residual: Floats
    flags: Bytes
    in_count: Ints  # links from this shard, plus other partitions that link here
    out_count: Ints
    out_start: Longs
    out_room: Ints
    out_weight: Floats
    echo: NDArray[np.float32]  # what a self-link adds to a change of rank, as a multiple of that change
    scratch: Ints  # all zero between calls


class Links(NamedTuple):
    """Each slot's out-links stand together, from its `out_start`."""

    target: NDArray[np.uint32]  # unsigned, so that kernels need not check for a negative index
    weight: Floats  # negated for nofollow; empty for as long as every weight is 1


class Marks(NamedTuple):
    disturbed: Bytes  # a residual or flag in the block has changed
    moved: Bytes  # an own page in the block has changed its rank, come or gone


class Sums(NamedTuple):
    """Of some figure of the slots."""

    by_block: Floats
    by_region: Floats

    def covering(self, blocks: int) -> "Sums":
        return self if len(self.by_block) == blocks else Sums(*map(padded, self, (blocks, blocks // REGION + 1)))

    def total(self) -> float:
        return float(self.by_region.sum())


class Graph(NamedTuple):
    slots: Slots
    links: Links
    marks: Marks
    damping: float
    restart: float  # of a page that is not a seed: 1, or 0 in a graph with seeds


def empty_graph(damping: float, restart: float) -> Graph:
    slot_types = ("f8", "f8", "u1", "i4", "i4", "i8", "i4", "f8", "f4", "i4")
    slots = Slots._make(np.zeros(0, dtype) for dtype in slot_types)
    links = Links(np.zeros(0, np.uint32), np.zeros(0))
    return Graph(slots, links, Marks(np.zeros(0, np.uint8), np.zeros(0, np.uint8)), float(damping), restart)


@inlined
def blocks_to_visit(marks: Bytes, region: int, wanted: int) -> range:
    """All of the region's blocks if any has one of the `wanted` marks, or else none."""
    part, found = marks[region * REGION : (region + 1) * REGION], np.uint8(0)
    for place in range(len(part)):
        found = np.uint8(found | part[place])
    return range(region * REGION, region * REGION + len(part) * (found & wanted != 0))


@inlined
def add_up(sums: Sums, region: int, blocks: range) -> None:
    if len(blocks):
        sums.by_region[region] = 0.0
        for block in blocks:
            sums.by_region[region] += sums.by_block[block]


@inlined
def pass_on(graph: Graph, slot: int, amount: float) -> None:
    spread(graph, slot, amount, True)


@inlined
def spread(graph: Graph, slot: int, amount: float, marking: bool) -> None:
    """Adds to the residuals of a page's targets their shares of `amount` of its rank, and perhaps marks them."""
    slots, links = graph.slots, graph.links
    residual, disturbed, out_weight = slots.residual, graph.marks.disturbed, slots.out_weight[slot]
    if out_weight == 0 or amount == 0:
        return
    start = np.uint64(slots.out_start[slot])
    end = start + np.uint64(slots.out_count[slot])
    amount *= graph.damping
    if len(links.weight) == 0:
        share, last = amount / out_weight, end - _ONE
        for link in range(start, end, _FOUR):
            # Past the end the last target is repeated, which only stores its new value again. That leaves fewer
            # lengths of loop for the processor to guess, and no load waits for a store.
            first, second = links.target[link], links.target[min(link + _ONE, last)]
            third, fourth = links.target[min(link + _TWO, last)], links.target[min(link + _THREE, last)]
            old = residual[first], residual[second], residual[third], residual[fourth]
            residual[first], residual[second] = old[0] + share, old[1] + share
            residual[third], residual[fourth] = old[2] + share, old[3] + share
        for link in range(start, end if marking else start):
            disturbed[np.uint64(links.target[link] >> BLOCK_BITS)] = DISTURBED
    else:
        for link in range(start, end):
            target = links.target[link]
            residual[target] += amount * (max(links.weight[link], 0.0) / out_weight)
            if marking:
                disturbed[np.uint64(target >> BLOCK_BITS)] = DISTURBED


@inlined
def check_existence(graph: Graph, slot: int) -> None:
    """Brings a page into being or ends it, if its links or its declaration now call for that."""
    slots = graph.slots
    is_declared = (slots.flags[slot] & (DECLARED | SEED)) != 0
    set_existence(graph, slot, slots.in_count[slot] > 0 or slots.out_count[slot] > 0 or is_declared)


@inlined
def set_existence(graph: Graph, slot: int, exists: bool) -> None:
    slots = graph.slots
    flags = slots.flags[slot]
    if exists == ((flags & EXISTS) != 0):
        return
    slots.flags[slot] = flags ^ EXISTS
    graph.marks.disturbed[slot >> BLOCK_BITS] = DISTURBED
    if flags & OWN:
        graph.marks.moved[slot >> BLOCK_BITS] = DISTURBED
        if exists:
            slots.residual[slot] += graph.restart
        else:
            slots.rank[slot] = slots.residual[slot] = 0.0
    elif not exists:
        slots.residual[slot] = -slots.rank[slot]
