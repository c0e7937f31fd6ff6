"""Checks of a live shard, which runs for months on its own arithmetic, against what a batch run worked out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from liverank.arrays import Floats, Ids, Mask
from liverank.blocks import ChangesBlock, LogRecord, decode_block
from liverank.graph import push
from liverank.graph.index import Index
from liverank.graph.model import LIVE_TOLERANCE, Model
from liverank.graph.shard import SavedShard, Shard, link_rows
from liverank.graph.slots import EXISTS, Marks
from liverank.naming import Naming
from liverank.partition import Partition, SavedPartition
from liverank.sketches.mixing import mixed
from stream.live_shard import LiveShard

_NO_PAGES: Ids = np.zeros(0, np.uint64)
_ROUNDING = LIVE_TOLERANCE / 100  # of the bound: far above what floating point adds up to, and too little to matter
_FEW = 1000  # slots or links, which are not worth a new epoch


class Gist(NamedTuple):
    digest: int  # of the links, their weights and the declared pages, in whatever order they stand
    ids: Ids  # of the pages that have a rank
    rank: Floats


def gist(saved: SavedShard) -> Gist:
    digest = int(mixed(saved.ids[saved.declared != 0]).sum())
    for rows in link_rows(saved):
        targets = mixed(saved.ids[rows.target] ^ mixed((rows.weight + 0.0).view(np.uint64)))
        digest += int(mixed(saved.ids[rows.source] + targets).sum())
    return Gist(digest % 2**64, saved.ids[saved.rank != 0], saved.rank[saved.rank != 0])


class Replay:
    """A base's partition that reads on in the log. It loads only the pages that will change, to spare memory."""

    def __init__(self, model: Model, number: int, partitions: int, saved: SavedPartition, changing: list[Ids]) -> None:
        part = _only(saved.shard, np.isin(saved.shard.ids, np.concatenate([_NO_PAGES, *changing])))
        self.partition = Partition(model, number, partitions, replace(saved, shard=part))
        self._whole, self._loaded_digest = gist(saved.shard), gist(part).digest

    def gist(self) -> Gist:
        """The digest is a sum over pages, so the others' share of it stands. The ranks are still the base's."""
        digest = self._whole.digest - self._loaded_digest + gist(self.partition.shard.save()).digest
        return self._whole._replace(digest=digest % 2**64)


def changed_pages(records: Iterable[LogRecord]) -> list[Ids]:
    blocks = (decode_block(record.value) for record in records)
    return [np.unique(block.changes.source) for block in blocks if isinstance(block, ChangesBlock)]


def _only(saved: SavedShard, is_wanted: Mask) -> SavedShard:
    """These pages with their links."""
    has_link = np.repeat(is_wanted, saved.out_count)
    targets, is_kept = saved.link_target[has_link], is_wanted.copy()
    is_kept[targets] = True
    declared, out_count = (saved.declared * is_wanted)[is_kept], (saved.out_count * is_wanted)[is_kept]
    position = np.cumsum(is_kept, dtype=np.int32) - 1
    weights = saved.link_weight[has_link] if len(saved.link_weight) else saved.link_weight
    return SavedShard(saved.ids[is_kept], saved.rank[is_kept], declared, out_count, position[targets], weights)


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
