"""Checks of a live shard, which runs for months on its own arithmetic, against what a batch run worked out."""

import numpy as np

from liverank.arrays import Ids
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


def links_differ(ours: SavedShard, theirs: SavedShard) -> bool:
    return _digest(ours) != _digest(theirs)


def _digest(saved: SavedShard) -> int:
    """Of the links, their weights and the declared pages, in whatever order they stand."""
    weights = saved.link_weight if len(saved.link_weight) else np.ones(1)
    targets = mixed(saved.ids[saved.link_target] ^ mixed((weights + 0.0).view(np.uint64)))
    links: Ids = mixed(np.repeat(saved.ids, saved.out_count) + targets)
    return int(links.sum()) + int(mixed(saved.ids[saved.declared != 0]).sum())


def distance(ours: SavedShard, theirs: SavedShard) -> float:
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
