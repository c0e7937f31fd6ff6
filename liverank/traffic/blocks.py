"""The records of the traffic topic. Visits go to their page's partition, and searches to their query's."""

from collections.abc import Iterator

import numpy as np

from liverank.arrays import Longs, select
from liverank.blocks import Wave, as_waves
from liverank.codec import Decoder, Record, encode
from liverank.graph.changes import Origin
from liverank.limits import MAX_RECORD_BYTES
from liverank.names import page_ids, rows_by_partition
from liverank.traffic.columns import Searches, Visits
from liverank.typeahead.text import query_key


class VisitsBlock(Record, tag=1):
    source: str  # a partition of the events topic, or a file's content
    origin: Origin
    rows: Visits


class SearchesBlock(Record, tag=2):
    source: str
    origin: Origin
    rows: Searches


decode_traffic = Decoder[VisitsBlock | SearchesBlock](VisitsBlock | SearchesBlock)


def traffic_waves(rows: Visits | Searches, partitions: int, source: str, origin: Origin) -> Iterator[Wave]:
    """The rows' records. Each wave must be acknowledged before the next is sent, and a source's rows go in order."""

    def blocks(part: Longs) -> Iterator[bytes]:
        if isinstance(rows, Visits):
            block = encode(VisitsBlock(source, select(origin, part), select(rows, part)))
        else:
            block = encode(SearchesBlock(source, select(origin, part), select(rows, part)))
        if len(block) <= MAX_RECORD_BYTES or len(part) == 1:
            yield block
        else:
            for smaller in np.array_split(part, min(len(part), 2 + len(block) // MAX_RECORD_BYTES)):
                yield from blocks(smaller)

    if isinstance(rows, Visits):
        owners = rows.page.value_ids()[rows.page.codes]
    else:
        owners = page_ids([query_key(query).encode() for query in rows.query.values])[rows.query.codes]
    return as_waves([blocks(part) if len(part) else () for part in rows_by_partition(owners, partitions)])
