"""Says when kernels are being compiled, and compiles them ahead of their first use."""

import numpy as np
from numba.core import event

from liverank_cli.output import say

_DENSE_VISITORS = 5_000  # enough for a HyperLogLog to leave its sparse form


class _FirstCompile(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            say("Compiling for this machine. That happens once, and takes some seconds.")

    def on_end(self, _: object) -> None:
        pass


def announce_compiling() -> None:
    event.register("numba:compile", _FirstCompile())


def compile_all() -> None:
    """Takes a tiny graph through every kernel, so that several workers do not each compile them at once."""
    from batch.pagerank import Task
    from liverank.blocks import waves
    from liverank.event_rows import EventRows
    from liverank.events import Page
    from liverank.files.compiling import compile_readers
    from liverank.graph.model import BATCH_TOLERANCE, Model
    from liverank.graph.shard import Shard
    from liverank.graph.solver import solve_alone
    from liverank.partition import LogRecord, Partition
    from liverank.sketches.traffic import TrafficSketches
    from liverank.traffic.columns import Texts, Visits
    from liverank.view.layout import Keys
    from stream.inflow import Inflow
    from stream.live_shard import LiveShard
    from stream.live_view import LiveView
    from stream.messages import Update

    rows, partition = EventRows(), Partition(Model(), 0, 1)
    rows.add([Page("a", ["b", "c"]), Page("b", ["a"])], 0, 0)
    partition.read(LogRecord(offset, 0, wave[0][1]) for offset, wave in enumerate(waves(rows.batch(), 1)))
    live = LiveShard([partition])
    live.step()
    LiveView(live, Keys("")).writes("", only_urgent=False)
    Inflow(partition.shard, Update(live.outflow.owner, (), 1, [], 0.0, True, partition.shard.ids, np.zeros(3)))
    partition.move_to(Shard(Model()))
    solve_alone(partition.shard, BATCH_TOLERANCE)
    task = Task(partition.shard, BATCH_TOLERANCE)
    task.expect({0: task.targets()})
    task.reduce({0: task.map(None)})
    visitors, nothing = Texts.of(map(str, range(_DENSE_VISITORS))), Texts.of([""] * _DENSE_VISITORS)
    page = Texts.of(["http://s.test/"] * _DENSE_VISITORS)
    sketches = TrafficSketches(0, 1)
    sketches.add_visits(Visits(np.ones(_DENSE_VISITORS, np.int64), page, visitors, nothing, nothing))
    sketches.pack(True)
    compile_readers()
