"""The batch layer's counts of one partition's queries, which outlive the searches that they were made from."""

import polars as pl

from liverank.codec import Record
from liverank.traffic.columns import Searches
from liverank.typeahead.searches import NOBODY, PRIVATE_MS, Tally, faded
from liverank.typeahead.sections import pack_table, unpack_table
from liverank.typeahead.text import MIN_VISITORS

MAX_QUERIES = 10_000_000  # spellings, over all partitions: that many of the public ones, and of the private ones
_FEWEST_TO_FOLD = 500_000

_SPELLINGS = {"key": pl.String, "text": pl.String, "weight": pl.Float64, "public": pl.Boolean, "arrived_ms": pl.Int64}
_WITNESSES = {"key": pl.String, "witness": pl.UInt64, "arrived_ms": pl.Int64}


class SavedCounts(Record):
    newest_ms: int
    spellings: bytes
    witnesses: bytes  # only of queries that are still private


class Counts:
    def __init__(self, partitions: int, now_ms: int, saved: SavedCounts | None = None) -> None:
        self._most, self._oldest_ms = MAX_QUERIES // partitions, now_ms - PRIVATE_MS
        self.newest_ms = saved.newest_ms if saved else 0
        spellings = unpack_table(saved.spellings) if saved else pl.DataFrame(schema=_SPELLINGS)
        self._spellings = [(self.newest_ms, spellings)]  # each with the time as of which its weights hold
        self._witnesses = [unpack_table(saved.witnesses) if saved else pl.DataFrame(schema=_WITNESSES)]
        self._unfolded = 0

    def add(self, searches: Searches, arrived_ms: int) -> None:
        tally = Tally.of(searches)
        self.newest_ms = max(self.newest_ms, int(tally.time_ms.max(initial=0)))
        columns = tally.keys, tally.texts, tally.weights(self.newest_ms), tally.public_spellings(), arrived_ms
        spellings = pl.DataFrame(dict(zip(_SPELLINGS, columns, strict=True)), _SPELLINGS)
        self._spellings.append((self.newest_ms, spellings))
        named = tally.witness != NOBODY
        witnesses = spellings[tally.spelling[named]].with_columns(witness=pl.Series(tally.witness[named]))
        self._witnesses.append(witnesses.select(*_WITNESSES))
        self._unfolded += len(tally.time_ms)
        if self._unfolded > max(_FEWEST_TO_FOLD, len(self._spellings[0][1])):
            self._fold()

    def save(self) -> SavedCounts:
        spellings, witnesses = self._fold()
        return SavedCounts(self.newest_ms, pack_table(spellings), pack_table(witnesses))

    def suggestions(self) -> pl.DataFrame:
        """The public queries as of the last `save`, each in its most usual spelling."""
        public = self._spellings[0][1].filter("public").sort("weight", "text", descending=[True, False])
        return public.group_by("key").agg(pl.col("text").first(), pl.col("weight").sum()).drop("key")

    def _fold(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        recent, public = pl.col("arrived_ms") >= self._oldest_ms, pl.col("public")
        witnesses = pl.concat(self._witnesses).filter(recent).group_by("key", "witness").max()
        vouched = witnesses.group_by("key").len().filter(pl.col("len") >= MIN_VISITORS)["key"]
        spellings = (
            pl.concat(
                table.with_columns(pl.col("weight") * faded(self.newest_ms - time_ms))
                for time_ms, table in self._spellings
            )
            .filter(pl.col("key") != "", public | recent)
            .group_by("key", "text")
            .agg(pl.col("weight").sum(), public.any(), pl.col("arrived_ms").max())
            .with_columns(public.any().over("key") | pl.col("key").is_in(vouched.implode()))
        )
        private = spellings.filter(~public).top_k(self._most, by=["arrived_ms", "weight"])
        spellings = pl.concat([spellings.filter(public).top_k(self._most, by="weight"), private])
        witnesses = witnesses.join(private, on="key", how="semi")
        self._spellings, self._witnesses, self._unfolded = [(self.newest_ms, spellings)], [witnesses], 0
        return spellings, witnesses
