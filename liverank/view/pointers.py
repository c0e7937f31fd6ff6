"""Moves the pointer that says which attempt's tables count, and sees that no other attempt's stay for ever.

The tables are spread over the slots of a cluster, so no transaction can cover them. An attempt is first listed beside
the pointer, then its tables lose their time to live, then the pointer moves, and then the tables of all earlier
attempts on the list go. Wherever a writer dies, the pointer names whole tables, and the next writer clears up.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from liverank.view.store import Store

# KEYS: the pointer, and a sorted set to replace with it, if any. ARGV: the expected pointer, the new one, then scores
# and members.
_MOVE = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
if KEYS[2] then redis.call('UNLINK', KEYS[2]) end
for first = 3, #ARGV, 2000 do
  redis.call('ZADD', KEYS[2], unpack(ARGV, first, math.min(first + 1999, #ARGV)))
end
return 1
"""


class SortedSet(NamedTuple):
    key: str  # in the pointer's slot
    scores: dict[bytes, float]


class Pointer(NamedTuple):
    store: Store
    key: str
    tables_of: Callable[[int], Sequence[str]]
    grace_s: int = 0  # how long replaced tables stay, for reads that are under way

    async def move(self, expected: bytes | None, value: bytes, attempt: int, along: SortedSet | None = None) -> None:
        """Does nothing if another writer has moved it meanwhile: whoever finds it behind starts another attempt."""
        store, listed = self.store, self.key + "-attempts"
        await store.call([("ZADD", listed, attempt, attempt)])
        await store.call([("PERSIST", table) for table in self.tables_of(attempt)])
        keys, scores = ((self.key, along.key), along.scores) if along else ((self.key,), {})
        members = chain.from_iterable((score, member) for member, score in scores.items())
        if await store.call([("EVAL", _MOVE, len(keys), *keys, expected or b"", value, *members)]) == [0]:
            return
        (earlier,) = await store.call([("ZRANGEBYSCORE", listed, "-inf", f"({attempt}")])
        tables = [table for old in earlier for table in self.tables_of(int(old))]
        await store.call([("EXPIRE", table, self.grace_s) if self.grace_s else ("UNLINK", table) for table in tables])
        await store.call([("ZREM", listed, old) for old in earlier])
