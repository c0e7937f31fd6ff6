"""What a name and a weight must be, checked a batch at a time."""

import re
from typing import Protocol

import polars as pl

from liverank.files.source import UNREADABLE, FileError
from liverank.limits import MAX_NAME_LENGTH, MAX_WEIGHT

WEIGHT = pl.col("weight")
TOTAL = re.compile(r"(grand |sub-?)?totals?:?|sum:?|summe|gesamt(summe|ergebnis)?|total général", re.IGNORECASE)
UNCALCULATED, ERROR_OR_BLANK = "#UNCALCULATED!", "#N/A or blank"  # as cells of a workbook are marked
_ERROR_CELLS = ["#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", ERROR_OR_BLANK]
_ROUNDED = r"^[1-9](?:[.,]\d+)?[Ee]\+[1-9]\d$"
# Thousands that no decimal could be taken for: set off by spaces, by two marks, or by one before the other kind.
_GROUPED = {
    r"\s": r"^\d{1,3}(?:\s\d{3})+(?:[.,]\d+)?$",
    ",": r"^\d{1,3},\d{3}(?:(?:,\d{3})+|(?:,\d{3})*\.\d+)$",
    r"\.": r"^\d{1,3}\.\d{3}(?:(?:\.\d{3})+|(?:\.\d{3})*,\d+)$",
}


class Layout(Protocol):
    @property
    def unit(self) -> str:
        """What a place in the file is called: a line or a row."""

    @property
    def separator(self) -> str | None: ...


def check_names(batch: pl.DataFrame, role: str, table: Layout) -> None:
    names, name = batch[role], pl.col(role)
    if table.separator and names.str.contains(_ROUNDED).any():
        problem = "has {}, an id that a spreadsheet has rounded; store ids as text"
        _refuse(batch, table, role, name.str.contains(_ROUNDED), problem)
    if table.separator and names.str.starts_with("#").any():
        _check_calculated(batch, role, table)
        _refuse(batch, table, role, name.is_in(_ERROR_CELLS), f"has a spreadsheet's error, {{}}, as its {role}")
    sizes = names.str.len_bytes().to_numpy()  # NaN for null
    if ((sizes > 0) & (sizes <= MAX_NAME_LENGTH)).all() and not names.str.contains(f"[\n{UNREADABLE}]").any():
        return
    _refuse(batch, table, role, name.str.contains(UNREADABLE), "is not valid UTF-8; save the file as UTF-8")
    size = name.str.len_chars()
    _refuse(batch, table, role, name.is_null(), f"has too few fields to hold a {role}")
    _refuse(batch, table, role, name == "", f"has an empty {role}")
    _refuse(
        batch, table, role, size > MAX_NAME_LENGTH, f"has a {role} of more than {MAX_NAME_LENGTH:,} characters: {{}}"
    )
    if table.separator:
        swallowed = name.str.contains("\n", literal=True) & name.str.contains(table.separator, literal=True)
        _refuse(batch, table, role, swallowed, f"has a stray quote that takes other rows into its {role}: {{}}")


def parse_weights(batch: pl.DataFrame, table: Layout) -> pl.DataFrame:
    """Turns the `weight` column into numbers. A blank is 1."""
    batch = batch.with_columns(WEIGHT.fill_null("").str.strip_chars())
    _check_thousands(batch, table)
    batch = batch.with_columns(number=_number(WEIGHT))
    if batch["number"].has_nulls():
        _check_calculated(batch, "weight", table)
        plain = (
            pl.when(WEIGHT.str.contains(form)).then(WEIGHT.str.replace_all(mark, "")) for mark, form in _GROUPED.items()
        )
        batch = batch.with_columns(number=_number(pl.coalesce(*plain, WEIGHT)))
    valid = pl.col("number").is_between(0, MAX_WEIGHT).fill_null(False)
    _refuse(batch, table, "weight", ~valid, f"has the weight {{}}, which is not a number from 0 to {MAX_WEIGHT:g}")
    return batch.with_columns(weight=pl.col("number").abs()).drop("number")  # abs: -0 is 0


def _check_calculated(batch: pl.DataFrame, role: str, table: Layout) -> None:
    problem = f"has a formula with no result as its {role}; recalculate the workbook in a spreadsheet, and save it"
    _refuse(batch, table, role, pl.col(role) == UNCALCULATED, problem)


def _number(text: pl.Expr) -> pl.Expr:
    return (
        pl.when(text == "").then(1.0).otherwise(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    )


def _check_thousands(batch: pl.DataFrame, table: Layout) -> None:
    """`1,234` may be a thousand where decimals take a point, and `1.234` where they take a comma."""
    has_decimal_commas = table.separator == ";" or batch["weight"].str.contains(r",(?:\d\d?|\d{4,})$").any()
    foreign_mark = "." if has_decimal_commas else ","
    marked = batch.filter(WEIGHT.str.contains(foreign_mark, literal=True))
    grouped = WEIGHT.str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$")
    if marked.select(grouped.all()).item():  # any other use of the mark shows that it is the decimal one
        problem = "has the weight {}, which could be a decimal or thousands; drop the mark, or add a 0 to a decimal"
        _refuse(marked, table, "weight", grouped, problem)


def _refuse(batch: pl.DataFrame, table: Layout, role: str, is_bad: pl.Expr, problem: str) -> None:
    bad = batch.filter(is_bad)
    if bad.height:
        line, value = bad.select("line", pl.col(role).str.head(60)).row(0)
        raise FileError(f"{table.unit} {line} {problem.format(repr(value))}")
