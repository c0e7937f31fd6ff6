"""The faults. Each strikes while a worker is caught in the middle of its work, and returns once it has been undone."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.faults.nodes import send_signal
from tests.faults.points import BATCH
from tests.faults.timeouts import PATIENCE_S
from tests.support.cluster import eventually


def together(*steps):
    with ThreadPoolExecutor(len(steps)) as pool:
        for done in [pool.submit(step) for step in steps]:
            done.result()


def _role(point):
    return "batch" if point in BATCH else "stream"


def kill_at(rig, point):
    """A claim is made only when partitions move, so for that point a worker is restarted."""

    def rebalance():
        if point == "claims sent":
            send_signal(rig.nodes["stream"][0].pid, signal.SIGTERM)

    rig.catch(point, signal.SIGKILL, rebalance)
    rig.faults[f"{_role(point)} worker killed at: {point}"] += 1


def freeze_at(rig, point):
    """It stays frozen until its group has dropped it, and so wakes with partitions that it no longer owns."""
    with rig.frozen_at(point) as pid:
        time.sleep(rig.timeouts.session_s)
        eventually(lambda: pid not in rig.holders(_role(point)), PATIENCE_S, 0.5)
        time.sleep(1)
    rig.faults[f"{_role(point)} worker frozen past its session"] += 1


def stop_worker(rig, role):
    with rig.frozen_at("mapped" if role == "batch" else "tables written") as pid:
        send_signal(pid, signal.SIGTERM)
    rig.faults[f"{role} worker stopped"] += 1


def two_runs_at_once(rig):
    together(rig.ask_for_run, rig.ask_for_run)
    rig.faults["two runs asked for at once"] += 1


def kill_api(rig):
    with rig.api.down():
        rig.faults["API killed"] += 1


@contextmanager
def kafka_down(rig, point, number=signal.SIGKILL, broker=None):
    broker = broker or rig.servers.brokers[0]
    with rig.frozen_at(point):
        broker.stop(number)
    try:
        yield
    finally:
        broker.start()
    rig.faults["Kafka killed" if number == signal.SIGKILL else "Kafka stopped"] += 1


def restart_kafka(rig, point, number=signal.SIGKILL, seconds=0):
    with kafka_down(rig, point, number):
        time.sleep(seconds)


def freeze_server(rig, point, name, seconds):
    node = rig.servers.redis_node if name == "Redis" else rig.servers.brokers[0]
    with rig.frozen_at(point):
        send_signal(node.pid, signal.SIGSTOP)
    time.sleep(seconds)
    send_signal(node.pid, signal.SIGCONT)
    rig.faults[f"{name} frozen"] += 1


def kill_redis(rig, point, seconds=0):
    with rig.frozen_at(point):
        rig.servers.redis_node.stop()
    rig.servers.dump.unlink(missing_ok=True)
    time.sleep(seconds)
    rig.servers.redis_node.start()
    rig.faults["Redis killed"] += 1


def restore_redis(rig, point):
    rig.redis.save()
    rig.await_progress()  # so that the dump is behind what has been served
    with rig.frozen_at(point), rig.servers.redis_node.down():
        rig.faults["Redis restored from an older dump"] += 1


def empty_redis(rig, point):
    with rig.frozen_at(point):
        rig.redis.flushall()
    rig.faults["Redis emptied"] += 1


@contextmanager
def redis_full(rig, point):
    """Enters once Redis has turned a write away."""
    refused = _refused_writes(rig)
    with rig.frozen_at(point):
        rig.redis.config_set("maxmemory", 1)
    try:
        eventually(lambda: _refused_writes(rig) > refused, PATIENCE_S)
        yield
    finally:
        rig.redis.config_set("maxmemory", 0)
    rig.faults["Redis out of memory"] += 1


def _refused_writes(rig):
    return rig.redis.info("errorstats").get("errorstat_OOM", {"count": 0})["count"]


def fill_redis(rig, point, seconds=1):
    with redis_full(rig, point):
        time.sleep(seconds)
