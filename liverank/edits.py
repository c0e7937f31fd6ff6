"""Links that are added or removed on trial, and the pushes that carry their effect through a shard."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from liverank.errors import InputError
from liverank.graph import push
from liverank.graph.changes import LINK, UNLINK, Changes
from liverank.graph.shard import Shard
from liverank.level_names import Level, name_at

Pair = tuple[str, str]  # a source and a target

NOISE = 1e-7  # of a page's rank: a smaller change is not listed
_LEFT_UNPUSHED = 1e-7  # of the disturbance, so that a change far below the tolerance still comes out right


class Edits(Struct):
    link: list[Pair]
    unlink: list[Pair]

    @classmethod
    def at(cls, level: Level, link: Sequence[Pair], unlink: Sequence[Pair]) -> "Edits":
        """From names as users give them."""
        if not link and not unlink:
            raise InputError("name a link to add or to remove")
        named = [list(dict.fromkeys(_pair_at(level, *pair) for pair in pairs)) for pairs in (link, unlink)]
        return cls(*named)

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.link + self.unlink for name in pair))

    def apply(self, shard: Shard, id_of: Callable[[str], int]) -> int:
        """Removes, and then adds. Returns how many of the added links are new; the others only get weight 1."""
        for pair in self.unlink:
            if not _apply(shard, UNLINK, *map(id_of, pair)):
                raise InputError(f"there is no link from {pair[0]!r} to {pair[1]!r} to remove")
        return sum(_apply(shard, LINK, *map(id_of, pair)) for pair in self.link)


def _pair_at(level: Level, source: str, target: str) -> Pair:
    pair = name_at(level, source), name_at(level, target)
    if level != "page" and pair[0] == pair[1]:
        raise InputError(f"{source!r} and {target!r} are on one {level}, and links inside a {level} do not count")
    return pair


def _apply(shard: Shard, action: int, *ends: int) -> bool:
    """Whether the number of links changed."""
    before, (source, target) = shard.link_count, np.array(ends, np.uint64).reshape(2, 1)
    shard.apply(Changes.links(source, target)._replace(action=np.array([action], np.uint8)))
    return shard.link_count != before


def residual_norm(shard: Shard) -> float:
    return float(np.abs(shard.slots.residual).sum())


def push_through(shard: Shard, most_left: float) -> float:
    """Pushes as a live shard does, until next to nothing of the residuals is left. Returns their L1 norm."""
    left = residual_norm(shard)
    goal = min(most_left, _LEFT_UNPUSHED * left)
    while left > goal:
        push.sweep(shard.graph, 0.0, 0.1 * left / np.count_nonzero(shard.slots.residual))
        left = residual_norm(shard)
    return left
