"""Edge lists, Gephi's included, as batches of links."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from liverank.files.account import counted, skipped_note
from liverank.files.edge_columns import ENDS, pick_columns, unused_columns_note
from liverank.files.edge_header import EdgeSubject
from liverank.files.source import Source, display_name, open_source
from liverank.files.table import Table, table_in
from liverank.files.values import check_names, parse_weights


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


class EdgeFile:
    """An edge list at `path`, or on standard input for `-`. Nothing is opened until `batches` is iterated."""

    def __init__(self, path: Path, columns: Columns = Columns()) -> None:
        self.path = path
        self.fraction_read = 0.0
        flags = {"source": columns.source, "target": columns.target, "weight": columns.weight}
        self._subject = EdgeSubject({role: flag for role, flag in flags.items() if flag is not None}, columns.header)
        self._rows = self._links = 0
        self._remarks: list[str] = []

    def batches(self) -> Iterator[pl.DataFrame]:
        """`source`, `target` and, if the file has weights, `weight`, in file order. No batch is empty."""
        with open_source(self.path) as source:
            yield from self.read(source)

    def read(self, source: Source) -> Iterator[pl.DataFrame]:
        """`batches`, for a caller that has opened the file."""
        self._rows = self._links = 0
        table = table_in(source, self._subject)
        picks = pick_columns(table, self._subject.flags) if table.width else {"source": 0, "target": 1}
        for rows in table.batches(picks):
            links = _links(rows, table)
            self._rows += rows.height
            self._links += links.height
            self.fraction_read = table.fraction_read
            if links.height:
                yield links
        self._remarks = [remark for remark in self._remarks_on(table, picks) if remark]
        self.fraction_read = 1.0

    def account(self) -> str:
        """One line on what was read, kept and skipped."""
        totals = f"{counted(self._rows, 'row')} read, {counted(self._links, 'link')} kept"
        return f"{display_name(self.path)}: {'; '.join([totals, *self._remarks])}"

    def _remarks_on(self, table: Table, picks: dict[str, int]) -> Iterator[str | None]:
        yield skipped_note(table.skipped)
        if self._links > self._rows:
            yield f"{counted(self._links - self._rows, 'undirected row')} gave both directions"
        if table.marked_rows:
            yield f"{counted(table.marked_rows, 'row')} starting with # or % held links, not comments"
        if table.names and not self._subject.is_header(table.names):
            yield f"links run from column {table.names[picks['source']]!r} to {table.names[picks['target']]!r}"
        yield unused_columns_note(table, picks)


def _links(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    for role in ENDS:
        check_names(rows, role, table)
    if "weight" in rows.columns:
        rows = parse_weights(rows, table)
    if "type" in rows.columns:
        rows = _with_reverse_links(rows)
    return rows.select(role for role in (*ENDS, "weight") if role in rows.columns)


def _with_reverse_links(rows: pl.DataFrame) -> pl.DataFrame:
    """Each reverse link stays beside its row, since a later row for the same link overrides the weight."""
    source, target = pl.col("source"), pl.col("target")
    undirected = rows.filter(pl.col("type").str.to_lowercase() == "undirected", source != target)
    if undirected.is_empty():
        return rows
    return pl.concat([rows, undirected.with_columns(source=target, target=source)]).sort("line", maintain_order=True)
