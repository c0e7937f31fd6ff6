"""Draws rounds of faults that strike at the same time: at each layer, at a server, and at times at the API."""

import signal
from functools import partial

from tests.faults import faults
from tests.faults.points import BATCH, STREAM

_BUSY_POINTS = [point for point in STREAM + BATCH if point != "claims sent"]  # passed with no change of workers


def draw_round(rig, random):
    steps = [_server_fault(rig, random)]
    steps += _worker_fault(rig, random, "stream", STREAM), _worker_fault(rig, random, "batch", BATCH)
    extras = [
        partial(faults.kill_api, rig),
        partial(faults.two_runs_at_once, rig),
        partial(faults.kill_at, rig, random.choice(STREAM)),
        partial(faults.kill_at, rig, random.choice(BATCH)),
    ]
    return steps + random.sample(extras, random.choice([1, 2]))


def _worker_fault(rig, random, role, points):
    roll = random.random()
    if roll < 0.1:
        return partial(faults.stop_worker, rig, role)
    if roll < 0.35:
        return partial(faults.freeze_at, rig, random.choice([point for point in points if point in _BUSY_POINTS]))
    return partial(faults.kill_at, rig, random.choice(points))


def _server_fault(rig, random):
    point, past_deadline = random.choice(_BUSY_POINTS), rig.timeouts.deadline_s + 2
    keeping = [
        partial(faults.restart_kafka, rig, point, signal.SIGKILL, random.choice([0, 0, past_deadline])),
        partial(faults.restart_kafka, rig, point, signal.SIGTERM),
        partial(faults.freeze_server, rig, point, "Kafka", random.choice([1, 4, past_deadline])),
        partial(faults.freeze_server, rig, point, "Redis", random.choice([1, 4])),
        partial(faults.fill_redis, rig, point),
    ]
    emptying = [partial(fault, rig, point) for fault in (faults.kill_redis, faults.restore_redis, faults.empty_redis)]
    return random.choice(keeping + emptying)


def describe(step):
    return f"{step.func.__name__}{step.args[1:]}"
