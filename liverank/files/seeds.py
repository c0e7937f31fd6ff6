"""Seed files: a page and, if wanted, its weight on each row."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

import polars as pl

from liverank.files import workbook
from liverank.files.edge_header import NUMBER, key
from liverank.files.header import Row
from liverank.files.ranks import unescaped
from liverank.files.source import FileError, named_errors, open_source
from liverank.files.table import Table, table_in
from liverank.files.values import TOTAL, check_names, parse_weights
from liverank.names import URL_PATTERN

NAMES = {"page": r"(page|url|seed|node)s?", "weight": r"weights?"}
_OTHER_HEADER = re.compile(r"address|(host|domain)s?|(seed|page)urls?")  # for the first column


class _SeedSubject:
    header = None
    min_fields = 1
    columns_chosen = False

    def is_header(self, fields: Sequence[str]) -> bool:
        return len(_known_columns(fields)) == len(NAMES)

    def guess_header(self, first: Row, below: pl.DataFrame) -> bool:
        is_known = _known_columns(first.fields) or _OTHER_HEADER.fullmatch(key(first.fields[0]))
        return bool(is_known) and not any(map(NUMBER.fullmatch, first.fields))


def read_seeds(path: Path) -> dict[str, float]:
    """Each page, as written, with its weight. As with links, a repeat sets the weight again."""
    subject = _SeedSubject()
    with open_source(path) as source:
        if not workbook.is_workbook(source.start):
            return _seeds_in(table_in(source, subject))
        seeds: dict[str, float] = {}
        for sheet in workbook.sheets(source, None, subject.is_header, "head one of them 'page' and 'weight'"):
            with named_errors(f"{path}, sheet {sheet!r}"):
                seeds |= _seeds_in(table_in(source, subject))
        return seeds


def _seeds_in(table: Table) -> dict[str, float]:
    seeds: dict[str, float] = {}
    are_ranks = _are_ranks(table.names or [])
    for rows in table.batches(_pick_columns(table)):
        check_names(rows, "page", table)
        if table.separator and are_ranks:
            rows = rows.with_columns(page=unescaped(pl.col("page")))
        rows = parse_weights(rows, table) if "weight" in rows.columns else rows.with_columns(weight=1.0)
        for line, page, weight in rows.select("line", "page", "weight").iter_rows():
            if seeds and TOTAL.fullmatch(page) and not are_ranks:
                raise FileError(
                    f"{table.unit} {line}, {page!r}, looks like the total of the rows above it; "
                    "delete it, or move it to the top if it is a page"
                )
            seeds[page] = weight
    if not any(seeds.values()):
        raise FileError("has no seed with a weight above 0")
    return seeds


def _are_ranks(names: Sequence[str]) -> bool:
    """As `--out` writes them. In another list, a rank may be a place, where 1 is the best."""
    return list(names[:3]) == ["page", "rank", "score"]


def _known_columns(names: Sequence[str]) -> dict[str, int]:
    if _are_ranks(names):
        return {"page": 0, "weight": 1}
    return {role: at for at, name in enumerate(names) for role in NAMES if re.fullmatch(NAMES[role], key(name))}


def _pick_columns(table: Table) -> dict[str, int]:
    picks = _known_columns(table.names or [])
    if len(picks) == len(NAMES):
        return picks
    if table.names is None and table.sample and all(map(_ends_in_number, table.sample)):
        raise FileError(
            f"line {table.sample[0].line} could be a name, or a name and a weight; "
            "start the file with the header 'page' or 'page weight'"
        )
    if table.names is None and _has_heading(table.sample):
        raise FileError(
            f"line {table.sample[0].line} could be a title or a header, since URLs follow it; "
            "start it with '# ', or put the header 'page' above it if it is a page"
        )
    if any(any(row.fields[2:]) for row in table.sample) or (table.names and table.width > 2):
        raise FileError("has more than two columns; name two of them 'page' and 'weight' in a header")
    if "weight" in picks and table.width == 1:
        raise FileError("has weights, but no column of pages")
    page = picks.get("page", 1 if picks.get("weight") == 0 and table.width == 2 else 0)
    return {"page": page} if table.names and table.width == 1 else {"page": page, "weight": 1 - page}


def _has_heading(rows: list[Row]) -> bool:
    """Words, which are no host names either, above nothing but URLs."""
    rest = list(dropwhile(lambda row: not re.fullmatch(r"\S*[./]\S+", row.fields[0]), rows))
    return 0 < len(rest) < len(rows) and all(re.match(URL_PATTERN, row.fields[0]) for row in rest)


def _ends_in_number(row: Row) -> bool:
    words = row.fields[0].split()
    return len(row.fields) == 1 and len(words) == 2 and bool(NUMBER.fullmatch(words[1]))
