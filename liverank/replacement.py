"""The changes that make a service's graph equal another, worked out one partition of the service at a time.

LINK and UNLINK ignore time, so they apply whatever versions the service remembers. A REPLACE or REMOVE is sent only to
drop a declaration or to record a newer version. It carries the later of the two sides' times, so it is never too old,
and it never makes a later file too old, as the present time would.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from liverank.arrays import Ids, Longs, Mask, rows_by_group
from liverank.graph.admission import Versions
from liverank.graph.changes import DECLARE, LINK, LISTED, REMOVE, REPLACE, UNLINK, Changes
from liverank.graph.shard import SavedShard

_LINKS_AT_ONCE = 250_000
_NO_VERSION = -1
_ENDS = ["source", "target"]
_WEIGHT, _OLD_WEIGHT, _ACTION = pl.col("weight"), pl.col("weight_old"), pl.col("action")


@dataclass
class LinkCounts:
    added: int = 0
    removed: int = 0
    reweighted: int = 0
    unchanged: int = 0


class _Side:
    """One of the two graphs."""

    def __init__(self, shard: SavedShard, versions: Versions) -> None:
        self.shard, self.versions = shard, versions
        self._starts = np.cumsum(shard.out_count, dtype=np.int64) - shard.out_count

    def links(self, pages: Longs) -> pl.DataFrame:
        shard, counts = self.shard, self.shard.out_count[pages]
        at = np.repeat(self._starts[pages] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        weight = shard.link_weight[at] if len(shard.link_weight) else np.ones(len(at))
        source, target = np.repeat(shard.ids[pages], counts), shard.ids[shard.link_target[at]]
        return pl.DataFrame({"source": source, "target": target, "weight": weight})

    def pages(self, partition: int, partitions: int) -> pl.DataFrame:
        """Those that are declared or have a version."""
        declared = pl.DataFrame({"source": self.shard.ids[self.shard.declared != 0]}).with_columns(declared=True)
        versions = pl.DataFrame({"source": self.versions.ids, "time_ms": self.versions.time_ms})
        declared, versions = (rows.filter(pl.col("source") % partitions == partition) for rows in (declared, versions))
        return declared.join(versions, on="source", how="full", coalesce=True)

    def existing(self) -> Ids:
        exists: Mask = (self.shard.out_count > 0) | (self.shard.declared != 0)
        exists[self.shard.link_target] = True
        return self.shard.ids[exists]


class Replacement:
    def __init__(self, wanted: SavedShard, versions: Versions, partitions: int) -> None:
        self._new, self._partitions = _Side(wanted, versions), partitions
        self._old_pages = pl.Series(dtype=pl.UInt64)
        self.links = LinkCounts()

    def changes(self, partition: int, held: SavedShard, versions: Versions) -> Iterator[Changes]:
        """For a partition that holds this. Each page's rows stay together."""
        old, new = _Side(held, versions), self._new
        self._old_pages = self._old_pages.append(pl.Series(old.existing())).unique()
        heads = _heads(new.pages(partition, self._partitions), old.pages(partition, self._partitions))
        own = np.flatnonzero(new.shard.ids % np.uint64(self._partitions) == partition)
        count = 1 + max(int(new.shard.out_count[own].sum()), len(held.link_target)) // _LINKS_AT_ONCE
        pieces = (_pieces(ids, count) for ids in (new.shard.ids[own], held.ids, heads["source"].to_numpy()))
        for new_pages, old_pages, head_rows in zip(*pieces, strict=True):
            rows = self._rows(new.links(own[new_pages]), old.links(old_pages), heads[head_rows])
            if rows.height:
                yield Changes._make(rows[column].to_numpy(writable=True) for column in Changes._fields)

    def pages(self, seeds: Ids) -> tuple[Ids, Ids, int]:
        """After the last partition: those added, those removed, and how many stay. Seeds are always there."""
        old, new = (
            pl.concat([ids, pl.Series(seeds)]).unique() for ids in (self._old_pages, pl.Series(self._new.existing()))
        )
        added, removed = new.filter(~new.is_in(old.implode())), old.filter(~old.is_in(new.implode()))
        return added.sort().to_numpy(), removed.sort().to_numpy(), len(new) - len(added)

    def _rows(self, new: pl.DataFrame, old: pl.DataFrame, heads: pl.DataFrame) -> pl.DataFrame:
        links = new.join(old, on=_ENDS, how="full", coalesce=True, suffix="_old")
        differs = _WEIGHT.ne_missing(_OLD_WEIGHT)
        self.links.added += links["weight_old"].null_count()
        self.links.removed += links["weight"].null_count()
        self.links.reweighted += links.filter(_WEIGHT != _OLD_WEIGHT).height
        self.links.unchanged += links.filter(~differs).height
        cleared = heads.filter(_ACTION != DECLARE).select("source", "action", "time_ms")
        links = links.join(cleared, on="source", how="left")
        links = links.filter(pl.when(_ACTION.is_null()).then(differs).otherwise(_WEIGHT.is_not_null()))
        action = pl.when(_ACTION == REPLACE).then(LISTED).when(_WEIGHT.is_null()).then(UNLINK).otherwise(LINK)
        links = links.with_columns(_WEIGHT.fill_null(1.0), pl.col("time_ms").fill_null(0), action=action.cast(pl.UInt8))
        return pl.concat([heads, links.select(heads.columns)]).sort("source", maintain_order=True)


def _heads(new: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """The rows that set pages' declarations and versions."""
    pages = new.join(old, on="source", how="full", coalesce=True, suffix="_old")
    is_declared, was_declared = (pl.col(name).fill_null(False) for name in ("declared", "declared_old"))
    time_ms, old_time_ms = (pl.col(name).fill_null(_NO_VERSION) for name in ("time_ms", "time_ms_old"))
    action = (
        pl.when((time_ms > old_time_ms) | (was_declared & ~is_declared))
        .then(pl.when(is_declared).then(REPLACE).otherwise(REMOVE))
        .when(is_declared & ~was_declared)
        .then(DECLARE)
    )
    rows = {"target": pl.col("source"), "weight": pl.lit(1.0), "time_ms": pl.max_horizontal(time_ms, old_time_ms, 0)}
    return pages.select(action.cast(pl.UInt8).alias("action"), "source", **rows).drop_nulls("action")


def _pieces(ids: Ids, count: int) -> Iterable[Longs]:
    """The rows of each of `count` pieces. The low bits of an id are taken: they choose its partition."""
    return rows_by_group((ids >> np.uint64(32)) % np.uint64(count), count)
