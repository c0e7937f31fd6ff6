"""The names of pages, from their ids."""

import asyncio
import time
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from liverank.arrays import Ids
from liverank.errors import UnavailableError
from liverank.names import page_ids, rows_by_partition
from liverank.view.layout import buckets_of
from liverank.view.name_layout import decode_names_header, unpack_bucket
from liverank.view.store import Store

_NAMES_WAIT_S = 2.0


async def names_of(store: Store, ids: Ids, partitions: int) -> list[bytes]:
    """A page can reach its live shard, from another partition, a moment before its name does."""
    deadline = time.monotonic() + _NAMES_WAIT_S
    while not all(names := await known_names(store, ids, partitions)):
        if time.monotonic() > deadline:
            raise UnavailableError("Redis lacks the names of some pages: they are on their way, or the view is stale")
        await asyncio.sleep(0.02)
    return names


async def known_names(store: Store, ids: Ids, partitions: int) -> list[bytes]:
    """An empty name stands for one that Redis lacks, as it does some time after a page has gone."""
    keys = [store.keys.names(number) for number in range(partitions)]
    commands, groups = [], []
    for key, header, rows in zip(keys, await store.headers(keys), rows_by_partition(ids, partitions), strict=True):
        if header and len(rows):
            buckets = np.unique(buckets_of(ids[rows], decode_names_header(header).bits))
            commands.append(("HMGET", key, *buckets.tolist()))
            groups.append(rows)
    names = np.full(len(ids), b"", object)
    for rows, reply in zip(groups, await store.call(commands), strict=True):
        names[rows] = await asyncio.to_thread(_match, ids[rows], reply)
    return list(names)


def _match(ids: Ids, buckets: list[bytes | None]) -> NDArray[np.object_]:
    """Hashing the names again is cheaper than storing their ids."""
    names = [b"", *chain.from_iterable(unpack_bucket(bucket) for bucket in buckets if bucket)]
    known = page_ids(names)
    order = np.argsort(known)
    places = order[np.minimum(np.searchsorted(known[order], ids), len(order) - 1)]
    return np.array(names, object)[np.where(known[places] == ids, places, 0)]
