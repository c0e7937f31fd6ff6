import math
import random

import pytest

from stream import slack
from stream.engine import Engine
from stream.live_shard import LiveShard
from stream.slack import Slack
from tests.support.in_memory import Log, ranks_of
from tests.support.reference import Replay, assert_ranks, random_events


def test_slack_grows_while_refining_takes_much_of_the_time_and_goes_when_events_stop():
    paced = Slack()

    def feed(start, refining_s):
        for step in range(start * 100, start * 100 + 100):
            paced.adjust(step / 100, True)
            paced.spend(step / 100, refining_s)
        return paced.value

    assert feed(0, 0.001) == 0
    assert feed(1, 0.008) == 0.1
    assert feed(2, 0.002) < 0.1
    assert paced.ends_at == pytest.approx(3.04)
    assert paced.adjust(3.05, False)
    assert paced.value == 0


def test_a_worker_that_never_finds_the_time_still_comes_to_full_accuracy(monkeypatch):
    monkeypatch.setattr(slack, "_SHARE", 1e-9)
    monkeypatch.setattr(slack, "_WINDOW_S", 1e-9)
    monkeypatch.setattr(slack, "_LEAST", 0.05)
    monkeypatch.setattr("stream.engine._SLICE_S", 0)
    log, events = Log(3), list(random_events(random.Random(1), 1000, 200))
    engine = Engine(LiveShard(log.shared(range(3))))
    engine.shard.begin_epoch(0, [0] * 3)
    for start in range(0, len(events), 50):
        engine.step(dict(enumerate(log.add(events[start : start + 50]).records)), [])
    while engine.due_at() < math.inf:
        engine.step({}, [])
    assert_ranks(ranks_of(engine.shard.partitions.values()), 1e-3, Replay(events).ranks(), 1e-3)
