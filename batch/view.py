"""Writes a generation of the batch view beside the one in use, then switches to it."""

import asyncio
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from liverank.codec import encode
from liverank.errors import UnavailableError
from liverank.partition import Partition
from liverank.ranking import best_pages, contenders
from liverank.view.layout import HEADER, PUBLIC_TOP_PAGES, BatchPointer, Summary, decode_batch_pointer
from liverank.view.name_packer import NamePacker
from liverank.view.pointers import Pointer, SortedSet
from liverank.view.rank_packer import Packed
from liverank.view.store import Store, fill

_UNUSED_TABLE_TTL_S = 3600


class Table(NamedTuple):
    """What the switch needs to know of one partition's table."""

    summary: Summary
    best: list[tuple[bytes, float]]


async def write_table(store: Store, partition: Partition, attempt: int, packed: Packed) -> Table:
    names = NamePacker(store.keys.names(partition.number), partition.names)
    (stored,) = await store.headers([names.key])
    while write := await asyncio.to_thread(names.write_over, stored):
        (stored,) = await store.write([write])
    pipeline, fields = store.pipeline(), {**packed.fields, HEADER: encode(packed.summary)}
    fill(pipeline, store.keys.batch(partition.number, attempt), fields, _UNUSED_TABLE_TTL_S)
    await store.execute(pipeline)
    return Table(packed.summary, await asyncio.to_thread(_best, partition))


def _best(partition: Partition) -> list[tuple[bytes, float]]:
    """Its pages among the best of its shard, in no order."""
    shard, pages = partition.shard, partition.shard.pages()
    slots = pages[contenders(shard.slots.rank[pages], PUBLIC_TOP_PAGES)]
    slots = slots[shard.ids[slots] % np.uint64(shard.partitions) == partition.number]
    named = list(zip(partition.names.of(shard.ids[slots]), shard.slots.rank[slots].tolist(), strict=True))
    return best_pages(named, PUBLIC_TOP_PAGES) if len(named) > PUBLIC_TOP_PAGES else named


async def switch(store: Store, pointer: BatchPointer, best: Iterable[list[tuple[bytes, float]]] | None) -> None:
    """Moves the pointer and the public sorted set together, unless a later attempt has done so.

    Without `best`, the sorted set stays as it is.
    """
    keys = store.keys

    def tables_of(attempt: int) -> list[str]:
        return [keys.batch(number, attempt) for number in range(len(pointer.summaries))]

    stored = await store.get(keys.batch_pointer)
    if stored and decode_batch_pointer(stored).attempt > pointer.attempt:
        return
    if not all(await store.headers(tables_of(pointer.attempt))):
        raise UnavailableError("Redis lost the new ranks before they could be put to use")
    top = None
    if best is not None:
        total = sum(summary.total for summary in pointer.summaries)
        pages = best_pages(chain.from_iterable(best), PUBLIC_TOP_PAGES)
        top = SortedSet(keys.top, {name: rank / total for name, rank in pages})
    await Pointer(store, keys.batch_pointer, tables_of).move(stored, encode(pointer), pointer.attempt, top)
