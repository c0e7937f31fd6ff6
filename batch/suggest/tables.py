"""Writes an index beside the one in use, then switches to it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from liverank.codec import encode
from liverank.typeahead.keys import Kind
from liverank.typeahead.layout import IndexPointer, SuggestKeys, decode_index_pointer, table_of
from liverank.view.layout import Field
from liverank.view.pointers import Pointer
from liverank.view.store import Store

_REPLACED_TABLE_TTL_S = 5  # for the lookups that are under way


async def write_fields(store: Store, kind: Kind, attempt: int, fields: Iterable[tuple[str, bytes]]) -> None:
    tables = SuggestKeys(store.keys).tables(kind, attempt)
    grouped: defaultdict[str, dict[Field, bytes]] = defaultdict(dict)
    for field, value in fields:
        grouped[tables[table_of(field)]][field] = value
    await store.fill(grouped)


async def is_whole(store: Store, kind: Kind, pointer: IndexPointer) -> bool:
    tables = SuggestKeys(store.keys).tables(kind, pointer.attempt)
    return bool(sum(await store.call([("HLEN", table) for table in tables])) == pointer.fields)


async def switch(store: Store, kind: Kind, pointer: IndexPointer) -> None:
    """Does nothing if a later attempt has switched, or if Redis has lost a part: then another build is started."""
    keys = SuggestKeys(store.keys)
    stored = await store.get(keys.pointer(kind))
    is_newest = not stored or decode_index_pointer(stored).attempt <= pointer.attempt
    if is_newest and await is_whole(store, kind, pointer):
        current = Pointer(store, keys.pointer(kind), partial(keys.tables, kind), _REPLACED_TABLE_TTL_S)
        await current.move(stored, encode(pointer), pointer.attempt)
