"""Writes an index beside the one in use, then switches to it."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from redis.exceptions import WatchError

from liverank.codec import encode
from liverank.typeahead.keys import Kind
from liverank.typeahead.layout import IndexPointer, SuggestKeys, decode_index_pointer, table_of
from liverank.view.layout import Field
from liverank.view.store import Store, fill, reaching_redis

_UNUSED_TABLE_TTL_S = 3600
_REPLACED_TABLE_TTL_S = 5  # for the lookups that are under way


async def write_fields(store: Store, kind: Kind, attempt: int, fields: Iterable[tuple[str, bytes]]) -> None:
    tables, pipeline = SuggestKeys(store.keys).tables(kind, attempt), store.pipeline()
    grouped: defaultdict[int, dict[Field, bytes]] = defaultdict(dict)
    for field, value in fields:
        grouped[table_of(field)][field] = value
    for table, group in grouped.items():
        fill(pipeline, tables[table], group, _UNUSED_TABLE_TTL_S)
    await store.execute(pipeline)


async def is_whole(store: Store, kind: Kind, pointer: IndexPointer) -> bool:
    pipeline = store.pipeline()
    for table in SuggestKeys(store.keys).tables(kind, pointer.attempt):
        pipeline.hlen(table)
    return bool(sum(await store.execute(pipeline)) == pointer.fields)


async def switch(store: Store, kind: Kind, pointer: IndexPointer) -> None:
    """Does nothing if a later attempt has switched, or if Redis has lost a part: then another build is started."""
    keys = SuggestKeys(store.keys)
    transaction: Any = store.pipeline(transaction=True)
    with reaching_redis(), suppress(WatchError):
        async with transaction:
            await transaction.watch(keys.pointer(kind))
            stored = await transaction.get(keys.pointer(kind))
            old = decode_index_pointer(stored).attempt if stored else -1
            if old > pointer.attempt or not await is_whole(store, kind, pointer):
                return
            transaction.multi()
            for table in keys.tables(kind, old):
                transaction.expire(table, _REPLACED_TABLE_TTL_S)
            for table in keys.tables(kind, pointer.attempt):
                transaction.persist(table)
            transaction.set(keys.pointer(kind), encode(pointer))
            await transaction.execute()
