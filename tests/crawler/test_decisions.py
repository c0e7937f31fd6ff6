"""The crawler's rules, which take data and a time and return an answer."""

import json

import pytest

from liverank.crawler.announcer import page_events
from liverank.crawler.checking import check_request
from liverank.crawler.fetcher import Failure, Response
from liverank.crawler.pace import Pace
from liverank.crawler.plan import Change, Plan, Start
from liverank.crawler.policy import Policy
from liverank.crawler.recrawl import after_visit, conditions
from liverank.crawler.scope import refusal
from liverank.crawler.tasks import History
from liverank.errors import InputError
from liverank.limits import MAX_RECORD_BYTES
from liverank.web.extraction import RawLink
from liverank.web.versions import Version


def response(status, **headers):
    return Response(status, "", {name.replace("_", "-"): value for name, value in headers.items()}, (), b"", 0)


def plan_of(*orders):
    plan = Plan()
    for offset, order in enumerate(orders):
        plan.add(offset, Change(order) if isinstance(order, str) else Start(check_request(order)))
    return plan


def test_the_interval_halves_on_a_change_and_doubles_otherwise_within_bounds():
    policy, history, pauses = Policy(recrawl=40, recrawl_min=10, recrawl_max=100), History(), []
    visits = [(200, 1), (200, 2), (200, 3), (200, 4), (200, 4), (304, None), (403, None), (403, None), (200, 5)]
    for status, digest in visits:
        history, pause = after_visit(policy, history, response(status), digest, Version(True), 1)
        pauses.append(pause)
    assert pauses == [40, 20, 10, 10, 20, 40, 80, 100, 50]


def test_a_redirect_gives_no_validators():
    moved = response(302, Last_Modified="then")
    assert conditions(after_visit(Policy(), History(), moved, 1, Version(redirect="http://a.test/"), 1)[0]) == {}


def test_a_passing_failure_is_tried_three_times_and_keeps_the_validators():
    history, _ = after_visit(Policy(), History(), response(200, ETag='"a"', Last_Modified="then"), 1, Version(True), 1)
    seen = []
    for _ in range(3):
        history, pause = after_visit(Policy(), history, Failure("reset", may_pass=True), None, Version(True), 2)
        seen.append((history.outcome, pause))
    assert seen == [("fetched", 0), ("fetched", 0), ("failed", 2 * 86_400)]
    assert conditions(history) == {"If-None-Match": '"a"', "If-Modified-Since": "then"}
    history, _ = after_visit(Policy(), history, response(404), None, Version(misses=2), 3)
    assert (history.outcome, conditions(history)) == ("gone", {})


@pytest.mark.parametrize(
    ("results", "delay", "rest"),
    [
        ([response(200)], 1, 1),
        ([response(429, Retry_After="120")], 1, 120),
        ([response(429, Retry_After="0")], 3, 3),
        ([response(429, Retry_After="9" * 400)], 1, 86_400),
        ([response(503, Retry_After="Fri, 01 Jan 2027 00:01:30 GMT", Date="Fri, 01 Jan 2027 00:00:00 GMT")], 1, 90),
        ([response(429, Retry_After="soon")] * 3, 0, 4),
        ([response(500)] * 20, 1, 64),
        ([Failure("not public", requested=False)], 1, 0),
    ],
)
def test_how_long_a_host_rests(results, delay, rest):
    pace = Pace()
    for result in results:
        pace.after(result, delay, now=0)
    assert pace.not_before == rest


def test_settings_stay_with_the_hosts_that_they_were_given_for():
    plan = plan_of({"seeds": ["http://mine.test"], "delay": 0}, {"seeds": ["http://theirs.test"], "scope": "web"})
    assert [plan.policy(f"https://{host}.test/").delay for host in ("mine", "theirs", "other")] == [0, 1, 1]
    assert [plan.is_named(f"https://mine.test{port}/") for port in ("", ":6379")] == [True, False]


def test_a_crawl_after_a_stop_keeps_nothing_of_the_last():
    plan = plan_of({"seeds": ["http://a.test"], "scope": "web"}, "stopped", "running", {"seeds": ["http://b.test"]})
    assert (plan.number, plan.state, list(plan.seeds)) == (3, "running", ["http://b.test/"])
    assert plan.policy("http://a.test/") is None


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://a.test/a/b/a/b/a/b", None),
        ("http://a.test/a/b/a/b/a/b/a", "segment"),
        ("http://a.test/" + "x" * 2048, "longer"),
        ("http://user:secret@a.test/", "password"),
        ("http://www.ads.test.:81/", "block list"),
        ("http://bads.test/", None),
        ("http://a.test/cart?add=1", "block list"),
    ],
)
def test_what_the_open_web_leaves_out(url, cause):
    plan = plan_of({"seeds": ["http://a.test"], "scope": "web", "block": ["ADS.test", "http://a.test/cart"]})
    assert cause in refusal(plan, url) if cause else refusal(plan, url) is None


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seeds": ["a.test"]}, "not an http or https URL"),
        ({"seeds": ["http://[oops"]}, "not an http or https URL"),
        ({"seeds": ["http://me:secret@a.test"]}, "user name or password"),
        ({"block": ["*.a.test"]}, "not a host name"),
        ({"pins": {"a.test": "no good"}}, "pins"),
        ({"recrawl_min": 10, "recrawl_max": 5}, "recrawl_min"),
        ({"recrawl": 60}, "not between recrawl_min"),
        ({"recrawl": 10**7}, "not between recrawl_min"),
        ({"delay": float("nan")}, "delay"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        check_request({"seeds": ["http://a.test"]} | settings)


def test_links_that_overflow_a_record_follow_as_link_events():
    links = [RawLink(f"http://a.test/{number:0200}", number % 2 == 0) for number in range(6000)]
    texts = list(page_events("p", links, 1))
    first, *rest = map(json.loads, texts)
    assert max(map(len, texts)) <= MAX_RECORD_BYTES
    listed = [(link, False) if isinstance(link, str) else (link["target"], True) for link in first["links"]]
    assert listed + [(event["target"], event["nofollow"]) for event in rest] == links
