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
        publisher.fall_behind(urgently=engine.step({0: [record]}, []).has_news)
        assert (publisher.due_at() <= before) == is_due


def test_the_audits_digest_ignores_order_and_sees_one_link(monkeypatch):
    links = [{"type": "link", "source": f"p{n % 37}", "target": f"p{n}", "weight": 1 + n % 3} for n in range(300)]

    def digest(events, rows_at_once):
        monkeypatch.setattr("liverank.graph.shard._ROWS_AT_ONCE", rows_at_once)
        return audit.gist(Log(1).add(events).partition(0).shard.save()).digest

    assert digest(links, 7) == digest(links[::-1], 1000) != digest([*links, {**links[5], "weight": 9}], 7)


@pytest.mark.parametrize("model", [Model(), Model(0.5, {"p1": 1.0})])
@pytest.mark.parametrize("tail", [0, 30, 1500])
def test_the_audits_replay_of_a_few_pages_agrees_with_that_of_all(model, tail):
    log = Log(2, model).add(EVENTS[:1500])
    saved = log.partition(1).save()
    records = log.add(EVENTS[1500 : 1500 + tail]).records[1][saved.offset :]
    replay = audit.Replay(model, 1, 2, saved, audit.changed_pages(records))
    assert replay.partition.shard.link_count <= 20 * tail
    replay.partition.read(records)
    assert replay.gist().digest == audit.gist(log.partition(1).shard.save()).digest
    assert (replay.gist().digest == audit.gist(saved.shard).digest) == (not tail)
