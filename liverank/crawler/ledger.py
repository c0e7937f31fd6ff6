"""Each page's raw links, and what its event depends on, so that it can be sent again when that changes.

    versions        hash   URL: what it showed last
    pointers        hash   URL: its redirect or canonical, if it has one
    pointing:URL    set    the URLs that have pointed at this one
    pointed         set    the URLs that have any, which few do
    crawled         set    the hosts that have answered
    watchers:URL    set    the ids of the pages whose events depend on this URL's pointer
    watchers:HOST   set    the ids of those that wait for this host to be crawled
    names           hash   such an id: its URL
    merged          set    the URLs that were made pages by others' content, before they were read themselves

A reader joins the watchers before it reads, and a writer looks for watchers after it writes: one sees the other.
"""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Any

from liverank.codec import Decoder, encode
from liverank.crawler.frontier import Frontier
from liverank.crawler.scripting import Call, run, steps
from liverank.names import page_id
from liverank.view.store import reaching_redis
from liverank.web.versions import Version

_decode_version = Decoder[Version](Version)


def pointer_of(url: str, version: Version) -> bytes:
    """The part of a version that other pages' events depend on. Empty if it has none."""
    canonical = version.canonical if version.canonical != url else None
    return encode(Version(redirect=version.redirect, canonical=canonical)) if version.redirect or canonical else b""


def pointed_at(pointer: bytes) -> str | None:
    version = _decode_version(pointer) if pointer else Version()
    return version.redirect or version.canonical


def watcher_id(url: str) -> str:
    """Redis packs a set of signed 64-bit numbers at 8 bytes each."""
    return str(page_id(url) >> 1)


class Ledger:
    def __init__(self, frontier: Frontier) -> None:
        self._store, self._prefix = frontier.store, frontier.keys.links

    async def versions(self, urls: Sequence[str]) -> dict[str, Version]:
        found = await self._ask("HMGET", "versions", urls)
        return {url: _decode_version(stored) for url, stored in zip(urls, found, strict=True) if stored}

    async def save(self, versions: Mapping[str, Version]) -> None:
        if not versions:
            return
        pipeline, pointers = self._store.pipeline(transaction=True), self._prefix + "pointers"
        pipeline.hset(self._prefix + "versions", mapping={url: encode(version) for url, version in versions.items()})
        pipeline.hdel(pointers, *versions)
        for url, version in versions.items():
            if pointer := pointer_of(url, version):
                pipeline.hset(pointers, url, pointer)
                pipeline.sadd(f"{self._prefix}pointing:{pointed_at(pointer)}", url)
                pipeline.sadd(self._prefix + "pointed", str(pointed_at(pointer)))
        await self._store.execute(pipeline)

    async def enrol(self, urls: Collection[str]) -> int:
        """Lets these pages watch. Returns the time, in milliseconds, by the clock that all workers share."""
        pipeline = self._store.pipeline()
        pipeline.hset(self._prefix + "names", mapping={watcher_id(url): url for url in urls})
        pipeline.eval("return redis.call('TIME')", 1, self._prefix)  # the key picks one server of a cluster
        _, (seconds, microseconds) = await self._store.execute(pipeline)
        return int(seconds) * 1000 + int(microseconds) // 1000

    async def watch(self, watchers: Mapping[str, Collection[str]]) -> dict[str, Version]:
        """Takes URLs or hosts, each with the ids of its watchers. Returns the pointers of those that have one."""
        calls = [Call(self._prefix, step) for step in steps(list(watchers.items()))]
        found = (pointer for reply in await run(self._store, "watch", calls) for pointer in reply)
        return {url: _decode_version(pointer) for url, pointer in zip(watchers, found, strict=True) if pointer}

    async def watchers(self, watched: str) -> AsyncIterator[list[str]]:
        cursor = None
        while cursor != 0:
            with reaching_redis():
                cursor, ids = await self._store.redis.sscan(
                    f"{self._prefix}watchers:{watched}", cursor or 0, count=1000
                )
            yield [url.decode() for url in await self._ask("HMGET", "names", ids) if url]

    async def watched(self, names: Sequence[str]) -> list[str]:
        """Those of these URLs or hosts that have watchers."""
        return [name for name, count in zip(names, await self._each("SCARD", "watchers:", names), strict=True) if count]

    async def dismiss(self, hosts: Sequence[str]) -> None:
        await self._each("UNLINK", "watchers:", hosts)

    async def pointing_at(self, urls: Sequence[str]) -> list[list[str]]:
        pointed = list(await self.among("pointed", urls))
        found = dict(zip(pointed, await self._each("SMEMBERS", "pointing:", pointed), strict=True))
        return [[source.decode() for source in found.get(url, ())] for url in urls]

    async def add_to(self, name: str, members: Sequence[str]) -> None:
        await self._ask("SADD", name, members)

    async def among(self, name: str, members: Sequence[str]) -> set[str]:
        found = await self._ask("SMISMEMBER", name, members)
        return {member for member, present in zip(members, found, strict=True) if present}

    async def _ask(self, command: str, name: str, arguments: Sequence[Any]) -> Any:
        with reaching_redis():
            return (
                await self._store.redis.execute_command(command, self._prefix + name, *arguments) if arguments else []
            )

    async def _each(self, command: str, kind: str, names: Sequence[str]) -> list[Any]:
        pipeline = self._store.pipeline()
        for name in names:
            pipeline.execute_command(command, self._prefix + kind + name)
        return await self._store.execute(pipeline)
