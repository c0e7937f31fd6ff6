"""Cuts an extract into groups, by time or by a column."""

from collections.abc import Iterator

import numpy as np

from liverank.events import iso_time
from liverank.names import page_ids
from liverank.sketches.labels import read_labels
from liverank.sketches.layout import DAY_MS, Span, fingerprint
from liverank.sketches.ledger_layout import COUPON, KEY, Loss
from liverank.sketches.registers import RANK_MASK, last_of_runs
from serving.sketches.answers import Estimate
from serving.sketches.extract import Extract


def slot_name(slot: Span) -> str:
    start = iso_time(slot.start_ms)
    return start[:10] if slot.end_ms - slot.start_ms == DAY_MS else f"{start[:19]}Z"


def by_time(extract: Extract, span: Span, unit_ms: int) -> Iterator[tuple[str, Estimate]]:
    extract = extract.part(np.argsort(extract.time_ms))
    for slot in span.slots(unit_ms):
        part = extract.part(np.arange(*np.searchsorted(extract.time_ms, slot))).during(slot)
        yield slot_name(slot), part.estimate(slot.within(span))


def by_column(extract: Extract, span: Span, column: int, limit: int) -> tuple[dict[int, Estimate], bool]:
    """The largest groups by their fingerprints, and whether there are more."""
    extract = extract.part(np.argsort(extract.rows[:, column]))
    values, found = np.ascontiguousarray(extract.rows[:, column]), {}
    candidates = _largest_first(extract, column)
    largest = candidates[:limit]
    starts, ends = np.searchsorted(values, largest).tolist(), np.searchsorted(values, largest, "right").tolist()
    for value, start, end in zip(largest.tolist(), starts, ends, strict=True):
        found[value] = extract.part(np.arange(start, end), value if column == KEY else None).estimate(span)
    return found, len(candidates) > limit


def names_by_fingerprint(fields: list[bytes]) -> dict[int, str]:
    names = list({name for stored in fields for name in read_labels(stored)})
    return dict(zip(fingerprint(page_ids([name.encode() for name in names])).tolist(), names, strict=True))


def _largest_first(extract: Extract, column: int) -> np.ndarray:
    """By a rough count that costs no sketch for each group: distinct coupons, scaled up where they are a sample."""
    pairs = np.sort(extract.rows[:, column].astype(np.uint64) << 32 | extract.rows[:, COUPON])
    pairs = pairs[last_of_runs(pairs) & (pairs >> 32 != 0)]
    values, groups = np.unique(pairs >> 32, return_inverse=True)
    levels, notes = np.zeros(len(values), np.int64), extract.notes
    if column == KEY:
        present = np.isin(notes.key, values)
        np.maximum.at(levels, np.searchsorted(values, notes.key[present]), notes.loss[present] & Loss.LEVEL)
    sizes = np.bincount(groups, (pairs & RANK_MASK).astype(np.int64) > levels[groups], len(values)) * 2.0**levels
    return np.array(values[np.argsort(-sizes, kind="stable")], np.uint32)
