"""Canonical names for a whole column."""

import polars as pl

from liverank.names import URL_PATTERN, canonical
from liverank.plain_names import odd_rows


def encoded(names: pl.Series) -> list[bytes]:
    return names.fill_null("").cast(pl.Binary).to_list()


def canonical_names(names: pl.Series) -> pl.Series:
    odd = pl.Series(odd_rows(encoded(names)))
    if odd.is_empty() or (rows := odd.filter(names[odd].str.contains(URL_PATTERN))).is_empty():
        return names
    distinct = names[rows].unique()
    parsed = names[rows].replace_strict(distinct, [canonical(url) for url in distinct], return_dtype=pl.String)
    return names.clone().scatter(rows, parsed)
