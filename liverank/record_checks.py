"""What kernels take for granted about the arrays in a record, for its `__post_init__`."""

from typing import TYPE_CHECKING

import numpy as np

from liverank.codec import check_rows
from liverank.names import NAME_END, Names

if TYPE_CHECKING:
    from liverank.graph.shard import SavedShard


def check_names(names: Names) -> None:
    if (count := np.count_nonzero(names.text == NAME_END[0])) != len(names.ids):
        raise ValueError(f"it has {count} names for {len(names.ids)} ids")


def check_shard(shard: "SavedShard") -> None:
    check_rows(shard.ids, shard.rank, shard.declared, shard.out_count)
    targets = shard.link_target
    if len(shard.link_weight):
        check_rows(targets, shard.link_weight)
    if shard.out_count.min(initial=0) < 0 or shard.out_count.sum(dtype=np.int64) != len(targets):
        raise ValueError(f"its pages' counts of links do not add up to its {len(targets)} links")
    if len(targets) and not 0 <= targets.min() <= targets.max() < len(shard.ids):
        raise ValueError("a link leads to a page that it does not have")
