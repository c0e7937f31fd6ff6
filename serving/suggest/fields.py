"""Reads the fields of one index. They never change, so they are cached; reads that miss share a round trip."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from liverank.errors import UnavailableError
from liverank.typeahead.layout import decompress, table_of
from liverank.view.store import Store
from serving.shared_trips import SharedTrips
from serving.suggest.cache import Cache


class FieldReader:
    def __init__(self, store: Store, tables: list[str]) -> None:
        self._store, self._tables = store, tables
        self._cache: Cache[str] = Cache(len)
        self._trips = SharedTrips(self._read)

    async def texts(self, fields: Sequence[str]) -> list[str]:
        texts = [self._cache.get(field) for field in fields]
        if None not in texts:
            return texts  # type: ignore[return-value]
        fetched = await self.fetch(field for field, text in zip(fields, texts, strict=True) if text is None)
        return [self._unpack(f, fetched[f]) if text is None else text for f, text in zip(fields, texts, strict=True)]

    def fetch(self, fields: Iterable[str]) -> asyncio.Future[dict[str, bytes]]:
        """Gives at least these fields, as they are stored."""
        return self._trips.ask(list(fields))

    def _unpack(self, field: str, packed: bytes) -> str:
        text = decompress(packed).decode()
        self._cache.put(field, text)
        return text

    async def _read(self, asked: list[list[str]]) -> list[dict[str, bytes]]:
        grouped = defaultdict(list)
        for field in set(chain.from_iterable(asked)):
            grouped[table_of(field)].append(field)
        commands = [("HMGET", self._tables[table], *fields) for table, fields in grouped.items()]
        values = list(chain.from_iterable(await self._store.call(commands)))
        if None in values:
            raise UnavailableError("the suggestions in Redis are being rebuilt")
        return [dict(zip(chain.from_iterable(grouped.values()), values, strict=True))] * len(asked)
