"""Checks of a live shard, which runs for months on its own arithmetic, against what a batch run worked out."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids
from liverank.graph import push
from liverank.graph.index import Index
from liverank.graph.model import LIVE_TOLERANCE
from liverank.graph.shard import SavedShard, Shard
from liverank.graph.slots import EXISTS, Marks
from liverank.naming import Naming
from liverank.sketches.mixing import mixed
from stream.live_shard import LiveShard

_ROUNDING = LIVE_TOLERANCE / 100  # of the bound: far above what floating point adds up to, and too little to matter
_FEW = 1000  # slots or links, which are not worth a new epoch
_PAGES_AT_ONCE = 2**15


class Gist(NamedTuple):
    digest: int  # of the links, their weights and the declared pages, in whatever order they stand
    ids: Ids  # of the pages that have a rank
    rank: Floats


def gist(saved: SavedShard) -> Gist:
    digest, ends = int(mixed(saved.ids[saved.declared != 0]).sum()), np.cumsum(saved.out_count)
    for start in range(0, len(saved.ids), _PAGES_AT_ONCE):
        pages = slice(start, start + _PAGES_AT_ONCE)
        links = slice(ends[start] - saved.out_count[start], ends[pages][-1])
        weights = saved.link_weight[links] if len(saved.link_weight) else np.ones(1)
        targets = mixed(saved.ids[saved.link_target[links]] ^ mixed((weights + 0.0).view(np.uint64)))
        digest += int(mixed(np.repeat(saved.ids[pages], saved.out_count[pages]) + targets).sum())
    return Gist(digest % 2**64, saved.ids[saved.rank != 0], saved.rank[saved.rank != 0])


def distance(ours: Gist, theirs: Gist) -> float:
    """Between their unnormalised ranks, in L1."""
    numbers = Index().numbers(np.concatenate((ours.ids, theirs.ids)))
    return float(np.abs(np.bincount(numbers, np.concatenate((ours.rank, -theirs.rank)))).sum())


def has_true_residuals(live: LiveShard) -> bool:
    """Whether the bound that the shard reports is that of its ranks."""
    graph, slots = live.shard.graph, live.shard.slots
    residual = live.shard.restart_weights() + live.received() - slots.rank
    marks = Marks._make(map(np.copy, graph.marks))
    push.pass_on_all(graph._replace(slots=slots._replace(residual=residual), marks=marks))
    allowed = _ROUNDING * (1 - graph.damping) * max(1.0, np.abs(slots.rank).sum())
    return bool(np.abs(residual - slots.residual).sum() <= allowed)  # false for a NaN too


def has_dead_names(ours: Naming, theirs: Naming) -> bool:
    return ours.edition < theirs.edition and len(ours) > _FEW // 10


def is_wasteful(shard: Shard) -> bool:
    """Whether a good part of it is for pages and links that have gone. Arrays only grow, and slots are never reused."""
    slots = int(np.count_nonzero(shard.slots.flags & EXISTS))
    return len(shard.ids) > 1.5 * slots + _FEW or len(shard.graph.links.target) > 6 * shard.link_count + 100 * _FEW
