import ast
import re

import pytest

from liverank.crawler.robots import MAX_ROBOTS_BYTES, Robots
from liverank.crawler.tasks import SITEMAP_SUFFIX

_STRINGS = rb'((?:\s*"(?:[^"\\]|\\.)*")+)'
_FIELD = re.compile(rb"(robotstxt|testurl|useragent|additional_explanation):%b|\w+: ([A-Z_]+)|\}" % _STRINGS)


def standard_cases(file):
    """Reads as much of the protobuf text format as these files use."""
    case = {}
    for found in _FIELD.finditer(file.read_bytes()):
        if found[1]:
            case[found[1].decode()] = ast.literal_eval(f"({found[2].decode('latin-1')})").encode("latin-1")
        elif found[3]:
            case[found[3].decode()] = True
        elif "testurl" in case:
            if "GOOGLE_SPECIFIC" not in case:
                yield case["robotstxt"], case["useragent"].decode(), case["testurl"].decode(), "ALLOWED" in case
            case = {"robotstxt": case["robotstxt"]}


def test_the_standard_cases(public_data):
    cases = [case for file in (public_data / "conformance" / "robots").iterdir() for case in standard_cases(file)]
    assert len(cases) == 146 - 22
    assert [case for case in cases if Robots(case[0], case[1]).allows(case[2]) != case[3]] == []


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /d/\nAllow: /d/open", "/d/open", True),
        ("User-agent: *\nDisallow: /d/\nAllow: /d/open", "/d/shut", False),
        ("User-agent: *\nDisallow: /*.zip$", "/a/b.zip", False),
        ("User-agent: *\nDisallow: /*.zip$", "/a/b.zip?x", True),
        ("\ufeffUser-agent: *\rDisallow: /é", "/%C3%A9", False),
        ("User-agent: *\nDisallow: /\nUser-agent: LiveRank\nDisallow: /a", "/b", True),
        ("User-agent: *\nDisallow: /\nUser-agent: live\nAllow: /", "/b", False),
        ("User-agent: liverank/0.1\nDisallow: /", "/", False),
        ("User-agent: *\nDisallow: /%62", "/b", False),
        ("User-agent: liverank\nCrawl-delay: 1\n\nUser-agent: other\nDisallow: /a", "/a", False),
        ("User-agent: *\nContent-Signal: search=yes\nUser-agent: other\nDisallow: /a", "/a", False),
        ("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /a", "/a", True),
        ("User-agent: *\nDissalow /b\nUser-agent: other\nDisallow: /a", "/a", True),
        ("User-agent: *\nDisallow: /\nUser agent live\nAllow: /", "/b", False),
        ("User-agent: * (everyone)\nDisallow: /", "/b", False),
        ("User-agent: *\nDisallow: /\n# never\u2028Allow: /b", "/b", False),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", "/", False),
        ("User-agent: *\nDisallow: /\nAllow: /index.html", "/index.html", True),
        ("User-agent: *\nDisallow: /\nAllow: /*/index.html", "/a/", False),
        ("User-agent: *\nDisallow: /\nAllow: /index.html\nAllow: /$", "/", True),
        ("User-agent: *\nDisallow: /\nAllow: /b", "/%62", False),
        ("<html>Not found</html>", "/", True),
    ],
)
def test_rules(rules, path, allowed):
    assert Robots(rules.encode()).allows("http://site.test" + path) == allowed


@pytest.mark.parametrize("other", ["", "Disallow: /%62", "Allow: /index.html"])
@pytest.mark.parametrize("path", ["/map.xml", "/map?page=1", "/map?"])
def test_a_sitemap_s_suffix_is_not_matched(path, other):
    url = f"http://site.test{path}{SITEMAP_SUFFIX}"
    assert not Robots(f"User-agent: *\nDisallow: {path}$\n{other}".encode()).allows(url)
    assert Robots(f"User-agent: *\nDisallow: /*sitemap\n{other}".encode()).allows(url)


def test_a_rule_that_the_size_limit_cuts_is_dropped():
    end = b"\nUser-agent: *\nDisallow: /\nAllow: /p"
    assert not Robots(b"#" * (MAX_ROBOTS_BYTES - len(end)) + end).allows("http://site.test/private")


@pytest.mark.parametrize(("value", "seconds"), [("2.5", 2.5), ("soon", 0), ("-1", 0), ("1e12", 86_400)])
def test_crawl_delay(value, seconds):
    assert Robots(f"User-agent: *\nCrawl-delay: {value}".encode()).delay_s == seconds


def test_a_crawl_delay_is_for_the_names_above_it():
    assert Robots(b"User-agent: liverank\nCrawl-delay: 2\nUser-agent: other\nCrawl-delay: 60").delay_s == 2
