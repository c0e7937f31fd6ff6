"""What both layers make of searches: how they fade, and what is kept of who made them."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ids, Ints, Longs, Mask
from liverank.names import page_ids
from liverank.traffic.columns import Searches
from liverank.typeahead.text import query_key, tidy

DAY_MS = 86_400_000
HALF_LIFE_MS = 7 * DAY_MS
PRIVATE_MS = 7 * DAY_MS  # from its arrival, how long a query that too few have made is remembered
MAX_QUERY_LENGTH = 120  # characters; a longer one is never suggested
NOBODY = 0


def faded(age_ms: float, half_life_ms: int = HALF_LIFE_MS) -> float:
    """What one search of that age counts for."""
    return float(0.5 ** (age_ms / half_life_ms))


class Tally(NamedTuple):
    """Searches with their queries read. `texts` and `keys` go by spelling, and the rest by row."""

    texts: list[str]
    keys: list[str]  # empty for what cannot be suggested
    spelling: Ints
    time_ms: Longs
    weight: Floats
    public: Mask
    witness: Ids  # a hash of visitor and query together, so that one visitor's queries cannot be joined; or NOBODY

    @classmethod
    def of(cls, searches: Searches) -> "Tally":
        texts = [tidy(query) for query in searches.query.values]
        keys = [query_key(text) if len(text) <= MAX_QUERY_LENGTH else "" for text in texts]
        spelling, visitor = searches.query.codes, searches.visitor
        named = np.array([bool(name) for name in visitor.values], bool)[visitor.codes]
        witness = np.full(len(spelling), NOBODY, np.uint64)
        pairs = zip(spelling[named].tolist(), visitor.codes[named].tolist(), strict=True)
        witness[named] = page_ids([f"{keys[query]}\n{visitor.values[name]}".encode() for query, name in pairs])
        return cls(texts, keys, spelling, searches.time_ms, searches.weight, searches.public, witness)

    def weights(self, at_ms: int, half_life_ms: int = HALF_LIFE_MS) -> Floats:
        """For each spelling, its searches as they count at a time that none is after."""
        counts = self.weight * np.exp2((self.time_ms - at_ms) / half_life_ms)
        return np.bincount(self.spelling, counts, len(self.texts)).astype(np.float64)

    def public_spellings(self) -> Mask:
        return np.bincount(self.spelling[self.public], minlength=len(self.texts)) > 0
