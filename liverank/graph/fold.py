"""Applies changes to a shard's links and keeps its residuals true.

All of a page's rows are applied in one visit: take back what it gives, edit its links, give again. That costs its
out-degree once for each call, however many rows it has. Rows of different pages commute.
"""

from typing import NamedTuple

import numpy as np

from liverank.arrays import Bytes, Floats, Ints, Longs, Mask
from liverank.graph.changes import DECLARE, LINK, LISTED, REMOVE, REPLACE, UNLINK
from liverank.graph.slots import DECLARED, UNLISTED, Graph, Links, Slots, check_existence, pass_on, set_existence
from liverank.kernel import inlined, kernel


class Rows(NamedTuple):
    """Changes with slots in place of ids."""

    action: Bytes
    source: Ints
    target: Ints
    weight: Floats  # empty if every weight is 1


class Visits(NamedTuple):
    page: Ints  # each source once
    additions: Ints  # the most links that its rows can add
    end: Ints  # where its rows end in `order`
    order: Ints  # the rows, page by page


def plan_visits(slots: Slots, rows: Rows) -> Visits:
    visits = Visits._make(np.zeros(len(rows.action), np.int32) for _ in Visits._fields)
    count = 0
    if len(rows.source) >= len(slots.scratch):  # the links will then stand in the order in which sweeps read them
        count = len(pages := np.flatnonzero(np.bincount(rows.source)))
        visits.page[:count], slots.scratch[pages] = pages, np.arange(1, count + 1)
    count = _group_rows(slots.scratch, rows, visits, count)
    return Visits(visits.page[:count], visits.additions[:count], visits.end[:count], visits.order)


@kernel
def _group_rows(scratch: Ints, rows: Rows, visits: Visits, count: int) -> int:
    """A counting sort that touches only the pages that have rows, `count` of which are listed. Returns their number."""
    for row, page in enumerate(rows.source):
        if scratch[page] == 0:
            visits.page[count] = page
            count += 1
            scratch[page] = count
        visits.end[scratch[page] - 1] += 1
        visits.additions[scratch[page] - 1] += rows.action[row] == LINK or rows.action[row] == LISTED
    start = 0
    for visit in range(count):
        scratch[visits.page[visit]] = start
        start += visits.end[visit]
        visits.end[visit] = start
    for row, page in enumerate(rows.source):
        visits.order[scratch[page]] = row
        scratch[page] += 1
    for visit in range(count):
        scratch[visits.page[visit]] = 0
    return count


@inlined
def _new_room(slots: Slots, slot: int, additions: int) -> int:
    """The room that a page's links must move to, or 0 if they can stay."""
    needed = slots.out_count[slot] + additions
    return 0 if needed <= slots.out_room[slot] else needed + slots.out_count[slot] // 2


@kernel
def room_needed(slots: Slots, visits: Visits) -> int:
    room = 0
    for visit, page in enumerate(visits.page):
        room += _new_room(slots, page, visits.additions[visit])
    return room


@inlined
def _move_links(slots: Slots, slot: int, old: Links, new: Links, start: int) -> None:
    for offset in range(slots.out_count[slot]):
        new.target[start + offset] = old.target[slots.out_start[slot] + offset]
        if len(old.weight):
            new.weight[start + offset] = old.weight[slots.out_start[slot] + offset]


@kernel
def pack_links(slots: Slots, pages: Longs, old: Links, new: Links) -> None:
    """Copies these pages' links one after another."""
    start = 0
    for page in pages:
        _move_links(slots, page, old, new, start)
        start += slots.out_count[page]


@kernel
def install(graph: Graph, pages: Ints, rank: Floats, out_count: Ints, free: int) -> None:
    """Gives pages their first ranks and links, which stand one after another from `free` on."""
    slots = graph.slots
    for page in pages:
        set_existence(graph, page, True)
    for place, page in enumerate(pages):
        count = out_count[place]
        if count:
            slots.out_start[page], slots.out_count[page], slots.out_room[page] = free, count, count
            for link in range(free, free + count):
                slots.in_count[graph.links.target[link]] += 1
            free += count
            _close(graph, page)
        if rank[place] > 0:
            slots.rank[page] = rank[place]
            slots.residual[page] -= rank[place]
            pass_on(graph, page, rank[place])


