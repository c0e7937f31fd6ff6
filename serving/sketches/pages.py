"""Whether a page has been seen, and how many pages and linking hosts there are."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import numpy as np
from ada_url import normalize_url

from liverank.errors import InputError
from liverank.names import canonical, host_of, page_id
from liverank.sketches.keyed import keyed_field, read_keyed
from liverank.sketches.layout import SEEN_CHUNK_WORDS, SEEN_ERROR_RATE, Description, Kind, field
from liverank.sketches.mixing import bits_of, probes_of, word_of
from liverank.sketches.registers import count, merged
from serving.sketches.answers import Estimate, Seen, estimate_of
from serving.sketches.tables import Table, Tables

Counted = Literal["pages", "linking-hosts"]


def canonical_host(text: str) -> str:
    """As the names of pages have it. A URL stands for its host."""
    with suppress(ValueError):
        if host := host_of(normalize_url(text if "://" in text else f"http://{text}/")):
            return host
    raise InputError(f"`host` must be a host name such as example.org, not {text[:50]!r}")


async def seen(tables: Tables, page: str) -> Seen:
    page = canonical(page)
    found = await _has(tables.links, page_id(page)) or await _has(tables.traffic, page_id(page))
    return Seen(page, found, SEEN_ERROR_RATE)


async def distinct(tables: Tables, of: Counted, host: str | None) -> Estimate:
    key = None if host is None else page_id(canonical_host(host))
    head = keyed_field(Kind.HOST_PAGES if of == "pages" else Kind.LINKING_HOSTS, key)
    async with tables.turn:
        stored = []
        for table in (tables.links, tables.traffic) if of == "pages" else (tables.links,):
            partitions = len(await table.descriptions())
            owners = range(partitions) if of == "pages" or key is None else [key % partitions]
            stored += [value for _, value in await table.joined(owners, [head])]
        return await asyncio.to_thread(_union, stored, key)


def _union(stored: list[bytes], key: int | None) -> Estimate:
    parts = [read_keyed(value, key) for value in stored]
    level = max((level for _, level in parts), default=0)
    return estimate_of(count(merged(registers for registers, _ in parts), level))


async def _has(table: Table, page: int) -> bool:
    def layers(descriptions: list[Description]) -> list[list[tuple[int, int, int]]]:
        shapes = descriptions[page % len(descriptions)].seen_layers
        return [list(_probes(page, depth, *shape)) for depth, shape in enumerate(shapes)]

    def choose(descriptions: list[Description]) -> dict[int, list[int]]:
        return {page % len(descriptions): [chunk for layer in layers(descriptions) for chunk, _, _ in layer]}

    descriptions, values = await table.read(choose)
    chunks = values[page % len(descriptions)]
    return any(
        all(chunk in chunks and np.frombuffer(chunks[chunk], "<u8")[word] & bits == bits for chunk, word, bits in layer)
        for layer in layers(descriptions)
    )


def _probes(page: int, depth: int, words: int, count: int) -> Iterator[tuple[int, int, int]]:
    """The field of each of a page's probes in one layer, the word in that field, and the bits in that word."""
    probes = probes_of(np.array([page], np.uint64), count)[0]
    for word, bits in zip(word_of(probes, words).tolist(), bits_of(probes).tolist(), strict=True):
        yield field(Kind.SEEN, word // SEEN_CHUNK_WORDS, depth), word % SEEN_CHUNK_WORDS, bits
