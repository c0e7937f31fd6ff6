"""Turns what files hold into changes, canonicalising and hashing each distinct name once."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from liverank.event_rows import EventRows
from liverank.events import Event
from liverank.files.canonical import canonical_names
from liverank.graph.changes import Batch, Changes
from liverank.names import page_ids

BATCH_ROWS = 500_000


def link_batch(links: pl.DataFrame) -> Batch:
    """From columns `source`, `target` and perhaps `weight`."""
    ends = pl.concat([links["source"], links["target"]]).cast(pl.Categorical(pl.Categories.random()))
    codes = ends.to_physical().to_numpy()
    distinct = ends.unique()
    encoded = canonical_names(distinct.cast(pl.String)).cast(pl.Binary).to_list()
    ids = page_ids(encoded)
    id_of_code = np.zeros(codes.max() + 1, np.uint64)
    id_of_code[distinct.to_physical().to_numpy()] = ids
    source, target = id_of_code[codes].reshape(2, -1)
    weight = links["weight"].to_numpy(writable=True) if "weight" in links.columns else None
    return Batch(Changes.links(source, target, weight), ids, encoded)


def event_batches(events: Iterable[Event]) -> Iterator[Batch]:
    """For events that carry their own times."""
    rows = EventRows()
    for event in events:
        rows.add([event], offset=0, timestamp_ms=0)
        if len(rows) >= BATCH_ROWS:
            yield rows.batch()
            rows = EventRows()
    if len(rows):
        yield rows.batch()
