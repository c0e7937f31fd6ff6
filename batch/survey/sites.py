"""The graph of hosts or domains as a job on the shuffle.

Map: each partition learns the sites of its links' targets, and keeps the strongest link between each two sites.
Shuffle: a site's name and its links go to the site's owner.
Reduce: the owner keeps the strongest again, and folds them into a shard.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from batch.survey.crew import Borders, Part
from liverank.arrays import joined, select
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import Shard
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
    sites = await crew.each(lambda n: Sites(level, parts[n].names.ids, hosts[n]))
    own = await crew.each(lambda n: sites[n].of(parts[n].ids))
    of_page = await pages.fetch(own)

    def map_(number: int) -> list[SiteBlock]:
        between, names = SiteLinks(), sites.pop(number).names
        between.add_pages(parts[number].saved, of_page.pop(number))
        links, ids = between.changes(), np.setdiff1d(own[number], np.uint64(NO_SITE))
        shares = zip(rows_by_partition(ids, count), rows_by_partition(links.source, count), strict=True)
        return [SiteBlock(Names.of(ids[rows], names.of(ids[rows])), select(links, out)) for rows, out in shares]

    def reduce(number: int) -> Part:
        between, names, shard = SiteLinks(), NameTable(), Shard(Model(), number, count)
        for block in received.pop(number):
            names.add(block.names)
            between.add(block.links)
        shard.apply(joined([declarations(names.ids), between.changes()]))
        return Part.of(shard.save(), names, number, count)

    received = await crew.exchange(SiteBlock, map_)
    return await crew.each(reduce)
