"""What the sketches of links and those of traffic have in common: a table, a clock, trends, and the pages met."""

from liverank.arrays import Longs, Mask
from liverank.codec import Record, encode
from liverank.events import now_ms
from liverank.hosts import hosts_of, ids_or_none
from liverank.limits import MAX_FUTURE_MS
from liverank.names import Names
from liverank.sketches.bloom import Layer
from liverank.sketches.hyperloglog import coupons_of
from liverank.sketches.keyed import add_keyed
from liverank.sketches.layout import DAY_MS, RETENTION_MS, Description, Kind
from liverank.sketches.seen import SeenPages
from liverank.sketches.table import Table
from liverank.sketches.trend import Trend
from liverank.traffic.columns import Texts
from liverank.view.sketch_tables import Fields


class Saved(Record):
    newest_ms: int
    clock_ms: int
    fields: dict[int, bytes]
    seen: list[Layer]


class Keeper:
    def __init__(self, partitions: int, saved: Saved | None, *trends: Kind) -> None:
        saved = saved or Saved(0, 0, {}, [])
        self._table, self._seen = Table(saved.fields), SeenPages(saved.seen)
        self._description = Description(saved.newest_ms, saved.clock_ms, self._seen.shapes())
        self._trends = {kind: Trend(self._table, kind, partitions, self._description) for kind in trends}

    @property
    def newest_ms(self) -> int:
        return self._description.newest_ms

    def pack(self, whole: bool) -> Fields:
        self._store()
        fields, whole = self._table.pack(whole)
        fields.update(self._seen.pack(whole))
        return Fields(fields, encode(self._description), whole)

    def _saved(self) -> tuple[int, int, dict[int, bytes], list[Layer]]:
        """A copy, which later events leave alone."""
        self._store()
        return self.newest_ms, self._description.clock_ms, self._table.save(), self._seen.save()

    def _store(self) -> None:
        for trend in self._trends.values():
            trend.store()

    def _meet(self, pages: Names) -> Texts:
        """Returns their hosts."""
        hosts = hosts_of(pages)
        self._seen.add(pages.ids)
        self._description.seen_layers = self._seen.shapes()
        add_keyed(self._table, Kind.HOST_PAGES, ids_or_none(hosts)[hosts.codes], coupons_of(pages.ids))
        return hosts

    @property
    def _first_day(self) -> int:
        return max(self._description.clock_ms - RETENTION_MS, 0) // DAY_MS

    def _admit(self, time_ms: Longs) -> Mask:
        """Moves the clock on, and tells which of these times are kept."""
        credible = time_ms <= now_ms() + MAX_FUTURE_MS
        self._advance(int(time_ms[credible].max(initial=0)))
        return credible & (time_ms >= self._first_day * DAY_MS)

    def _advance(self, time_ms: int) -> None:
        """The clock stops at the present, so an event from the future expires nothing early."""
        description, first_day = self._description, self._first_day
        if time_ms > description.clock_ms:
            description.newest_ms = max(description.newest_ms, time_ms)
            description.clock_ms = max(description.clock_ms, min(time_ms, now_ms()))
        if self._first_day > first_day:
            self._expire()

    def _expire(self) -> None:
        for trend in self._trends.values():
            trend.fold()
        self._table.drop_before(self._first_day)
