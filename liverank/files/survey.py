"""`--profile site` and `web` for tables of links, which can be applied only once all their rows are known.

A link is held as two page numbers, and a weight only where that is not 1.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from liverank.arrays import Bytes, Ints, Longs, Mask
from liverank.files.account import skipped_note
from liverank.files.grouping import Rows, grouped
from liverank.files.links import Links, Pairs
from liverank.graph.changes import Batch, Changes
from liverank.graph.index import Index
from liverank.hosts import origins_of
from liverank.names import NAME_END, Names
from liverank.web.domains import host_and_port
from liverank.web.profiles import HostTest, Profile, alias_of, keeps_host, resolve_alias
from liverank.web.versions import Version
from liverank.wording import counted

BATCH_ROWS = 125_000
_REASONS = ("self-link", "link to a host that was not crawled|links to hosts that were not crawled", "repeat")


class Survey:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._pages = Index()
        self._texts: list[bytes] = []
        self._rows: list[Rows] = []
        self._redirects: dict[int, int] = {}
        self._canonicals: dict[int, int] = {}
        self._dropped: Counter[str] = Counter()
        self._links = self._folded = 0

    def add(self, links: Links) -> None:
        (changes, ids, names), known = links.batch, self._pages.size
        numbers, first = np.unique(self._pages.numbers(ids), return_index=True)
        self._texts.append(b"".join([names[at] + NAME_END for at in first[numbers >= known].tolist()]))
        weight = changes.weight if (changes.weight != 1).any() else np.zeros(0)
        self._rows.append(Rows(self._pages.numbers(changes.source), self._pages.numbers(changes.target), weight))
        self._note(self._redirects, links.redirects)
        self._note(self._canonicals, links.canonicals)

    def batches(self) -> Iterator[Batch]:
        """The links that count, page by page."""
        text, self._texts = b"".join(self._texts), []
        names, ids = text.split(NAME_END)[:-1], self._pages.keys
        places = self._places(names, np.frombuffer(bytearray(text), np.uint8))
        del text
        ends, target, weight, *dropped = grouped(self._rows, *places)
        self._links, self._dropped = len(target), Counter(dict(zip(_REASONS, dropped, strict=True)))
        counts, unnamed = np.diff(ends, prepend=0), np.ones(len(ids), np.bool_)
        cuts = np.searchsorted(ends, np.arange(0, len(target), BATCH_ROWS), side="right")
        for first, last in pairwise([*np.unique(cuts).tolist(), len(ids)]):
            rows = slice(ends[first] - counts[first], ends[last - 1])
            source = np.repeat(np.arange(first, last), counts[first:last])
            mentioned: Longs = np.concatenate([first + np.flatnonzero(counts[first:last]), target[rows]])
            new = pl.Series(mentioned[unnamed.take(mentioned)]).unique().to_numpy()
            unnamed[new] = False
            changes = Changes.links(ids[source], ids.take(target[rows]), weight[rows] if len(weight) else None)
            yield Batch(changes, ids[new], [names[at] for at in new.tolist()])

    def account(self) -> str:
        notes = [f"profile {self.profile}: {counted(self._links, 'link')} kept", skipped_note(self._dropped)]
        if self._folded:
            notes.append(f"{counted(self._folded, 'URL')} folded into others")
        return "; ".join(filter(None, notes))

    def _note(self, aliases: dict[int, int], pairs: Pairs | None) -> None:
        if pairs:
            source, target = (self._pages.numbers(ids) for ids in pairs)
            aliases.update(zip(source[source != target].tolist(), target[source != target].tolist(), strict=True))

    def _places(self, names: list[bytes], text: Bytes) -> tuple[Ints, Mask]:
        """For each URL, the page that it is folded into, and whether links to it count."""
        numbers, (origins, examples) = {"": 0}, origins_of(Names(self._pages.keys, text))
        of_origins = (host_and_port(url) if url.startswith(("http://", "https://")) else "" for url in examples)
        hosts = np.array([numbers.setdefault(host, len(numbers)) for host in of_origins], np.int32)[origins]
        # A redirect is no sign of a crawl: those of other sites' URLs are exported too.
        was_read = np.zeros(len(names), np.bool_)
        for rows in self._rows:
            was_read.put(rows.source, True)
        was_read[list(self._canonicals)] = True
        crawled = {0, *np.unique(hosts[was_read]).tolist()}

        def is_crawled(host: str) -> bool:
            return numbers[host] in crawled

        canonicals = {page: other for page, other in self._canonicals.items() if hosts[page] and hosts[other]}
        folded = self._folding(names, canonicals, is_crawled)
        self._folded = int((folded != np.arange(len(names))).sum())
        return folded, np.array([keeps_host(self.profile, host, is_crawled) for host in numbers])[hosts]

    def _folding(self, names: list[bytes], canonicals: dict[int, int], is_crawled: HostTest) -> Ints:
        pages = {*self._redirects, *self._redirects.values(), *canonicals, *canonicals.values()}
        url: dict[int | None, str] = {page: names[page].decode() for page in pages}
        number, aliases = {url[page]: page for page in pages}, {}
        for page in pages:
            version = Version(redirect=url.get(self._redirects.get(page)), canonical=url.get(canonicals.get(page)))
            aliases[url[page]] = alias_of(self.profile, url[page], version, is_crawled)
        folded = np.arange(len(names), dtype=np.int32)
        for page in pages:
            folded[page] = number[resolve_alias(url[page], aliases.get)]
        return folded
