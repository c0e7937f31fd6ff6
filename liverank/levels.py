"""The graph of hosts, or of registered domains, that follows from a graph of pages. Either kind is a site here.

A site exists if one of its pages does. A name that is not an http or https URL is on no site, and is left out with its
links. One site links to another if any of its pages does, and that link is the strongest of theirs: many links count
for no more than one, so pages and subdomains, which cost nothing to make, earn their site nothing.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from liverank.arrays import Floats, Ids, joined, with_room
from liverank.errors import InputError
from liverank.graph.changes import DECLARE, Batch, Changes
from liverank.graph.index import Index
from liverank.graph.model import Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import LinkRows, SavedShard, Shard, link_rows
from liverank.hosts import hosts_of, ids_or_none
from liverank.level_names import Level, name_at, seeds_at, site_of
from liverank.names import Names, page_ids
from liverank.traffic.columns import Texts
from liverank.wording import counted

__all__ = ["NO_SITE", "Level", "SiteLinks", "Sites", "batches_at", "declarations", "name_at", "seeds_at"]

NO_SITE = 0  # in place of an id


class Sites:
    """The site of each of some pages, given their hosts."""

    def __init__(self, level: Level, pages: Ids, hosts: Texts) -> None:
        sites = Texts.of(host and site_of(level, host) for host in hosts.values)
        self._of_page = ids_or_none(sites)[sites.codes[hosts.codes]]
        self._pages = Index()
        self._pages.numbers(pages)
        names = [site.encode() for site in sites.values if site]
        self.names = NameTable()
        self.names.add(Names.of(page_ids(names), names))

    def of(self, pages: Ids) -> Ids:
        return self._of_page[self._pages.numbers(pages)]


class SiteLinks:
    """Keeps the strongest link between each two sites: the heaviest that is followed, or else the heaviest."""

    def __init__(self) -> None:
        self._sites, self._pairs = Index(), Index()
        self._sites.numbers(np.array([NO_SITE], np.uint64))
        self._highest: Floats = np.zeros(0)
        self._lowest: Floats = np.zeros(0)

    def add_pages(self, saved: SavedShard, sites: Ids) -> None:
        """`sites` has the site of each of the shard's pages."""
        numbers = self._sites.numbers(sites)
        for rows in link_rows(saved):
            self._add(LinkRows(numbers[rows.source], numbers[rows.target], rows.weight))

    def add(self, links: Changes) -> None:
        """Takes links that already join sites."""
        self._add(LinkRows(self._sites.numbers(links.source), self._sites.numbers(links.target), links.weight))

    def changes(self) -> Changes:
        source, target = np.divmod(self._pairs.keys, np.uint64(2**32))
        highest, lowest = self._highest[: len(source)], self._lowest[: len(source)]
        return Changes.links(self._sites.keys[source], self._sites.keys[target], np.where(highest > 0, highest, lowest))

    def _add(self, rows: LinkRows) -> None:
        between = np.flatnonzero((rows.source != rows.target) & (rows.source > 0) & (rows.target > 0))
        source, target = rows.source[between].astype(np.uint64), rows.target[between].astype(np.uint64)
        pairs = self._pairs.numbers(source << np.uint64(32) | target)
        self._highest, self._lowest = (with_room(column, self._pairs.size) for column in (self._highest, self._lowest))
        np.maximum.at(self._highest, pairs, rows.weight[between])
        np.minimum.at(self._lowest, pairs, rows.weight[between])


def declarations(ids: Ids) -> Changes:
    return Changes.links(ids, ids)._replace(action=np.full(len(ids), DECLARE, np.uint8))


def batches_at(level: Level, batches: Iterable[Batch], accounts: list[str] | None = None) -> Iterator[Batch]:
    """The graph that these batches make, at this level. A line in `accounts` says what became of the pages.

    Sites come only after the last batch, since any row may undo an earlier one.
    """
    if level == "page":
        yield from batches
        return
    saved, names = _folded(batches)
    sites, links = Sites(level, names.ids, hosts_of(names)), SiteLinks()
    of_page = sites.of(saved.ids)
    ids, strays = np.unique(of_page[of_page != NO_SITE]), int((of_page == NO_SITE).sum())
    if strays and not len(ids):
        raise InputError(f"--level {level} needs pages that are named by http or https URLs, and none here is")
    if accounts is not None:
        left_out = f"; left out {strays:,} whose names are not URLs" if strays else ""
        accounts.append(f"{level}s: {len(ids):,}, from {counted(len(of_page) - strays, 'page')}{left_out}")
    if len(ids):
        links.add_pages(saved, of_page)
        yield Batch(joined([declarations(ids), links.changes()]), ids, sites.names.of(ids))


def _folded(batches: Iterable[Batch]) -> tuple[SavedShard, Names]:
    shard, names = Shard(Model()), NameTable()
    for batch in batches:
        shard.apply(batch.changes)
        names.add(Names.of(batch.ids, batch.names))
    return shard.save(), names.all()
