"""Both layers and the rules at one moment, and how they are merged."""

import time
from collections.abc import Sequence

from msgspec import Struct

from liverank.typeahead.rules import Filter
from liverank.typeahead.searches import faded
from liverank.typeahead.text import query_key
from liverank.typeahead.typos import forgivable
from serving.suggest.cache import Cache
from serving.suggest.index import Index
from serving.suggest.matches import Match, Matches
from serving.suggest.trending import Trends

_MATCH_BYTES = 140
_FEW_KEYS = 256  # among so few trending keys, every typo is looked for


class Suggestion(Struct, omit_defaults=True, gc=False):
    text: str
    weight: float
    typo: bool = False


class Suggestions(Struct, gc=False):
    suggestions: list[Suggestion]


class Reply(Struct, gc=False):
    body: bytes
    headers: tuple[tuple[bytes, bytes], ...]  # the ETag first, and the media type last


class Snapshot:
    def __init__(self, index: Index | None, trends: Trends | None, hidden: Filter, before: "Snapshot | None") -> None:
        self.index, self.trends, self.hidden = index, trends, hidden
        self.made = time.monotonic()
        self.replies: Cache[Reply] = Cache(lambda reply: len(reply.body))
        # What was found in the index outlasts a change of the trends, which comes far more often.
        same = before and before.index is index and before.hidden is hidden
        self._found: Cache[Matches] = before._found if before and same else Cache(_size_bytes)
        index_ms, trends_ms = index.pointer.newest_ms if index else 0, trends.newest_ms if trends else 0
        self._index_factor = faded(max(trends_ms - index_ms, 0))
        self._trends_factor = faded(max(index_ms - trends_ms, 0))

    async def suggest(self, prefix: str, limit: int) -> list[Suggestion]:
        """Exact matches by weight, and then, if those run short, the ones with a typo."""
        found = self._found.get(key := f"{limit} {prefix}")
        if found is None:
            found = await self.index.find(prefix, limit, self.hidden) if self.index else Matches((), ())
            self._found.put(key, found)
        trends = self.trends
        exact = self._merged(found.exact, trends.exact(prefix, limit, self.hidden) if trends else [], False)[:limit]
        if len(exact) == limit or not forgivable(prefix):
            return exact
        trending = (
            trends.near(prefix, limit, self.hidden) if trends and (not exact or len(trends.keys) < _FEW_KEYS) else []
        )
        if not (found.near or trending):
            return exact
        taken = {suggestion.text for suggestion in exact}
        return (exact + [near for near in self._merged(found.near, trending, True) if near.text not in taken])[:limit]

    def _merged(self, indexed: Sequence[Match], trending: list[Match], typo: bool) -> list[Suggestion]:
        """A query that both layers have keeps its larger weight: each has counted some of the same searches."""
        factor = self._index_factor
        if trending:
            scaled = [(weight * factor, text) for weight, text in indexed]
            scaled += [(weight * self._trends_factor, text) for weight, text in trending]
            largest = {query_key(match[1]): match for match in sorted(scaled, reverse=True)}
            indexed, factor = sorted((-_shown(-weight), text) for weight, text in largest.values()), 1.0
        return [Suggestion(text, _shown(-weight * factor), typo) for weight, text in indexed]


def _size_bytes(found: Matches) -> int:
    return sum([_MATCH_BYTES + len(text) for _, text in found.exact + found.near])


def _shown(weight: float) -> float:
    """Three searches a moment ago are 3, and not 2.99999."""
    return round(weight * 100) / 100 if 0.995 <= weight < 1e15 else weight
