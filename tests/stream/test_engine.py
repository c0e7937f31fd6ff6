"""A worker's turns, with no servers: what it publishes when, and what follows a bulk load."""

import math
import random
import time

import pytest

from liverank.graph.model import Model
from liverank.graph.solver import solve_alone
from stream import audit, live_shard
from stream.engine import Engine
from stream.live_shard import LiveShard
from stream.publisher import Publisher
from tests.support.in_memory import Log, ranks_of
from tests.support.reference import Replay, assert_ranks, random_events

EVENTS = list(random_events(random.Random(1), 3000, 400))


def engine_on(log):
    shard = LiveShard(log.shared(range(len(log.records))))
    shard.begin_epoch(0, [0] * len(log.records))
    return Engine(shard)


@pytest.mark.parametrize("model", [Model(), Model(0.5, {"p1": 1.0})])
def test_a_bulk_load_is_left_to_the_solver(monkeypatch, model):
    solved, log = [], Log(3, model)
    monkeypatch.setattr(live_shard, "_BULK_CHANGES", 1000)
    monkeypatch.setattr(live_shard, "solve_alone", lambda *given: solved.append(solve_alone(*given)))
    engine = engine_on(log)
    engine.step(dict(enumerate(log.add(EVENTS).records)), [])
    time.sleep(0.06)
    while engine.busy:
        engine.step({}, [])
    assert len(solved) == 1 and audit.has_true_residuals(engine.shard)
    assert_ranks(
        ranks_of(engine.shard.partitions.values()), 1e-5, Replay(EVENTS, model.damping, model.seeds).ranks(), 1e-5
    )


def test_names_alone_are_not_urgent():
    engine = engine_on(log := Log(1))
    names, changes = log.add([{"type": "link", "source": "a", "target": "b"}]).records[0]
    publisher = Publisher(None, None)
    publisher._check_at = math.inf
    for record, is_due in ((names, False), (changes, True)):
        before = time.monotonic()
        engine.step({0: [record]}, [])
        publisher.fall_behind(urgently=engine.has_news)
        assert (publisher.due_at() <= before) == is_due


def test_the_audits_digest_ignores_order_and_sees_one_link(monkeypatch):
    links = [{"type": "link", "source": f"p{n % 37}", "target": f"p{n}", "weight": 1 + n % 3} for n in range(300)]

    def digest(events, pages_at_once):
        monkeypatch.setattr(audit, "_PAGES_AT_ONCE", pages_at_once)
        return audit.gist(Log(1).add(events).partition(0).shard.save()).digest

    assert digest(links, 7) == digest(links[::-1], 1000) != digest([*links, {**links[5], "weight": 9}], 7)
