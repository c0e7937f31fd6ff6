"""Workers that have had nothing to read for a long time."""

import signal
import sys

import pytest

from liverank.kafka.topics import Topics
from tests.faults.standby import IDLE
from tests.faults.test_refusals import with_kafka
from tests.service.test_traffic import counts
from tests.stream.test_faust import check_refused_beside_a_stranger
from tests.support.cluster import eventually

STANDBY = [sys.executable, "-m", "tests.faults.standby"]


def start_and_idle(cluster, *command):
    process, log = cluster.start(*command, program=STANDBY), cluster.logs / f"{len(cluster.processes) - 1}.log"
    eventually(lambda: log.read_text().count(IDLE) > 2)
    return process


def test_a_spare_stream_worker_takes_over_and_misses_no_visit(new_cluster):
    cluster = new_cluster("--partitions", 1)
    topics = Topics(cluster.graph)

    async def repeat_the_second_block(kafka):
        async for _, records in kafka.read(topics.traffic, {0: range(1, 2)}):
            await kafka.append(topics.traffic, records[0].value)

    cluster.await_workers([holder := cluster.start("stream", "worker", program=STANDBY)])
    spare = start_and_idle(cluster, "stream", "worker")
    for page in "ab":
        cluster.post([{"type": "visit", "page": page, "visitor": "v"}])
    eventually(
        lambda: with_kafka(cluster, lambda k: k.committed_offsets(topics.stream_group, topics.traffic, 1)) == [2]
    )
    cluster.kill(holder)  # so the group's offset is past what was saved, and the spare must not start from there
    cluster.empty_redis()
    with_kafka(cluster, repeat_the_second_block)
    cluster.await_workers([spare])
    cluster.settle()
    assert counts(cluster, "visits") == {"a": (1, 0), "b": (1, 0)}


@pytest.mark.parametrize(("group", "command"), [("feed", ["feed"]), ("batch", ["batch", "worker"])])
def test_a_worker_that_does_not_fetch_stays_in_its_group(new_cluster, group, command):
    start_and_idle(cluster := new_cluster("--partitions", 1), *command)
    assert with_kafka(cluster, lambda kafka: kafka.admin.group_members(Topics(cluster.graph).prefix + group))


def test_a_batch_worker_that_cannot_rejoin_between_runs_stops(new_cluster):
    cluster = new_cluster("--partitions", 1)
    (worker,) = cluster.start_workers(batch=1)
    worker.send_signal(signal.SIGSTOP)
    eventually(lambda: not cluster.shares("batch"))
    check_refused_beside_a_stranger(cluster, "batch", lambda: worker.send_signal(signal.SIGCONT) or worker)
