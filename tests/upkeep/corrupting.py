"""Runs a `liverank` command that corrupts its live shard in the way that the file in CORRUPTION names, once."""

import os
from pathlib import Path

import numpy as np

from liverank.graph.changes import Changes
from liverank_cli.main import main
from stream.messages import Update
from stream.rank_loop import RankLoop


def rank(live):
    """A page's rank changes, and its residual does not show it."""
    live.shard.slots.rank[live.shard.pages()[0]] += 50


def link(live):
    """A heavy self-link that the log never had, with all the figures true to it."""
    page = live.shard.ids[[live.shard.slots.out_count.argmax()]]
    live.shard.apply(Changes.links(page, page, np.array([99.0])))


def inflow(live):
    """A wrong value from another worker, for a page that it gives nothing: no later update replaces it."""
    (held,) = live._peers.inflows.values()
    page = np.setdiff1d(live.shard.ids[live.shard.pages()], held._index.keys[held._present[: held._index.size]])[:1]
    size = held.size
    held.apply(Update(held.sender, (), held.sequence, held.log_offsets, held.received, False, page, np.array([50.0])))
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
