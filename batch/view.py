"""Writes a generation of the batch view beside the one in use, then switches to it."""

import asyncio
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from liverank.arrays import Longs
from liverank.codec import encode
from liverank.errors import UnavailableError
from liverank.graph.shard import Shard
from liverank.names import rows_by_partition
from liverank.partition import Partition
from liverank.ranking import best_pages, contenders
from liverank.view.layout import HEADER, PUBLIC_TOP_PAGES, BatchPointer, Summary, decode_batch_pointer
from liverank.view.name_packer import NamePacker
from liverank.view.pointers import Pointer, SortedSet
from liverank.view.rank_packer import Packed
from liverank.view.store import Store

Best = list[tuple[bytes, float]]


class Table(NamedTuple):
    """What the switch needs to know of one partition's table."""

    summary: Summary
    best: Best


async def write_table(store: Store, partition: Partition, attempt: int, packed: Packed) -> None:
    names = NamePacker(store.keys.names(partition.number), partition.names)
    (stored,) = await store.headers([names.key])
    while write := await asyncio.to_thread(names.write_over, stored):
        (stored,) = await store.write([write])
    key, fields = store.keys.batch(partition.number, attempt), {**packed.fields, HEADER: encode(packed.summary)}
    await store.fill({key: fields})
    if await store.call([("HLEN", key)]) != [len(fields)]:  # it can only go whole from now on, with its header
        raise UnavailableError("Redis lost some of the new ranks while they were being written")


def best_of(shard: Shard, partitions: Mapping[int, Partition]) -> dict[int, Best]:
    """Each partition's pages among the best of the shard, in no order."""
    pages = shard.pages()
    slots = pages[contenders(shard.slots.rank[pages], PUBLIC_TOP_PAGES)]
    shares = rows_by_partition(shard.ids[slots], shard.partitions)
    return {number: _named(partition, slots[shares[number]]) for number, partition in partitions.items()}


def _named(partition: Partition, slots: Longs) -> Best:
    shard = partition.shard
    named = list(zip(partition.names.of(shard.ids[slots]), shard.slots.rank[slots].tolist(), strict=True))
    return best_pages(named, PUBLIC_TOP_PAGES) if len(named) > PUBLIC_TOP_PAGES else named


async def switch(store: Store, pointer: BatchPointer, best: Iterable[Best] | None) -> None:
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
