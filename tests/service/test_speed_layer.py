import itertools
import random
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.cluster import eventually
from tests.support.reference import Replay, assert_ranks, link, random_events, unlink


def test_ranks_stay_right_as_workers_come_and_go(new_cluster, tmp_path):
    cluster, replay = new_cluster("--partitions", 5), Replay()
    events = random_events(random.Random(3), 10**6, 400)

    def send_and_check(during=lambda: None):
        cluster.produce(sent := list(itertools.islice(events, 1500)))
        during()
        cluster.produce(more := list(itertools.islice(events, 500)))
        replay.apply(sent + more)
        cluster.post([])
        assert cluster.settle()["links"] == sum(map(len, replay.links.values()))
        assert_ranks(*cluster.export(), replay.ranks(), 1e-3)

    program, folders = [Path(sys.executable).with_name("faust"), "--datadir", tmp_path / "data"], {"TMPDIR": tmp_path}
    faust = cluster.start("-A", "stream.app", "worker", program=program, environment=folders)
    send_and_check()
    assert not list(tmp_path.iterdir())  # so a kill leaves nothing behind
    listening = [c.laddr.ip for c in psutil.Process(faust.pid).net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]  # for health and metrics; Faust's own server would take all addresses

    (batch,) = cluster.start_workers(batch=1)
    cluster.run_batch()  # so that the next workers start from a base and the log's tail
    cluster.kill(batch)
    send_and_check(lambda: cluster.start_workers(stream=4))
    eventually(lambda: sorted(cluster.shares("stream")) == [[0], [1], [2], [3], [4]])

    def stop_two():
        faust.send_signal(signal.SIGTERM)
        cluster.kill(cluster.processes[-1])

    send_and_check(stop_two)
    assert faust.wait(30) == 0
    eventually(lambda: len(cluster.shares("stream")) == 3)

    cluster.empty_redis()
    send_and_check()
    assert cluster.status()["layer"] == "live"


def test_every_snapshot_of_a_real_changing_graph(new_cluster, public_data):
    cluster, replay = new_cluster(), Replay()
    cluster.start_workers(stream=2)
    rows = [line.split() for line in (public_data / "streams" / "as-733.tsv").read_text().splitlines()[1:]]
    snapshots = [list(group) for _, group in itertools.groupby(rows, lambda row: row[0])]
    assert len(snapshots) == 21
    for snapshot in snapshots:
        events = [(link if sign == "+" else unlink)(*ends) for _, sign, u, v in snapshot for ends in ((u, v), (v, u))]
        cluster.produce(events)
        replay.apply(events)
        cluster.settle()
        assert_ranks(*cluster.export(), replay.ranks(), 1e-3)


def test_several_event_partitions_need_keys(new_cluster):
    cluster = new_cluster("--event-partitions", 3, "--partitions", 2)
    cluster.start_workers(stream=2)
    events = list(random_events(random.Random(4), 900, 50))
    cluster.produce(events[:600], key=lambda event: event.get("source", event.get("page")).encode())
    cluster.produce([link("no", "key")])
    assert cluster.settle()["dead_letters"] == 1
    cluster.post(events[600:])
    assert_ranks(*cluster.export(), Replay(events).ranks(), 1e-3)
    assert "needs its source page as its key" in cluster.run("dead-letters").stdout


def test_pages_that_seeds_can_no_longer_reach_do_not_stretch_the_scores(new_cluster):
    cluster = new_cluster("--seed", "s", "--partitions", 2)
    cluster.start_workers(stream=1, batch=1)
    cluster.post([link(*ends) for ends in ("sa", "ab", "ba", "st", "su", "ut")])
    cluster.run_batch()
    cluster.post([unlink("s", "a")])
    cluster.run_batch()
    for layer in ("live", "batch"):
        scores = {page["page"]: page["score"] for page in cluster.get("/v1/top", layer=layer)["ranks"]}
        assert scores == pytest.approx({"s": 100, "t": 71.9, "u": 0, "a": 0, "b": 0}, abs=0.1)
