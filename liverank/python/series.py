"""One column of the caller's, of whatever library, as a Polars series with the same values."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from liverank.errors import InputError
from liverank.files.frame_table import holds_whole_floats

_NO_ARRAYS = str, set, frozenset, Mapping  # they would give letters, any order, or keys


def is_instance(value: object, module: str, kind: str) -> bool:
    """Whoever has one has imported its module."""
    found = getattr(sys.modules.get(module), kind, None)
    return isinstance(found, type) and isinstance(value, found)


def is_arrow(value: object) -> bool:
    """Whether it has Arrow's PyCapsule interface, as pyarrow's tables and arrays do."""
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def as_series(values: Any, name: str) -> pl.Series:
    if is_instance(values, "pandas", "Series"):
        column = _from_pandas(values)
    elif isinstance(values, pl.Series):
        column = values
    elif is_arrow(values):
        column = _from_arrow(values)
    elif isinstance(values, _NO_ARRAYS) or not isinstance(values, Iterable) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"the {name}s must be an array of one dimension, not {values!r:.60}")
    elif isinstance(values, np.ndarray) and values.dtype.kind in "iufb":
        column = pl.Series(values)
    else:
        column = _from_objects(values.tolist() if hasattr(values, "tolist") else list(values))
    return column.cast(pl.Int64) if holds_whole_floats(column.to_frame("values").lazy()) else column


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
