"""Runs a `liverank` command that corrupts its live shard in the way that the file in CORRUPTION names, once."""

import os
from pathlib import Path

import numpy as np

from liverank.graph.changes import Changes
from liverank_cli.main import main
from stream.rank_loop import RankLoop


def rank(live):
    """A page's rank changes, and its residual does not show it."""
    live.shard.slots.rank[live.shard.pages()[0]] += 50


def link(live):
    """A link that the log never had, with all the figures true to it."""
    source, target = live.shard.ids[live.shard.pages()[:2]].reshape(2, 1)
    live.shard.apply(Changes.links(source, target, np.array([99.0])))


def inflow(live):
    """A wrong value from another worker, which nothing within this one contradicts."""
    (held,) = live._peers.inflows.values()
    entries = np.flatnonzero(held._present)[:1].astype(np.int32)
    size = held.size
    held._set(entries, np.array([50.0]))
    held.size = size


async def take_turn(loop, arrived, real=RankLoop.take_turn):
    if (order := Path(os.environ["CORRUPTION"])).exists():
        {"rank": rank, "link": link, "inflow": inflow}[order.read_text()](loop.shard)
        loop.shard.shard.graph.marks.moved[:] = 1
        loop.shard.touch()
        order.unlink()
    await real(loop, arrived)


if __name__ == "__main__":
    RankLoop.take_turn = take_turn
    main()
