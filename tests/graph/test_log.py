"""The graph is a pure function of the log: which rows count, and how they are cut into blocks."""

import logging
import random

import numpy as np
import pytest

from liverank.blocks import LogRecord
from liverank.errors import LiverankError
from liverank.graph.model import Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import Shard
from liverank.host_links import host_links
from liverank.limits import REMOVAL_MEMORY_MS
from liverank.names import Names, page_id
from tests.support.in_memory import Log, ranks_of, rows_of, solve_in_lockstep
from tests.support.reference import Replay, assert_ranks, link, random_events, unlink


def page(name, links, time=None):
    return {"type": "page", "page": name, "links": links, "time": time}


def pages_in(log, saved=None):
    state = [log.partition(0, saved)]
    solve_in_lockstep(state)
    return set(ranks_of(state))


def test_events_delivered_again_in_other_batches_take_effect_once():
    events = list(random_events(random.Random(2), 300, 12))
    log = Log(3).add(events[:200]).add(events[50:120], first_offset=50).add(events[190:], first_offset=190)
    state = log.add(events[:260], first_offset=0).partitions()
    bound = solve_in_lockstep(state).error_bound
    assert_ranks(ranks_of(state), bound, Replay(events).ranks(), 1e-6)


def test_a_base_remembers_what_has_been_delivered():
    log = Log(1).add([link("a", "b"), unlink("a", "b")])
    saved = log.partition(0).save()
    assert pages_in(log.add([link("a", "b")], first_offset=0), saved) == set()


def test_an_older_version_of_a_page_is_ignored_and_ties_go_by_order():
    log = Log(1).add(
        [page("a", ["new"], 2000), page("a", ["old"], 1000), {"type": "remove", "page": "a", "time": 1999}]
    )
    assert pages_in(log) == {"a", "new"}
    saved = log.partition(0).save()
    assert pages_in(log.add([page("a", ["old"], "1970-01-01T00:20:00Z")]), saved) == {"a", "new"}
    assert pages_in(log.add([page("a", ["tie"], 2000), link("a", "timeless", time=1)])) == {"a", "tie", "timeless"}


def test_a_removal_is_remembered_for_the_stated_time():
    log = Log(1).add([{"type": "remove", "page": "a", "time": 2000}], time_ms=5)
    assert pages_in(log.add([page("a", ["b"], 1000)], time_ms=REMOVAL_MEMORY_MS)) == set()
    assert pages_in(log.add([page("a", ["b"], 1000)], time_ms=REMOVAL_MEMORY_MS + 5)) == {"a", "b"}


def test_the_largest_event_and_the_longest_names_fit_in_records():
    long_names = [f"http://s.test/{number}" + "\U0001f600" * 32_000 for number in range(6)]
    log = Log(1).add([page("a", ["old"]), page("a", list(range(100_000))), page("b", long_names)])
    assert max(len(record.value) for record in log.records[0]) < 1_000_000
    assert log.partition(0).shard.link_count == 100_006


def test_a_link_is_new_only_if_it_was_absent_before_its_event():
    events = [
        page("a", ["b", "c"]),
        page("a", ["c", "d"]),
        link("a", "c"),
        link("a", "b"),
        unlink("a", "b"),
        link("a", "b"),
    ]
    changes = rows_of(events).batch().changes
    assert changes.target[Shard(Model()).apply(changes)].tolist() == [page_id(name) for name in "bcdbb"]


def test_links_between_hosts_are_listed_once():
    a, b = "https://a.test/", "http://user@b.test:81/"
    events = [link(a, b), link(a + "x", b + "y"), link(a, a + "x"), link(a, "name"), unlink(b, a)]
    assert [hosts.tolist() for hosts in host_links(rows_of(events).batch())] == [
        [page_id("a.test")],
        [page_id("b.test")],
    ]


def test_a_hole_in_the_log_is_refused():
    log = Log(1).add([link("a", "b")])
    with pytest.raises(LiverankError, match="skips from 2 to 5"):
        log.partition(0).read([LogRecord(5, 0, log.records[0][1].value)])


def test_two_names_with_one_id_are_reported(caplog):
    table, ids = NameTable(), np.array([7], np.uint64)
    with caplog.at_level(logging.ERROR):
        table.add(Names.of(ids, [b"first"]))
        table.add(Names.of(ids, [b"first"]))
        assert not caplog.text
        table.add(Names.of(ids, [b"first and more"]))
    assert "b'first' and b'first and more' have the same id" in caplog.text


def test_only_nofollow_gives_a_weight_its_sign():
    events = [link("a", "b", -0.0), link("a", "c", -0.0) | {"nofollow": True}]
    assert np.signbit(rows_of(events).batch().changes.weight).tolist() == [False, True]
