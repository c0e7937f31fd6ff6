"""Flat arrays: their types, and what is done to a named tuple of them as a whole."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.uint64]
Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

Table = TypeVar("Table", bound=NamedTuple)
Column = TypeVar("Column", bound=NDArray[Any])


def padded(column: Column, length: int) -> Column:
    """A copy of `column` with zeros added up to `length`."""
    longer: Column = np.zeros(length, column.dtype)  # type: ignore[assignment]
    longer[: len(column)] = column
    return longer


def grown(column: Column, length: int) -> Column:
    """Like `padded`, but it seldom copies. It is the start of a longer array, whose untouched rest takes no memory."""
    whole: Any = column.base
    if whole is None or len(whole) < length:
        whole = padded(column, 2 * length)
    longer: Column = whole[:length]
    return longer


def with_room(column: Column, length: int) -> Column:
    """`column` if it holds `length` items, or else a padded copy with some to spare."""
    return column if len(column) >= length else padded(column, length + length // 2)


def select(table: Table, rows: slice | Mask | Longs) -> Table:
    return table._make(column[rows] for column in table)


def joined(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    return tables[0]._make(np.concatenate(columns) for columns in zip(*tables, strict=True))


def rows_by_group(groups: NDArray[np.integer[Any]], count: int) -> list[Longs]:
    """For each group from 0 to `count`, the rows that belong to it, in their first order."""
    small = groups.astype(np.uint16)  # numpy sorts 16-bit keys by radix
    order = np.argsort(small, kind="stable")
    ends = np.cumsum(np.bincount(small, minlength=count)).tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]
