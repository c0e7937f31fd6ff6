"""Pages seen, and distinct pages and linking hosts."""

import subprocess
import sys

import numpy as np
import pytest

from liverank.events import now_ms
from liverank.hosts import hosts_of
from liverank.names import Names, host_of, page_id, page_ids
from liverank.sketches import keyed
from serving.sketches.pages import distinct, seen


def test_hosts_in_bulk_are_those_of_each_name():
    names = [
        "https://a.org/x",
        "http://a.org:81/",
        "http://u:p@b.org/a/b",
        "http://[::1]/",
        "h",
        "h/é/b/c",
        "x",
        "http://a",
    ]
    encoded = [name.encode() for name in names * 2]
    hosts = hosts_of(Names.of(page_ids(encoded), encoded))
    assert [hosts.values[code] for code in hosts.codes] == [host_of(name) for name in names * 2]


def test_a_page_is_seen_and_counted_once_a_link_or_a_visit_has_named_it(new_bench):
    bench, pages = new_bench(2), [f"https://big.org/{number}" for number in range(60_000)]
    bench.publish()
    assert not bench.ask(seen, "a").seen and bench.ask(distinct, "pages", None).estimate == 0
    for part in pages[:59_990], pages[59_990:], ["https://small.org/linked", "https://small.org/both", "opaque"]:
        bench.name(part)
    bench.visit([(now_ms(), "https://small.org/both", "v", "", ""), (0, "https://small.org/expired", "v", "", "")])
    bench.restart()
    assert all(bench.ask(seen, page).seen for page in [*pages[::-500], "opaque", "https://SMALL.org/expired#top"])
    assert sum(bench.ask(seen, f"other {number}").seen for number in range(200)) <= 2
    counts = [bench.ask(distinct, "pages", host).estimate for host in (None, "big.org", "Small.org", "none.org")]
    assert counts == [pytest.approx(60_004, rel=0.025), pytest.approx(60_000, rel=0.025), 3, 0]


def test_linking_hosts_are_counted_once_and_sampled_when_room_runs_out(new_bench, monkeypatch):
    monkeypatch.setattr(keyed, "MAX_FIELD_ROWS", 4000)
    bench, (small, big) = new_bench(1), np.array([page_id("small.org"), page_id("big.org")], np.uint64)
    for _ in range(3):
        bench.link_hosts(np.arange(2000, dtype=np.uint64) % 20, np.full(2000, small))
    answer = bench.ask(distinct, "linking-hosts", "small.org")
    assert (answer.estimate, answer.limits) == (20, [])
    for sources in np.split(np.arange(20_000, dtype=np.uint64), 4):
        bench.link_hosts(sources, np.full(5000, big))
    for host in "big.org", None:
        answer = bench.ask(distinct, "linking-hosts", host)
        assert answer.limits and answer.estimate == pytest.approx(20_000, rel=3 * answer.standard_error)
        assert answer.standard_error < 0.03


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("serving.routes.sketches", "numba"), ("liverank.sketches.traffic", "redis")],
)
def test_a_process_imports_only_what_it_needs(module, unwanted):
    subprocess.run([sys.executable, "-c", f"import sys, {module}; assert {unwanted!r} not in sys.modules"], check=True)


def test_counting_needs_no_scipy_and_leaves_datasketch_whole():
    program = """
import sys
from liverank.sketches.registers import count, merged
assert count(merged([])).estimate == 0 and "scipy" not in sys.modules
import datasketch
assert datasketch.MinHash and datasketch.hyperloglog.HyperLogLog
"""
    subprocess.run([sys.executable, "-c", program], check=True)
