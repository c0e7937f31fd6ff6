"""Looks a prefix up in the batch layer's index.

A typo that comes after the prefix has stopped being common is found in the blocks that were read anyway, and one that
is repaired to a common prefix is found in the directory. Any other takes a block for each likely repair, which is spent
only when nothing matches exactly, or when the index is small.
"""

import asyncio
import heapq
from collections.abc import Iterator
from itertools import chain
from typing import Self

from liverank.typeahead.keys import Kind
from liverank.typeahead.layout import IndexPointer, SuggestKeys
from liverank.typeahead.rules import Filter
from liverank.typeahead.typos import forgivable, halves, nearly_starts
from liverank.view.store import Store
from serving.suggest.directory import WholeDirectory
from serving.suggest.fields import FieldReader
from serving.suggest.matches import Match, Matches, best

_SMALL_KEYS = 4096


class Index:
    def __init__(self, pointer: IndexPointer, reader: FieldReader, packed_directories: list[bytes]) -> None:
        self.pointer, self._reader = pointer, reader
        self._directory = WholeDirectory(packed_directories)

    @classmethod
    async def load(cls, store: Store, kind: Kind, pointer: IndexPointer) -> Self:
        reader = FieldReader(store, SuggestKeys(store.keys).tables(kind, pointer.attempt))
        fields = [str(section) for section in range(pointer.sections)]
        fetched = await reader.fetch(fields)
        return await asyncio.to_thread(cls, pointer, reader, [fetched[field] for field in fields])

    async def find(self, prefix: str, limit: int, hidden: Filter) -> Matches:
        directory, blocks = self._directory, ""
        length = directory.stem_length(prefix)
        if length > len(prefix):
            lists = await self._reader.texts(directory.list_fields(prefix))
            exact = best(heapq.merge(*map(_listed, lists)) if len(lists) > 1 else _listed(lists[0]), limit, hidden)
        else:
            blocks = "".join(await self._reader.texts(directory.block_fields(prefix[:length])))
            exact = best(_ordered(_rows(prefix, blocks)), limit, hidden)
        if len(exact) == limit or not forgivable(prefix):
            return Matches(tuple(exact), ())
        room = limit - len(exact)
        near = best(_near(blocks, prefix, length), room, hidden, exact) if length < len(prefix) else []
        thorough = not exact or directory.keys <= _SMALL_KEYS
        if repaired := (directory.all_repairs if thorough else directory.common_repairs)(
            prefix, min(length, len(prefix))
        ):
            near = best(sorted(near + await self._find_all(repaired, limit, hidden)), room, hidden, exact)
        return Matches(tuple(exact), tuple(near))

    async def _find_all(self, prefixes: list[str], limit: int, hidden: Filter) -> list[Match]:
        directory, common = self._directory, self._directory.common
        places = {p: directory.list_fields(p) if p in common else directory.block_fields(p) for p in prefixes}
        fields = list(set(chain.from_iterable(places.values())))
        texts = dict(zip(fields, await self._reader.texts(fields), strict=True))
        found: list[Match] = []
        for prefix, own in places.items():
            text = "".join([texts[field] for field in own])
            if prefix in common:
                found += best(_listed(text), limit, hidden)
            elif rows := _rows(prefix, text):
                found += _ordered(rows)
        return found


def _listed(top_list: str) -> Iterator[Match]:
    start = 0
    while (end := top_list.find("\n", start)) > 0:
        weight, _, text = top_list[start:end].partition("\t")
        yield -float(weight), text
        start = end + 1


def _rows(prefix: str, blocks: str) -> list[str]:
    """Those whose keys start with the prefix."""
    if (start := blocks.find(mark := "\n" + prefix)) < 0:
        return []
    end = blocks.find("\n", blocks.rfind(mark) + 1)
    return blocks[start + 1 : end if end > 0 else None].split("\n")


def _ordered(rows: list[str]) -> list[Match]:
    return sorted([(-float(weight), text) for _, weight, text in [row.split("\t") for row in rows]])


def _near(blocks: str, prefix: str, stem_length: int) -> list[Match]:
    head, tail = halves(prefix, stem_length)
    rows = _rows(prefix[:stem_length], blocks)
    if len(tail) > 1:
        rows = [row for row in rows if tail in row or row.startswith(head)]
    return _ordered([row for row in rows if nearly_starts(row, prefix, stem_length)])
