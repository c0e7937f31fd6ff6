"""Who gains and who loses between two sets of ranks."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import Struct

from liverank.arrays import Floats, Longs


class Move(Struct):
    """`before` is null for a new page, and `after` for one that has gone."""

    page: str
    before: float | None
    after: float | None
    change: float


class Moves(Struct):
    gainers: list[Move]
    losers: list[Move]

    @classmethod
    def biggest(cls, moves: Iterable[Move], limit: int) -> "Moves":
        ordered = sorted(moves, key=lambda move: (-abs(move.change), move.page))
        return cls([m for m in ordered if m.change > 0][:limit], [m for m in ordered if m.change < 0][:limit])


def biggest_rows(before: Floats, after: Floats, limit: int, noise: Floats) -> Longs:
    """The rows of the `limit` biggest gains and losses. NaN is no page, and a change within `noise` none."""
    change, noise = np.nan_to_num(after) - np.nan_to_num(before), np.nan_to_num(noise)
    chosen = []
    for size in (change, -change):
        rows = np.flatnonzero(size > noise)
        chosen.append(rows[np.argpartition(-size[rows], limit)[:limit]] if len(rows) > limit else rows)
    return np.concatenate(chosen)


def moves_of(names: Sequence[bytes], before: Floats, after: Floats) -> list[Move]:
    old, new = (np.where(np.isnan(ranks), None, ranks).tolist() for ranks in (before, after))  # type: ignore[call-overload]
    return [Move(name.decode(), a, b, (b or 0.0) - (a or 0.0)) for name, a, b in zip(names, old, new, strict=True)]


def biggest_moves(
    before: Floats, after: Floats, limit: int, noise: Floats, names_of: Callable[[Longs], Sequence[bytes]]
) -> Moves:
    rows = biggest_rows(before, after, limit, noise)
    return Moves.biggest(moves_of(names_of(rows), before[rows], after[rows]), limit)
