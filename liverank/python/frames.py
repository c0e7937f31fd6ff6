"""Turns pandas frames, arrays and lists of rows into Polars frames."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from liverank.errors import InputError
from liverank.files import screaming_frog
from liverank.files.edge_header import known_columns, names_both_ends
from liverank.files.frame_table import SAMPLE_ROWS, FrameTable
from liverank.python.series import as_series, is_instance

ROLES = ("source", "target", "weight")


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or is_instance(value, "pandas", "DataFrame")


def with_index_as_columns(frame: Any) -> Any:
    """pandas keeps the keys of a `groupby` in the index. An index without a name only numbers the rows."""
    if not is_instance(frame, "pandas", "DataFrame") or names_both_ends(list(map(str, frame.columns))):
        return frame
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def is_export(frame: Any) -> bool:
    """Converts only the columns that tell, since the others may hold anything."""
    labels, top = _labels(frame), frame.head(SAMPLE_ROWS)
    _check_distinct(labels)
    telling = [labels[at] for at in screaming_frog.export_columns(list(map(str, labels))).values()]
    top = top.select(telling) if isinstance(top, pl.LazyFrame) else top[telling]
    return bool(telling) and screaming_frog.is_export(FrameTable(from_frame(top, {}).lazy()))


def column_numbers(frame: Any, chosen: Mapping[str, Hashable | None]) -> dict[str, int]:
    """From 1, as the flags for a file count them."""
    labels = _labels(frame)
    return {role: _place(labels, role, label) + 1 for role, label in chosen.items() if label is not None}


def from_frame(frame: Any, chosen: Mapping[str, Hashable | None]) -> pl.DataFrame:
    """Each chosen column takes the name of its role, in place of any that has such a name. None only drops those."""
    labels = _labels(frame)
    names = [str(label) for label in labels]
    _check_distinct(labels)
    kept = dict(zip(names, labels, strict=True))
    if "source" in chosen and "target" in chosen:
        kept = {names[at]: labels[at] for role in ("weight", "type") for at in known_columns(names, role)}
    for role, label in chosen.items():
        if label is not None:
            _place(labels, role, label)
        kept.pop(str(label), None)
        while rivals := known_columns(list(kept), role):
            del kept[list(kept)[rivals[0]]]
    kept |= {role: label for role, label in chosen.items() if label is not None}
    if isinstance(frame, pl.LazyFrame):
        frame = frame.select(pl.nth(labels.index(label)) for label in set(kept.values())).collect()
    return pl.DataFrame({name: as_series(frame[label], name) for name, label in kept.items()})


def from_arrow_table(table: Any) -> pl.DataFrame:
    try:
        return pl.DataFrame(table)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise InputError(f"this Arrow data cannot be read as a table: {str(error).splitlines()[0]}") from None


def from_columns(*columns: Any) -> pl.DataFrame:
    """Sources, targets and perhaps weights."""
    named = {role: as_series(column, role) for role, column in zip(ROLES, columns, strict=False)}
    if len({len(column) for column in named.values()}) > 1:
        raise InputError(f"the arrays differ in length: {', '.join(f'{len(c):,} {n}s' for n, c in named.items())}")
    return pl.DataFrame(named)


def columns_of_rows(rows: Iterable[Any]) -> list[Any]:
    shape = "links must be rows of (source, target) or (source, target, weight)"
    if isinstance(rows, np.ndarray):
        if rows.ndim != 2 or rows.shape[1] not in (2, 3):
            raise InputError(f"{shape}, and this array has the shape {rows.shape}")
        if rows.shape == (3, 3) and rows.dtype.kind in "iufb" and rows.max() <= 1:
            raise InputError(f"{shape}, and this looks like a matrix: pass scipy.sparse.csr_array(matrix), or a list")
        return list(rows.T)
    rows = list(rows)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) not in (2, 3):
            raise InputError(f"{shape}, and row {number} is {row!r:.60}")
    ends = [[row[0] for row in rows], [row[1] for row in rows]]
    return [*ends, [row[2] if len(row) > 2 else 1 for row in rows]] if any(len(row) > 2 for row in rows) else ends


def _labels(frame: Any) -> list[Any]:
    return frame.collect_schema().names() if isinstance(frame, pl.LazyFrame) else list(frame.columns)


def _check_distinct(labels: list[Any]) -> None:
    if len(set(map(str, labels))) < len(labels):
        raise InputError(f"the frame has two columns of the same name, among {labels}")


def _place(labels: list[Any], role: str, label: object) -> int:
    if not isinstance(label, Hashable) or label not in labels:
        raise InputError(f"{role}={label!r:.60}: there is no such column among {labels}")
    return labels.index(label)
