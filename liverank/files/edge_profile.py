"""`--profile site` and `web` for edge lists, which know no redirects or canonicals but do have weights."""

from collections import Counter

import numpy as np
import polars as pl

from liverank.files.account import counted, skipped_note
from liverank.graph.changes import Batch, Changes
from liverank.web.domains import host_of
from liverank.web.profiles import Profile, keeps_host


def profiled(batches: list[Batch], profile: Profile) -> tuple[Batch, str]:
    """The links that count, and an account of the rest. A host was crawled if a link starts there."""
    ids, first = np.unique(np.concatenate([batch.ids for batch in batches]), return_index=True)
    all_names = [name for batch in batches for name in batch.names]
    names = [all_names[at] for at in first.tolist()]
    rows = pl.concat(pl.DataFrame(batch.changes._asdict()).select("source", "target", "weight") for batch in batches)
    hosts = [host_of(name.decode()) if name.startswith((b"http://", b"https://")) else "" for name in names]
    pages = pl.DataFrame({"id": ids, "host": hosts})
    crawled = {"", *pages.filter(np.isin(ids, rows["source"].unique().to_numpy()))["host"]}
    wanted = pages.filter([keeps_host(profile, host, crawled.__contains__) for host in hosts])
    others = rows.filter(pl.col("source") != pl.col("target"))
    inside = others.join(wanted, left_on="target", right_on="id", how="semi", maintain_order="left")
    links = inside.group_by("source", "target", maintain_order=True).max()
    changes = Changes.links(*(links[column].to_numpy(writable=True) for column in ("source", "target", "weight")))
    used = np.flatnonzero(np.isin(ids, changes.source) | np.isin(ids, changes.target))
    dropped = {
        "self-link": len(rows) - len(others),
        "link to a host that was not crawled|links to hosts that were not crawled": len(others) - len(inside),
        "repeat": len(inside) - len(links),
    }
    notes = [f"profile {profile}: {counted(len(links), 'link')} kept", skipped_note(Counter(dropped))]
    account = "; ".join(filter(None, notes))
    return Batch(changes, ids[used], [names[at] for at in used.tolist()]), account
