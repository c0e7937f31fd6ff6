"""Redis and Kafka fail under load, and then each layer is stopped for good."""

import pytest

from tests.faults import faults, outages
from tests.faults.rig import Rig
from tests.support.cluster import eventually
from tests.support.reference import assert_ranks, link

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def rig(own_servers):
    with Rig(own_servers, stream=1, batch=1, partitions=3) as rig:
        rig.await_progress("batch")
        faults.restore_redis(rig, "view written")
        outages.redis_is_empty_and_full(rig)
        rig.await_progress()
        outages.kafka_outlasts_the_timeouts(rig)
        print(rig.verify())
        yield rig


def test_nothing_is_lost_or_counted_twice_and_every_bound_holds(rig):
    assert rig.faults.total() == 3
    assert rig.watch.statuses["merged", 503]
    assert any(batch.refused for batch in rig.load.batches)


def test_either_layer_alone_keeps_ranks_current_and_refills_redis(rig, tmp_path):
    (stream,), (batch,), replay = rig.nodes["stream"], rig.nodes["batch"], rig.history.replay()

    def check(layer, tolerance):
        links = sum(map(len, replay.links.values()))
        eventually(
            lambda: (
                (status := rig.status())["layer"] == layer
                and status["links"] == links
                and status["error_bound"] <= tolerance
            )
        )
        assert_ranks(*rig.export(), replay.ranks(), tolerance)

    with batch.down():
        rig.redis.flushall()
        rig.post([link("without", "batch")])
        replay.apply([link("without", "batch")])
        check("live", 1e-3)
        stream.stop()
    (tmp_path / "links.csv").write_text("source,target\nwithout,stream\n")
    rig.run("ingest", tmp_path / "links.csv")
    replay.apply([link("without", "stream")])
    rig.ask_for_run()
    check("batch", 1e-6)  # although a stalled live view is still there
    rig.redis.flushall()
    check("batch", 1e-6)
