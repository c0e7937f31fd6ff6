"""A sheet as tab-separated text, a line to a row, with what fastexcel loses on the way put back."""

import re
from io import BytesIO
from typing import TYPE_CHECKING, Literal
from zipfile import ZipFile

import polars as pl

from liverank.files.dialect import COMMENT
from liverank.files.values import ERROR_OR_BLANK, UNCALCULATED

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

_MAY_BE_ROUNDED = r"^-?(?:0|\d+\.\d+)$"
_BEYOND_PRECISION = r"^[1-9]\d{15,}$"  # spreadsheets keep 15 digits
_DAY_OR_TIME = r"^(?:1899-12-3[01] (\d\d:\d\d:\d\d)|(\d{4}-\d\d-\d\d) 00:00:00)$"

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c [^>]*\bt=)"e"')
_FORMULA_CELL = rb'<c (r="\w+")(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>%b</v>)?</c>'
_CELL = pl.all()


def with_errors_as_text(stored: bytes) -> bytes | None:
    """fastexcel reads an error, or a formula with no result, as a blank, which as a weight would pass for 1.

    None if this archive is not an .xlsx file.
    """
    with ZipFile(BytesIO(stored)) as book:
        if "xl/workbook.xml" not in book.namelist():
            return None
        # Programs that write formulas without working them out ask for a calculation, and some leave a 0 meanwhile.
        no_result = b"0?" if b'fullCalcOnLoad="1"' in book.read("xl/workbook.xml") else b""
        mended = {}
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
            xml = before = book.read(name)
            if b't="e"' in xml:
                xml = _ERROR_CELL.sub(rb'\1"str"', xml)
            if b"</f>" in xml:
                xml = re.sub(_FORMULA_CELL % no_result, rb'<c \1 t="str"><v>%b</v></c>' % UNCALCULATED.encode(), xml)
            if xml != before:
                mended[name] = xml
        return _with_members(book, mended) if mended else stored


def _with_members(book: ZipFile, members: dict[str, bytes]) -> bytes:
    with ZipFile(file := BytesIO(), "w") as copy:
        for name in book.namelist():
            copy.writestr(name, members.pop(name) if name in members else book.read(name))
    return file.getvalue()


def cells_of(
    book: "ExcelReader", name: str, dtype: Literal["string", "float", "boolean"], rows: int | None = None
) -> "ExcelSheet":
    return book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes=dtype)


def sheet_text(book: "ExcelReader", name: str, *, shows_errors: bool) -> str:
    sheet = cells_of(book, name, "string").to_polars()
    sheet = sheet.select(_CELL.str.strip_chars().str.replace_all(r"[\r\n]+", " ").replace("", None))
    if _any_cell(sheet, _MAY_BE_ROUNDED):
        sheet = pl.DataFrame(list(map(_unrounded, sheet, cells_of(book, name, "float").to_polars())))
    if _any_cell(sheet, _BEYOND_PRECISION):
        sheet = pl.DataFrame(list(map(_with_exponents, sheet, cells_of(book, name, "boolean").to_polars())))
    if not shows_errors:
        sheet = _with_gaps_marked(sheet)
    sheet = sheet.select(_CELL.str.replace(_DAY_OR_TIME, "$1$2"))
    if sheet.width > 1:  # a single column holds lines, such as those of a pasted CSV file
        sheet = sheet.select(_quoted(_CELL).name.keep())
    return sheet.write_csv(include_header=False, separator="\t", quote_style="never") if sheet.width else ""


def _any_cell(sheet: pl.DataFrame, pattern: str) -> bool:
    return any(column.str.contains(pattern).any() for column in sheet)


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel writes a number as text with nine decimals, which would turn a small weight into 0."""
    is_right = (texts.cast(pl.Float64, strict=False) == numbers).fill_null(True) | ~texts.str.contains(_MAY_BE_ROUNDED)
    return texts.zip_with(is_right.fill_null(True), numbers.cast(pl.String))


def _with_exponents(texts: pl.Series, truths: pl.Series) -> pl.Series:
    """As a spreadsheet shows a long number, so that it cannot pass for an id. A cell of text has no truth value."""
    is_long = texts.str.contains(_BEYOND_PRECISION).fill_null(False) & truths.is_not_null()
    shown = texts.str.replace(r"^\d", "$0.") + "E+" + (texts.str.len_bytes().cast(pl.Int64) - 1).cast(pl.String)
    return texts.zip_with(~is_long, shown)


def _with_gaps_marked(sheet: pl.DataFrame) -> pl.DataFrame:
    """Where errors are read as blanks, a gap among numbers may be one."""
    numeric = [column.name for column in sheet if 2 * column.cast(pl.Float64, strict=False).count() >= column.count()]
    if not numeric:
        return sheet
    is_row = pl.sum_horizontal(_CELL.is_not_null()) > 1
    is_gap = pl.col(numeric).is_null() & pl.col(numeric).forward_fill().is_not_null() & is_row
    return sheet.with_columns(pl.when(~is_gap).then(pl.col(numeric)).otherwise(pl.lit(ERROR_OR_BLANK)).name.keep())


def _quoted(cell: pl.Expr) -> pl.Expr:
    """Also for a space, so that `#1 Crush` is a name and `1 2` is one."""
    is_plain = ~cell.str.contains('["\t ]') | cell.str.contains(f"^(?:{COMMENT})$") & ~cell.str.contains('["\t]')
    return pl.when(is_plain).then(cell).otherwise('"' + cell.str.replace_all('"', '""', literal=True) + '"')
