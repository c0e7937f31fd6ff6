"""A Parquet file as a table."""

import json
import os
from pathlib import Path

import polars as pl

from liverank.files.frame_table import FrameTable, readable
from liverank.files.header import Subject


def is_parquet(start: bytes) -> bool:
    # PAR1 is also the name of a gene, which may well begin an edge list.
    return start.startswith(b"PAR1") and (start[4:5] == b"\x15" or b"\0" in start)


def parquet_table(path: Path, subject: Subject | None = None) -> FrameTable:
    # Polars panics at a zone such as +05:30, though no column of times is ever read.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    with readable():
        frame = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        return FrameTable(_as_in_pandas(frame, pl.read_parquet_metadata(path.absolute()).get("pandas", "{}")), subject)


def _as_in_pandas(frame: pl.LazyFrame, metadata: str) -> pl.LazyFrame:
    """pandas stores its index last. One that has a name is the first column, and one that has none is no column."""
    names = frame.collect_schema().names()
    index = [name for name in json.loads(metadata).get("index_columns", ()) if name in names]
    shown = (name for name in dict.fromkeys(index + names) if not name.startswith("__index_level_"))
    return frame.select(pl.nth(names.index(name)) for name in shown)
