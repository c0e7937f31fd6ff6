"""One partition's sketches of the graph: pages seen, pages and linking hosts by host, and pages gaining links."""

import numpy as np

from liverank.arrays import Ids, Longs
from liverank.names import Names
from liverank.sketches.hyperloglog import coupons_of
from liverank.sketches.keeper import Keeper, Saved
from liverank.sketches.keyed import add_keyed
from liverank.sketches.layout import MINUTE_MS, Kind
from liverank.sketches.table import groups
from liverank.sketches.tally import Tally

_BULK_LINKS = 10_000


class SavedLinks(Saved):
    pass


class LinkSketches(Keeper):
    def __init__(self, partition: int, partitions: int, saved: SavedLinks | None = None) -> None:
        super().__init__(partitions, saved, Kind.TOP_LINKS)

    def add_names(self, names: Names) -> None:
        if len(names.ids):
            self._meet(names)

    def add_host_links(self, source_hosts: Ids, target_hosts: Ids) -> None:
        if len(source_hosts):
            add_keyed(self._table, Kind.LINKING_HOSTS, target_hosts, coupons_of(source_hosts))

    def add_gains(self, target_ids: Ids, times_ms: Longs) -> None:
        """One entry for each link that is new."""
        kept, trend = self._admit(times_ms), self._trends[Kind.TOP_LINKS]
        target_ids, times_ms = target_ids[kept], times_ms[kept]
        if len(target_ids) >= _BULK_LINKS:
            for _, rows in groups(times_ms // MINUTE_MS):
                trend.add(_gains_of_a_minute(target_ids[rows], times_ms[rows]))
        elif len(target_ids):
            trend.add(Tally.of(target_ids, np.ones(len(target_ids)), times_ms, []))

    def save(self) -> SavedLinks:
        return SavedLinks(*self._saved())


def _gains_of_a_minute(target_ids: Ids, times_ms: Longs) -> Tally:
    """Gives every page the first and last time of all, since finding its own would take a slower kind of sort."""
    ids, gains = np.unique(target_ids, return_counts=True)
    tally = Tally.of(ids, gains.astype(float), np.full(len(ids), times_ms.min()), [])
    return tally._replace(last_ms=np.full(len(ids), times_ms.max()))
