"""Looks a prefix up in the batch layer's index.

A typo that comes after the prefix has stopped being common is found in the blocks that were read anyway, and one that
is repaired to a common prefix is found in the directory. Any other takes a block for each repair, which is spent only
when nothing matches exactly, or when the index is small.
"""

import asyncio
import heapq
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import Self

from liverank.typeahead.keys import Kind
from liverank.typeahead.layout import (
    BLOCK_KEYS,
    LAST,
    Directory,
    IndexPointer,
    SuggestKeys,
    block_field,
    decode_directory,
    decompress,
    list_field,
    section_of,
)
from liverank.typeahead.rules import Filter
from liverank.typeahead.typos import forgivable, halves, nearly_starts, repairs
from liverank.view.store import Store
from serving.suggest.fields import FieldReader
from serving.suggest.matches import SMALL_KEYS, Match, Matches, best

_MAX_REPAIRS = 512


class Index:
    def __init__(self, pointer: IndexPointer, reader: FieldReader, packed_directories: list[bytes]) -> None:
        self.pointer, self._reader = pointer, reader
        directories: list[Directory] = [decode_directory(decompress(packed)) for packed in packed_directories]
        self._fences = [directory.fences for directory in directories]
        self._common = {prefix: after for directory in directories for prefix, after in directory.common.items()}
        first_letters = zip(*(directory.common[""].split("\t") for directory in directories), strict=True)
        self._common[""] = "\t".join(map("".join, first_letters))
        self._is_small = sum(map(len, self._fences)) * BLOCK_KEYS <= SMALL_KEYS

    @classmethod
    async def load(cls, store: Store, kind: Kind, pointer: IndexPointer) -> Self:
        reader = FieldReader(store, SuggestKeys(store.keys).tables(kind, pointer.attempt))
        fields = [str(section) for section in range(pointer.sections)]
        fetched = await reader.fetch(fields)
        return await asyncio.to_thread(cls, pointer, reader, [fetched[field] for field in fields])

    async def find(self, prefix: str, limit: int, hidden: Filter) -> Matches:
        depth, others = self._common_depth(prefix), []
        if depth > len(prefix):
            lists = await self._reader.texts(self._list_fields(prefix))
            exact = best(heapq.merge(*map(_listed, lists)) if len(lists) > 1 else _listed(lists[0]), limit, hidden)
        else:
            stem = prefix[:depth]
            others = _rows(stem, "".join(await self._reader.texts(self._block_fields(stem))))
            exact = best(_ordered([row for row in others if row.startswith(prefix)]), limit, hidden)
        if len(exact) == limit or not forgivable(prefix):
            return Matches(exact, [])
        near = _near(others, prefix, depth) if len(others) > len(exact) else []
        if repaired := self._repairs(prefix, depth, thorough=self._is_small or not exact):
            near = sorted(near + await self._find_all(repaired, limit, hidden))
        return Matches(exact, best(near, limit - len(exact), hidden, exact) if near else [])

    def _common_depth(self, prefix: str) -> int:
        """The length of its shortest beginning that is not common, or more than its own if there is none."""
        depth, common = 1, self._common
        while depth <= len(prefix) and prefix[:depth] in common:
            depth += 1
        return depth

    def _repairs(self, prefix: str, depth: int, thorough: bool) -> list[str]:
        found: list[str] = []
        for place in reversed(range(min(depth, len(prefix)))):
            usual, _, rare = self._common[prefix[:place]].partition("\t")
            found += repairs(prefix, place, usual + rare if thorough else usual)
        return found[:_MAX_REPAIRS] if thorough else [repair for repair in found if repair in self._common]

    async def _find_all(self, prefixes: list[str], limit: int, hidden: Filter) -> list[Match]:
        places = {p: self._list_fields(p) if p in self._common else self._block_fields(p) for p in prefixes}
        fields = list(set(chain.from_iterable(places.values())))
        texts = dict(zip(fields, await self._reader.texts(fields), strict=True))
        found: list[Match] = []
        for prefix, own in places.items():
            text = "".join([texts[field] for field in own])
            found += best(_listed(text), limit, hidden) if prefix in self._common else _ordered(_rows(prefix, text))
        return found

    def _list_fields(self, prefix: str) -> list[str]:
        if prefix:
            return [list_field(section_of(prefix, len(self._fences)), prefix)]
        return [list_field(section, "") for section in range(len(self._fences))]

    def _block_fields(self, prefix: str) -> list[str]:
        section = section_of(prefix, len(self._fences))
        fences = self._fences[section]
        start = bisect_left(fences, prefix)
        end = bisect_left(fences, prefix + LAST, start, min(start + 2, len(fences)))
        return [block_field(section, number) for number in range(max(start - 1, 0), end)]


def _listed(top_list: str) -> Iterator[Match]:
    for line in top_list.split("\n")[:-1]:
        weight, _, text = line.partition("\t")
        yield -float(weight), text


def _rows(prefix: str, blocks: str) -> list[str]:
    """Those whose keys start with the prefix."""
    if (start := blocks.find(mark := "\n" + prefix)) < 0:
        return []
    end = blocks.find("\n", blocks.rfind(mark) + 1)
    return blocks[start + 1 : end if end > 0 else None].split("\n")


def _ordered(rows: list[str]) -> list[Match]:
    return sorted([(-float(weight), text) for _, weight, text in [row.split("\t") for row in rows]])


def _near(rows: list[str], prefix: str, depth: int) -> list[Match]:
    head, tail = halves(prefix, depth)
    likely = [row for row in rows if row.startswith(head) or tail in row]
    return _ordered([row for row in likely if nearly_starts(row.partition("\t")[0], prefix)])
