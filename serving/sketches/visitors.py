"""Unique visitors. Each question goes to the smallest sketches that can answer it."""

import asyncio
from typing import Literal, NamedTuple

from liverank.errors import InputError
from liverank.events import canonical_address
from liverank.names import canonical, host_of, page_id
from liverank.sketches.labels import label_field
from liverank.sketches.layout import DAY_MS, HOUR_MS, Kind, Span, fingerprint
from liverank.sketches.ledger_layout import BY_ADDRESS, BY_HOST, BY_PAGE, HOST, KEY, PAGE, SEGMENT, Shape
from serving.sketches import groups, overall
from serving.sketches.answers import Estimate, Group, GroupedEstimate
from serving.sketches.extract import Extract
from serving.sketches.pages import canonical_host
from serving.sketches.periods import expiry, retained
from serving.sketches.tables import Table, Tables

Grouping = Literal["date", "hour", "segment", "host", "ip"]
Named = list[tuple[str, Estimate]]

MAX_GROUPS = 10_000

_UNITS_MS = {"date": DAY_MS, "hour": HOUR_MS}
_LABELS = {"segment": Kind.SEGMENT_LABELS, "host": Kind.HOST_LABELS, "ip": Kind.ADDRESS_LABELS}
_COLUMNS = {
    BY_PAGE: {"page": KEY, "segment": SEGMENT},
    BY_HOST: {"host": KEY, "segment": SEGMENT},
    BY_ADDRESS: {"ip": KEY, "segment": SEGMENT, "page": PAGE, "host": HOST},
}
_UNNAMED = "there were too many groups to keep all their names, so some are missing"


class Filters(NamedTuple):
    page: str | None = None
    host: str | None = None
    segment: str | None = None
    ip: str | None = None

    def canonical(self) -> "Filters":
        if "" in self:
            raise InputError(f"`{self._fields[self.index('')]}` is empty: leave it out, or give it a value")
        try:
            ip = self.ip and canonical_address(self.ip)
        except ValueError as error:
            raise InputError(str(error)) from None
        host = None if self.host is None else canonical_host(self.host)
        return Filters(self.page and canonical(self.page), host, self.segment, ip)


async def visitors(tables: Tables, filters: Filters, span: Span, by: Grouping | None, limit: int) -> Estimate:
    filters = filters.canonical()
    async with tables.turn:
        descriptions = await tables.traffic.descriptions()
        question = _Question(tables.traffic, len(descriptions), filters, retained(span, descriptions))
        total = await question.total()
        total.limits += expiry(span, descriptions)
        if by is None:
            return total
        named, more, limits = await question.groups(by, limit, total)
    limits = list(dict.fromkeys([*total.limits, *(text for _, group in named for text in group.limits), *limits]))
    found = [Group(name, group.estimate, group.standard_error) for name, group in named if group.estimate]
    return GroupedEstimate(total.estimate, total.standard_error, limits, found, more)


class _Question:
    def __init__(self, table: Table, partitions: int, filters: Filters, span: Span) -> None:
        self._table, self._partitions, self._page = table, partitions, filters.page
        self._ids = {name: page_id(value) for name, value in filters._asdict().items() if value is not None}
        contradictory = filters.page and filters.host and host_of(filters.page) != filters.host
        self._span = Span(0, 0) if contradictory else span
        self._extracts: dict[Shape, Extract] = {}

    async def total(self) -> Estimate:
        if self._ids:
            return await asyncio.to_thread((await self._extract(None)).estimate, self._span)
        found = await overall.sliding(self._table, self._partitions, self._span)
        return found or (await overall.during(self._table, self._partitions, [self._span]))[0]

    async def groups(self, by: Grouping, limit: int, total: Estimate) -> tuple[Named, bool, list[str]]:
        """Also whether there are more, and what limits have cost the list as a whole."""
        if by in _UNITS_MS:
            return await self._by_time(_UNITS_MS[by]), False, []
        if by == "host" and self._page:
            return [(host, total) for host in [host_of(self._page)] if host], False, []
        extract, column = await self._extract(by), _COLUMNS[self._shape(by)][by]
        found, more = await asyncio.to_thread(groups.by_column, extract, self._span, column, limit)
        labels = await self._table.values(self._owners(), list({label_field(_LABELS[by], key) for key in found}))
        stored = [value for fields in labels.values() for value in fields.values()]
        names = await asyncio.to_thread(groups.names_by_fingerprint, stored)
        named = [(names[key], group) for key, group in found.items() if key in names]
        limits = (await asyncio.to_thread(extract.estimate, self._span)).limits + [_UNNAMED] * (len(named) < len(found))
        return sorted(named, key=lambda pair: (-pair[1].estimate, pair[0])), more, limits

    async def _by_time(self, unit_ms: int) -> Named:
        if self._ids:
            return await asyncio.to_thread(list, groups.by_time(await self._extract(None), self._span, unit_ms))
        slots = self._span.slots(unit_ms)
        estimates = await overall.during(self._table, self._partitions, [slot.within(self._span) for slot in slots])
        return list(zip(map(groups.slot_name, slots), estimates, strict=True))

    def _shape(self, by: Grouping | None) -> Shape:
        return BY_ADDRESS if by == "ip" or "ip" in self._ids else BY_PAGE if self._page else BY_HOST

    def _owners(self) -> list[int]:
        return [self._ids["page"] % self._partitions] if self._page else list(range(self._partitions))

    async def _extract(self, by: Grouping | None) -> Extract:
        if (shape := self._shape(by)) not in self._extracts:
            ids = {column: self._ids[name] for name, column in _COLUMNS[shape].items() if name in self._ids}
            heads = shape.heads_of(self._span, ids.get(KEY), self._partitions)
            fields = await self._table.joined(self._owners(), heads)
            prints = {column: fingerprint(key) for column, key in ids.items()}
            self._extracts[shape] = await asyncio.to_thread(Extract.of, shape, fields, self._span, prints)
        return self._extracts[shape]
