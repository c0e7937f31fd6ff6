"""The speed layer's queries. They are few, so all of them are held here, and read again only when they change."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from itertools import accumulate

from liverank.errors import UnavailableError
from liverank.typeahead.keys import keys_of
from liverank.typeahead.layout import LAST
from liverank.typeahead.live import FIELD, decode_trending
from liverank.typeahead.rules import Filter
from liverank.typeahead.searches import faded
from liverank.typeahead.typos import halves, nearly_starts
from liverank.view.sketch_tables import QUERIES
from liverank.view.store import Store
from serving.sketch_reader import SketchReader, Wanted
from serving.suggest.matches import Match, best


class Part:
    def __init__(self, packed: bytes) -> None:
        trending = decode_trending(packed)
        self.newest_ms = trending.newest_ms
        self.entries = sorted(
            (key, w, text) for text, w in trending.weights.items() for key in keys_of("queries", text)
        )


class Trends:
    def __init__(self, parts: list[Part]) -> None:
        self.newest_ms = max(part.newest_ms for part in parts)
        factors = [-faded(self.newest_ms - part.newest_ms) for part in parts]
        entries = sorted(
            (key, (weight * factor, text))
            for part, factor in zip(parts, factors, strict=True)
            for key, weight, text in part.entries
        )
        self.keys = [key for key, _ in entries]
        self._matches = [match for _, match in entries]
        self._joined, self._ends = "".join(self.keys), list(accumulate(map(len, self.keys)))

    def exact(self, prefix: str, limit: int, hidden: Filter) -> list[Match]:
        start, end = self._span(prefix)
        return best(sorted(self._matches[start:end]), limit, hidden) if start < end else []

    def near(self, prefix: str, limit: int, hidden: Filter) -> list[Match]:
        head, tail = halves(prefix)
        likely, place = set(range(*self._span(head))), -1
        while (place := self._joined.find(tail, place + 1)) >= 0:
            likely.add(bisect_right(self._ends, place))
        return best(sorted(self._matches[n] for n in likely if nearly_starts(self.keys[n], prefix)), limit, hidden)

    def _span(self, prefix: str) -> tuple[int, int]:
        start = bisect_left(self.keys, prefix)
        if start == len(self.keys) or not self.keys[start].startswith(prefix):
            return start, start
        return start, bisect_left(self.keys, prefix + LAST, start)


class TrendReader:
    def __init__(self, store: Store) -> None:
        self._reader = SketchReader(store, QUERIES)
        self._digests: list[bytes] = []
        self._parts: dict[int, Part] = {}
        self._trends: Trends | None = None

    async def read(self) -> Trends | None:
        """The same object as last time if nothing has changed, and None without a speed layer."""
        with suppress(UnavailableError):
            self._digests, values = await self._reader.read(self._changed)
            if values:
                self._parts |= {partition: Part(packed) for partition, (packed,) in values.items()}
                self._trends = Trends([self._parts[partition] for partition in range(len(self._digests))])
            return self._trends
        return None

    def _changed(self, digests: list[bytes]) -> Wanted:
        return {n: [FIELD] for n, digest in enumerate(digests) if self._digests[n : n + 1] != [digest]}
