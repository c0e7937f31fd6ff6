"""A Parquet file, or a frame in memory, as batches of chosen columns."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from liverank.files.cells import Cells, FrameCells
from liverank.files.header import Row
from liverank.files.source import FileError

BATCH_ROWS = 250_000
_SAMPLE_ROWS = 100
_NAMES = ("source", "target", "page")


def is_parquet(start: bytes) -> bool:
    # PAR1 is also the name of a gene, which may well begin an edge list.
    return start.startswith(b"PAR1") and (start[4:5] == b"\x15" or b"\0" in start)


def parquet_table(path: Path) -> "FrameTable":
    with _readable():
        return FrameTable(pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False))


class FrameTable:
    unit = "row"
    separator = None
    marked_rows = 0

    def __init__(self, frame: pl.LazyFrame) -> None:
        self._frame, self._schema = frame, frame.collect_schema()
        self._height: int = frame.select(pl.len()).collect().item()
        self.names = self._schema.names()
        self.width = len(self.names)
        top = frame.head(_SAMPLE_ROWS).collect().iter_rows()
        self.sample = [
            Row(row, ["" if cell is None else str(cell) for cell in cells]) for row, cells in enumerate(top, 1)
        ]
        self.skipped: Counter[str] = Counter()
        self.fraction_read = 0.0

    def batches(self, picks: Mapping[str, int]) -> Iterator[pl.DataFrame]:
        """`line`, which is the row's number, and each picked column as String."""
        frame = self._frame.select(**{role: self._column(role, index) for role, index in picks.items()})
        rows_read = 0
        with _readable():
            for batch in frame.collect_batches(chunk_size=BATCH_ROWS):
                yield batch.with_columns(line=pl.int_range(rows_read + 1, rows_read + 1 + batch.height))
                rows_read += batch.height
                self.fraction_read = rows_read / max(self._height, 1)

    def cells(self, picks: Mapping[str, int]) -> Iterator[Cells]:
        return map(FrameCells, self.batches(picks))

    def _column(self, role: str, index: int) -> pl.Expr:
        name, dtype = self.names[index], self._schema.dtypes()[index]
        is_text = dtype in (pl.String, pl.Categorical, pl.Enum, pl.Binary, pl.Null)
        is_exact = dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale == 0)
        if is_text or is_exact or (role not in _NAMES and (dtype.is_numeric() or dtype == pl.Boolean)):
            return pl.nth(index).cast(pl.String).fill_null("")
        wanted = "strings or integers" if role in _NAMES else "numbers or words"
        raise FileError(f"column {name!r} holds {dtype}, but the {role} column must hold {wanted}")


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise FileError(f"cannot be read as Parquet: {str(error).splitlines()[0]}") from error
