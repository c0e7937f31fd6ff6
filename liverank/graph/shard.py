"""One partition's pages, their out-links and their ranks. Every driver folds changes into this and computes on it."""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Floats, Ids, Ints, Longs, Mask, padded
from liverank.graph import fold, push
from liverank.graph.changes import Changes
from liverank.graph.index import Index
from liverank.graph.model import Model
from liverank.graph.slots import BLOCK, DECLARED, DISTURBED, EXISTS, OWN, SEED, Links, Marks, Slots, empty_graph
from liverank.names import page_ids


class SavedShard(NamedTuple):
    """The pages that exist or are linked to, and their links one page after another. Stored in bases."""

    ids: Ids
    rank: Floats
    declared: Bytes
    out_count: Ints
    link_target: Ints  # a position in `ids`
    link_weight: Floats  # empty if every weight is 1


class Shard:
    def __init__(self, model: Model, partition: int = 0, partitions: int = 1) -> None:
        self.partition, self.partitions = partition, partitions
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

    def pages(self) -> Longs:
        """The slots of the own pages that exist."""
        return np.flatnonzero(self._is_page())

    def foreign_targets(self) -> Longs:
        """The slots of other partitions' pages that links here lead to."""
        return np.flatnonzero(self.slots.flags & (OWN | EXISTS) == EXISTS)

    def restart_weights(self) -> Floats:
        weights = np.where(self._is_page(), self.graph.restart, 0.0)
        weights[: len(self._seed_weights)] = self._seed_weights
        return weights

    def apply(self, changes: Changes) -> Mask:
        """Folds in changes whose sources are all this partition's. Returns which rows made a new link."""
        source, target = self.slots_of(changes.source), self.slots_of(changes.target)
        rows = fold.Rows(changes.action, source, target, changes.weight, np.empty(len(source), np.bool_))
        visits = fold.plan_visits(self.slots, rows)
        room = fold.room_needed(self.slots, visits)
        if self._links_used + room > len(self.graph.links.target):
            room = self._repack(visits)
        if not len(self.graph.links.weight) and (changes.weight != 1).any():
            self.graph = self.graph._replace(links=self.graph.links._replace(weight=np.ones(self._link_room)))
        self.link_count += fold.fold(self.graph, rows, visits, self._links_used)
        self._links_used += room
        return rows.is_new

    def recompute_residuals(self) -> None:
        """Works the residuals out afresh from the ranks, as if nothing had been sent or received."""
        rank = self.slots.rank
        np.multiply(np.maximum(rank, 0), self._is_page(), out=rank)
        np.subtract(self.restart_weights(), rank, out=self.slots.residual)
        push.pass_on_all(self.graph)
        self.graph.marks.disturbed[:], self.graph.marks.moved[:] = DISTURBED, 1

    def save(self) -> SavedShard:
        kept = np.flatnonzero(self.slots.flags & EXISTS)
        position = np.zeros(len(self.slots.flags), np.int32)
        position[kept] = np.arange(len(kept))
        links, _ = self._packed_links(self.link_count)
        declared = self.slots.flags[kept] & DECLARED != 0
        return SavedShard(
            self.ids[kept],
            self.slots.rank[kept],
            declared.view(np.uint8),
            self.slots.out_count[kept],
            position[links.target],
            links.weight,
        )

    def load(self, saved: SavedShard) -> None:
        """Fills a new shard.

        Pages that owe their existence to other partitions keep their ranks, until `push.check_all` runs once those
        partitions have been heard.
        """
        slots = self.slots_of(saved.ids)
        self.slots.flags[slots] |= saved.declared * np.uint8(DECLARED) | np.uint8(EXISTS)
        weight = saved.link_weight if len(saved.link_weight) else None
        self.apply(Changes.links(np.repeat(saved.ids, saved.out_count), saved.ids[saved.link_target], weight))
        self.slots.rank[slots] = saved.rank
        self.recompute_residuals()

    @property
    def _link_room(self) -> int:
        return len(self.graph.links.target)

    def _owns(self, ids: Ids) -> Mask:
        owned: Mask = ids % np.uint64(self.partitions) == self.partition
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
        self.recompute_residuals()

    def _make_slots(self, count: int) -> None:
        if count > len(self.slots.rank):
            blocks = (count + count // 8) // BLOCK + 1
            slots = Slots._make(padded(column, blocks * BLOCK) for column in self.slots)
            marks = Marks._make(padded(column, blocks) for column in self.graph.marks)
            self.graph = self.graph._replace(slots=slots, marks=marks)

    def _repack(self, visits: fold.Visits) -> int:
        """Moves the links, without their gaps, to arrays with room for these visits. Returns that room."""
        self.slots.out_room[:] = self.slots.out_count
        room = fold.room_needed(self.slots, visits)
        links, self.slots.out_start[:] = self._packed_links((self.link_count + room) * 3 // 2)
        self.graph = self.graph._replace(links=links)
        self._links_used = self.link_count
        return room

    def _packed_links(self, length: int) -> tuple[Links, Longs]:
        links = Links(np.empty(length, np.uint32), np.empty(length if len(self.graph.links.weight) else 0))
        starts = np.cumsum(self.slots.out_count, dtype=np.int64) - self.slots.out_count
        fold.pack_links(self.slots, self.graph.links, links, starts)
        return links, starts
