"""What if, on the last survey: pushes the change of rank through as much of the link index as a budget allows.

A shard holds only the change, with references for ids. A page whose links have not been read gathers what reaches it,
and passes that on once they are. The buckets where most has gathered are read first. What is still held at the end is
a residual like any other, so it goes into the bound.
"""

import asyncio
from collections.abc import Sequence

import numpy as np

from liverank.arrays import Floats, Ids, joined
from liverank.edits import NOISE, Edits, Pair, push_through
from liverank.errors import InputError
from liverank.graph.changes import Changes
from liverank.graph.model import WORST_BOUND, Model, error_bound
from liverank.graph.shard import Shard
from liverank.levels import declarations
from liverank.moves import Moves, biggest_rows, moves_of
from liverank.survey.layout import LINK, MAX_MOVERS, PAGE, Rows, cells_and_places, references, unpack_rows
from serving.answers import WhatIf
from serving.missing import MissingError
from serving.survey.index import LevelReader

_MOST_CELLS = 1_024
_MOST_LINKS = 2_000_000
_ROUNDS = 8
_NEW_CELL = 2**31  # for pages that the edits bring into being
_ROUNDING = 2.0**-30  # of the total: what the rounding of published ranks may add to their residual


class Trial:
    def __init__(self, reader: LevelReader, edits: Edits) -> None:
        if not reader.kept:
            raise MissingError("no links are kept for this graph: see `liverank keep`")
        self._reader, self._edits, self._damping = reader, edits, reader.survey.pointer.damping
        self._shard = Shard(Model(self._damping))
        self._shard.graph = self._shard.graph._replace(restart=0.0)
        self._cells = reader.partitions << reader.index.bits
        self._budget = max(1, min(_MOST_CELLS, _MOST_LINKS * self._cells // max(reader.index.links, 1)))
        self._loaded: list[int] = []
        self._too_long: Ids = np.zeros(0, np.uint64)  # pages with more out-links than are kept
        self._new_names: list[bytes] = []

    async def outcome(self, limit: int) -> WhatIf:
        reader, refs, ends = self._reader, *await self._find_ends()
        new_links, is_page = await asyncio.to_thread(self._disturb, refs, ends)
        left = await self._spread()
        total = reader.now.total + float(self._shard.slots.rank.sum())
        moves = await self._moves(refs[~is_page], total, limit)
        old = reader.now.total * (reader.now.error_bound * (1 - self._damping) / 2 + _ROUNDING)
        bound = error_bound(old + left, total, self._damping) if total > 0 else WORST_BOUND
        about = reader.about(max(bound, reader.now.error_bound))
        return WhatIf(moves.gainers, moves.losers, new_links, **about)

    async def _find_ends(self) -> tuple[Ids, Rows]:
        """The references and rows of the pages that the edits name. A new page has a row of zeros."""
        reader, names = self._reader, self._edits.names()
        ends, cells, places = np.zeros(len(names), PAGE), *np.full((2, len(names)), _NEW_CELL)
        sources = {source for source, _ in self._edits.link + self._edits.unlink}
        for at, (name, page) in enumerate(zip(names, await reader.find(names), strict=True)):
            if page is None or not page.row["position"]:
                places[at] = len(self._new_names)
                self._new_names.append(name.encode())
            elif name in sources and page.row["out_count"] > reader.kept:
                raise InputError(f"{name!r} has more out-links than the {reader.kept:,} that are kept")
            else:
                ends[at], cells[at], places[at] = page.row, page.cell, page.place
        await self._load(np.setdiff1d(cells, _NEW_CELL).tolist())
        return references(cells, places), ends

    def _disturb(self, refs: Ids, ends: Rows) -> tuple[int, Rows]:
        """Leaves the edits' effect in the residuals. Returns how many links are new, and which ends are pages after."""
        shard, pointer = self._shard, self._reader.survey.pointer
        shard.apply(declarations(refs))  # or else the shard would end a page on losing the last link that it knows
        slots = shard.slots_of(refs)
        unseen_links = ends["in_count"] - shard.slots.in_count[slots] + (ends["out_count"] > self._reader.kept)
        shard.slots.rank[slots] = ends["rank"]
        new_links = self._edits.apply(shard, dict(zip(self._edits.names(), refs.tolist(), strict=True)).__getitem__)
        shard.slots.rank[slots] = 0
        is_page = ends["declared"] | (unseen_links + shard.slots.in_count[slots] + shard.slots.out_count[slots] > 0)
        restart = np.where(ends["position"], ends["restart"], pointer.restart)
        shard.slots.residual[slots] += restart * is_page - ends["restart"]
        return new_links, is_page

    async def _spread(self) -> float:
        """Returns the L1 norm of what has not been passed on."""
        if self._cells <= self._budget:
            await self._load(sorted(set(range(self._cells)) - set(self._loaded)))
        for round_ in range(_ROUNDS + 1):
            left = await asyncio.to_thread(push_through, self._shard, np.inf)
            cells, held = self._held()
            wanted = np.bincount(cells, held)
            wanted[[cell for cell in self._loaded if cell < len(wanted)]] = 0
            best = np.argsort(-wanted)[: -(-self._budget // _ROUNDS)]
            if round_ == _ROUNDS or not wanted.any():
                break
            await self._load(best[wanted[best] > 0].tolist())
        return left + self._damping * float(held.sum())

    def _held(self) -> tuple[Rows, Floats]:
        """The cell of each page that cannot pass its change on, and the size of that change."""
        refs = self._shard.ids
        cells = cells_and_places(refs)[0]
        slots = np.flatnonzero(~np.isin(cells, [*self._loaded, _NEW_CELL]) | np.isin(refs, self._too_long))
        return cells[slots], np.abs(self._shard.slots.rank[slots])

    async def _load(self, cells: list[int]) -> None:
        await self._reader.read_pages(cells)
        if packed := await self._reader.cells("o", cells):
            await asyncio.to_thread(lambda: self._shard.apply(joined([self._links(*each) for each in packed.items()])))
        self._loaded += cells

    def _links(self, cell: int, packed: bytes) -> Changes:
        counts, links = self._reader.pages[cell]["out_count"], unpack_rows(packed, LINK)
        refs, listed = self._references(cell), self._reader.listed(counts)
        self._too_long = np.append(self._too_long, refs[counts > listed])
        whole = np.repeat(counts == listed, listed)
        return Changes.links(np.repeat(refs, listed)[whole], links["ref"][whole], links["weight"][whole])

    def _references(self, cell: int) -> Ids:
        count = len(self._new_names) if cell == _NEW_CELL else len(self._reader.pages[cell])
        return references(np.full(count, cell), np.arange(count))

    async def _moves(self, gone: Ids, total: float, limit: int) -> Moves:
        """Of the pages that were read, those that the change reached most, and the best, which any new total moves."""
        reader, shard = self._reader, self._shard
        reached = shard.ids[np.argsort(-np.abs(shard.slots.rank[: len(shard.ids)]))[: 2 * MAX_MOVERS]]
        best = [np.frombuffer(packed, np.uint64)[:limit] for packed in await reader.from_each_partition("best")]
        await reader.read_pages(np.setdiff1d(cells_and_places(np.concatenate([reached, *best]))[0], _NEW_CELL).tolist())
        rows = np.concatenate([np.zeros(len(self._new_names), PAGE), *reader.pages.values()])
        refs, new = (
            np.concatenate([self._references(cell) for cell in (_NEW_CELL, *reader.pages)]),
            len(self._new_names),
        )
        slots = shard.slots_of(refs)
        before = np.where(rows["position"], rows["rank"] / reader.now.total, np.nan)
        is_page = ((rows["position"] > 0) | (np.arange(len(rows)) < new)) & ~np.isin(refs, gone)
        after = np.where(is_page, np.maximum(rows["rank"] + shard.slots.rank[slots], 0) / (total or 1), np.nan)
        chosen = np.sort(biggest_rows(before, after, limit, NOISE * before))
        names = [self._new_names[row] for row in chosen[chosen < new]] + await reader.names(
            rows["id"][chosen[chosen >= new]]
        )
        return Moves.biggest(moves_of(names, before[chosen], after[chosen]), limit)


async def try_edits(reader: LevelReader, link: Sequence[Pair], unlink: Sequence[Pair], limit: int) -> WhatIf:
    return await Trial(reader, Edits.at(reader.level, link, unlink)).outcome(limit)
