"""Shares saved sketches out among another number of partitions.

A sketch that readers merge over all partitions only has to go somewhere. One that they look for by key must follow its
key, and where only a fingerprint was kept, that takes the key's id from elsewhere.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from liverank.arrays import Ids
from liverank.codec import encode
from liverank.names import page_ids
from liverank.sketches.hyperloglog import HyperLogLog
from liverank.sketches.keeper import Saved
from liverank.sketches.keyed import merged_keyed
from liverank.sketches.labels import read_labels
from liverank.sketches.layout import DAY_MS, LABEL_KINDS, TIMELESS, Kind, Span, day_of, fingerprint, kind_of
from liverank.sketches.ledger_layout import BY_ADDRESS, BY_PAGE, KEY, Shape, emptied_note
from liverank.sketches.seen import SeenPages
from liverank.sketches.table import Table, groups
from liverank.sketches.tally import Tally, combined, stacked

Kept = TypeVar("Kept", bound=Saved)

_BY_ITEM = (Kind.TOP_VISITS, Kind.TOP_SEARCHES)


class Move(NamedTuple):
    old_count: int
    new_count: int
    number: int  # of the new partition

    def sources(self) -> range:
        """The old partitions that can hold any of this one's keys."""
        step = math.gcd(self.old_count, self.new_count)
        return range(self.number % step, self.old_count, step)

    def owns(self, ids: Any) -> Any:
        """Of an id, an array of them, or an old partition's number."""
        return ids % self.new_count == self.number


def regrouped(parts: Mapping[int, Saved], move: Move, pages: Ids, kind: type[Kept]) -> Kept:
    """From those of `move.sources()`. `pages` are the ids of the new partition's pages in the graph."""
    values: defaultdict[int, list[bytes]] = defaultdict(list)
    for source, saved in parts.items():
        for head, value in _moved(Table(saved.fields), source, move, pages):
            values[head].append(value)
    fields = {head: _merger(head)(stored) for head, stored in values.items()}
    if len(move.sources()) == 1:
        layers = next(iter(parts.values())).seen
    else:  # a Bloom filter cannot be split, and taking several whole would multiply its error
        (seen := SeenPages([])).add(pages)
        layers = seen.save()
    clocks = max(part.newest_ms for part in parts.values()), max(part.clock_ms for part in parts.values())
    return kind(*clocks, fields, layers)


def _moved(table: Table, source: int, move: Move, pages: Ids) -> Iterator[tuple[int, bytes]]:
    for kind in Kind:
        if kind == Kind.BY_PAGE:
            yield from _moved_rows(table, BY_PAGE, pages[pages % move.old_count == source], move)
        elif kind in _BY_ITEM:
            for head in table.heads(kind):
                tally = Tally.from_bytes(table.get(head))
                yield head, tally.take(np.flatnonzero(move.owns(tally.summary.ids))).to_bytes()
        elif kind == Kind.BY_ADDRESS:
            yield from _moved_rows(table, BY_ADDRESS, _addresses(table), move) if move.owns(source) else ()
        elif move.owns(source) or kind in (Kind.LINKING_HOSTS, Kind.SEGMENT_LABELS):  # a spare copy does no harm
            yield from ((head, table.joined(head)) for head in table.heads(kind))


def _addresses(table: Table) -> Ids:
    labels = (read_labels(table.get(head)) for head in table.heads(Kind.ADDRESS_LABELS))
    return page_ids([address.encode() for field in labels for address in field])


def _moved_rows(table: Table, shape: Shape, ids: Ids, move: Move) -> Iterator[tuple[int, bytes]]:
    """Rows of other keys are lost, so each field of their days gets a note that makes answers say so."""
    ids = np.sort(np.append(ids, np.uint64(0)))
    prints, days = fingerprint(ids), set()
    for head in table.heads(shape.kind):
        rows = shape.rows(table.joined(head))
        places = np.minimum(np.searchsorted(prints, rows[:, KEY]), len(ids) - 1)
        known = (prints[places] == rows[:, KEY]) & (places > 0)
        heads = shape.heads(ids[places[known]].view(np.int64), day_of(head) * DAY_MS, move.new_count)
        yield from ((new, rows[known][part].tobytes()) for new, part in groups(heads))
        days |= set() if known.all() else {day_of(head)}
    for day in days:
        for head in shape.heads_of(Span(day * DAY_MS, (day + 1) * DAY_MS), None, move.new_count):
            yield head, emptied_note(shape)


def _merger(head: int) -> Callable[[list[bytes]], bytes]:
    kind = kind_of(head)
    if kind in (Kind.HOST_PAGES, Kind.LINKING_HOSTS):
        return merged_keyed
    if kind == Kind.SLOT_VISITORS:
        return _union
    if kind in LABEL_KINDS:
        return lambda stored: encode({text: use for value in stored for text, use in read_labels(value).items()})
    if kind >= Kind.TOP_VISITS:
        merge = stacked if kind in _BY_ITEM or day_of(head) == TIMELESS else combined  # the latter are single events
        return lambda stored: merge(list(map(Tally.from_bytes, stored))).to_bytes()
    return b"".join


def _union(stored: list[bytes]) -> bytes:
    union = HyperLogLog()
    for value in stored:
        union.merge(HyperLogLog.from_bytes(value))
    return union.to_bytes()
