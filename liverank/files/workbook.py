"""A spreadsheet as CSV text, so that it meets the same rules for titles, headers and values as any other table."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal

import polars as pl

from liverank.files.dialect import MAX_TITLE_ROWS
from liverank.files.edge_header import names_both_ends
from liverank.files.query_layout import is_query_header
from liverank.files.source import FileError

_MAY_BE_ROUNDED = r"^-?(?:0|\d+\.\d+)$"


def is_workbook(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def write_as_text(path: Path, wanted: str | None, file: IO[bytes]) -> str:
    """Writes the sheet that is wanted, or else those that hold links. Returns a remark that names them."""
    import fastexcel  # few commands need it

    try:
        book = fastexcel.read_excel(path.read_bytes())

        def load(name: str, rows: int | None = None, dtypes: Literal["string", "float"] = "string") -> pl.DataFrame:
            return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtypes).to_polars()

        if wanted is None:
            names = _sheets_of_links({name: top for name in book.sheet_names if len(top := load(name, MAX_TITLE_ROWS))})
        elif not (names := [name for name in book.sheet_names if name.casefold() == wanted.casefold()]):
            raise FileError(f"--sheet {wanted}: there is no such sheet among {_listed(book.sheet_names)}")
        for name in names:
            sheet = load(name).select(pl.all().str.strip_chars().replace("", None))
            if any(column.str.contains(_MAY_BE_ROUNDED).any() for column in sheet):
                sheet = pl.DataFrame(list(map(_unrounded, sheet, load(name, dtypes="float"))))
            if _has_error_cells(path):
                sheet = _with_gaps_marked(sheet)
            file.write(sheet.write_csv(include_header=False, separator="\t").encode())
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise FileError(f"this looks like an Excel workbook or a zip archive, but is no workbook ({cause})") from error
    return f"read the {'sheet' if len(names) == 1 else 'sheets'} {_listed(names)}"


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel writes a number as text with nine decimals, which would turn a small weight into 0."""
    is_right = (texts.cast(pl.Float64, strict=False) == numbers).fill_null(True) | ~texts.str.contains(_MAY_BE_ROUNDED)
    return texts.zip_with(is_right.fill_null(True), numbers.cast(pl.String))


def _has_error_cells(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as book:
        return any(b' t="e"' in book.read(name) for name in book.namelist() if name.startswith("xl/worksheets/"))


def _with_gaps_marked(sheet: pl.DataFrame) -> pl.DataFrame:
    """fastexcel reads an error such as #N/A as a blank, which as a weight would pass for 1."""
    is_row = pl.sum_horizontal(pl.all().is_not_null()) > 1
    numeric = [column.name for column in sheet if 2 * column.cast(pl.Float64, strict=False).count() >= column.count()]
    is_gap = pl.col(numeric).is_null() & pl.col(numeric).forward_fill().is_not_null() & is_row
    return sheet.with_columns(pl.when(~is_gap).then(pl.col(numeric)).otherwise(pl.lit("#N/A or blank")).name.keep())


def _sheets_of_links(tops: dict[str, pl.DataFrame]) -> list[str]:
    """A table that outgrows one sheet goes on in the next, under the same header."""
    headed = {name: header for name, top in tops.items() if (header := next(_headers(top), None))}
    if len(tops) < 2:
        return list(tops)
    if len(set(headed.values())) == 1 and len({re.sub(r"[\W\d_]+", "", name) for name in headed}) == 1:
        return list(headed)
    raise FileError(f"cannot tell which of the sheets {_listed(list(headed or tops))} to read; pass --sheet NAME")


def _headers(top: pl.DataFrame) -> Iterator[tuple[str, ...]]:
    for row in top.fill_null("").rows():
        if names_both_ends(row) or is_query_header(list(row)):
            yield row


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
