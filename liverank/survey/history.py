"""The ranks that one partition's pages had in the last few generations."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Floats, Ids
from liverank.graph.name_table import NameTable
from liverank.level_names import Level
from liverank.moves import Moves, biggest_moves
from liverank.names import Names
from liverank.survey.layout import MAX_MOVERS, Generation, Rows

# Of a page's rank. On a large graph most true changes are within the bound on all pages together, and still count.
_NOISE = 1e-4
_ROUNDING = 2.0**-22


class History(NamedTuple):
    generations: list[Generation]
    ids: Ids  # sorted; of all pages that were in any of them
    ranks: list[NDArray[np.float32]]  # for each generation, unnormalised; NaN where the page did not exist
    names: Names  # those that a later base may lack


def no_history() -> History:
    ids = np.zeros(0, np.uint64)
    return History([], ids, [], Names.of(ids, []))


def extended(old: History, kept: Collection[int], generation: Generation, ids: Ids, ranks: Floats) -> History:
    """The generations of `old` whose numbers are `kept`, and then a new one."""
    earlier = [(each, column) for each, column in zip(old.generations, old.ranks, strict=True) if each.number in kept]
    remembered = np.zeros(len(old.ids), np.bool_)
    for _, column in earlier:
        remembered |= ~np.isnan(column)
    gone = np.setdiff1d(old.ids[remembered], ids, assume_unique=True)
    every = np.sort(np.concatenate((ids, gone)))

    def spread(places: NDArray[np.intp], values: Rows) -> NDArray[np.float32]:
        column = np.full(len(every), np.nan, np.float32)
        column[places] = values
        return column

    old_places = np.searchsorted(every, old.ids[remembered])
    columns = [spread(old_places, column[remembered]) for _, column in earlier]
    return History(
        [*(each for each, _ in earlier), generation],
        every,
        [*columns, spread(np.searchsorted(every, ids), ranks)],
        old.names,
    )


def with_names(history: History, level: Level, names: NameTable) -> History:
    """A base still names the pages that have just gone, but no site that has. `names` gains what `history` kept."""
    names.add(history.names)
    wanted = history.ids[np.isnan(history.ranks[-1])] if level == "page" else history.ids
    named = wanted[np.isin(wanted, names.ids)]
    return history._replace(names=Names.of(named, names.of(named)))


def movers(history: History, names: NameTable) -> dict[int, Moves]:
    """Since each earlier generation. A page whose name was forgotten between two surveys is left out."""
    named = np.flatnonzero(~np.isnan(history.ranks[-1]) | np.isin(history.ids, history.names.ids))
    ids = history.ids[named]

    def normalised(place: int) -> Floats:
        return history.ranks[place][named].astype(np.float64) / history.generations[place].total

    def since(place: int) -> Moves:
        before, bound = normalised(place), history.generations[place].error_bound + history.generations[-1].error_bound
        noise = np.minimum(_NOISE * before, bound + _ROUNDING * before)
        return biggest_moves(before, now, MAX_MOVERS, noise, lambda rows: names.of(ids[rows]))

    now = normalised(-1)
    return {generation.number: since(place) for place, generation in enumerate(history.generations[:-1])}
