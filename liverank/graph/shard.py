"""Some partitions' pages, their out-links and their ranks. Every driver folds changes into this and computes on it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Floats, Ids, Ints, Longs, Mask, grown, joined
from liverank.gathering import gathered
from liverank.graph import fold
from liverank.graph.changes import Changes
from liverank.graph.index import Index
from liverank.graph.lanes import Lanes
from liverank.graph.model import Model
from liverank.graph.slots import BLOCK, DECLARED, EXISTS, OWN, SEED, Links, Marks, Slots, empty_graph
from liverank.names import page_ids

_FOLDED_SHARE = 4  # at least this part of the links so far
_ROWS_AT_ONCE = 2**16  # links, or pages


class SavedShard(NamedTuple):
    """Pages with their links, one page after another, and the other pages that those lead to. Stored in bases."""

    ids: Ids
    rank: Floats  # 0 for those other pages
    declared: Bytes
    out_count: Ints
    link_target: Ints  # a position in `ids`
    link_weight: Floats  # empty if every weight is 1


class LinkRows(NamedTuple):
    source: Ints  # positions in some list of pages or sites
    target: Ints
    weight: Floats  # negated for nofollow


def link_rows(saved: SavedShard) -> Iterator[LinkRows]:
    """A shard's links, so few at a time that working on them takes little memory. A page's stay together."""
    starts = np.concatenate(([0], np.cumsum(saved.out_count, dtype=np.int64)))
    by_links = np.searchsorted(starts, np.arange(0, starts[-1], _ROWS_AT_ONCE))
    edges = np.union1d(by_links, np.arange(0, len(saved.ids), _ROWS_AT_ONCE)).tolist()
    for first, last in zip(edges, [*edges[1:], len(saved.ids)], strict=False):
        source = np.repeat(np.arange(first, last, dtype=np.int32), saved.out_count[first:last])
        span = slice(starts[first], starts[last])
        weight = saved.link_weight[span] if len(saved.link_weight) else np.ones(len(source))
        yield LinkRows(source, saved.link_target[span], weight)


class Shard:
    def __init__(self, model: Model, held: int | Collection[int] = 0, partitions: int = 1) -> None:
        """Links between the partitions that one shard holds need no messages, and no slot but their target's."""
        self.held = (held,) if isinstance(held, int) else tuple(sorted(held))
        self.partitions = partitions
        self._is_held = np.isin(np.arange(partitions), self.held)
        self.graph = empty_graph(model.damping, 0.0 if model.seeds else 1.0)
        self.link_count = 0
        self._index = Index()
        self._links_used = 0
        self._plant_seeds(model)

    @property
    def ids(self) -> Ids:
        return self._index.keys

    @property
    def slots(self) -> Slots:
        return self.graph.slots

    def slots_of(self, ids: Ids) -> Ints:
        """Gives new ids a slot, which may replace `graph`."""
        known = self._index.size
        slots = self._index.numbers(ids)
        if self._index.size > known:
            self._make_slots(self._index.size)
            self.slots.flags[known : self._index.size] = OWN * self._owns(self.ids[known:])
        return slots

    def pages(self, partition: int | None = None) -> Longs:
        """The slots of the own pages that exist, or of those in one partition."""
        pages = np.flatnonzero(self._is_page())
        return pages if partition is None else pages[self.ids[pages] % np.uint64(self.partitions) == partition]

    def page_count(self) -> int:
        return int(np.count_nonzero(self._is_page()))

    def foreign_targets(self) -> Longs:
        """The slots of other partitions' pages that links here lead to."""
        return np.flatnonzero(self.slots.flags & (OWN | EXISTS) == EXISTS)

    def restart_weights(self) -> Floats:
        weights: Floats = np.multiply(self._is_page(), self.graph.restart)
        weights[: len(self._seed_weights)] = self._seed_weights
        return weights

    def apply(self, changes: Changes) -> Mask:
        """Folds in changes whose sources are all held here. Returns which rows made a new link."""
        return self._fold([self._rows_of(changes)])

    def apply_all(self, parts: Iterable[Changes]) -> None:
        """Each fold goes through the links of the pages that it touches, so folds are made to grow with the shard."""
        numbered = map(self._rows_of, parts)
        for group in gathered(numbered, lambda rows: len(rows.action), lambda: self.link_count // _FOLDED_SHARE):
            self._fold(group)

    def recompute_residuals(self) -> None:
        """Works the residuals out afresh from the ranks, as if nothing had been sent or received."""
        Lanes(self.graph, self.restart_weights()).recompute()

    def save(self, partition: int | None = None) -> SavedShard:
        """All that is held, or one partition."""
        pages, is_page = self.pages(partition), np.zeros(len(self.ids), np.bool_)
        links = self._packed_links(pages, int(self.slots.out_count[pages].sum()))
        is_page[pages] = True
        is_kept = is_page.copy()
        is_kept[links.target] = True
        kept, position = np.flatnonzero(is_kept), np.cumsum(is_kept, dtype=np.int32) - 1
        slots, is_page = self.slots, is_page[kept]
        return SavedShard(
            self.ids[kept],
            slots.rank[kept] * is_page,
            ((slots.flags[kept] & DECLARED != 0) & is_page).view(np.uint8),
            slots.out_count[kept] * is_page,
            position[links.target],
            links.weight,
        )

    def load(self, saved: SavedShard) -> None:
        """Adds partitions that have had no links or ranks here so far.

        Pages that owe their existence to other partitions keep their ranks, until `push.check_all` runs once those
        partitions have been heard.
        """
        slots, count = self.slots_of(saved.ids), len(saved.link_target)
        self.slots.flags[slots] |= saved.declared * np.uint8(DECLARED)
        if self._links_used + count > self._link_room:
            self._repack(count)
        self._allow_for(saved.link_weight)
        links, place = self.graph.links, slice(self._links_used, self._links_used + count)
        links.target[place] = slots[saved.link_target]
        if len(links.weight):
            links.weight[place] = saved.link_weight if len(saved.link_weight) else 1
        fold.install(self.graph, slots, saved.rank, saved.out_count, self._links_used)
        self._links_used += count
        self.link_count += count

    @property
    def _link_room(self) -> int:
        return len(self.graph.links.target)

    def _owns(self, ids: Ids) -> Mask:
        owned: Mask = self._is_held[ids % np.uint64(self.partitions)]
        return owned

    def _is_page(self) -> Mask:
        is_page: Mask = self.slots.flags & (OWN | EXISTS) == OWN | EXISTS
        return is_page

    def _plant_seeds(self, model: Model) -> None:
        """Seeds take the first slots."""
        ids = page_ids([name.encode() for name in model.seeds])
        own = self._owns(ids)
        self._seed_weights: Floats = np.array(list(model.seeds.values()), np.float64)[own]
        slots = self.slots_of(ids[own])
        self.slots.flags[slots] |= SEED | EXISTS
        if len(slots):
            self.recompute_residuals()

    def _make_slots(self, count: int) -> None:
        if count > len(self.slots.rank):
            blocks = (count + count // 16) // BLOCK + 1
            slots = Slots._make(grown(column, blocks * BLOCK) for column in self.slots)
            marks = Marks._make(grown(column, blocks) for column in self.graph.marks)
            self.graph = self.graph._replace(slots=slots, marks=marks)

    def _rows_of(self, changes: Changes) -> fold.Rows:
        weight = changes.weight if (changes.weight != 1).any() else np.zeros(0)
        return fold.Rows(changes.action, self.slots_of(changes.source), self.slots_of(changes.target), weight)

    def _fold(self, parts: list[fold.Rows]) -> Mask:
        """Empties the list, to spare memory."""
        if any(len(part.weight) for part in parts):
            parts[:] = [part if len(part.weight) else part._replace(weight=np.ones(len(part.action))) for part in parts]
        rows = joined(parts)
        parts.clear()
        visits = fold.plan_visits(self.slots, rows)
        room = fold.room_needed(self.slots, visits)
        if self._links_used + room > self._link_room:
            self.slots.out_room[:] = self.slots.out_count
            self._repack(room := fold.room_needed(self.slots, visits))
        self._allow_for(rows.weight)
        is_new = np.empty(len(rows.action), np.bool_)
        self.link_count += fold.fold(self.graph, rows, visits, self._links_used, is_new)
        self._links_used += room
        return is_new

    def _allow_for(self, weights: Floats) -> None:
        if not len(self.graph.links.weight) and (weights != 1).any():
            self.graph = self.graph._replace(links=self.graph.links._replace(weight=np.ones(self._link_room)))

    def _repack(self, room: int) -> None:
        """Moves the links, without their gaps, to arrays with room for this many more."""
        slots = self.slots
        links = self._packed_links(np.flatnonzero(slots.out_count), (self.link_count + room) * 3 // 2)
        slots.out_room[:], slots.out_start[:] = slots.out_count, np.cumsum(slots.out_count) - slots.out_count
        self.graph = self.graph._replace(links=links)
        self._links_used = self.link_count

    def _packed_links(self, pages: Longs, length: int) -> Links:
        links = Links(np.empty(length, np.uint32), np.empty(length if len(self.graph.links.weight) else 0))
        fold.pack_links(self.slots, pages, self.graph.links, links)
        return links
