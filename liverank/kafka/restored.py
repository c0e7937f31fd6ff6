"""How a restored graph begins: with a base that no run wrote, and a signal to the workers that are already running."""

import numpy as np

from liverank.blocks import Errand, LogRecord, NamesBlock
from liverank.codec import encode
from liverank.errors import UnavailableError
from liverank.events import now_ms
from liverank.graph.changes import Origin
from liverank.graph.model import WORST_BOUND
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished, Started, read_runs
from liverank.names import Names
from liverank.partition import Partition
from liverank.traffic.blocks import VisitsBlock
from liverank.traffic.columns import Texts, Visits

# Blocks that change nothing. A worker that meets one loads that partition again.
_LOG_SIGNAL = encode(NamesBlock(Names.of(np.zeros(0, np.uint64), []), Errand(-1)))
_TRAFFIC_SIGNAL = encode(
    VisitsBlock(
        "restore",
        Origin(np.full(1, -1), np.zeros(1, np.int32)),  # before any offset, so it counts as seen
        Visits(np.zeros(1, np.int64), *[Texts.of([""])] * 4),
    )
)

RESTORED_EDITION = 0  # of the names: past that of a new graph, and before that of any run which follows
_TRIES = 10


def awaits_restored_base(partition: Partition, records: list[LogRecord]) -> bool:
    return partition.names.edition < RESTORED_EDITION and any(record.value == _LOG_SIGNAL for record in records)


def is_traffic_signal(record: LogRecord) -> bool:
    return record.offset == 0 and record.value == _TRAFFIC_SIGNAL


async def adopt_base(graph: KafkaGraph, spans: list[tuple[int, int]]) -> None:
    """Makes these spans of the bases topic the newest base. It has no ranks, and stands before all of the log."""
    zeros = [0] * len(spans)
    started = Started("restore", 0, zeros, zeros, zeros, now_ms())
    for _ in range(_TRIES):
        runs = await read_runs(graph)
        finished = Finished(runs.position, runs.generation + 1, started, spans, 0, WORST_BOUND, started.started_ms)
        # Sent together, or a batch worker would take the start for an attempt that was cut short.
        offsets = await graph.kafka.send(graph.topics.runs, [(0, encode(started)), (0, encode(finished))])
        if offsets == [runs.position, runs.position + 1]:
            return
    raise UnavailableError("batch runs keep starting: stop the batch workers, and restore under a new --graph")


async def signal_workers(graph: KafkaGraph, has_traffic: list[int]) -> None:
    await graph.write_log([(number, _LOG_SIGNAL) for number in range(graph.definition.partitions)])
    await graph.write_traffic([(number, _TRAFFIC_SIGNAL) for number in has_traffic])
