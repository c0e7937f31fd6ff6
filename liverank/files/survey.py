"""`--profile site` and `web` for tables of links, which can be applied only once all their rows are known.

A link is held as two page numbers, and a weight only where that is not 1.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from liverank.arrays import Floats, Ints, Longs, Mask
from liverank.files.account import counted, skipped_note
from liverank.files.links import Links, Pairs
from liverank.graph.changes import Batch, Changes
from liverank.graph.index import Index
from liverank.kernel import kernel
from liverank.names import NAME_END
from liverank.web.domains import host_of
from liverank.web.profiles import Profile, alias_of, keeps_host, resolve_alias
from liverank.web.versions import Version

BATCH_ROWS = 125_000


class _Rows(NamedTuple):
    source: Ints
    target: Ints
    weight: Floats  # negated for nofollow; empty if every weight is 1


class Survey:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._pages = Index()
        self._texts: list[bytes] = []
        self._rows: list[_Rows] = []
        self._redirects: dict[int, int] = {}
        self._canonicals: dict[int, int] = {}
        self._dropped: Counter[str] = Counter()
        self._links = self._folded = 0

    def add(self, links: Links) -> None:
        (changes, ids, names), known = links.batch, self._pages.size
        numbers, first = np.unique(self._pages.numbers(ids), return_index=True)
        self._texts.append(b"".join([names[at] + NAME_END for at in first[numbers >= known].tolist()]))
        weight = changes.weight if (changes.weight != 1).any() else np.zeros(0)
        self._rows.append(_Rows(self._pages.numbers(changes.source), self._pages.numbers(changes.target), weight))
        self._note(self._redirects, links.redirects)
        self._note(self._canonicals, links.canonicals)

    def batches(self) -> Iterator[Batch]:
        """The links that count, page by page."""
        names = b"".join(self._texts).split(NAME_END)[:-1]
        self._texts.clear()
        ids, (target, weight, ends) = self._pages.keys, self._distinct_links(*self._places(names))
        self._links, unnamed = int(ends[-1]) if len(ends) else 0, np.ones(len(ids), np.bool_)
        for start in range(0, self._links, BATCH_ROWS):
            rows = slice(start, min(start + BATCH_ROWS, self._links))
            source = np.repeat(np.arange(len(ids)), np.diff(ends.clip(rows.start, rows.stop), prepend=start))
            was_unnamed = unnamed.copy()
            unnamed[source] = unnamed[target[rows]] = False
            new = np.flatnonzero(was_unnamed & ~unnamed)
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

    def _places(self, names: list[bytes]) -> tuple[Ints, Mask]:
        """For each URL, the page that it is folded into, and whether links to it count."""
        numbers = {"": 0}
        of_urls = (host_of(name.decode()) if name.startswith((b"http://", b"https://")) else "" for name in names)
        hosts = np.fromiter((numbers.setdefault(host, len(numbers)) for host in of_urls), np.int32, len(names))
        # A redirect is no sign of a crawl: those of other sites' URLs are exported too.
        was_read = np.zeros(len(names), np.bool_)
        for sources in (*(rows.source for rows in self._rows), list(self._canonicals)):
            was_read[sources] = True
        crawled = {0, *np.unique(hosts[was_read]).tolist()}

        def is_crawled(host: str) -> bool:
            return numbers[host] in crawled

        def url(page: int | None) -> str | None:
            return None if page is None or not hosts[page] else names[page].decode()

        aliases, page_of = {}, {}
        for page in self._redirects.keys() | self._canonicals.keys():
            redirect, canonical = self._redirects.get(page), self._canonicals.get(page)
            version = Version(redirect=redirect if redirect is None else names[redirect].decode())
            version = version._replace(canonical=url(canonical) if hosts[page] else None)
            aliases[names[page].decode()] = alias_of(self.profile, names[page].decode(), version, is_crawled)
            page_of |= {names[at].decode(): at for at in (page, redirect, canonical) if at is not None}
        folded = np.arange(len(names), dtype=np.int32)
        for name in aliases:
            folded[page_of[name]] = page_of[resolve_alias(name, aliases.get)]
        self._folded = int((folded != np.arange(len(names))).sum())
        return folded, np.array([keeps_host(self.profile, host, is_crawled) for host in numbers])[hosts]

    def _distinct_links(self, folded: Ints, wanted: Mask) -> tuple[Ints, Floats, Longs]:
        """Targets and weights in the order of their sources, and where each source's end."""
        counts, total = np.zeros(len(folded), np.int64), sum(len(rows.source) for rows in self._rows)
        self_links = sum(_count(rows, folded, wanted, counts) for rows in self._rows)
        kept, ends = int(counts.sum()), np.cumsum(counts) - counts
        target = np.empty(kept, np.int32)
        weight = np.empty(kept if any(len(rows.weight) for rows in self._rows) else 0)
        while self._rows:
            _place(self._rows.pop(), folded, wanted, ends, target, weight)
        distinct = _merge_repeats(ends, target, weight, np.full(len(folded), -1))
        outside = "link to a host that was not crawled|links to hosts that were not crawled"
        self._dropped.update({"self-link": self_links, outside: total - self_links - kept, "repeat": kept - distinct})
        return target, weight, ends


@kernel
def _count(rows: _Rows, folded: Ints, wanted: Mask, counts: Longs) -> int:
    """Counts each page's links. Returns the number of self-links."""
    self_links = 0
    for row in range(len(rows.source)):
        source, target = folded[rows.source[row]], folded[rows.target[row]]
        self_links += source == target
        counts[source] += source != target and wanted[target]
    return self_links


@kernel
def _place(rows: _Rows, folded: Ints, wanted: Mask, ends: Longs, targets: Ints, weights: Floats) -> None:
    for row in range(len(rows.source)):
        source, target = folded[rows.source[row]], folded[rows.target[row]]
        if source != target and wanted[target]:
            targets[ends[source]] = target
            if len(weights):
                weights[ends[source]] = rows.weight[row] if len(rows.weight) else 1.0
            ends[source] += 1


@kernel
def _merge_repeats(ends: Longs, targets: Ints, weights: Floats, place_of: Longs) -> int:
    """Keeps of each link's copies the heaviest that is followed, or else the heaviest. Returns how many are left."""
    start = size = 0
    for page, end in enumerate(ends):
        first = size
        for link in range(start, end):
            place = place_of[targets[link]]
            if place < first:
                place_of[targets[link]], targets[size] = size, targets[link]
                if len(weights):
                    weights[size] = weights[link]
                size += 1
            elif len(weights):
                highest = max(weights[place], weights[link])
                weights[place] = highest if highest > 0 else min(weights[place], weights[link])
        start, ends[page] = end, size
    return size
