"""Which hosts link to which. Only the writer of a batch knows the names at both ends of its links."""

import numpy as np

from liverank.arrays import Ids
from liverank.graph.changes import LINK, LISTED, Batch
from liverank.graph.index import Index
from liverank.hosts import hosts_of, ids_or_none
from liverank.names import Names


def host_links(batch: Batch) -> tuple[Ids, Ids]:
    """The ids of the source's and the target's host, for each distinct pair of differing hosts."""
    hosts, changes = hosts_of(Names.of(batch.ids, batch.names)), batch.changes
    host_ids = ids_or_none(hosts)
    if np.count_nonzero(host_ids) < 2:
        return host_ids[:0], host_ids[:0]
    pages, host = Index(), np.empty(len(batch.ids), np.int64)
    host[pages.numbers(batch.ids)] = hosts.codes
    added = (changes.action == LINK) | (changes.action == LISTED)
    source, target = (host[pages.numbers(end[added])] for end in (changes.source, changes.target))
    pairs = np.unique((source * len(host_ids) + target)[source != target])
    sources, targets = host_ids[pairs // len(host_ids)], host_ids[pairs % len(host_ids)]
    are_urls = (sources != 0) & (targets != 0)
    return sources[are_urls], targets[are_urls]
