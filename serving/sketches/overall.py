"""Unique visitors with no filter. Their sketches stay small by nature, so no amount of traffic costs them anything."""

import asyncio
from collections.abc import Sequence

import numpy as np

from liverank.sketches.layout import LOOSE_MARKS, Kind, Span, field, slot_field
from liverank.sketches.ledger_layout import BY_HOST
from liverank.sketches.registers import count, merged, registers_of, times_of, unpacked
from serving.sketches.answers import Estimate, estimate_of
from serving.sketches.extract import Extract
from serving.sketches.tables import Table


async def sliding(table: Table, partitions: int, span: Span) -> Estimate | None:
    """From the sliding sketches, or None if visits after the span may have displaced some of its own."""
    fields = await table.joined(range(partitions), [field(Kind.RECENT_VISITORS)])

    def estimate() -> Estimate | None:
        parts = []
        for marks in (np.frombuffer(stored, np.uint64) for _, stored in fields):
            time_ms = times_of(marks)
            if np.count_nonzero(time_ms >= span.end_ms) > LOOSE_MARKS:
                return None
            parts.append(registers_of(marks[(time_ms >= span.start_ms) & (time_ms < span.end_ms)]))
        return estimate_of(count(merged(parts)))

    return await asyncio.to_thread(estimate)


async def during(table: Table, partitions: int, spans: Sequence[Span]) -> list[Estimate]:
    """From the sketches of whole days and hours. Only for a part of an hour does it turn to the ledger of hosts."""
    whole = {
        span: [slot_field(Kind.SLOT_VISITORS, tile) for tile in span.tiles() if span.covers(tile)] for span in spans
    }
    edges = {
        span: {BY_HOST.heads(0, tile.start_ms, partitions) for tile in span.tiles() if not span.covers(tile)}
        for span in spans
    }
    sketches = await table.values(range(partitions), [number for numbers in whole.values() for number in numbers])
    ledger = await table.joined(range(partitions), [head for heads in edges.values() for head in heads])

    def estimate(span: Span) -> Estimate:
        stored = (own[number] for own in sketches.values() for number in whole[span] if number in own)
        extract = Extract.of(BY_HOST, [(head, value) for head, value in ledger if head in edges[span]], span, {})
        return extract.estimate(span, [merged(map(unpacked, stored))])

    return await asyncio.to_thread(list, map(estimate, spans))
