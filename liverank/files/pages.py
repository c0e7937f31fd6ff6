"""The ids of the pages in a table's cells. Each distinct spelling is checked, canonicalised and hashed once."""

from collections.abc import Callable

import numpy as np
import polars as pl

from liverank.arrays import Ids, Longs
from liverank.files.canonical import encoded
from liverank.files.cells import Cells, Memo
from liverank.graph.changes import Batch, Changes
from liverank.names import URL_PATTERN, canonical, page_id, page_ids
from liverank.plain_names import make_canonical, odd_rows

NO_PAGE = page_id("")

Naming = Callable[[pl.DataFrame, str], pl.Series]  # checks a column, and gives its names, null where it names no page


class Pages:
    def __init__(self, naming: Naming, renames: bool) -> None:
        """Unless it `renames`, `naming` sees only the names that are not plain."""
        self._naming, self._renames = naming, renames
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

    def _learn(self, cells: Cells, role: str, rows: Longs) -> Ids:
        ids = page_ids(names := self._names(cells, role, rows))
        self._new_ids.append(ids[ids != NO_PAGE])
        self._new_names += filter(None, names)
        return ids

    def _names(self, cells: Cells, role: str, rows: Longs) -> list[bytes]:
        if self._renames:
            make_canonical(names := encoded(self._naming(cells.values(role, rows), role)))
        elif len(odd := odd_rows(names := cells.encoded(role, rows))):
            checked = self._naming(cells.values(role, rows[odd]), role)
            are_urls = checked.str.contains(URL_PATTERN).to_list()
            for row, name, is_url in zip(odd.tolist(), encoded(checked), are_urls, strict=True):
                names[row] = canonical(name.decode()).encode() if is_url else name
        return names
