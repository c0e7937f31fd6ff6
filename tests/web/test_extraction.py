import json
from html import escape

import pytest

from liverank.names import canonical
from liverank.web.domains import host_and_port, registered_domain
from liverank.web.extraction import RawLink, extract
from liverank.web.urls import resolver

PAGE = "http://s.test/a/b/c"


def read(html, url=PAGE, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return extract(url, {"Content-Type": "text/html"} | named, html.encode())


@pytest.mark.parametrize(
    ("html", "targets"),
    [
        ('<base href="/f/"><a href="p">', ["/f/p"]),
        ('<a href="p"></a><base href="/f/"><base href="/g/">', ["/f/p"]),
        ('<base href="http://[oops"><a href="p">', ["/a/b/p"]),
        ('<a href="http://[oops"></a><a href="/good">', ["/good"]),
        ('<a href="/c%23/50%25"><a href="/i.php?/t/7"><a href="/p?print">', ["/c%23/50%25", "/i.php?/t/7", "/p?print"]),
        ('<a href="?page=2"><a href="#top"><a href>', ["/a/b/c?page=2", "/a/b/c"]),
        ('<a href=" /x#1 "><a href="/x#2"><a href="/x #3">', ["/x", "/x%20"]),
        ('<A HREF="/q?a=1&amp;b=2&copy=3"><map><area href="/m"></map>', ["/q?a=1&b=2&copy=3", "/m"]),
        ('<a href="mailto:a@s.test"><a href="javascript:go()"><a name="x"><img src="/i"><link href="/s">', []),
        ('<!-- <a href="/c"> --><script>"<a href=/s>"</script><textarea><a href="/t"></textarea>', []),
        ('<meta http-equiv="refresh" content="30; url=/later">', ["/later"]),
    ],
)
def test_finds_the_targets(html, targets):
    found = [link.target for link in read(html).links]
    assert found == ["http://s.test" + target for target in targets]
    assert [canonical(target) for target in found] == found


def test_pages_of_one_folder_do_not_share_what_depends_on_the_file():
    for page in ("http://s.test/f/one?x", "http://s.test/f/two"):
        targets = [link.target for link in read('<a href="?p"><a href=""><a href="k">', page).links]
        assert targets == [page.removesuffix("?x") + "?p", page, "http://s.test/f/k"]


def test_nofollow_is_a_whole_word_and_one_followed_copy_is_enough():
    rels = [("a", "ugc NoFollow"), ("b", "nofollowing"), ("c", "nofollow"), ("c", ""), ("d", ""), ("d#x", "nofollow")]
    links = read("".join(f'<a href="/{name}" rel="{rel}">.</a>' for name, rel in rels)).links
    assert links == [RawLink(f"http://s.test/{name}", name == "a") for name in "abcd"]


@pytest.mark.parametrize(
    ("meta", "header", "noindex", "nofollow"),
    [
        ('name="ROBOTS" content="NoIndex,NoFollow"', "", True, True),
        ('name="liverank" content="none"', "", True, True),
        ('name="otherbot" content="none"', "", False, False),
        ('name="robots" content="max-image-preview: none"', "", False, False),
        ("", "nofollow", False, True),
        ("", "noindex, otherbot: noarchive, nofollow", True, False),
        ("", "otherbot: noindex, liverank: nofollow", False, True),
        ("", "unavailable_after: 25 Jun 2010 15:00:00 PST, nofollow", False, True),
    ],
)
def test_robots_rules(meta, header, noindex, nofollow):
    page = read(f'<meta {meta}><a href="/x">', X_Robots_Tag=header)
    assert (page.noindex, page.nofollow, page.links[0].nofollow) == (noindex, nofollow, nofollow)


def test_title_canonical_and_refresh():
    page = read("<title> A\n b </title><link rel=Canonical href=k><meta http-equiv=Refresh content=\"0;URL='/n'\">")
    assert (page.title, page.canonical, page.refresh) == ("A b", "http://s.test/a/b/k", "http://s.test/n")
    assert read("", Link='</s.css>; rel=preload, </k>; rel="canonical"').canonical == "http://s.test/k"
    assert read('<noscript><meta http-equiv="refresh" content="0;url=/no-js"></noscript>').refresh is None


@pytest.mark.parametrize(
    ("content_type", "start", "encoding"),
    [
        ("text/html; charset=windows-1251", '<meta charset="utf-8">', "cp1251"),
        ("text/html", '<meta charset="koi8-r">', "koi8-r"),
        ("text/html; charset=latin-1", "", "utf-16"),
        ("text/html; charset=no-such", "", "utf-8"),
    ],
)
def test_encodings(content_type, start, encoding):
    page = extract(PAGE, {"content-type": content_type}, f'{start}<title>я</title><a href="/я">'.encode(encoding))
    assert (page.title, page.links) == ("я", [RawLink("http://s.test/%D1%8F")])


def test_only_html_has_links():
    body = b'<html><a href="/x">'
    assert extract(PAGE, {"Content-Type": "text/plain"}, body).links == []
    assert extract(PAGE, {}, body).links == [RawLink("http://s.test/x")]


def test_the_web_platforms_url_cases(public_data):
    cases = json.loads((public_data / "conformance/urltestdata.json").read_text())
    checked = 0
    for case in (case for case in cases if isinstance(case, dict)):
        is_web = case.get("protocol") in ("http:", "https:")
        expected = case["href"].partition("#")[0] if is_web else None
        # A browser has replaced lone surrogates before it parses, and decoding a page never gives any.
        reference, base = case["input"].encode("utf-16", "surrogatepass").decode("utf-16", "replace"), case["base"]
        assert resolver(base or "about:blank")(reference) == expected, case
        if is_web and base is None and reference.lower().startswith("http"):
            assert canonical(reference) == expected, case
        if base and base.startswith("http") and "\0" not in reference:
            assert [link.target for link in read(f'<a href="{escape(reference)}">', base).links] == [expected][:is_web]
        checked += is_web
    assert checked > 200


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("https://user:secret@a.b.example.co.uk:8443/x@y", "example.co.uk"),
        ("http://alice.github.io/", "alice.github.io"),
        ("http://a.farm.test./", "farm.test"),
        ("http://localhost:81/", "localhost"),
        ("http://192.0.2.7:81/", "192.0.2.7"),
        ("http://[2001:db8::1]:81/", "[2001:db8::1]"),
    ],
)
def test_registered_domain(url, domain):
    assert registered_domain(host_and_port(url)) == domain
