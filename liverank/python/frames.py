"""Turns pandas frames, arrays and lists of rows into Polars frames."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from liverank.errors import InputError
from liverank.files import screaming_frog
from liverank.files.edge_header import known_columns
from liverank.files.parquet import FrameTable

ROLES = ("source", "target", "weight")
_SAMPLE_ROWS = 100
_EXACT_BITS = {pl.Float32: 24, pl.Float64: 53}


def is_instance(value: object, module: str, kind: str) -> bool:
    """Whoever has one has imported its module."""
    found = getattr(sys.modules.get(module), kind, None)
    return isinstance(found, type) and isinstance(value, found)


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or is_instance(value, "pandas", "DataFrame")


def is_export(frame: Any) -> bool:
    """Converts only the columns that tell, since the others may hold anything."""
    labels, top = _labels(frame), frame.head(_SAMPLE_ROWS)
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
    return pl.DataFrame({name: _series(frame[label], name) for name, label in kept.items()})


def from_arrow_table(table: Any) -> pl.DataFrame:
    _check_distinct(table.column_names)
    return pl.DataFrame({name: _from_arrow(table[name]) for name in table.column_names})


def from_columns(*columns: Any) -> pl.DataFrame:
    """Sources, targets and perhaps weights."""
    named = {role: _series(column, role) for role, column in zip(ROLES, columns, strict=False)}
    if len({len(column) for column in named.values()}) > 1:
        raise InputError(f"the arrays differ in length: {', '.join(f'{len(c):,} {n}s' for n, c in named.items())}")
    return pl.DataFrame(named)


def columns_of_rows(rows: Iterable[Any]) -> list[Any]:
    shape = "links must be rows of (source, target) or (source, target, weight)"
    if isinstance(rows, np.ndarray):
        if rows.ndim != 2 or rows.shape[1] not in (2, 3):
            raise InputError(f"{shape}, and this array has the shape {rows.shape}")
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


def _series(values: Any, name: str) -> pl.Series:
    if is_instance(values, "pandas", "Series"):
        column = _from_pandas(values)
    elif isinstance(values, pl.Series):
        column = values
    elif isinstance(values, str) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"the {name}s must be an array of one dimension, not {values!r:.60}")
    elif isinstance(values, np.ndarray) and values.dtype.kind in "iufb":
        column = pl.Series(values)
    elif is_instance(values, "pyarrow", "Array") or is_instance(values, "pyarrow", "ChunkedArray"):
        column = _from_arrow(values)
    else:
        column = _from_objects(values.tolist() if hasattr(values, "tolist") else list(values))
    return _whole(column)


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufb":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return _from_arrow(column)
    if column.dtype != "category":
        with suppress(TypeError, ValueError):  # all are strings, as a rule
            return pl.Series(np.asarray(column, object).tolist(), dtype=pl.String)
    try:
        codes, distinct = column.factorize()  # so that each distinct value is converted once
    except TypeError:  # of lists, which cannot be hashed
        return _from_objects(column.tolist())
    values = _from_objects(distinct.tolist())
    return values.append(pl.Series([None], dtype=values.dtype)).gather(codes)  # a missing value has the code -1


def _from_arrow(column: Any) -> pl.Series:
    try:
        return pl.Series(column)
    except pl.exceptions.PolarsError:  # a type that Polars lacks, which is refused only if the column is used
        return pl.Series(list(column), dtype=pl.Object)


def _from_objects(values: list[Any]) -> pl.Series:
    """Polars would make 1 of True, and a float of a long integer that stands among floats."""
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, str) for kind in kinds):
        try:
            return pl.Series(values, dtype=pl.String)
        except UnicodeError as error:
            raise InputError(f"a name is not valid Unicode: {error}") from None
    if kinds & {bool, np.bool_} and all(isinstance(value, bool | np.bool_) or _is_gap(value) for value in values):
        return pl.Series([None if _is_gap(value) else bool(value) for value in values], dtype=pl.Boolean)
    if Decimal in kinds:  # as databases give numbers
        return _from_objects([_number(value) if type(value) is Decimal else value for value in values])
    if bool in kinds or not all(issubclass(kind, str | int | float | np.number) for kind in kinds):
        return pl.Series(values, dtype=pl.Object)  # which is refused if the column is used
    if all(issubclass(kind, int | np.integer) for kind in kinds):
        integers = pl.Series(values, dtype=pl.Int64, strict=False)
        if integers.null_count() == values.count(None):
            return integers
    elif not any(issubclass(kind, str) for kind in kinds):
        return pl.Series(values, dtype=pl.Float64, strict=False, nan_to_null=True)
    return pl.Series([None if _is_gap(value) else str(value) for value in values], dtype=pl.String)


def _number(value: Decimal) -> int | float:
    """A whole one may be a long id, which must not pass through a float."""
    return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)


def _is_gap(value: object) -> bool:
    return value is None or (isinstance(value, float | np.floating) and value != value)


def _whole(column: pl.Series) -> pl.Series:
    """Ids become floats when they share an array with weights, or a column with a gap."""
    bits = _EXACT_BITS.get(column.dtype.base_type())  # type: ignore[arg-type]
    if bits and ((column == column.floor()) & (column.abs() < 2**bits)).all():
        return column.cast(pl.Int64)
    return column
