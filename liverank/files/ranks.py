"""Ranks written as CSV or Parquet."""

import io
import os
import sys
from pathlib import Path
from typing import IO, Literal

import polars as pl

from liverank.errors import InputError, LiverankError
from liverank.files.ahead import mapped_ahead
from liverank.files.drafts import replacing

# CSV under one of these names would mislead whatever opens it.
OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".html", ".pdf"}
OTHER_FORMATS |= {".arrow", ".feather", ".gexf", ".graphml", ".gz", ".zst", ".bz2", ".xz", ".zip"}
FORMULA = r"^'*(?:\s*[=+@-]|[\t\r])"  # also one with apostrophes of its own, so that `unescaped` can tell
NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"
CSV_SLICE_ROWS = 50_000
_NAMES = pl.col(pl.String, pl.Categorical)
# Without quotes, readers take some names for comments and trim others, and a spreadsheet that splits rows at semicolons
# or tabs finds a formula in the middle of a name.
_NEEDS_QUOTES = (r"^(?:[\s#]|%(?:$|[^[:xdigit:]]))", r"\s$", r"[;\t]\s*[=+@-]")  # quicker apart than as one


def check_writable(out: Path) -> None:
    """Refuses now what `write_ranks` would refuse after the ranks have been computed."""
    if str(out) == "-":
        return
    if out.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"{out}: cannot write {out.suffix} files; use a .csv or .parquet name")
    if out.is_dir():
        raise InputError(f"{out}: is a folder; name a file in it")
    if out.exists() and not os.access(out, os.W_OK):
        raise InputError(f"{out}: no permission to write this file")
    if _is_stream(out):
        return
    folder = out.resolve().parent
    if not folder.is_dir():
        raise InputError(f"{out}: the folder {folder} does not exist")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{out}: no permission to write in {folder}")


def write_ranks(ranks: pl.DataFrame, out: Path) -> None:
    """Writes Parquet for a .parquet name and CSV otherwise; `-` is standard output."""
    if str(out) == "-":
        write_csv(ranks, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    check_writable(out)
    try:
        with out.open("wb") if _is_stream(out) else replacing(out.resolve()) as file:
            if out.suffix.lower() == ".parquet":
                ranks.write_parquet(file)
            else:
                write_csv(ranks, file)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise LiverankError(f"{out}: could not be written: {error}") from error


def write_csv(ranks: pl.DataFrame, file: IO[bytes]) -> None:
    """Writes floats in full, and an apostrophe before any name that a spreadsheet would run as a formula."""
    starts = range(0, max(ranks.height, 1), CSV_SLICE_ROWS)
    # Python does the writing, so that a closed pipe is a BrokenPipeError and any object with `write` will do.
    for _, text in mapped_ahead(lambda start: _csv(ranks.slice(start, CSV_SLICE_ROWS), not start), iter(starts)):
        file.write(text)


def _csv(rows: pl.DataFrame, with_header: bool) -> bytes:
    if _any_name(rows, FORMULA):
        text = _NAMES.cast(pl.String)
        is_formula = text.str.contains(FORMULA) & ~text.str.contains(NEGATIVE_NUMBER)
        rows = rows.with_columns(pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text))
    quoting: Literal["necessary", "non_numeric"] = "non_numeric" if _any_name(rows, *_NEEDS_QUOTES) else "necessary"
    rows.write_csv(buffer := io.BytesIO(), include_header=with_header, quote_style=quoting)
    return buffer.getvalue()


def _any_name(rows: pl.DataFrame, *patterns: str) -> bool:
    return any(names.cast(pl.String).str.contains(each).any() for names in rows.select(_NAMES) for each in patterns)


def unescaped(names: pl.Expr) -> pl.Expr:
    """The names that `write_csv` was given."""
    return pl.when(names.str.contains(FORMULA)).then(names.str.strip_prefix("'")).otherwise(names)


def _is_stream(out: Path) -> bool:
    """A pipe or a device, which must be written to and never replaced."""
    return out.exists() and not out.is_file()
