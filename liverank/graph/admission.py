"""Which rows of the log count: not those delivered a second time, nor a page's older version after a newer one."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Ids, Ints, Longs, Mask, select, with_room
from liverank.graph.changes import REMOVE, REPLACE, Changes, Origin, unseen_rows
from liverank.graph.index import Index
from liverank.kernel import kernel
from liverank.limits import REMOVAL_MEMORY_MS

_NEVER = np.iinfo(np.int64).max


class Versions(NamedTuple):
    """For each page that has had one, the time of its last REPLACE or REMOVE, and when that is forgotten."""

    ids: Ids
    time_ms: Longs
    forget_ms: Longs


class Admission:
    """Decides from the log alone, so that every reader of a partition admits the same rows."""

    def __init__(self, high_water: dict[int, tuple[int, int]] | None = None, versions: Versions | None = None) -> None:
        self.high_water = dict(high_water or {})
        ids, self._time_ms, self._forget_ms = versions or Versions(np.zeros(0, np.uint64), *np.zeros((2, 0), np.int64))
        self._index = Index()
        self._index.numbers(ids)

    def unseen(self, changes: Changes, events_partition: int, origin: Origin) -> Changes:
        unseen, self.high_water[events_partition] = unseen_rows(origin, self.high_water.get(events_partition))
        return changes if unseen is None else select(changes, unseen)

    def current(self, changes: Changes, clock_ms: int) -> Changes:
        """Leaves out what is older than the page's last version. `clock_ms` is the newest time in the log so far."""
        timed = np.flatnonzero(changes.action >= REPLACE)
        if not len(timed):
            return changes
        pages = self._index.numbers(changes.source[timed])
        self._time_ms = with_room(self._time_ms, self._index.size)
        self._forget_ms = with_room(self._forget_ms, self._index.size)
        kept = np.ones(len(changes.action), np.bool_)
        _judge(self._time_ms, self._forget_ms, changes.action, changes.time_ms, timed, pages, clock_ms, kept)
        return select(changes, kept)

    def versions(self, clock_ms: int) -> Versions:
        size = self._index.size
        versions = Versions(self._index.keys, self._time_ms[:size], self._forget_ms[:size])
        return select(versions, versions.forget_ms > clock_ms)


@kernel
def _judge(
    last_ms: Longs, forget_ms: Longs, action: Bytes, time_ms: Longs, rows: Longs, pages: Ints, clock_ms: int, kept: Mask
) -> None:
    for place, row in enumerate(rows):
        page = pages[place]
        if forget_ms[page] > clock_ms and time_ms[row] < last_ms[page]:
            kept[row] = False
        elif action[row] == REPLACE:
            last_ms[page], forget_ms[page] = time_ms[row], _NEVER
        elif action[row] == REMOVE:
            last_ms[page], forget_ms[page] = time_ms[row], clock_ms + REMOVAL_MEMORY_MS
