"""Canonical names for a whole column."""

import polars as pl

from liverank.names import URL_PATTERN, canonical

# A narrow class of URLs that the WHATWG rules leave as they are. Most are in it, and need no parser.
_PLAIN_URL = r"^https?://(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*/[-A-Za-z0-9._~!$&()*+,;=:@/%?]*$"
_NOT_PLAIN = r"/\.|/%2[eE]|xn--"


def canonical_names(names: pl.Series) -> pl.Series:
    name = pl.first()
    doubtful = name.str.contains(URL_PATTERN) & (~name.str.contains(_PLAIN_URL) | name.str.contains(_NOT_PLAIN))
    rows = names.to_frame().select(doubtful).to_series().arg_true()
    if rows.is_empty():
        return names
    distinct = names[rows].unique()
    parsed = names[rows].replace_strict(distinct, [canonical(url) for url in distinct], return_dtype=pl.String)
    return names.clone().scatter(rows, parsed)
