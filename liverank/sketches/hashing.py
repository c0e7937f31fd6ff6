"""Items to ids. A string's id is that of a page of the same name, and an integer is its own id."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Ids
from liverank.errors import InputError
from liverank.names import page_ids

Items = Sequence[str] | Sequence[int] | NDArray[Any]


def ids_of(items: Items) -> Ids:
    """Hashes each item. Give the result to several sketches, and none of them hashes again."""
    if isinstance(items, str | bytes):
        raise InputError("a sketch takes a whole array of items: put a single one in a list")
    if isinstance(items, np.ndarray) and items.dtype.kind in "iu" and items.ndim == 1:
        return np.ascontiguousarray(items, np.uint64)
    listed: list[Any] = items if isinstance(items, list) else list(items)
    if listed and isinstance(listed[0], int | np.integer):
        return np.fromiter((item.__index__() % 2**64 for item in listed), np.uint64, len(listed))
    return page_ids([item.encode() for item in listed])
