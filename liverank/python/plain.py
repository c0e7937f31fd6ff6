"""The quick way through a frame that holds sound links and nothing else. The readers take, or refuse, all the rest."""

import numpy as np
import polars as pl

from liverank.arrays import Ints
from liverank.files.canonical import canonical_names
from liverank.files.edge_header import known_columns, names_both_ends
from liverank.graph.index import Index
from liverank.limits import MAX_NAME_LENGTH, MAX_WEIGHT
from liverank.python.numbered import Numbered


def plain_links(frame: pl.DataFrame) -> Numbered | None:
    source, target, weight, kind = (
        known_columns(frame.columns, role) for role in ("source", "target", "weight", "type")
    )
    if frame.width == 2 and not (source or target or weight):
        source, target = ([], []) if _starts_with_header(frame) else ([0], [1])
    if len(source) != 1 or len(target) != 1 or len(weight) > 1 or kind:
        return None
    ends, weights = [frame[:, at] for at in source + target], [frame[:, at] for at in weight]
    if any(column.has_nulls() for column in ends + weights) or not all(map(_are_weights, weights)):
        return None
    links = None
    if all(end.dtype.is_integer() for end in ends):
        links = _integers(*ends)
    elif frame.width == len(ends + weights) and all(end.dtype in (pl.String, pl.Categorical, pl.Enum) for end in ends):
        links = _strings(pl.concat(end.cast(pl.String) for end in ends))  # more columns may make it a crawl export
    if links and weights:
        return links._replace(weight=weights[0].cast(pl.Float64).abs().to_numpy(writable=True))
    return links


def _starts_with_header(frame: pl.DataFrame) -> bool:
    return any(map(names_both_ends, frame.head(1).select(pl.col(pl.String).fill_null("")).rows()))


def _are_weights(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.cast(pl.Float64).is_between(0, MAX_WEIGHT).all()


def _integers(source: pl.Series, target: pl.Series) -> Numbered | None:
    source, target = source.cast(pl.Int64, strict=False), target.cast(pl.Int64, strict=False)
    return None if source.has_nulls() or target.has_nulls() else Numbered(source.to_numpy(), target.to_numpy())


def _strings(ends: pl.Series) -> Numbered | None:
    """From the sources followed by the targets."""
    numbers, written = _distinct(ends)
    if not written.str.len_chars().is_between(1, MAX_NAME_LENGTH).all():
        return None
    merged, names = _distinct(canonical_names(written))
    source, target = merged.astype(np.int64)[numbers].reshape(2, -1)
    return Numbered(source, target, names=names)


def _distinct(values: pl.Series) -> tuple[Ints, pl.Series]:
    """Each value's place among the distinct ones, and those. As everywhere, 64 bits of hash tell names apart."""
    index = Index()
    numbers = index.numbers(values.hash().to_numpy(writable=True))
    rows = np.empty(index.size, np.uint32)
    rows[numbers] = np.arange(len(numbers), dtype=np.uint32)
    return numbers, values.gather(rows)
