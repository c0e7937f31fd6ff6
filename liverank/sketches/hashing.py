"""Items to ids. A string's id is that of a page of the same name, and an integer is its own id."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from liverank.arrays import Ids
from liverank.errors import InputError
from liverank.names import page_id

Items = Sequence[str] | Sequence[int] | NDArray[Any]


def ids_of(items: Items) -> Ids:
    """Hashes each item. Give the result to several sketches, and none of them hashes again."""
    if isinstance(items, str | bytes):
        raise InputError("a sketch takes a whole array of items: put a single one in a list")
    if isinstance(items, np.ndarray) and items.dtype.kind in "iu" and items.ndim == 1:
        return np.ascontiguousarray(items, np.uint64)
    listed: list[Any] = items if isinstance(items, list) else list(items)
    try:  # strings alone need no loop in Python
        return np.fromiter(map(xxh3_64_intdigest, map(str.encode, listed)), np.uint64, len(listed))
    except (TypeError, UnicodeEncodeError):
        return np.fromiter(map(_id_of, listed, count()), np.uint64, len(listed))


def _id_of(item: object, row: int) -> int:
    if isinstance(item, str):
        try:
            return page_id(item)
        except UnicodeEncodeError:
            raise InputError(f"item {row} has half of a surrogate pair: {item!r:.50}") from None
    if isinstance(item, int | np.integer) and -(2**63) <= int(item) < 2**64:
        return int(item) % 2**64
    raise InputError(f"item {row} is neither a string nor a 64-bit integer, but of the type {type(item).__name__}")
