"""Whether a page has been seen, and how many pages and linking hosts there are."""

import asyncio
from typing import Literal

import numpy as np

from liverank.errors import InputError
from liverank.names import canonical, host_of, page_id
from liverank.sketches.keyed import keyed_field, read_keyed
from liverank.sketches.layout import SEEN_CHUNK_BYTES, SEEN_ERROR_RATE, Description, Kind, field
from liverank.sketches.mixing import probes_of
from liverank.sketches.registers import count, merged
from serving.sketches.answers import Estimate, Seen, estimate_of
from serving.sketches.tables import Table, Tables

Counted = Literal["pages", "linking-hosts"]


def canonical_host(text: str) -> str:
    """As the names of pages have it. A URL stands for its host."""
    if not (host := host_of(canonical(text if "://" in text else f"http://{text}/"))):
        raise InputError(f"`host` must be a host name such as example.org, not {text[:50]!r}")
    return host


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
    def places(descriptions: list[Description]) -> list[list[tuple[int, int]]]:
        """For each layer, the field and the bit within it of each probe."""
        layers, bits = descriptions[page % len(descriptions)].seen_layers, 8 * SEEN_CHUNK_BYTES
        probes = (probes_of(np.array([page], np.uint64), *layer)[0].tolist() for layer in layers)
        return [[(field(Kind.SEEN, bit // bits, depth), bit % bits) for bit in row] for depth, row in enumerate(probes)]

    def choose(descriptions: list[Description]) -> dict[int, list[int]]:
        return {page % len(descriptions): [number for layer in places(descriptions) for number, _ in layer]}

    descriptions, values = await table.read(choose)
    (chunks,) = values.values()
    return any(
        all(number in chunks and chunks[number][bit // 8] >> bit % 8 & 1 for number, bit in layer)
        for layer in places(descriptions)
    )
