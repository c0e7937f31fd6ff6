"""Turns the rows of an edge list into changes, canonicalising and hashing each distinct name once."""

import numpy as np
import polars as pl

from liverank.graph.changes import Batch, Changes
from liverank.names import URL_PATTERN, canonical, page_ids


def link_batch(links: pl.DataFrame) -> Batch:
    """From columns `source`, `target` and perhaps `weight`."""
    ends = pl.concat([links["source"], links["target"]]).cast(pl.Categorical(pl.Categories.random()))
    codes = ends.to_physical().to_numpy()
    distinct = ends.unique()
    names = distinct.cast(pl.String)
    urls = names.str.contains(URL_PATTERN).arg_true()
    if len(urls):
        names = names.scatter(urls, [canonical(url) for url in names[urls].to_list()])
    encoded = names.cast(pl.Binary).to_list()
    ids = page_ids(encoded)
    id_of_code = np.zeros(codes.max() + 1, np.uint64)
    id_of_code[distinct.to_physical().to_numpy()] = ids
    source, target = id_of_code[codes].reshape(2, -1)
    weight = links["weight"].to_numpy(writable=True) if "weight" in links.columns else None
    return Batch(Changes.links(source, target, weight), ids, encoded)
