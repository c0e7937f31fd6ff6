"""Reads one partition of the served view, in pieces so small that Redis never keeps a writer waiting for one."""

import numpy as np
import polars as pl

from liverank.errors import UnavailableError
from liverank.view.layout import ENTRY
from liverank.view.store import Store
from serving.merge import View
from serving.names import names_of
from serving.reader import Fields, Reader

_BUCKETS_AT_ONCE = 1024
_NAMES_AT_ONCE = 5000


async def served_values(reader: Reader, view: View, number: int) -> pl.DataFrame:
    """`id` and `value`."""
    buckets = range(1 << view.tables[number][1])
    pieces = [
        await _piece(reader, view, number, buckets[at : at + _BUCKETS_AT_ONCE]) for at in buckets[::_BUCKETS_AT_ONCE]
    ]
    entries = np.frombuffer(b"".join(pieces), ENTRY)
    return pl.DataFrame({"id": entries["id"].copy(), "value": entries["rank"].astype(np.float64)})


async def with_names(store: Store, records: pl.DataFrame, partitions: int) -> pl.DataFrame:
    nameless = records.filter(pl.col("page").is_null()).sort("id")  # so that neighbours share their buckets
    named = [
        part.with_columns(page=pl.Series(await names_of(store, part["id"].to_numpy(), partitions), dtype=pl.Binary))
        for part in nameless.iter_slices(_NAMES_AT_ONCE)
    ]
    return pl.concat([records.drop_nulls("page"), *named])


async def _piece(reader: Reader, view: View, number: int, buckets: range) -> bytes:
    def fields(found: View) -> Fields:
        return [buckets if each == number else () for each in range(len(found.tables))]

    found, values = await reader.read(view.layer, fields)
    if found.tables[number] != view.tables[number]:  # its pages are in other buckets now, and would seem to have gone
        raise UnavailableError("the ranks were replaced while they were being read")
    return b"".join(values[number])
