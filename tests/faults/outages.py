"""What must hold while a server or a layer is away."""

import signal
import time

from tests.faults import faults
from tests.faults.timeouts import PATIENCE_S
from tests.support.cluster import eventually

WRITE_DEADLINE_S = 10  # the API's
_SLACK_S = 10  # for closing connections, on a busy machine


def kafka_outlasts_the_timeouts(rig, number=signal.SIGKILL):
    """Reads go on, and writes fail in bounded time. Those that have failed must not turn up later."""
    before_outage = {node: len(node.endings) for node in (*rig.nodes["stream"], *rig.nodes["batch"])}
    with faults.kafka_down(rig, "names sent", number):
        until, sent = time.monotonic() + rig.timeouts.deadline_s + 2, len(rig.load.batches)
        before = rig.watch.statuses.copy()
        eventually(lambda: [batch for batch in rig.load.batches[sent:] if batch.status], PATIENCE_S)
        time.sleep(max(0, until - time.monotonic()))
        status, reads = rig.status(), rig.watch.statuses - before
        assert not rig.load.acknowledged(sent)
        for batch in rig.load.batches[sent:]:
            batch.refused = batch.status == 503
    # A manager that restarts only what has failed would leave a worker down after a status of 0.
    assert "exited with status 0" not in [ending for node, n in before_outage.items() for ending in node.endings[n:]]
    assert reads["merged", 200]
    assert {code for _, code in reads} == {200}
    assert not status["settled"]
    assert "Kafka" in status["problems"][0]
    assert max(batch.seconds or 0 for batch in rig.load.batches) < WRITE_DEADLINE_S + _SLACK_S


def redis_is_empty_and_full(rig):
    """Reads get 503, and no worker ends, not even one that was publishing a run."""
    endings = [len(node.endings) for role in ("stream", "batch") for node in rig.nodes[role]]
    with faults.redis_full(rig, "reduced"):
        refused = rig.watch.statuses["merged", 503]
        rig.redis.flushall()
        eventually(lambda: rig.watch.statuses["merged", 503] > refused, PATIENCE_S)
        eventually(lambda: any("the run will start again" in node.log() for node in rig.nodes["batch"]), PATIENCE_S)
        for path in ("/v1/rank?page=hub", "/v1/top", "/v1/export", "/v1/visitors", "/readyz"):
            assert rig.http.get(path).status_code == 503, path
    rig.await_progress("batch")
    assert [len(node.endings) for role in ("stream", "batch") for node in rig.nodes[role]] == endings
