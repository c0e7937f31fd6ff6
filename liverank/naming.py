"""Which names a partition has to keep.

Names travel ahead of their links, and to another partition, so a name without a page may yet be needed. It is held
until its writer has moved on, which shows that its links are in the log. A cut of the log is not taken at one instant,
so only the next cut is sure to have those links. Hence a base drops a name only if

- its page exists neither in this base nor in the one before,
- no writer has sent it, or moved on from it, since the cut of the one before, and
- no writer still holds it.

A page that comes back is named again, as every batch names all of its pages.
"""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Ids, Ints, with_room
from liverank.blocks import Errand, NamesBlock
from liverank.codec import Record
from liverank.graph.name_table import NameTable
from liverank.names import Names

HELD_FOR_FILE_MS = 30 * 24 * 3_600_000  # after which an `ingest` that never moved on is taken to have been killed
_WORTH_DROPPING = 1 / 8  # of all names; a new edition is written to Redis whole, and renews the live shard


class Hold(NamedTuple):
    errand: Errand
    since_ms: int
    ids: Ids


class SavedNaming(Record):
    edition: int
    through: int
    names: Names
    in_use: Bytes  # by the pages of the base, or by a hold
    holds: list[Hold]


class Naming(NameTable):
    """Within an edition names are only added, in the order of the log. So any two holders of one agree."""

    def __init__(self, saved: SavedNaming | None = None) -> None:
        super().__init__()
        self.edition = saved.edition if saved else -1  # the attempt of the last batch run that dropped names
        self.through = saved.through if saved else 0  # all names before this offset of the log have been taken
        self._holds: dict[int, list[Hold]] = {}  # by writer
        self._used: Bytes = saved.in_use if saved else np.zeros(0, np.uint8)  # in the base, or since
        if saved:
            super().add(saved.names)
            for hold in saved.holds:
                self._holds.setdefault(hold.errand.writer, []).append(hold)

    def add(self, names: Names) -> Ints:
        numbers = super().add(names)
        self._used = with_room(self._used, len(self))
        self._used[numbers] = 1
        return numbers

    def hold(self, block: NamesBlock, clock_ms: int) -> None:
        errand = block.errand
        holds = [hold for hold in self._holds.pop(errand.writer, ()) if hold.errand.last >= errand.first]
        if len(block.names.ids):
            holds.append(Hold(errand, clock_ms, block.names.ids))
        if holds:
            self._holds[errand.writer] = holds

    def drop_unused(self, pages: Ids, edition: int, clock_ms: int) -> None:
        """Ends a run, whose base has these pages."""
        for writer, holds in list(self._holds.items()):
            if writer < 0 and clock_ms >= holds[-1].since_ms + HELD_FOR_FILE_MS:
                del self._holds[writer]
        in_use = self.among(np.concatenate([pages, *(hold.ids for hold in self._all_holds())])).view(np.uint8)
        kept = np.flatnonzero(in_use | self._used[: len(self)])
        if len(kept) < (1 - _WORTH_DROPPING) * len(self):
            self.keep(kept.astype(np.int32))
            self.edition, in_use = edition, in_use[kept]
        self._used = in_use

    def save(self) -> SavedNaming:
        return SavedNaming(self.edition, self.through, self.all(), self._used[: len(self)].copy(), self._all_holds())

    def _all_holds(self) -> list[Hold]:
        return [hold for holds in self._holds.values() for hold in holds]
