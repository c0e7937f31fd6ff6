"""Reads fields of the view that counts, together with the headers that describe them, in one round trip."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from liverank.errors import UnavailableError
from liverank.view.layout import (
    HEADER,
    BatchPointer,
    Field,
    decode_batch_pointer,
    decode_live_header,
    decode_registration,
)
from liverank.view.store import Store
from serving.merge import Layer, View, batch_view, live_view, merged

_MAX_TRIES = 10

Fields = Sequence[Sequence[Field]]  # for each partition
Values = list[list[bytes]]


class Views(NamedTuple):
    live: View | None = None
    batch: View | None = None
    pointer: BatchPointer | None = None

    def chosen(self, layer: Layer | None = None) -> View | None:
        if layer is None:
            return merged(self.live, self.batch)
        return self.live if layer == "live" else self.batch


class Reader:
    """Which fields to read depends on the headers, so it goes by the last ones, and tries again if they were wrong."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._partitions = 0
        self._state: tuple[object, ...] = ()
        self._views = Views()

    async def views(self) -> Views:
        partitions = self._partitions
        views, _ = await self._fetch(None, [])
        return views if partitions == self._partitions else (await self._fetch(None, []))[0]

    async def view(self) -> View:
        """The view that answers come from."""
        if view := (await self.views()).chosen():
            return view
        raise UnavailableError(self._why_no_view(None))

    async def read(self, layer: Layer | None, fields_of: Callable[[View], Fields]) -> tuple[View, Values]:
        guess = self._views.chosen(layer)
        for _ in range(_MAX_TRIES):
            views, values = await self._fetch(guess, fields_of(guess)) if guess else (await self.views(), None)
            view = views.chosen(layer)
            if view is None:
                raise UnavailableError(self._why_no_view(layer))
            if guess and values is not None and view.tables == guess.tables:
                return view, values
            guess = view
        raise UnavailableError("the ranks in Redis are being rebuilt")

    async def _fetch(self, guess: View | None, fields: Fields) -> tuple[Views, Values | None]:
        keys, partitions = self.store.keys, self._partitions
        wanted: dict[str, Sequence[Field]] = {keys.live(number): () for number in range(partitions)}
        tables = [key for key, _ in guess.tables] if guess else []
        wanted |= {key: names for key, names in zip(tables, fields, strict=True) if names}
        commands = [("HMGET", key, HEADER, *names) for key, names in wanted.items()]
        registration, pointer, *replies = await self.store.call(
            [("GET", keys.registration), ("GET", keys.batch_pointer), *commands]
        )
        views = self._decode(registration, pointer, [reply[0] for reply in replies[:partitions]])
        found = dict(zip(wanted, replies, strict=True))
        if any(names and found[key][0] is None for key, names in zip(tables, fields, strict=True)):
            return views, None
        return views, [[value or b"" for value in found.get(key, ())[1:]] for key in tables]

    def _decode(self, registration: bytes | None, pointer: bytes | None, headers: list[bytes | None]) -> Views:
        """A view counts only if it was written, or confirmed, since Redis last started."""
        keys, instance = self.store.keys, self.store.instance
        if (state := (instance, registration, pointer, headers)) == self._state:
            return self._views
        self._state, self._views, self._partitions = (), Views(), 0
        if registration:
            graph = decode_registration(registration)
            self._partitions = graph.partitions
            last = decode_batch_pointer(pointer) if pointer else None
            live = [decode_live_header(header) for header in headers if header]
            complete = sum(header.instance == instance for header in live) == graph.partitions
            self._views = Views(
                live_view(live, keys, graph.damping, last.generation if last else 0) if complete else None,
                batch_view(last, keys) if last and last.instance == instance else None,
                last,
            )
        self._state = state
        return self._views

    def _why_no_view(self, layer: Layer | None) -> str:
        writers = {None: "no worker has", "live": "the stream workers have not", "batch": "no batch run has"}[layer]
        return f"{writers} yet published ranks for graph {self.store.graph!r} to this Redis"
