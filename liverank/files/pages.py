"""The ids of the pages in a table's cells. Each distinct spelling is checked, canonicalised and hashed once."""

from collections.abc import Callable

import numpy as np
import polars as pl

from liverank.arrays import Ids, Longs
from liverank.files.canonical import canonical_names
from liverank.files.cells import Cells, Memo
from liverank.graph.changes import Batch, Changes
from liverank.names import page_ids

NO_PAGE = 0  # in place of an id

Naming = Callable[[pl.DataFrame, str], pl.Series]  # checks a column, and gives its names, null where it names no page


class Pages:
    def __init__(self, naming: Naming) -> None:
        self._naming = naming
        self._memo = Memo(self._learn, np.uint64)
        self._new_ids: list[Ids] = []
        self._new_names: list[bytes] = []

    def ends(self, cells: Cells, rows: Longs | None = None) -> tuple[Ids, Ids]:
        return self._memo(cells, "source", rows), self._memo(cells, "target", rows)

    def batch(self, changes: Changes) -> Batch:
        """With the names that no earlier batch had."""
        batch = Batch(changes, np.concatenate([np.zeros(0, np.uint64), *self._new_ids]), self._new_names)
        self._new_ids, self._new_names = [], []
        return batch

    def _learn(self, rows: pl.DataFrame, role: str) -> Ids:
        names = self._naming(rows, role)
        encoded = canonical_names(names.drop_nulls()).cast(pl.Binary).to_list()
        self._new_ids.append(page_ids(encoded))
        self._new_names += encoded
        if not names.has_nulls():
            return self._new_ids[-1]
        ids = np.full(len(names), NO_PAGE, np.uint64)
        ids[names.is_not_null().to_numpy()] = self._new_ids[-1]
        return ids
