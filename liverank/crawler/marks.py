"""Work on stored pages that needs no fetch. A mark stays until the work is done, so a crash cannot lose it."""

from collections.abc import Callable, Iterable
from secrets import token_hex
from typing import Literal

from liverank.crawler.frontier import Frontier, by_shard
from liverank.crawler.scripting import Call, run

Kind = Literal["resend", "reoffer"]
Marked = dict[int, dict[str, str]]  # for each shard, URLs and their marks

_AT_ONCE = 256


class Marks:
    def __init__(self, frontier: Frontier, kind: Kind) -> None:
        self._store, self._shards, self._kind = frontier.store, frontier.keys.shards, kind

    async def add(self, urls: Iterable[str]) -> None:
        """No mark is used twice, or whoever read an earlier one could clear this."""
        pipeline, mark = self._store.pipeline(), token_hex(6)
        for shard, group in by_shard(urls).items():
            pipeline.hset(self._shards[shard] + self._kind, mapping=dict.fromkeys(group, mark))
        await self._store.execute(pipeline)

    async def some(self, shards: Iterable[int], must_wait: Callable[[str], bool] = lambda _: False) -> Marked:
        shards, pipeline = list(shards), self._store.pipeline()
        for shard in shards:
            pipeline.hrandfield(self._shards[shard] + self._kind, _AT_ONCE, withvalues=True)
        return {
            shard: marks
            for shard, found in zip(shards, await self._store.execute(pipeline), strict=True)
            if (marks := {url: mark for url, mark in _pairs(found) if not must_wait(url)})
        }

    async def clear(self, shard: int, marks: dict[str, str]) -> None:
        await run(self._store, "unmark", [Call(self._shards[shard], (self._kind, list(marks.items())))])


def _pairs(reply: list[bytes]) -> Iterable[tuple[str, str]]:
    return zip(map(bytes.decode, reply[::2]), map(bytes.decode, reply[1::2]), strict=True)
