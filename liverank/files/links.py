"""What the readers of tables of links share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from liverank.arrays import Floats, Ids, Longs
from liverank.files.account import skipped_note
from liverank.files.cells import Cells, Memo
from liverank.files.pages import Pages
from liverank.files.table import Table
from liverank.files.values import check_names, parse_weights
from liverank.graph.changes import Batch
from liverank.wording import counted

Pairs = tuple[Ids, Ids]  # sources and their targets


class Links(NamedTuple):
    batch: Batch
    redirects: Pairs | None = None
    canonicals: Pairs | None = None


class LinkTable:
    """Subclasses say which rows are links."""

    noun = "link"
    renames = False  # whether `names_in` may change even a plain name

    def __init__(self, table: Table, picks: dict[str, int]) -> None:
        self.table = table
        self.picks = {"source": picks["source"]} | picks
        self.pages = Pages(self.names_in, self.renames)
        self.rows = self.links = 0

    def read(self) -> Iterator[Links]:
        for cells in self.table.cells(self.picks):
            if cells.height:
                links = self.links_in(cells)
                self.rows += cells.height
                self.links += len(links.batch.changes.source)
                yield links

    def account(self) -> str:
        """What was read, kept and skipped."""
        totals = f"{counted(self.rows, 'row')} read, {counted(self.links, self.noun)} kept"
        return "; ".join(filter(None, [totals, skipped_note(self.table.skipped), *self.remarks()]))

    def links_in(self, cells: Cells) -> Links:
        raise NotImplementedError

    def remarks(self) -> Iterator[str | None]:
        return iter(())

    def names_in(self, rows: pl.DataFrame, role: str) -> pl.Series:
        check_names(rows, role, self.table)
        return rows[role]

    def weights_in(self, cells: Cells, rows: Longs | None = None) -> Floats:
        if "weight" not in self.picks:
            return np.ones(cells.height if rows is None else len(rows))
        # A new memo for each batch, since every weight may be different.
        return Memo(self._parsed_weights, np.float64)(cells, "weight", rows)

    def _parsed_weights(self, cells: Cells, role: str, rows: Longs) -> Floats:
        return parse_weights(cells.values(role, rows), self.table)[role].to_numpy()
