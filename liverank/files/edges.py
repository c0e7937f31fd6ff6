"""Edge lists, Gephi's and Wikipedia's included, as batches of links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from liverank.files import clickstream
from liverank.files.account import counted
from liverank.files.cells import Cells, looked_up, one_of
from liverank.files.edge_columns import pick_columns, unused_columns_note
from liverank.files.edge_header import EdgeSubject
from liverank.files.links import Links, LinkTable
from liverank.files.table import Table
from liverank.graph.changes import Changes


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
        self._subject = subject
        self._is_undirected = looked_up(lambda kind: kind == "undirected", np.bool_)

    def links_in(self, cells: Cells) -> Links:
        (source, target), weight = self.pages.ends(cells), self.weights_in(cells)
        if "type" in self.picks and (both := self._is_undirected(cells, "type") & (source != target)).any():
            # Each reverse link stays beside its row, since a later row for the same link overrides the weight.
            after = np.flatnonzero(both) + 1
            source, target = np.insert(source, after, target[both]), np.insert(target, after, source[both])
            weight = np.insert(weight, after, weight[both])
        return Links(self.pages.batch(Changes.links(source, target, weight)))

    def remarks(self) -> Iterator[str | None]:
        table, picks = self.table, self.picks
        if self.links > self.rows:
            yield f"{counted(self.links - self.rows, 'undirected row')} gave both directions"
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
        rows = np.flatnonzero(self._is_link(cells, "type"))
        self.table.skipped["row that is not a link|rows that are not links"] += cells.height - len(rows)
        return Links(self.pages.batch(Changes.links(*self.pages.ends(cells, rows), self.weights_in(cells, rows))))

    def remarks(self) -> Iterator[str]:
        yield "a Wikipedia clickstream, weighted by clicks"
