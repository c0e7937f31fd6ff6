"""Cuts the log behind the newest base.

Whoever starts from then on starts from that base. A live shard that has yet to read what was cut loads it too.
"""

import msgspec

from liverank.errors import InputError
from liverank.kafka.bases import checked_log_starts, read_base
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import read_runs


class Trimmed(msgspec.Struct):
    generation: int
    deleted: int  # records
    kept: int


async def trim_log(graph: KafkaGraph) -> Trimmed:
    base = (await read_runs(graph)).finished
    if base is None:
        raise InputError("the log is the only copy of this graph until there is a base: run `liverank batch run` first")
    cut, starts = base.started.cut, await checked_log_starts(graph, base)
    behind = [number for number, start in enumerate(starts) if start < cut[number]]
    for number in behind:  # the base is about to be the only copy, so see that it can be read
        async for _ in read_base(graph, base, [number]):
            pass
    await graph.kafka.delete_before(graph.topics.log, [end * (number in behind) for number, end in enumerate(cut)])
    deleted = sum(cut[number] - starts[number] for number in behind)
    return Trimmed(base.generation, deleted, sum(await graph.log_ends()) - sum(starts) - deleted)