@kernel
def fold(graph: Graph, rows: Rows, visits: Visits, free: int, is_new: Mask) -> int:
    """Applies the rows, given `room_needed` from `free` on in the links. Returns the change in their number.

    A row `is_new` if it made a link that was not there before its event.
    """
    slots, added = graph.slots, 0
    for visit, page in enumerate(visits.page):
        room = _new_room(slots, page, visits.additions[visit])
        if room:
            _move_links(slots, page, graph.links, graph.links, free)
            slots.out_start[page], slots.out_room[page] = free, room
            free += room
        added -= slots.out_count[page]
        pass_on(graph, page, -slots.rank[page])
        _open(graph, page)
        replacing = False
        for row in visits.order[visits.end[visit - 1] if visit else 0 : visits.end[visit]]:
            if replacing and rows.action[row] != LISTED:
                _drop_unlisted(graph, page)
            replacing = rows.action[row] == REPLACE or (replacing and rows.action[row] == LISTED)
            weight = rows.weight[row] if len(rows.weight) else 1.0
            is_new[row] = _apply(graph, page, rows.action[row], rows.target[row], weight)
        if replacing:
            _drop_unlisted(graph, page)
        _close(graph, page)
        pass_on(graph, page, slots.rank[page])
        added += slots.out_count[page]
    return added


@inlined
def _open(graph: Graph, page: int) -> None:
    """Notes in each target's scratch its place, from 1, among the page's links."""
    slots = graph.slots
    for offset in range(slots.out_count[page]):
        slots.scratch[graph.links.target[slots.out_start[page] + offset]] = offset + 1


@inlined
def _close(graph: Graph, page: int) -> None:
    slots, links = graph.slots, graph.links
    out_weight = self_weight = 0.0
    for link in range(slots.out_start[page], slots.out_start[page] + slots.out_count[page]):
        slots.scratch[links.target[link]] = 0
        weight = links.weight[link] if len(links.weight) else 1.0
        out_weight += abs(weight)
        if links.target[link] == page:
            self_weight = weight
    returned = graph.damping * (self_weight / out_weight) if self_weight > 0 else 0.0
    slots.out_weight[page], slots.echo[page] = out_weight, returned / (1 - returned)
    check_existence(graph, page)


@inlined
def _apply(graph: Graph, page: int, action: int, target: int, weight: float) -> bool:
    slots = graph.slots
    if action == LINK or action == LISTED:  # noqa: SIM109 - a tuple of mixed integer types does not compile
        return _link(graph, page, target, weight)
    if action == UNLINK:
        if slots.scratch[target]:
            _unlink(graph, page, target)
        return False
    slots.flags[page] |= DECLARED
    if action != DECLARE:
        for link in range(slots.out_start[page], slots.out_start[page] + slots.out_count[page]):
            slots.flags[graph.links.target[link]] |= UNLISTED
    if action == REMOVE:
        slots.flags[page] ^= DECLARED
        _drop_unlisted(graph, page)
    return False


@inlined
def _drop_unlisted(graph: Graph, page: int) -> None:
    slots = graph.slots
    for link in range(slots.out_start[page] + slots.out_count[page] - 1, slots.out_start[page] - 1, -1):
        target = graph.links.target[link]
        if slots.flags[target] & UNLISTED:
            slots.flags[target] ^= UNLISTED
            _unlink(graph, page, np.int32(target))  # type: ignore[arg-type]


@inlined
def _link(graph: Graph, page: int, target: int, weight: float) -> bool:
    slots, links = graph.slots, graph.links
    is_new = slots.scratch[target] == 0
    if is_new:
        links.target[slots.out_start[page] + slots.out_count[page]] = target
        slots.out_count[page] += 1
        slots.scratch[target] = slots.out_count[page]
        slots.in_count[target] += 1
        check_existence(graph, target)
    elif slots.flags[target] & UNLISTED:
        slots.flags[target] ^= UNLISTED
    if len(links.weight):
        links.weight[slots.out_start[page] + slots.scratch[target] - 1] = weight
    return bool(is_new)


@inlined
def _unlink(graph: Graph, page: int, target: int) -> None:
    """Fills the link's place with the page's last link."""
    slots, links = graph.slots, graph.links
    slots.out_count[page] -= 1
    place, last = slots.out_start[page] + slots.scratch[target] - 1, slots.out_start[page] + slots.out_count[page]
    links.target[place] = links.target[last]
    if len(links.weight):
        links.weight[place] = links.weight[last]
    slots.scratch[links.target[place]] = slots.scratch[target]
    slots.scratch[target] = 0
    slots.in_count[target] -= 1
    check_existence(graph, target)
