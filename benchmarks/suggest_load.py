"""The queries and requests of the typeahead's benchmark."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
import polars as pl

_WORDS = 200_000
_LETTERS = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddlllluuucccmmmwwffggyyppbvkjxqz"


def bing_queries(path: Path) -> pl.DataFrame:
    rows = pl.read_csv(path, separator="\t", quote_char=None)
    return rows.group_by(query="Query").agg(count=pl.col("PopularityScore").sum()).sort("query")


def generated_queries(count: int) -> pl.DataFrame:
    """Distinct queries of one to five words. Both the words and the queries follow Zipf's law."""
    random = np.random.default_rng(1)
    lengths = random.integers(2, 11, _WORDS)
    words = pl.Series(["".join(_LETTERS[at] for at in random.integers(0, len(_LETTERS), n)) for n in lengths])
    queries = pl.Series("query", [], pl.String)
    while len(queries) < count:
        drawn = pl.DataFrame({str(n): words[(_WORDS ** random.random(count)).astype(int) - 1] for n in range(5)})
        sizes = pl.Series(random.choice(range(1, 6), count, p=[0.2, 0.35, 0.25, 0.13, 0.07]))
        more = drawn.select(query=pl.concat_list(pl.all()).list.head(pl.lit(sizes)).list.join(" "))["query"]
        queries = pl.concat([queries, more]).unique(maintain_order=True)
    return pl.DataFrame({"query": queries[:count], "count": count // np.arange(1, count + 1)})


def request_paths(queries: pl.DataFrame, workload: str, count: int, seed: int) -> list[str]:
    """Prefixes of queries that are drawn as often as they are searched, or, for `uniform`, all equally often."""
    random = np.random.default_rng(seed)
    odds = queries["query"].str.len_chars().to_numpy() * (1.0 if workload == "uniform" else queries["count"].to_numpy())
    drawn = queries["query"][random.choice(len(odds), count, p=odds / odds.sum())]
    typed = [query[: 1 + int(cut * len(query))] for query, cut in zip(drawn, random.random(count), strict=True)]
    if workload == "typos":  # one request in ten has two neighbouring characters swapped
        for row in range(0, count, 10):
            text, at = typed[row], random.integers(len(typed[row]))
            typed[row] = text[:at] + text[at : at + 2][::-1] + text[at + 2 :]
    return [f"/v1/suggest?q={quote(text, safe='')}" for text in typed]
