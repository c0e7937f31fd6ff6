"""Workers die and freeze under load. Then the same run shows that the checks can fail."""

import copy
from dataclasses import replace

import pytest

from tests.faults import faults
from tests.faults.load import HUB
from tests.faults.rig import Rig
from tests.faults.watch import Watch

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def rig(own_servers):
    with Rig(own_servers) as rig:

        def stream():
            for point in ("changes sent", "traffic sent", "sketches half sent"):
                faults.kill_at(rig, point)
                rig.await_progress()
            faults.freeze_at(rig, "names sent")

        def batch():
            faults.two_runs_at_once(rig)
            for point in ("shuffle half sent", "bases half sent", "run finished"):
                faults.kill_at(rig, point)

        faults.together(stream, batch)
        print(rig.verify())
        yield rig


def test_nothing_is_lost_or_counted_twice_and_every_bound_holds(rig):
    assert rig.faults.total() == 8
    assert {sample.layer for sample in rig.watch.samples} == {"live", "batch"}
    assert {batch.route for batch in rig.load.acknowledged()} == {"Kafka", "POST"}


def changed(history, change):
    records = copy.deepcopy(history.records)
    change(records)
    return replace(history, records=records)


def last_with(history, kind):
    """Of links, one to the hub: any other might repeat an earlier one, and so never be missed."""

    def counts(event):
        return event["type"] == kind and event.get("target", HUB) == HUB

    return max(offset for offset, events in history.records.items() if any(map(counts, events)))


def test_the_checks_notice_an_event_that_is_lost_or_repeated(rig):
    history = rig.history
    offset = next(
        offset for offset, events in history.records.items() if rig.load.batches[events[0]["meta"]].acknowledged
    )
    with pytest.raises(AssertionError, match="is lost"):
        changed(history, lambda records: records.pop(offset)).check_arrivals(rig.load.batches)
    with pytest.raises(AssertionError, match="twice"):
        changed(history, lambda records: records.update({-1: records[offset]})).check_arrivals(rig.load.batches)
    for kind in ("visit", "search", "link"):
        events = history.records[offset := last_with(history, kind)]
        without = [event for event in events if event["type"] != kind]
        with pytest.raises(AssertionError):
            rig.check_answers(replace(history, records=history.records | {offset: without}))


def test_the_checks_notice_a_bound_that_is_too_low(rig):
    live = [sample for sample in rig.watch.samples if sample.layer == "live"]
    with pytest.raises(AssertionError, match="was off by"):
        rig.history.check_bounds([sample._replace(bound=sample.bound / 1000) for sample in live])
    with pytest.raises(AssertionError, match="was off by"):
        rig.history.check_bounds([live[-1]._replace(offsets=live[len(live) // 2].offsets)])


def test_the_watch_notices_a_view_that_goes_back_and_a_wrong_404(rig):
    for node in (*rig.nodes["stream"], *rig.nodes["batch"]):
        node.stop()
    watch = Watch(rig, rig.redis, rig.load, rig.partitions)
    watch._reached["live"] = [len(reach) for reach in rig.history.reach]
    watch.look_at_redis()
    assert "the live view went back" in watch.complaints[0]
    watch.ask_api()
    for key in rig.redis.keys(f"liverank:{rig.graph}:*:live"):
        rig.redis.hdel(key, *(field for field in rig.redis.hkeys(key) if field.isdigit()))
    watch.ask_api()
    assert "now gets a 404" in watch.complaints[1]
