"""The aliases and crawled hosts that some pages' events depend on, as the ledger has them now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from liverank.crawler.ledger import Ledger, watcher_id
from liverank.crawler.plan import Plan
from liverank.web.domains import host_and_port
from liverank.web.profiles import MAX_ALIAS_HOPS, Profile, alias_of, resolve_alias
from liverank.web.versions import Version


class Facts:
    def __init__(self, ledger: Ledger, plan: Plan) -> None:
        self._ledger, self._plan = ledger, plan
        self._pointers: dict[str, Version] = {}
        self.crawled: set[str] = set()

    def profile(self, url: str) -> Profile:
        return policy.profile if (policy := self._plan.policy(url)) else "site"

    def resolve(self, url: str) -> str:
        return resolve_alias(url, self._alias) if url in self._pointers else url

    def is_redirect(self, url: str) -> bool:
        return url in self._pointers and self._pointers[url].redirect is not None

    def _alias(self, url: str) -> str | None:
        pointer = self._pointers.get(url)
        return pointer and alias_of(self.profile(url), url, pointer, self.crawled.__contains__)

    async def learn(self, needs: Mapping[str, Iterable[str]]) -> None:
        """Takes, for each page, the URLs that it needs resolved. The page will be marked if any of that changes."""
        watchers = defaultdict(list)
        for page, urls in needs.items():
            watcher = watcher_id(page)
            for url in urls:
                watchers[url].append(watcher)
        for _ in range(MAX_ALIAS_HOPS + 2):
            if not watchers:
                break
            pointers = await self._read(watchers)
            before, watchers = watchers, defaultdict(list)
            for url, pointer in pointers.items():
                watchers[pointer.redirect or pointer.canonical or url] += before[url]

    async def _read(self, watchers: Mapping[str, list[str]]) -> dict[str, Version]:
        """A URL of a host that has never answered has no pointer, so there it is enough to watch the host."""
        hosts = {url: host_and_port(url) for url in watchers}
        self.crawled |= await self._ledger.among("crawled", list(set(hosts.values()) - self.crawled))
        awaited = defaultdict[str, set[str]](set)
        for url, host in hosts.items():
            if host not in self.crawled:
                awaited[host].update(watchers[url])
        await self._ledger.watch(awaited)
        self.crawled |= await self._ledger.among("crawled", list(awaited))
        pointers = await self._ledger.watch({url: ids for url, ids in watchers.items() if hosts[url] in self.crawled})
        self._pointers |= pointers
        return pointers
