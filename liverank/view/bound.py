"""How far the live view can be off, from its tables' headers. docs/model.md derives it."""

from collections.abc import Sequence

from liverank.graph.model import WORST_BOUND, error_bound
from liverank.view.layout import LiveHeader


def bounded_offsets(headers: Sequence[LiveHeader]) -> list[int]:
    """For each partition, how much of its log is in the graph that `live_bound` refers to."""
    newest = _newest(headers)
    return [newest[header.epoch].offsets[number] for number, header in enumerate(headers)]


def _newest(headers: Sequence[LiveHeader]) -> dict[int, LiveHeader]:
    """The latest word of each shard, by its epoch."""
    return {header.epoch: header for header in sorted(headers, key=lambda header: header.sequence)}


def live_bound(headers: Sequence[LiveHeader], damping: float) -> float:
    """Holds for any mix of older and newer headers. It says nothing while a shard's tables are changing hands."""
    shards = _newest(headers)
    residual = drift = 0.0
    for shard in shards.values():
        own = [headers[number] for number in shard.members]
        if any(header.epoch != shard.epoch for header in own):
            return WORST_BOUND
        residual += shard.residual + _in_flight(shard, shards)
        drift += shard.drift + (shard.moved - min(header.moved for header in own))
    return error_bound(residual, sum(header.summary.total for header in headers), damping, drift)


def _in_flight(receiver: LiveHeader, shards: dict[int, LiveHeader]) -> float:
    """The most by which the vectors that a shard holds differ from those that the others have sent it."""
    held = receiver.exchanged.held
    difference = sum(abs(size) for epoch, (_, size) in held.items() if epoch not in shards)
    for epoch, sender in shards.items():
        if epoch in held:
            difference += abs(sum(sender.exchanged.sent[number] for number in receiver.members) - held[epoch][0])
        elif sender is not receiver:
            difference += sum(abs(sender.exchanged.sent_size[number]) for number in receiver.members)
    return difference
