"""Feeds a partition's link sketches in bulk, so that the way from an event to its ranks does not wait for them."""

from typing import NamedTuple

from liverank.arrays import Ids, Longs, joined
from liverank.names import Names
from liverank.sketches.links import LinkSketches
from liverank.view.sketch_tables import Fields

_MOST_WAITING = 200_000


class HostLinks(NamedTuple):
    source_hosts: Ids
    target_hosts: Ids


class Gains(NamedTuple):
    targets: Ids
    times_ms: Longs


class LinkTally:
    def __init__(self, sketches: LinkSketches) -> None:
        self._sketches = sketches
        self._waiting: list[Names | HostLinks | Gains] = []
        self._rows = 0

    def add(self, rows: Names | HostLinks | Gains) -> None:
        if len(rows[0]):
            self._waiting.append(rows)
            self._rows += len(rows[0])
            if self._rows > _MOST_WAITING:
                self.sketches()

    def sketches(self) -> LinkSketches:
        """With all that has been added."""
        waiting, self._waiting, self._rows = self._waiting, [], 0
        if names := [rows for rows in waiting if isinstance(rows, Names)]:
            self._sketches.add_names(joined(names))
        if host_links := [rows for rows in waiting if isinstance(rows, HostLinks)]:
            self._sketches.add_host_links(*joined(host_links))
        if gains := [rows for rows in waiting if isinstance(rows, Gains)]:
            self._sketches.add_gains(*joined(gains))
        return self._sketches

    def pack(self, whole: bool) -> Fields:
        return self.sketches().pack(whole)
