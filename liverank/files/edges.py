"""Edge lists, Gephi's and Wikipedia's included, as batches of links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from liverank.arrays import Longs
from liverank.files import clickstream
from liverank.files.cells import Cells, one_of
from liverank.files.directions import Directions
from liverank.files.edge_columns import check_ids, pick_columns, unused_columns_note
from liverank.files.edge_header import EdgeSubject
from liverank.files.links import Links, LinkTable
from liverank.files.table import Table
from liverank.files.values import TOTAL
from liverank.graph.changes import Changes
from liverank.wording import counted


@dataclass(frozen=True)
class Columns:
    """The user's word on a file: each column as a header name in any case, or as a number from 1."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    header: bool | None = None

    @property
    def are_chosen(self) -> bool:
        return self.source is not None or self.target is not None

    @property
    def subject(self) -> EdgeSubject:
        flags = {"source": self.source, "target": self.target, "weight": self.weight}
        return EdgeSubject({role: flag for role, flag in flags.items() if flag is not None}, self.header)


class EdgeList(LinkTable):
    def __init__(self, table: Table, subject: EdgeSubject) -> None:
        super().__init__(table, pick_columns(table, subject.flags) if table.width else {"source": 0, "target": 1})
        self.check_ends()
        self._subject = subject
        self._directions = Directions(table, self.picks["type"]) if "type" in self.picks else None
        self._undirected_rows = 0

    def check_ends(self) -> None:
        check_ids(self.table, self.picks)

    def links_in(self, cells: Cells) -> Links:
        rows = _above_total(cells, self.table)
        (source, target), weight = self.pages.ends(cells, rows), self.weights_in(cells, rows)
        if self._directions and (both := self._directions.is_both_ways(cells, "type", rows) & (source != target)).any():
            self._undirected_rows += int(both.sum())
            # Each reverse link stays beside its row, since a later row for the same link overrides the weight.
            after = np.flatnonzero(both) + 1
            source, target = np.insert(source, after, target[both]), np.insert(target, after, source[both])
            weight = np.insert(weight, after, weight[both])
        return Links(self.pages.batch(Changes.links(source, target, weight)))

    def remarks(self) -> Iterator[str | None]:
        table, picks = self.table, self.picks
        if self._undirected_rows:
            yield f"{counted(self._undirected_rows, 'undirected row')} gave both directions"
        if self._directions and self._directions.are_labels:
            yield "the types are not Directed or Undirected, so each link runs one way"
        if table.marked_rows:
            yield f"{counted(table.marked_rows, 'row')} starting with # or % held links, not comments"
        if table.names and not self._subject.is_header(table.names):
            yield f"links run from column {table.names[picks['source']]!r} to {table.names[picks['target']]!r}"
        yield unused_columns_note(table, picks)


class Clickstream(LinkTable):
    """Rows of other types are arrivals from other sites or by search, so `other-google` never becomes a page."""

    def __init__(self, table: Table) -> None:
        super().__init__(table, clickstream.COLUMNS)
        self._is_link = one_of(
            {kind: kind == "link" for kind in clickstream.TYPES},
            table.unit,
            "where a clickstream has a type, such as link",
        )

    def links_in(self, cells: Cells) -> Links:
        is_link = self._is_link(cells, "type", _above_total(cells, self.table))
        rows = np.flatnonzero(is_link)
        self.table.skipped["row that is not a link|rows that are not links"] += len(is_link) - len(rows)
        return Links(self.pages.batch(Changes.links(*self.pages.ends(cells, rows), self.weights_in(cells, rows))))

    def remarks(self) -> Iterator[str]:
        yield "a Wikipedia clickstream, weighted by clicks"


def _above_total(cells: Cells, table: Table) -> Longs | None:
    """The rows without a last one that says `Total` and has no target. None stands for all of them."""
    last = np.array([cells.height - 1])
    if cells.encoded("target", last)[0] or not TOTAL.fullmatch(cells.values("source", last)[0, "source"] or ""):
        return None
    table.skipped["total row"] += 1
    return np.arange(cells.height - 1)
