"""One of every kind of process, on one graph. The last test stops them."""

import asyncio
import json
import math
import re
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from liverank import metrics
from liverank.kafka.client import Kafka
from liverank.settings import Service
from tests.support.cluster import Cluster, eventually
from tests.support.reference import link
from tests.support.watching import log_of, metrics_of, monitor_of

ROLES = ("stream", "faust", "batch", "crawl", "feed")
# A stream worker whose turns wait for ever once it has had SIGHUP.
HANGING = """
import asyncio, signal
from liverank_cli.main import main
from stream.rank_loop import RankLoop
signal.signal(signal.SIGHUP, lambda *_: setattr(RankLoop, "take_turn", lambda *_: asyncio.Event().wait()))
main()
"""


@pytest.fixture(scope="module")
def cluster(servers, tmp_path_factory):
    with Cluster(servers, tmp_path_factory.mktemp("logs"), "--partitions", 4) as cluster:
        cluster.workers = {
            "stream": cluster.start("stream", "worker"),
            "faust": cluster.start("-A", "stream.app", "worker", program=[sys.executable, "-m", "faust"]),
            "batch": cluster.start("batch", "worker"),
            "crawl": cluster.start("crawl", "worker", "--archive", tmp_path_factory.mktemp("archive")),
            "feed": cluster.start("feed"),
        }
        cluster.monitors = {role: monitor_of(cluster, process) for role, process in cluster.workers.items()}
        cluster.await_workers([cluster.workers[role] for role in ("stream", "faust", "batch")])
        cluster.produce([link("a", "b"), {"type": "lnik"}, link("b", "c"), {"type": "visit", "page": "a", "ip": "::1"}])
        cluster.settle()
        cluster.run_batch()
        yield cluster


@pytest.mark.parametrize("role", ROLES)
def test_every_worker_is_alive_and_ready_on_a_loopback_port_of_its_own(cluster, role):
    monitor = cluster.monitors[role]
    assert monitor.base_url.host == "127.0.0.1"
    assert len({each.base_url for each in cluster.monitors.values()}) == len(ROLES)
    assert eventually(lambda: monitor.get("/readyz").json() == {"status": "ready"})
    assert monitor.get("/healthz").json() == {"status": "alive"}
    shown = metrics_of(monitor)
    assert shown["ready"] == 1 and shown["process_resident_memory_bytes"] > 0
    assert any(name.startswith("loop_age_seconds") for name in shown)
    assert monitor.get("/metrics", headers={"host": "rebound.example"}).status_code == 421


def test_the_api_speaks_for_the_whole_service(cluster):
    shown = eventually(lambda: (got := metrics_of(cluster.http))["last_event_to_visible_seconds"] > 0 and got)
    status = cluster.status()
    exact = {"pages": 3, "links": 2, "lag_records": 0, "settled": 1, "dead_letters": 1, "workers stream": 2}
    assert {name: shown[name] for name in exact} == exact
    assert shown["error_bound"] <= 1e-6 and 0 < shown["batch_age_seconds"] < 900
    assert (shown["batch_rounds"], shown["batch_generation"]) == (status["batch"]["round"], status["generation"])


def test_workers_speak_for_their_own_work(cluster):
    def summed(*names):
        streams = [metrics_of(cluster.monitors[role]) for role in ("stream", "faust")]
        return {name: sum(each[name] for each in streams) for name in names}

    totals = {"partitions": 4, "taken_records_total": 4, "written_dead_letters_total": 1, "worker_lag_records log": 0}
    eventually(lambda: summed(*totals) == totals)
    eventually(lambda: all(summed("event_to_visible_seconds_count").values()))
    batch = eventually(lambda: (got := metrics_of(cluster.monitors["batch"]))["worker_lag_records log"] == 0 and got)
    assert batch["partitions"] == 4 and batch["batch_rounds"] > 0


@pytest.mark.parametrize(
    ("group", "topic"), [("gateway", "events"), ("stream", "log"), ("stream", "traffic"), ("batch", "log")]
)
def test_groups_commit_how_far_they_have_got(cluster, group, topic):
    async def offsets():
        prefix, count = f"liverank.{cluster.graph}.", 1 if topic == "events" else 4
        async with Kafka(Service(cluster.kafka, cluster.redis_url)) as kafka:
            ends = await kafka.end_offsets(prefix + topic, count)
            return any(ends) and ends == await kafka.committed_offsets(prefix + group, prefix + topic, count)

    eventually(lambda: asyncio.run(offsets()))


def test_a_worker_says_why_it_is_not_ready_and_notices_a_stalled_loop(new_cluster):
    cluster = new_cluster("--partitions", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        no_redis = {"LIVERANK_REDIS": f"redis://:hidden@127.0.0.1:{deaf.getsockname()[1]}"}
        program = [sys.executable, "-c", HANGING]
        worker = cluster.start("stream", "worker", "--stall-timeout", 3, program=program, environment=no_redis)
        monitor = monitor_of(cluster, worker)
        answer = eventually(lambda: "Redis is not usable" in (got := monitor.get("/readyz")).text and got)
        assert answer.status_code == 503 and "hidden" not in answer.text
        assert metrics_of(monitor)["ready"] == 0
        eventually(lambda: monitor.get("/healthz").status_code == 200)
        worker.send_signal(signal.SIGHUP)
        eventually(lambda: (got := monitor.get("/healthz")).status_code == 503 and "the rank loop" in got.text)
    shown = metrics_of(cluster.http)
    assert shown["ready"] == 0 and math.isnan(shown["error_bound"]) and math.isnan(shown["batch_age_seconds"])


def test_the_docs_name_every_metric():
    docs = (Path(__file__).parents[2] / "docs" / "monitoring.md").read_text()
    shown = b"".join(metrics.exposition(registry) for registry in (metrics.API, *metrics.OF_WORKERS.values()))
    names = set(re.findall(r"# TYPE liverank_(\w+)", shown.decode()))
    assert len(names) > 20 and {name for name in names if f"`{name}" not in docs} == set()


def test_a_port_that_was_asked_for_is_not_swapped_for_another(cluster):
    taken = cluster.monitors["batch"].base_url.port
    refused = cluster.run("batch", "worker", "--monitor-port", taken, check=False)
    assert refused.returncode == 2 and f"port {taken}" in refused.stderr and "in use" in refused.stderr


def test_sigterm_ends_every_process_with_0_and_its_log_is_json(cluster):
    for process in cluster.workers.values():
        process.send_signal(signal.SIGTERM)
    assert {role: process.wait(60) for role, process in cluster.workers.items()} == dict.fromkeys(ROLES, 0)
    api = cluster.processes[0]
    with ThreadPoolExecutor() as pool:  # with no worker left, these wait until the API stops
        paths = ("/v1/events?wait=true&timeout=600", "/v1/batch/runs?wait=true&timeout=600")
        waits = [pool.submit(cluster.http.post, path, json=link("c", "d")) for path in paths]
        eventually(lambda: (status := cluster.status())["lag"] and status["batch"]["state"] == "requested")
        api.send_signal(signal.SIGTERM)
        assert [wait.result().status_code for wait in waits] == [202, 202]
    assert api.wait(60) == 0
    for role, process in (cluster.workers | {"api": api}).items():
        lines = [
            json.loads(line) for line in log_of(cluster, process).splitlines() if role != "faust" or line[:1] == "{"
        ]
        assert all({"time", "level", "logger", "message", "role", "graph", "pid"} <= set(line) for line in lines)
        assert lines and not [line for line in lines if "traceback" in line]
