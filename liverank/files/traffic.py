"""A log's rows in the form in which the service takes them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from liverank.events import canonical_address, now_ms
from liverank.files.access_log import AccessLog
from liverank.files.event_lines import EventLines
from liverank.files.log_identity import Stretch, growing, whole
from liverank.files.query_log import QueryLog
from liverank.graph.changes import Origin
from liverank.traffic.columns import Searches, Texts, Visits


class TrafficBatch(NamedTuple):
    rows: Visits | Searches
    source: str
    origin: Origin


def visit_batches(log: AccessLog) -> Iterator[TrafficBatch]:
    for stretch in growing(log.batches()):
        page, client, segment = (_texts(stretch.rows[column]) for column in ("page", "visitor", "segment"))
        addresses = [_address(name) for name in client.values]
        visitor = client.renamed(address or name for address, name in zip(addresses, client.values, strict=True))
        time_ms = stretch.rows["time_ms"].to_numpy()
        yield _batch(Visits(time_ms, page, visitor, client.renamed(addresses), segment), stretch)


def search_batches(log: QueryLog) -> Iterator[TrafficBatch]:
    read_ms = now_ms()
    for stretch in (growing if log.has_times else whole)(log.batches()):
        rows = stretch.rows
        time_ms, weight = rows["time_ms"].fill_null(read_ms).to_numpy(), rows["weight"].to_numpy()
        public = np.full(rows.height, log.is_public)
        yield _batch(Searches(time_ms, _texts(rows["query"]), _texts(rows["visitor"]), weight, public), stretch)


def event_traffic(events: EventLines) -> Iterator[TrafficBatch]:
    for stretch in _stretches(events.visits):
        time_ms, *texts = stretch.rows.fill_null(events.read_ms)
        yield _batch(Visits(time_ms.to_numpy(), *map(_texts, texts)), stretch)
    for stretch in _stretches(events.searches):
        time_ms, query, visitor = stretch.rows.fill_null(events.read_ms)
        weight, public = np.ones(len(query)), np.zeros(len(query), np.bool_)
        yield _batch(Searches(time_ms.to_numpy(), _texts(query), _texts(visitor), weight, public), stretch)


def _stretches(batches: list[pl.DataFrame]) -> Iterator[Stretch]:
    return (whole if any(batch["time_ms"].has_nulls() for batch in batches) else growing)(batches)


def _batch(rows: Visits | Searches, stretch: Stretch) -> TrafficBatch:
    numbers = stretch.first_row + np.arange(stretch.rows.height)
    return TrafficBatch(rows, f"file {stretch.key}", Origin(numbers, np.zeros(len(numbers), np.int32)))


def _texts(column: pl.Series) -> Texts:
    values = column.unique(maintain_order=True)
    return Texts(column.cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int32), values.to_list())


def _address(client: str) -> str:
    """Empty for a log that holds host names, or pseudonyms, in the place of addresses."""
    try:
        return canonical_address(client)
    except ValueError:
        return ""
