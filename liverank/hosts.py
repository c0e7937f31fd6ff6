"""Which hosts link to which. Only the writer of a batch knows the names at both ends of its links."""

import numpy as np

from liverank.arrays import Ids
from liverank.graph.changes import LINK, LISTED, Batch
from liverank.names import host_of, page_ids


def host_links(batch: Batch) -> tuple[Ids, Ids]:
    """The ids of the source's and the target's host, for each distinct pair of differing hosts."""
    numbers = {"": 0}
    hosts = [
        numbers.setdefault(host_of(name.decode()), len(numbers)) if name[:4] == b"http" else 0 for name in batch.names
    ]
    if len(numbers) < 3:
        return np.zeros(0, np.uint64), np.zeros(0, np.uint64)
    order, changes = np.argsort(batch.ids), batch.changes
    ids, host = batch.ids[order], np.array(hosts)[order]
    added = (changes.action == LINK) | (changes.action == LISTED)
    source, target = (host[np.searchsorted(ids, end[added])] for end in (changes.source, changes.target))
    pairs = np.unique((source * len(numbers) + target)[(source != target) & (source > 0) & (target > 0)])
    host_ids = page_ids([name.encode() for name in numbers])
    return host_ids[pairs // len(numbers)], host_ids[pairs % len(numbers)]
