"""Each fault of the workers and of a lone broker in turn, where the long run leaves it to chance."""

import signal

import pytest

from tests.faults import faults, outages
from tests.faults.points import BATCH, STREAM
from tests.faults.rig import Rig
from tests.faults.timeouts import PATIENCE_S, SHIPPED
from tests.support.cluster import eventually

pytestmark = pytest.mark.timeout(1800)


def test_a_kill_after_every_step_of_every_commit_order(own_servers):
    with Rig(own_servers) as rig:

        def kill_at_each(points, layer):
            for point in points:
                faults.kill_at(rig, point)
                rig.await_progress(layer)

        faults.together(lambda: kill_at_each(STREAM, "live"), lambda: kill_at_each(BATCH, "batch"))
        print(rig.verify())


def test_the_timeouts_as_shipped(own_servers):
    # Faust leaves each worker up to its share rounded up, so of four partitions a third worker might get none.
    with Rig(own_servers, stream=1, partitions=6, timeouts=SHIPPED) as rig:
        added = [rig.add_worker("stream") for _ in range(2)]
        eventually(lambda: len(rig.holders("stream")) == 3, PATIENCE_S)
        faults.together(lambda: faults.freeze_at(rig, "changes sent"), lambda: faults.freeze_at(rig, "view written"))
        eventually(lambda: len(rig.holders("stream")) == 3, PATIENCE_S)
        rig.await_progress()
        assert added[0].stop(signal.SIGTERM) == "exited with status 0"
        added[1].stop(signal.SIGKILL)
        eventually(lambda: len(rig.holders("stream")) == 1, PATIENCE_S)
        for number in (signal.SIGKILL, signal.SIGTERM):
            rig.await_progress("batch")
            outages.kafka_outlasts_the_timeouts(rig, number)
        rig.await_progress()
        faults.kill_redis(rig, "tables half written", seconds=12)
        print(rig.verify())
