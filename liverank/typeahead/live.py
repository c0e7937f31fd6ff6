"""The speed layer's part: follows a bounded number of one partition's queries, and shows those that are trending.

A count here fades as in the batch layer, and covers the searches since the query was last taken up. So neither layer
ever has more than the truth, and serving takes the larger of the two without counting anything twice.
"""

import heapq
import time
from collections.abc import Callable
from itertools import islice

from msgspec.structs import replace
from xxhash import xxh3_64_digest

from liverank.codec import Decoder, Record, encode
from liverank.traffic.columns import Searches
from liverank.typeahead.searches import NOBODY, PRIVATE_MS, Tally, faded
from liverank.typeahead.text import MIN_VISITORS
from liverank.view.sketch_tables import Fields

FIELD = "trending"
HEAT_HALF_LIFE_MS = 600_000
# Over all partitions. Half of each number goes to the hottest queries, and half to those searched last.
FOLLOWED = 80_000
SHOWN = 2_048


class Followed(Record, gc=False):
    text: str
    time_ms: int  # as of which the next three hold
    weight: float = 0.0
    heat: float = 0.0  # the same count, fading in minutes
    lead: float = 0.0  # of this spelling over the others: one that has a majority always wins
    witnesses: dict[int, int] | None = None  # with their times of arrival; None once the query may be shown
    arrived_ms: int = 0

    def add(self, text: str, weight: float, heat: float, time_ms: int) -> None:
        if age_ms := time_ms - self.time_ms:
            self.weight *= faded(age_ms)
            self.lead *= faded(age_ms)
            self.heat *= faded(age_ms, HEAT_HALF_LIFE_MS)
        self.time_ms = time_ms
        self.weight += weight
        self.heat += heat
        self.lead += weight if text == self.text else -weight
        if self.lead < 0:
            self.text, self.lead = text, -self.lead

    def witness(self, witness: int, now_ms: int) -> None:
        if self.witnesses is not None:
            self.witnesses = self.witnesses | {witness: now_ms}  # a saved copy shares the old one
            self.forget_before(now_ms - PRIVATE_MS)
            if len(self.witnesses) >= MIN_VISITORS:
                self.witnesses = None

    def forget_before(self, time_ms: int) -> None:
        if self.witnesses:
            self.witnesses = {witness: arrived for witness, arrived in self.witnesses.items() if arrived >= time_ms}


class SavedQueries(Record):
    newest_ms: int
    followed: dict[str, Followed]


class Trending(Record):
    """What one partition shows."""

    newest_ms: int
    weights: dict[str, float]  # as of that time


decode_trending = Decoder[Trending](Trending)


class LiveQueries:
    def __init__(
        self, partition: int, partitions: int, saved: SavedQueries | None = None, clock: Callable[[], float] = time.time
    ) -> None:
        self._most_followed, self._most_shown = FOLLOWED // partitions, SHOWN // partitions
        self._clock = clock
        self._newest_ms = saved.newest_ms if saved else 0
        self._followed = _copy(saved.followed) if saved else {}  # by key, the last searched last
        self._changed = True
        self._description = b""

    def add_searches(self, searches: Searches) -> None:
        if not len(searches.time_ms):
            return
        tally, now_ms, followed = Tally.of(searches), int(self._clock() * 1000), self._followed
        newest_ms = self._newest_ms = max(self._newest_ms, int(tally.time_ms.max()))
        columns = tally.weights(newest_ms), tally.weights(newest_ms, HEAT_HALF_LIFE_MS), tally.public_spellings()
        for key, text, weight, heat, public in zip(
            tally.keys, tally.texts, *(c.tolist() for c in columns), strict=True
        ):
            if key:
                query = followed[key] = (
                    followed.pop(key) if key in followed else Followed(text, newest_ms, witnesses={})
                )
                query.add(text, weight, heat, newest_ms)
                query.arrived_ms = now_ms
                if public:
                    query.witnesses = None
        named = tally.witness != NOBODY
        for spelling, witness in zip(tally.spelling[named].tolist(), tally.witness[named].tolist(), strict=True):
            if key := tally.keys[spelling]:
                followed[key].witness(witness, now_ms)
        if len(followed) > 2 * self._most_followed:
            self._followed = self._foremost(followed, self._most_followed)
        self._changed = True

    def save(self) -> SavedQueries:
        """Also forgets the private queries whose time is up."""
        oldest_ms = int(self._clock() * 1000) - PRIVATE_MS
        for key, query in list(self._followed.items()):
            query.forget_before(oldest_ms)
            if query.witnesses is not None and query.arrived_ms < oldest_ms:
                del self._followed[key]
        return SavedQueries(self._newest_ms, _copy(self._followed))

    def pack(self, whole: bool) -> Fields:
        if not (self._changed or whole):
            return Fields({}, self._description, False)
        public = {key: query for key, query in self._followed.items() if query.witnesses is None}
        shown = self._foremost(public, self._most_shown).values()
        weights = {query.text: query.weight * faded(self._newest_ms - query.time_ms) for query in shown}
        packed = encode(Trending(self._newest_ms, weights))
        self._changed, self._description = False, xxh3_64_digest(packed)
        return Fields({FIELD: packed}, self._description, whole)

    def _foremost(self, queries: dict[str, Followed], count: int) -> dict[str, Followed]:
        def heat(key: str) -> float:
            return queries[key].heat * faded(self._newest_ms - queries[key].time_ms, HEAT_HALF_LIFE_MS)

        kept = {*heapq.nlargest(count // 2, queries, key=heat), *islice(reversed(queries), count // 2)}
        return {key: query for key, query in queries.items() if key in kept}


def _copy(queries: dict[str, Followed]) -> dict[str, Followed]:
    return {key: replace(query) for key, query in queries.items()}
