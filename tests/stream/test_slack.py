import random

import pytest

from stream import slack
from stream.engine import Engine
from stream.live_shard import LiveShard
from stream.slack import Slack
from tests.support.in_memory import Log, ranks_of
from tests.support.reference import Replay, assert_ranks, random_events


def test_slack_grows_while_events_make_rounds_long_and_goes_when_they_stop():
    paced = Slack()
    assert not any(paced.adjust(now / 100, True, 0.02, at_rest=False) for now in range(100))
    assert paced.value == 0.1
    assert paced.adjust(1.0, True, 0.02, at_rest=True)
    assert paced.value == pytest.approx(0.08)
    assert paced.adjust(1.2, False, 0.02, at_rest=False)
    assert paced.value == 0


def test_a_worker_that_always_finds_its_rounds_long_still_comes_to_full_accuracy(monkeypatch):
    monkeypatch.setattr(slack, "_LONG_ROUND_S", -1)
    monkeypatch.setattr(slack, "_LEAST", 0.05)
    monkeypatch.setattr("stream.engine._SLICE_S", 0)
    log, events = Log(3), list(random_events(random.Random(1), 1000, 200))
    engine = Engine(LiveShard(log.shared(range(3))))
    engine.shard.begin_epoch(0, [0] * 3)
    for start in range(0, len(events), 50):
        engine.step(dict(enumerate(log.add(events[start : start + 50]).records)), [])
    while engine.busy:
        engine.step({}, [])
    assert_ranks(ranks_of(engine.shard.partitions.values()), 1e-3, Replay(events).ranks(), 1e-3)
