"""One partition's sketches of the graph: pages seen, pages and linking hosts by host, and pages gaining links."""

import numpy as np

from liverank.arrays import Ids
from liverank.names import Names
from liverank.sketches.hosts import hosts_of, ids_or_none
from liverank.sketches.hyperloglog import coupons_of
from liverank.sketches.keeper import Keeper, Saved
from liverank.sketches.keyed import add_keyed
from liverank.sketches.layout import Kind
from liverank.sketches.tally import Tally


class SavedLinks(Saved):
    pass


class LinkSketches(Keeper):
    def __init__(self, partition: int, partitions: int, saved: SavedLinks | None = None) -> None:
        super().__init__(partitions, saved, Kind.TOP_LINKS)

    def add_names(self, names: Names) -> None:
        if len(names.ids):
            hosts = hosts_of(names)
            self._meet(names.ids, ids_or_none(hosts)[hosts.codes])

    def add_host_links(self, source_hosts: Ids, target_hosts: Ids) -> None:
        if len(source_hosts):
            add_keyed(self._table, Kind.LINKING_HOSTS, target_hosts, coupons_of(source_hosts))

    def add_gains(self, target_ids: Ids, time_ms: int) -> None:
        """One entry for each link that is new."""
        if len(target_ids) and 0 <= time_ms <= self._latest_credible_ms():
            self._advance(time_ms)
            ids, gains = np.unique(target_ids, return_counts=True)
            self._trends[Kind.TOP_LINKS].add(Tally.of(ids, gains.astype(float), np.full(len(ids), time_ms), []))

    def save(self) -> SavedLinks:
        return SavedLinks(*self._saved())
