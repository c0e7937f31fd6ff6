"""Reads the fields of one index. They never change, so they are cached; reads that miss share a round trip."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from liverank.errors import UnavailableError
from liverank.typeahead.layout import decompress, table_of
from liverank.view.store import Store
from serving.suggest.cache import Cache


class FieldReader:
    def __init__(self, store: Store, tables: list[str]) -> None:
        self._store, self._tables = store, tables
        self._cache: Cache[str] = Cache(len)
        self._wanted: set[str] = set()
        self._waiting: list[asyncio.Future[dict[str, bytes]]] = []
        self._serving: asyncio.Task[None] | None = None

    async def texts(self, fields: Sequence[str]) -> list[str]:
        texts = [self._cache.get(field) for field in fields]
        if None not in texts:
            return texts  # type: ignore[return-value]
        fetched = await self.fetch(field for field, text in zip(fields, texts, strict=True) if text is None)
        return [self._unpack(f, fetched[f]) if text is None else text for f, text in zip(fields, texts, strict=True)]

    def fetch(self, fields: Iterable[str]) -> asyncio.Future[dict[str, bytes]]:
        """Gives at least these fields, as they are stored."""
        self._wanted.update(fields)
        self._waiting.append(answer := asyncio.get_running_loop().create_future())
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return answer

    def _unpack(self, field: str, packed: bytes) -> str:
        text = decompress(packed).decode()
        self._cache.put(field, text)
        return text

    async def _serve(self) -> None:
        while self._waiting:
            wanted, waiting, self._wanted, self._waiting = self._wanted, self._waiting, set(), []
            try:
                fetched = await self._read(wanted)
            except Exception as error:
                for answer in waiting:
                    if not answer.cancelled():
                        answer.set_exception(error)
                continue
            for answer in waiting:
                if not answer.cancelled():
                    answer.set_result(fetched)

    async def _read(self, wanted: set[str]) -> dict[str, bytes]:
        grouped = defaultdict(list)
        for field in wanted:
            grouped[table_of(field)].append(field)
        commands = [("HMGET", self._tables[table], *fields) for table, fields in grouped.items()]
        values = list(chain.from_iterable(await self._store.call(commands)))
        if None in values:
            raise UnavailableError("the suggestions in Redis are being rebuilt")
        return dict(zip(chain.from_iterable(grouped.values()), values, strict=True))
