"""One partition's sketches of visits and searches."""

import numpy as np

from liverank.arrays import Ids, Longs, select
from liverank.hosts import ids_or_none
from liverank.names import Names, page_ids
from liverank.sketches.hyperloglog import HyperLogLog, coupons_of
from liverank.sketches.keeper import Keeper, Saved
from liverank.sketches.labels import add_labels, expire_labels
from liverank.sketches.layout import (
    DAY_MS,
    HOUR_MS,
    LABEL_KINDS,
    LOOSE_MARKS,
    Kind,
    Span,
    field,
    fingerprint,
    slot_field,
)
from liverank.sketches.ledger import Ledger
from liverank.sketches.ledger_layout import BY_ADDRESS, BY_HOST, BY_PAGE
from liverank.sketches.registers import Coupons, times_of
from liverank.sketches.sliding import marks_of, staircases
from liverank.sketches.table import groups
from liverank.sketches.tally import Tally
from liverank.traffic.columns import Searches, Texts, Visits
from liverank.typeahead.text import MIN_VISITORS, query_key, tidy

MAX_SHOWN_LENGTH = 2_000  # characters of a trending page's name

_RECENT = field(Kind.RECENT_VISITORS)


class SavedTraffic(Saved):
    pass


class TrafficSketches(Keeper):
    """Takes each row once, in any order of time."""

    def __init__(self, partition: int, partitions: int, saved: SavedTraffic | None = None) -> None:
        super().__init__(partitions, saved, Kind.TOP_VISITS, Kind.TOP_VISITORS, Kind.TOP_SEARCHES)
        self._by_page = Ledger(self._table, BY_PAGE, partitions)
        self._by_host = Ledger(self._table, BY_HOST, partitions)
        self._by_address = Ledger(self._table, BY_ADDRESS, partitions)

    def add_visits(self, visits: Visits) -> None:
        encoded = [page.encode() for page in visits.page.values]
        pages = page_ids(encoded)
        hosts = self._meet(Names.of(pages, encoded))
        kept = self._admit(visits.time_ms)
        codes = visits.page.codes[kept]
        pages, hosts = pages[codes], Texts(hosts.codes[codes], hosts.values)
        visits = visits if kept.all() else select(visits, kept)
        if len(pages):
            visitors = visits.visitor.value_ids()[visits.visitor.codes]
            coupons = coupons_of(visitors)
            self._count_overall(coupons, visits.time_ms)
            self._count_by_key(coupons, visits, pages, hosts)
            for kind, ids, texts in (
                (Kind.TOP_VISITS, pages, visits.page),
                (Kind.TOP_VISITORS, visitors, visits.visitor),
            ):
                self._trends[kind].add(Tally.of(ids, np.ones(len(ids)), visits.time_ms, _shown(texts)))

    def add_searches(self, searches: Searches) -> None:
        if not (kept := self._admit(searches.time_ms)).all():
            searches = select(searches, kept)
        query = searches.query
        ids = page_ids([query_key(text).encode() for text in query.values])[query.codes]
        witnesses = np.zeros((len(ids), MIN_VISITORS), np.uint32)
        witnesses[:, 0] = fingerprint(ids_or_none(searches.visitor))[searches.visitor.codes]
        witnesses[searches.public] = np.arange(1, MIN_VISITORS + 1)
        names = _shown(Texts(query.codes, [tidy(text) for text in query.values]))
        if len(ids):
            self._trends[Kind.TOP_SEARCHES].add(
                Tally.of(ids, searches.weight, searches.time_ms, names, witnesses.ravel())
            )

    def save(self) -> SavedTraffic:
        return SavedTraffic(*self._saved())

    def _count_overall(self, coupons: Coupons, time_ms: Longs) -> None:
        if self._table.append(_RECENT, marks_of(coupons, time_ms).tobytes()):
            self._fold_recent()
        for unit_ms in DAY_MS, HOUR_MS:
            for number, rows in groups(time_ms // unit_ms):
                slot = slot_field(Kind.SLOT_VISITORS, Span(number * unit_ms, (number + 1) * unit_ms))
                sketch = HyperLogLog.from_bytes(self._table.get(slot))
                sketch.add_coupons(coupons[rows])
                self._table.put(slot, sketch.to_bytes())

    def _count_by_key(self, coupons: Coupons, visits: Visits, pages: Ids, host_names: Texts) -> None:
        time_ms = visits.time_ms
        segments = fingerprint(self._label(Kind.SEGMENT_LABELS, visits.segment, time_ms))
        hosts = self._label(Kind.HOST_LABELS, host_names, time_ms)
        addresses = self._label(Kind.ADDRESS_LABELS, visits.ip, time_ms)
        self._by_page.add(pages, time_ms, coupons, segments)
        self._by_host.add(hosts, time_ms, coupons, segments)
        columns = addresses, time_ms, coupons, segments, fingerprint(pages), fingerprint(hosts)
        self._by_address.add(*(column[addresses != 0] for column in columns))

    def _label(self, kind: Kind, texts: Texts, time_ms: Longs) -> Ids:
        """Notes the texts, and returns each row's id."""
        ids = ids_or_none(texts)
        add_labels(self._table, kind, texts, ids, time_ms)
        return ids[texts.codes]

    def _fold_recent(self) -> None:
        marks = np.sort(np.frombuffer(self._table.joined(_RECENT), np.uint64))
        marks = np.concatenate((staircases(marks[:-LOOSE_MARKS]), marks[-LOOSE_MARKS:]))
        self._table.replace(_RECENT, marks[times_of(marks) >= self._first_day * DAY_MS].tobytes())

    def _expire(self) -> None:
        super()._expire()
        self._fold_recent()
        for kind in LABEL_KINDS:
            expire_labels(self._table, kind, self._first_day)


def _shown(texts: Texts) -> list[str]:
    values = [text if len(text) <= MAX_SHOWN_LENGTH else text[:MAX_SHOWN_LENGTH] + "…" for text in texts.values]
    return [values[code] for code in texts.codes.tolist()]
