"""The graph of hosts or domains as a job on the shuffle.

Map: each partition learns the sites of its links' targets, and keeps the strongest link between each two sites.
Shuffle: a site's name and its links go to the site's owner, to a few owners at a time if the links are many.
Reduce: the owner keeps the strongest again, and folds them into a shard.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from batch.survey.crew import Borders, Part
from batch.survey.links import waves_for
from liverank.arrays import Ids, Mask, joined, select
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import SavedShard, Shard
from liverank.level_names import Level
from liverank.levels import NO_SITE, SiteLinks, Sites, declarations
from liverank.names import Names, rows_by_partition
from liverank.traffic.columns import Texts


class SiteBlock(NamedTuple):
    names: Names
    links: Changes


def bare_hosts(hosts: Part) -> Texts:
    """What `hosts_of` gives, for a graph whose names are hosts already."""
    return Texts.of(name.decode() for name in hosts.names.of(hosts.names.ids))


async def site_graph(level: Level, pages: Borders, hosts: Mapping[int, Texts]) -> dict[int, Part]:
    """`hosts` has the host of each name in a partition's table."""
    crew, parts, count = pages.crew, pages.parts, pages.crew.shuffle.partitions
    own, names = {}, {}

    def find_sites(number: int) -> None:
        sites = Sites(level, parts[number].names.ids, hosts[number])
        own[number], names[number] = sites.of(parts[number].ids), sites.names

    def map_(receivers: range, number: int) -> list[list[SiteBlock]]:
        between, owners = SiteLinks(), own[number] % np.uint64(count)
        is_due = (owners >= receivers.start) & (owners < receivers.stop)
        between.add_pages(_links_from(parts[number], is_due, of_page[number]), of_page[number])
        links, ids = between.changes(), np.setdiff1d(own[number][is_due], np.uint64(NO_SITE))
        shares = zip(rows_by_partition(ids, count), rows_by_partition(links.source, count), strict=True)
        return [
            [SiteBlock(Names.of(ids[rows], names[number].of(ids[rows])), select(links, out))] * (receiver in receivers)
            for receiver, (rows, out) in enumerate(shares)
        ]

    await crew.each(find_sites)
    of_page, found = await pages.fetch(own), {}
    step = -(-count // waves_for(sum(await crew.share(int, lambda n: len(parts[n].saved.link_target)))))
    for receivers in (range(first, first + step) for first in range(0, count, step)):
        received = await crew.exchange(list[SiteBlock], partial(map_, receivers))
        for number in sorted(received.keys() & receivers):
            found[number] = await crew.priority.step(_reduce, received.pop(number), number, count)
    return found


def _links_from(part: Part, is_due: Mask, sites: Ids) -> SavedShard:
    """Only the links of these own pages, with each page's site for its id."""
    saved, is_source = part.saved, np.zeros(len(sites), np.bool_)
    is_source[part.own] = is_due
    rows = np.repeat(is_source, saved.out_count)
    weight = saved.link_weight[rows] if len(saved.link_weight) else saved.link_weight
    return saved._replace(
        ids=sites, out_count=saved.out_count * is_source, link_target=saved.link_target[rows], link_weight=weight
    )


def _reduce(blocks: list[list[SiteBlock]], number: int, partitions: int) -> Part:
    between, names, shard = SiteLinks(), NameTable(), Shard(Model(), number, partitions)
    for (block,) in blocks:
        names.add(block.names)
        between.add(block.links)
    shard.apply(joined([declarations(names.ids), between.changes()]))
    return Part.of(shard.save(), names, number, partitions)
