from liverank.web.extraction import RawLink, extract
from liverank.web.profiles import MAX_ALIAS_HOPS, page_links, resolve_alias
from liverank.web.versions import Version, version_of

PAGE = "http://s.test/"
HTML = {"Content-Type": "text/html"}


def test_every_way_into_a_loop_ends_at_the_same_url():
    aliases = {"a": "d", "d": "c", "c": "b", "b": "d"}
    assert {resolve_alias(url, aliases.get) for url in aliases} == {"b"}


def test_a_chain_past_the_limit_is_not_folded():
    aliases = {str(hops): str(hops - 1) for hops in range(1, MAX_ALIAS_HOPS + 2)}
    assert resolve_alias(str(MAX_ALIAS_HOPS), aliases.get) == "0"
    assert resolve_alias(str(MAX_ALIAS_HOPS + 1), aliases.get) == str(MAX_ALIAS_HOPS + 1)


def test_links_that_fold_together_are_followed_if_one_is():
    links = [RawLink(PAGE + "old", False), RawLink(PAGE + "new", True)]
    for ordered in (links, links[::-1]):
        kept = page_links("site", PAGE, ordered, lambda url: url.replace("old", "new"), {"s.test"}.__contains__)
        assert kept == [RawLink(PAGE + "new", False)]


def test_a_refresh_is_a_redirect_unless_it_waits_or_reloads():
    def after(content):
        return version_of(PAGE, 200, HTML, extract(PAGE, HTML, b'<meta http-equiv=refresh content="%s">' % content))

    assert after(b"0; url=/n") == Version(redirect=PAGE + "n")
    assert after(b"5; url=/n") == Version(True, [RawLink(PAGE + "n")])
    assert after(b"0; url=/") == after(b"300") == Version(True, [])


def test_a_redirect_that_leads_nowhere_else_shows_nothing():
    for headers in ({}, {"Location": "/#top"}, {"Location": "mailto:a@s.test"}):
        assert version_of(PAGE, 302, headers, None) is None
