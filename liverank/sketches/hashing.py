"""Items to ids. A string's id is that of a page of the same name, and an integer is its own id."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from liverank.arrays import Ids, Longs
from liverank.errors import InputError
from liverank.names import page_id
from liverank.sketches.xxh3 import MAX_BYTES, xxh3

Items = Sequence[str] | Sequence[int] | NDArray[Any]

# From CPython's stable interface, with addresses as integers.
_list_item = types.ExternalFunction("PyList_GetItem", types.intp(types.intp, types.intp))
_utf8 = types.ExternalFunction("PyUnicode_AsUTF8AndSize", types.intp(types.intp, types.intp))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())


def ids_of(items: Items) -> Ids:
    """Hashes each item. Give the result to several sketches, and none of them hashes again."""
    if isinstance(items, str | bytes):
        raise InputError("a sketch takes a whole array of items: put a single one in a list")
    if isinstance(items, np.ndarray) and items.dtype.kind in "iu" and items.ndim == 1:
        return np.ascontiguousarray(items, np.uint64)
    listed: list[Any] = items if isinstance(items, list) else list(items)
    ids = np.zeros(len(listed), np.uint64)
    _hash_strings(id(listed), ids, np.zeros(1, np.int64))
    left = np.flatnonzero(ids == 0)
    ids[left] = np.fromiter((_id_of(listed[row], row) for row in left.tolist()), np.uint64, len(left))
    return ids


def _id_of(item: object, row: int) -> int:
    if isinstance(item, str):
        try:
            return page_id(item)
        except UnicodeEncodeError:
            raise InputError(f"item {row} has half of a surrogate pair: {item!r:.50}") from None
    if isinstance(item, int | np.integer) and -(2**63) <= int(item) < 2**64:
        return int(item) % 2**64
    raise InputError(f"item {row} is neither a string nor a 64-bit integer, but of the type {type(item).__name__}")


@numba.njit(cache=True, _nrt=False)  # type: ignore[untyped-decorator]
def _hash_strings(list_address: int, ids: Ids, length: Longs) -> None:
    """Reads the list's strings where they lie, so it keeps the interpreter's lock. Leaves other items at 0."""
    for row in range(len(ids)):
        item = _list_item(list_address, row)
        text = _utf8(item, length.ctypes.data) if item else 0
        if not text:
            _clear_error()
        elif length[0] <= MAX_BYTES:
            ids[row] = xxh3(text, length[0])
