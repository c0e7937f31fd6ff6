"""An edge list's `type` column, which holds directions as in Gephi, or else labels of the user's own."""

from difflib import get_close_matches

import numpy as np

from liverank.arrays import Longs, Mask
from liverank.files.cells import Cells, Memo
from liverank.files.edge_header import key
from liverank.files.source import FileError
from liverank.files.table import Table

_IS_BOTH_WAYS = {"": False, "directed": False, "undirected": True, "mutual": True}
_LIKENESS = 0.85  # takes `undireced` for a slip, and not `redirected`


class Directions:
    def __init__(self, table: Table, column: int) -> None:
        self._unit = table.unit
        self.are_labels = _are_labels(table, column)
        self.is_both_ways = Memo(self._read, np.bool_)

    def _read(self, cells: Cells, role: str, rows: Longs) -> Mask:
        values = cells.values(role, rows).fill_null("")
        for line, value in values.iter_rows():
            if _means_undirected(key(value)) if self.are_labels else key(value) not in _IS_BOTH_WAYS:
                raise FileError(
                    f"{self._unit} {line} has the type {value[:60]!r}; a column of that name holds either Directed "
                    "and Undirected, or only labels of your own: mend the row or rename the column"
                )
        return np.array([not self.are_labels and _IS_BOTH_WAYS[key(value)] for value in values[role]], np.bool_)


def _are_labels(table: Table, column: int) -> bool:
    """`directed` may be one of them, as beside `acted`. Gephi's own exports have an Id and a Label too."""
    kinds = [kind for row in table.sample for kind in map(key, row.fields[column : column + 1]) if kind]
    if {"id", "label"} <= set(map(key, table.names or [])) or any(map(_means_undirected, set(kinds))):
        return False
    return 2 * sum(kind in _IS_BOTH_WAYS for kind in kinds) < len(kinds)


def _means_undirected(kind: str) -> bool:
    is_near = kind != "directed" and get_close_matches(kind, ["undirected", "nondirected"], cutoff=_LIKENESS)
    return "undirected" in kind or bool(is_near)
