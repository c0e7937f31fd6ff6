"""The names of pages, from their ids."""

import asyncio
import time

import numpy as np

from liverank.arrays import Ids
from liverank.errors import UnavailableError
from liverank.names import NAME_END, page_ids, rows_by_partition
from liverank.view.layout import buckets_of, decode_names_header
from liverank.view.store import Store

_NAMES_WAIT_S = 2.0


async def names_of(store: Store, ids: Ids, partitions: int) -> list[bytes]:
    """A page can reach its live shard, from another partition, a moment before its name does."""
    deadline = time.monotonic() + _NAMES_WAIT_S
    while (names := await asyncio.to_thread(_match, ids, await _name_buckets(store, ids, partitions))) is None:
        if time.monotonic() > deadline:
            raise UnavailableError("the names of some pages have not reached Redis yet")
        await asyncio.sleep(0.02)
    return names


async def _name_buckets(store: Store, ids: Ids, partitions: int) -> bytes:
    keys, pipeline = [store.keys.names(number) for number in range(partitions)], store.pipeline()
    for key, header, rows in zip(keys, await store.headers(keys), rows_by_partition(ids, partitions), strict=True):
        if header and len(rows):
            buckets = np.unique(buckets_of(ids[rows], decode_names_header(header).bits))
            pipeline.execute_command("HMGET", key, *buckets.tolist())
    return b"".join(bucket for reply in await store.execute(pipeline) for bucket in reply if bucket)


def _match(ids: Ids, text: bytes) -> list[bytes] | None:
    """The name of each id, or None if any is missing. Hashing the names again is cheaper than storing their ids."""
    names = text.split(NAME_END)
    known = page_ids(names)
    order = np.argsort(known)
    places = order[np.minimum(np.searchsorted(known[order], ids), len(order) - 1)]
    return [names[place] for place in places.tolist()] if (known[places] == ids).all() else None
