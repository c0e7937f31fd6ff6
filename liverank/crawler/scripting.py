"""Runs the Lua scripts in `scripts/`, each of which is one atomic step on one shard."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import msgspec
from redis.exceptions import NoScriptError

from liverank.view.client import checked
from liverank.view.connections import Command
from liverank.view.store import Store, reaching_redis

Item = TypeVar("Item")

_ITEMS_PER_STEP = 2000  # Redis serves nobody else during a script
_BYTES_PER_TRIP = 2**20  # a round trip has one deadline however large it is


class Call(NamedTuple):
    prefix: str
    given: object = None
    more: Sequence[bytes] = ()


@cache
def _script(name: str) -> tuple[str, str]:
    folder = files(__package__) / "scripts"
    text = "".join((folder / f"{part}.lua").read_text() for part in ([name] if name == "watch" else ["shard", name]))
    return text, sha1(text.encode()).hexdigest()


async def run(store: Store, name: str, calls: Iterable[Call]) -> list[Any]:
    """The calls share a round trip, unless they are large."""
    replies: list[Any] = []
    trip, size = [], 0
    for prefix, given, more in calls:
        trip.append((1, prefix, text := msgspec.json.encode(given), *more))
        if (size := size + len(text)) >= _BYTES_PER_TRIP:
            replies += await _run(store, name, trip)
            trip, size = [], 0
    return replies + await _run(store, name, trip)


async def _run(store: Store, name: str, arguments: Sequence[Command]) -> list[Any]:
    text, digest = _script(name)
    with reaching_redis():
        replies = await store.redis.call([("EVALSHA", digest, *words) for words in arguments])
        # Only those: other servers of a cluster may have had the script, and have run it.
        if refused := [place for place, reply in enumerate(replies) if isinstance(reply, NoScriptError)]:
            again = await store.redis.call([("EVAL", text, *arguments[place]) for place in refused])
            for place, reply in zip(refused, again, strict=True):
                replies[place] = reply
        return checked(replies)


def steps(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[first : first + _ITEMS_PER_STEP] for first in range(0, len(items), _ITEMS_PER_STEP))
