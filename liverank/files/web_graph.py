"""Common Crawl's web graphs: files of vertices (an id and a reversed host name) beside files of edges between ids."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from liverank.files.edge_header import NUMBER, EdgeSubject
from liverank.files.edges import EdgeList
from liverank.files.source import FileError, Source
from liverank.files.table import Table, table_in
from liverank.files.values import check_names
from liverank.graph.changes import DECLARE, Batch, Changes
from liverank.names import page_ids
from liverank.web.domains import is_top_level_domain
from liverank.wording import counted

_NUMBER = r"\d(?:[\d.,eE+\xa0\u202f]*\d)?"  # however a spreadsheet has written it, so that it is refused at its line
_VERTEX = re.compile(rf"\s*({_NUMBER})[\t ,;|]+(([^\W\d_][\w-]*)\.[\w.-]+)(?:[\t ,;|]+{_NUMBER})?[\s,;|]*")
_NAME_FIRST = ["name", "id"]  # as Common Crawl's Spark job writes its tables
_BATCH_ROWS = 500_000


def is_vertex_list(lines: Sequence[str]) -> bool:
    """Distinct ids and names, which mostly begin with a top-level domain: some have been retired since a crawl."""
    lines = [line.replace('"', "") for line in lines[:100]]
    if lines and re.split(r"[\t,;]", lines[0]) == _NAME_FIRST:
        lines = ["\t".join(reversed(re.split(r"[\t,;]", line))) for line in lines]
    numbered = [line for line in lines if re.match(r"\s*\d", line)]
    found = list(filter(None, map(_VERTEX.fullmatch, numbered)))
    are_distinct = len({match[1] for match in found}) == len({match[2] for match in found}) == len(found)
    return are_distinct and 2 * sum(is_top_level_domain(match[3]) for match in found) > len(numbered)


def holds_ids(table: Table) -> bool:
    """Mostly, so that a damaged id is refused at its line."""
    fields = [field for row in table.sample for field in row.fields[:2]]
    return 2 * sum(bool(NUMBER.fullmatch(field)) for field in fields) > len(fields) or not fields


class Vertices:
    def __init__(self, as_urls: bool) -> None:
        """Levels are derived from URLs, so for them a host stands as its home page."""
        self._template = "http://{}/" if as_urls else "{}"
        self._parts: list[pl.DataFrame] = []
        self.have_edges = False

    def __bool__(self) -> bool:
        return bool(self._parts)

    def read(self, source: Source) -> str:
        table = table_in(source, EdgeSubject({"source": "1", "target": "2"}, header=None))
        count = 0
        for rows in table.batches({"id": 1, "name": 0} if table.names == _NAME_FIRST else {"id": 0, "name": 1}):
            check_names(rows, "name", table)
            name = pl.format(self._template, pl.col("name").str.split(".").list.reverse().list.join("."))
            self._parts.append(rows.select(_numbers(rows, "id", table), name=name))
            count += rows.height
        self._parts = [pl.concat(self._parts).sort("id").rechunk()]
        if (repeated := self._parts[0].unique().filter(pl.col("id").is_duplicated())).height:
            raise FileError(f"the id {repeated['id'][0]} has two names; give the vertices of one graph at a time")
        return f"{counted(count, 'vertex|vertices')} of a Common Crawl web graph"

    def names_of(self, rows: pl.DataFrame, role: str, table: Table) -> pl.Series:
        known, ids = self._parts[0], _numbers(rows, role, table)
        found = known[known["id"].search_sorted(ids).clip(upper_bound=known.height - 1)]
        if (unknown := rows.filter(found["id"] != ids)).height:
            raise FileError(f"{table.unit} {unknown['line'][0]} has the id {unknown[role][0]}, which no vertex has")
        return found["name"]

    def declarations(self) -> Iterator[Batch]:
        """A vertex is a page even if it has no edge."""
        for part in self._parts[0].iter_slices(_BATCH_ROWS) if self else ():
            ids = page_ids(names := part["name"].cast(pl.Binary).to_list())
            yield Batch(Changes.links(ids, ids)._replace(action=np.full(len(ids), DECLARE, np.uint8)), ids, names)


class VertexEdges(EdgeList):
    renames = True

    def __init__(self, table: Table, subject: EdgeSubject, vertices: Vertices) -> None:
        super().__init__(table, subject)
        self._vertices, vertices.have_edges = vertices, True

    def check_ends(self) -> None:
        """Ids are read as numbers here, however they are written."""

    def names_in(self, rows: pl.DataFrame, role: str) -> pl.Series:
        super().names_in(rows, role)
        return self._vertices.names_of(rows, role, self.table)


def _numbers(rows: pl.DataFrame, role: str, table: Table) -> pl.Series:
    """Pandas writes `7.0` in a column that had a gap."""
    numbers = rows[role].str.strip_suffix(".0").cast(pl.UInt64, strict=False)
    if (bad := rows.filter(numbers.is_null())).height:
        raise FileError(f"{table.unit} {bad['line'][0]} has {bad[role][0]!r} where the id of a vertex is expected")
    return numbers
