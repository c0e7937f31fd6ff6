"""Writes a generation of the batch view beside the one in use, then switches to it."""

import asyncio
from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from redis.exceptions import WatchError

from liverank.codec import encode
from liverank.errors import UnavailableError
from liverank.partition import Partition
from liverank.ranking import best_pages, contenders
from liverank.view.layout import HEADER, PUBLIC_TOP_PAGES, BatchPointer, Summary, decode_batch_pointer
from liverank.view.name_packer import NamePacker
from liverank.view.rank_packer import RankPacker
from liverank.view.store import Store, fill, reaching_redis

_UNUSED_TABLE_TTL_S = 3600


class Table(NamedTuple):
    """What the switch needs to know of one partition's table."""

    summary: Summary
    best: list[tuple[bytes, float]]


async def write_table(store: Store, partition: Partition, attempt: int) -> Table:
    names = NamePacker(store.keys.names(partition.number), partition.names)
    (stored,) = await store.headers([names.key])
    while write := await asyncio.to_thread(names.write_over, stored):
        (stored,) = await store.write([write])
    packed = await asyncio.to_thread(RankPacker(partition).pack)
    pipeline, fields = store.pipeline(), {**packed.fields, HEADER: encode(packed.summary)}
    fill(pipeline, store.keys.batch(partition.number, attempt), fields, _UNUSED_TABLE_TTL_S)
    await store.execute(pipeline)
    return Table(packed.summary, await asyncio.to_thread(_best, partition))


def _best(partition: Partition) -> list[tuple[bytes, float]]:
    shard, pages = partition.shard, partition.shard.pages()
    slots = pages[contenders(shard.slots.rank[pages], PUBLIC_TOP_PAGES)]
    named = zip(partition.names.of(shard.ids[slots]), shard.slots.rank[slots].tolist(), strict=True)
    return best_pages(named, PUBLIC_TOP_PAGES)


async def switch(store: Store, pointer: BatchPointer, best: Iterable[list[tuple[bytes, float]]] | None) -> None:
    """Moves the pointer and the public sorted set together, unless a later attempt has done so.

    Without `best`, the sorted set stays as it is.
    """
    keys, partitions = store.keys, range(len(pointer.summaries))
    transaction: Any = store.pipeline(transaction=True)
    with reaching_redis():
        async with transaction:
            await transaction.watch(keys.batch_pointer)
            stored = await transaction.get(keys.batch_pointer)
            old = decode_batch_pointer(stored) if stored else None
            if old and old.attempt > pointer.attempt:
                return
            if not all(await store.headers([keys.batch(number, pointer.attempt) for number in partitions])):
                raise UnavailableError("Redis lost the new ranks before they could be put to use")
            transaction.multi()
            for number in partitions:
                transaction.persist(keys.batch(number, pointer.attempt))
                if old and old.attempt != pointer.attempt:
                    transaction.unlink(keys.batch(number, old.attempt))
            transaction.set(keys.batch_pointer, encode(pointer))
            if best is not None:
                total = sum(summary.total for summary in pointer.summaries)
                transaction.unlink(keys.top)
                if top := best_pages(chain.from_iterable(best), PUBLIC_TOP_PAGES):
                    transaction.zadd(keys.top, {name: rank / total for name, rank in top})
            try:
                await transaction.execute()
            except WatchError:
                return  # whoever finds the pointer behind the manifest starts another run
