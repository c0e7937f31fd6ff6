"""Which records bring one partition of the feed up to date."""

from typing import NamedTuple

import polars as pl

from liverank.ranking import NEGLIGIBLE_RANK

SCHEMA = pl.Schema({"id": pl.UInt64, "page": pl.Binary, "value": pl.Float64})  # a null value is a tombstone


class Told(NamedTuple):
    """What a follower knows once it has read one partition to its end."""

    pages: pl.DataFrame = SCHEMA.to_frame()
    total: float | None = None  # as the last record has it, unless that is a tombstone

    def after(self, records: pl.DataFrame, total: float | None) -> "Told":
        newest = records.unique("id", keep="last")
        return Told(pl.concat([self.pages.join(newest, on="id", how="anti"), newest.drop_nulls("value")]), total)


def difference(told: Told, served: pl.DataFrame, total: float, threshold: float) -> pl.DataFrame:
    """From the `id` and `value` of each served page. Tombstones come first, and a new page has no name yet."""
    gone = told.pages.join(served, on="id", how="anti").with_columns(value=pl.lit(None, pl.Float64))
    both = served.join(told.pages, on="id", how="left", suffix="_told")
    value = pl.col("value")
    is_close = (value - pl.col("value_told")).abs() <= threshold * value + NEGLIGIBLE_RANK
    moved = both.filter(~is_close.fill_null(False))
    is_total_close = told.total is not None and abs(total - told.total) <= threshold * total
    if moved.is_empty() and (len(gone) or not is_total_close):
        moved = both.head(1)  # any page will do to carry the total
    return pl.concat([gone, moved.select(SCHEMA.names())])
