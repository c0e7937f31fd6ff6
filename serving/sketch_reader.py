"""Reads fields of one kind of sketch from all partitions, together with the headers that describe them."""

from collections.abc import Callable, Mapping, Sequence

from liverank.errors import UnavailableError
from liverank.view.layout import HEADER, Field, decode_registration
from liverank.view.sketch_tables import SketchHeader, decode_sketch_header
from liverank.view.store import Store

_MAX_TRIES = 10

Wanted = Mapping[int, Sequence[Field]]  # by partition


class SketchReader:
    """Goes by the last headers, and reads again if the new ones call for other fields."""

    def __init__(self, store: Store, kind: str) -> None:
        self._store, self._kind = store, kind
        self._descriptions: list[bytes] = []

    async def read(self, fields_of: Callable[[list[bytes]], Wanted]) -> tuple[list[bytes], dict[int, list[bytes]]]:
        """`fields_of` gets each partition's description. Returns those, and the values, empty for a missing field."""
        wanted = fields_of(self._descriptions) if self._descriptions else None
        for _ in range(_MAX_TRIES):
            headers, values = await self._fetch(wanted or {})
            self._descriptions = descriptions = [header.description for header in headers]
            if wanted == (wanted := fields_of(descriptions)):
                return descriptions, values
        raise UnavailableError("the sketches in Redis are being rebuilt")

    async def headers(self) -> list[SketchHeader]:
        return (await self._fetch({}))[0]

    async def _fetch(self, wanted: Wanted) -> tuple[list[SketchHeader], dict[int, list[bytes]]]:
        store, partitions = self._store, range(len(self._descriptions) or await self._partitions())
        replies = await store.call(
            [("HMGET", store.keys.sketches(self._kind, n), HEADER, *wanted.get(n, ())) for n in partitions]
        )
        headers = [decode_sketch_header(reply[0]) for reply in replies if reply[0]]
        if not replies or sum(header.instance == store.instance for header in headers) < len(replies):
            self._descriptions = []
            raise UnavailableError(f"the stream workers have not yet published sketches for graph {store.graph!r}")
        return headers, {partition: [value or b"" for value in replies[partition][1:]] for partition in wanted}

    async def _partitions(self) -> int:
        stored = await self._store.get(self._store.keys.registration)
        return decode_registration(stored).partitions if stored else 0
