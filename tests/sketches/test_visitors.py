"""Unique visitors, against fresh sketches of the same visits."""

import itertools
import random
from collections import defaultdict
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import NamedTuple

import pytest

from liverank.errors import InputError
from liverank.events import now_ms
from liverank.names import host_of
from liverank.sketches import HyperLogLog, ledger, traffic
from liverank.sketches.layout import DAY_MS, HOUR_MS, RETENTION_MS, Kind, Span, kind_of
from serving.sketches.periods import ALWAYS, span_of

START_MS = 16_000 * DAY_MS


class Visit(NamedTuple):
    time_ms: int
    page: str
    visitor: str
    ip: str = ""
    segment: str = ""

    def of(self, name):
        moment = datetime.fromtimestamp(self.time_ms // 1000, UTC) if name in ("date", "hour") else None
        formats = {"date": "%Y-%m-%d", "hour": "%Y-%m-%dT%H:00:00Z"}
        return (
            moment.strftime(formats[name]) if moment else host_of(self.page) if name == "host" else getattr(self, name)
        )


def fresh(visits, span=ALWAYS):
    sketch = HyperLogLog()
    sketch.add([visit.visitor for visit in visits if span.start_ms <= visit.time_ms < span.end_ms])
    return round(sketch.count())


def assert_close(answer, truth):
    assert abs(answer.estimate - truth) <= 4 * answer.standard_error * truth


def test_every_filter_and_grouping_equals_a_fresh_sketch(new_bench):
    rng, bench = random.Random(1), new_bench()
    pages = [f"https://{host}.org/{number}" for host in "abc" for number in range(3)] + ["opaque", "home/a/b/c"]
    addresses, segments = ["", "192.0.2.1", "192.0.2.2", "2001:db8::1"], ["", "mobile", "désk"]
    times = [START_MS + rng.randrange(2 * DAY_MS) for _ in range(6000)]
    visits = [
        Visit(t, rng.choice(pages), f"v{rng.randrange(2500)}", *map(rng.choice, (addresses, segments))) for t in times
    ]
    for start in range(0, len(visits), 1000):
        bench.visit(visits[start : start + 1000])
        bench.restart()
    values = {"page": pages[0], "host": "a.org", "segment": "mobile", "ip": "192.0.2.1"}
    edges = sorted(times)
    spans = [ALWAYS, Span(edges[900], 2**62), Span(edges[70], edges[5900]), Span(edges[3000], edges[3020])]
    for chosen in itertools.product((False, True), repeat=4):
        filters = dict(itertools.compress(values.items(), chosen))
        matching = [visit for visit in visits if all(visit.of(name) == value for name, value in filters.items())]
        for by in "date", "hour", "segment", "host", "ip":
            members = defaultdict(list)
            for visit in matching:
                members[visit.of(by)].append(visit)
            for span in spans:
                answer = bench.visitors(span, by, **filters)
                expected = {name: count for name, own in members.items() if name and (count := fresh(own, span))}
                assert {group.group: group.estimate for group in answer.groups} == expected, (filters, by, span)
                assert (answer.estimate, answer.limits, answer.more_groups) == (fresh(matching, span), [], False)
    assert bench.visitors(ALWAYS, page=pages[0], host="b.org").estimate == 0
    spelled = bench.visitors(ALWAYS, page="HTTPS://A.org/0#top", host="A.ORG:443", ip="2001:DB8:0::1")
    assert spelled.estimate == fresh(v for v in visits if (v.page, v.ip) == (pages[0], "2001:db8::1")) > 0


def test_retention_runs_back_from_the_newest_event_and_frees_memory(new_bench):
    bench = new_bench()
    bench.visit([Visit(START_MS + n, "a", f"v{n}", "192.0.2.99", "early") for n in range(10)])
    bench.visit([Visit(START_MS + RETENTION_MS + 4, "b", "late")])
    assert [bench.visitors(ALWAYS, **only).estimate for only in ({}, {"page": "a"}, {"segment": "early"})] == [7, 6, 6]
    bench.visit([Visit(START_MS + RETENTION_MS + DAY_MS, "a", "later"), Visit(START_MS, "a", "too late")])
    bench.restart()
    assert (bench.visitors(ALWAYS).estimate, bench.visitors(ALWAYS).limits) == (2, [])
    for span in Span(START_MS, 2**62), Span(0, START_MS + 5):
        assert "nothing before 2013-10-23" in bench.visitors(span).limits[0]
    stored = b"".join(value for own in bench.traffic for value in own.pack(True).fields.values())
    assert b"192.0.2.99" not in stored and b"early" not in stored


def test_a_wild_time_expires_nothing_and_hides_nothing(new_bench):
    bench, now = new_bench(), now_ms()
    bench.visit([Visit(now - RETENTION_MS + HOUR_MS, "a", "old"), Visit(now - 1000, "a", "x")])
    bench.visit([Visit(time, "a", who) for time, who in [(now + DAY_MS - 1, "x"), (now * 2, "y"), (-5, "z")]])
    assert (bench.visitors(ALWAYS).estimate, bench.visitors(span_of("1h")).estimate) == (2, 1)
    assert max(own.newest_ms for own in bench.traffic) == now + DAY_MS - 1


@pytest.mark.parametrize("fast_ms", [5000, 3 * HOUR_MS])
def test_a_producer_with_a_fast_clock_costs_a_busy_window_nothing(new_bench, monkeypatch, fast_ms):
    monkeypatch.setattr(ledger, "MAX_KEY_ROWS", 2000)
    bench, now = new_bench(1), START_MS + 90 * 60_000
    visits = [Visit(now - 40 * number, "a", f"v{number}") for number in range(100_000)]
    visits += [Visit(now + fast_ms - number, "a", f"fast{number}") for number in range(10_000)]
    bench.visit(visits)
    for length_ms in 90_000, HOUR_MS:
        answer = bench.visitors(span := Span(now - length_ms, now))
        assert (answer.estimate, answer.limits) == (fresh(visits, span), [])
    assert bench.visitors(Span(START_MS + HOUR_MS + 1, START_MS + HOUR_MS + 90_000)).limits


def test_a_crowded_page_is_thinned_without_loss_and_then_sampled(new_bench, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_KEY_ROWS", 2000)
    rng, bench = random.Random(2), new_bench(1)
    regulars = [Visit(START_MS + rng.randrange(2 * HOUR_MS), "hot", f"v{rng.randrange(300)}") for _ in range(9000)]
    for start in range(0, 9000, 3000):
        bench.visit(regulars[start : start + 3000])
    for span in (
        ALWAYS,
        Span(START_MS + 2 * HOUR_MS - 90_000, 2**62),
        Span(START_MS + HOUR_MS - 9000, START_MS + HOUR_MS + 9000),
    ):
        answer = bench.visitors(span, page="hot")
        assert (answer.estimate, answer.limits) == (fresh(regulars, span), [])
    assert "too low" in bench.visitors(Span(START_MS + 1000, START_MS + 90_000), page="hot").limits[0]

    crowd = [Visit(START_MS + rng.randrange(2 * HOUR_MS), "hot", f"c{number}") for number in range(20_000)]
    bench.visit(crowd + [Visit(START_MS, f"quiet {number}", "v1") for number in range(5000)])
    answer = bench.visitors(ALWAYS, page="hot")
    assert "sample" in answer.limits[0] and 0.0082 < answer.standard_error < 0.05
    assert_close(answer, 20_300)
    quiet = [bench.visitors(ALWAYS, page=f"quiet {number}") for number in range(0, 5000, 50)]
    assert all((answer.estimate, answer.limits) == (1, []) for answer in quiet)
    for span in ALWAYS, Span(START_MS + 12_345, 2**62), Span(START_MS, START_MS + HOUR_MS):
        overall = bench.visitors(span)
        assert (overall.estimate, overall.limits) == (fresh(regulars + crowd, span), [])


def test_over_its_budget_a_ledger_samples_older_days_first(new_bench, monkeypatch):
    monkeypatch.setattr(traffic, "BY_HOST", traffic.BY_HOST._replace(graph_rows=10_000))
    bench = new_bench(1)
    visits = [Visit(START_MS + number // 3000 * DAY_MS, "http://a.org/", f"v{number}") for number in range(24_000)]
    for start in range(0, len(visits), 3000):
        bench.visit(visits[start : start + 3000])
    answer = bench.visitors(ALWAYS, "date", host="a.org")
    assert answer.limits and answer.groups[0].standard_error > 0.0082
    assert answer.groups[-1].estimate == fresh(visits[-3000:])
    assert_close(answer, 24_000)
    for group in answer.groups:
        assert_close(group, 3000)


def test_an_address_that_visits_every_page_is_still_counted(new_bench, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_KEY_ROWS", 500)
    bench = new_bench(1)
    bench.visit([Visit(START_MS + number, f"p{number}", "bot", "192.0.2.1") for number in range(2000)])
    answer = bench.visitors(ALWAYS, ip="192.0.2.1")
    assert (answer.estimate, answer.limits) == (1, [])
    assert "too low" in bench.visitors(ALWAYS, ip="192.0.2.1", page="p7").limits[0]


def test_memory_is_bounded_whatever_the_number_of_labels_and_answers_say_so(new_bench, monkeypatch):
    for name in "BY_PAGE", "BY_HOST", "BY_ADDRESS":
        monkeypatch.setattr(traffic, name, getattr(traffic, name)._replace(graph_rows=10_000))
    bench, sizes = new_bench(1), []
    for day in range(4):
        numbers, time_ms = range(day * 25_000, (day + 1) * 25_000), START_MS + day * DAY_MS
        bench.visit([Visit(time_ms, f"http://h{n}.org/", f"v{n}", str(ip_address(n)), f"s{n}") for n in numbers])
        fields = bench.traffic[0].save().fields.items()
        sizes.append(sum(len(value) for key, value in fields if Kind.BY_PAGE <= kind_of(key) <= Kind.ADDRESS_LABELS))
    assert sizes[-1] < 1.2 * sizes[0]
    assert_close(bench.visitors(ALWAYS), 100_000)
    filters = {"page": "http://h7.org/", "host": "h7.org", "segment": "s7", "ip": "0.0.0.7"}
    for name, value in [*filters.items(), ("by", "ip"), ("by", "segment"), ("by", "host")]:
        assert bench.visitors(ALWAYS, **{name: value}).limits, (name, value)


def test_the_largest_groups_are_kept_and_named_in_a_flood_of_others(new_bench):
    bench = new_bench(1)
    common = [Visit(START_MS, "a", f"v{n}", segment=("mobile", "desktop", "mobile")[n % 3]) for n in range(90)]
    bench.visit(common + [Visit(START_MS, "a", "junk", segment=f"s{number}") for number in range(20_000)])
    answer = bench.visitors(ALWAYS, "segment", 2)
    expected = [(name, fresh(visit for visit in common if visit.segment == name)) for name in ("mobile", "desktop")]
    assert [(group.group, group.estimate) for group in answer.groups] == expected
    assert answer.more_groups and not answer.limits
    assert "names" in bench.visitors(ALWAYS, "segment").limits[0]


def test_one_more_visit_rewrites_little(new_bench):
    bench = new_bench(1)
    bench.visit([Visit(START_MS + n, f"http://a.org/{n}", f"v{n}", "192.0.2.1", "mobile") for n in range(30_000)])
    (own,), bench.publish = bench.traffic, lambda: None
    assert own.pack(False).fields == {}
    bench.visit([Visit(START_MS, "http://a.org/new", "new", "192.0.2.1", "mobile")])
    changed, whole = (sum(map(len, own.pack(whole).fields.values())) for whole in (False, True))
    assert changed < 40_000 and whole > 1_000_000


def test_a_window_holds_its_last_moment_and_not_its_first():
    assert span_of("90s", "1000") == span_of("1.5m", "1970-01-01T01:16:40+01:00") == (910_001, 1_000_001)
    assert span_of("1h", "1970-01-02T00:30:00Z", "1970-01-02") == (DAY_MS, DAY_MS + HOUR_MS // 2 + 1)


@pytest.mark.parametrize(
    "wrong",
    [{"window": text} for text in ("", "1", "0s", "-1h", "31d", "1y")] + [{"until": "nan"}, {"date": "2027-02-30"}],
)
def test_a_wrong_period_is_refused_by_name(wrong):
    with pytest.raises(InputError, match=f"`{next(iter(wrong))}`"):
        span_of(**wrong)
