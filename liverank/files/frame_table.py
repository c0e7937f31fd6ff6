"""A frame, in memory or in a Parquet file, as batches of chosen columns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from json import JSONDecodeError

import polars as pl

from liverank.files.cells import Cells, FrameCells
from liverank.files.header import Row, Subject
from liverank.files.source import FileError

BATCH_ROWS = 250_000
SAMPLE_ROWS = 100
_NAMES = ("source", "target", "page")
_EXACT_BITS = {pl.Float32: 24, pl.Float64: 53}


class FrameTable:
    unit = "row"
    separator = None
    marked_rows = 0

    def __init__(self, frame: pl.LazyFrame, subject: Subject | None = None) -> None:
        self._frame, schema = frame, frame.collect_schema()
        self._height: int = frame.select(pl.len()).collect().item()
        self._dtypes, self._first_row = schema.dtypes(), 1
        self.names, self.width = schema.names(), len(schema)
        texts = (_text(pl.nth(at), dtype).alias(str(at)) for at, dtype in enumerate(self._dtypes))
        top = frame.head(SAMPLE_ROWS).select(texts).collect().head(self._height)
        self.sample = [Row(row, list(cells)) for row, cells in enumerate(top.iter_rows(), 1) if any(cells)]
        self.skipped: Counter[str] = Counter()
        self.fraction_read = 0.0
        if subject and subject.header is not False and not subject.is_header(self.names):
            self._find_header(subject)

    def _find_header(self, subject: Subject) -> None:
        """A program that took a CSV file to have no header has made up names, and kept the real ones as a row."""
        if self.sample and subject.is_header(self.sample[0].fields):
            line, self.names = self.sample.pop(0)
            self._frame, self._first_row = self._frame.slice(line), line + 1

    def batches(self, picks: Mapping[str, int]) -> Iterator[pl.DataFrame]:
        """`line`, which is the row's number, and each picked column as String."""
        if not self.width:
            return
        row = self._first_row
        with readable():
            frame = self._frame.select(**{role: self._column(role, index) for role, index in picks.items()})
            for batch in frame.collect_batches(chunk_size=BATCH_ROWS):
                yield self._without_empty_rows(batch.with_columns(line=pl.int_range(row, row + batch.height)))
                row += batch.height
                self.fraction_read = (row - 1) / max(self._height, 1)

    def cells(self, picks: Mapping[str, int]) -> Iterator[Cells]:
        return map(FrameCells, self.batches(picks))

    def _without_empty_rows(self, batch: pl.DataFrame) -> pl.DataFrame:
        rows = batch.filter(pl.any_horizontal(pl.exclude("line") != "")) if (batch[:, 0] == "").any() else batch
        self.skipped["empty row"] += batch.height - rows.height
        return rows

    def _column(self, role: str, index: int) -> pl.Expr:
        column, dtype = pl.nth(index), self._dtypes[index]
        if role != "weight" and holds_whole_floats(self._frame.select(column)):
            return _text(column.cast(pl.Int64), pl.Int64())
        is_exact = dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale == 0)
        if _is_text(dtype) or is_exact or (role not in _NAMES and _is_number(dtype)):
            return _text(column, dtype)
        wanted = "strings or integers" if role in _NAMES else "numbers or words"
        raise FileError(f"column {self.names[index]!r} holds {dtype}, but the {role} column must hold {wanted}")


def holds_whole_floats(column: pl.LazyFrame) -> bool:
    """Too small to have been rounded. Ids become floats in an array with weights, or in a column with a gap."""
    bits, value = _EXACT_BITS.get(column.collect_schema().dtypes()[0].base_type()), pl.first()  # type: ignore[arg-type]
    return bool(bits and column.select(((value == value.floor()) & (value.abs() < 2**bits)).all()).collect().item())


def _is_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum, pl.Binary, pl.Null)


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean


def _text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A value of any other type stands as the name of that, since such a column is never used."""
    if dtype == pl.Binary:
        return column.map_batches(_decoded, pl.String, is_elementwise=True).fill_null("")
    return column.cast(pl.String).fill_null("") if _is_text(dtype) or _is_number(dtype) else pl.lit(str(dtype))


def _decoded(column: pl.Series) -> pl.Series:
    try:
        return column.cast(pl.String)
    except pl.exceptions.ComputeError:  # which would not say where
        return pl.Series([(value or b"").decode(errors="liverank") for value in column], dtype=pl.String)


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, JSONDecodeError) as error:
        raise FileError(f"cannot be read as Parquet: {str(error).splitlines()[0]}") from error
