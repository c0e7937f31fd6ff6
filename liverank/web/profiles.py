"""Which links count. docs/files.md states the rules.

A URL's alias is where it hands its place to, and `resolve` follows aliases to their end. The graph has the page P if
some URL that resolves to P `is_declared`, and P's links are `page_links` of the `raw_links` of all those URLs.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from liverank.web.domains import host_and_port, registered_domain
from liverank.web.extraction import RawLink
from liverank.web.versions import Version

Profile = Literal["raw", "site", "web"]
HostTest = Callable[[str], bool]  # takes a host as `host_and_port` gives it

MAX_ALIAS_HOPS = 10


def alias_of(profile: Profile, url: str, version: Version, is_crawled_host: HostTest) -> str | None:
    """The URL that this one stands for: that of its redirect, or its canonical if that is on the same site."""
    if profile == "raw":
        return None
    if version.redirect:
        return version.redirect
    if version.canonical is None or version.canonical == url:
        return None
    own, other = host_and_port(url), host_and_port(version.canonical)
    same_site = own == other or (is_crawled_host(other) and registered_domain(own) == registered_domain(other))
    return version.canonical if same_site else None


def resolve_alias(url: str, alias: Callable[[str], str | None]) -> str:
    """The end of the chain of aliases from `url`.

    A chain that runs into a loop ends at the loop's least URL, so that all its members agree: `/a` that redirects to
    `/a/`, whose canonical is `/a`, is one page. A chain of more than MAX_ALIAS_HOPS is not folded.
    """
    chain = [url]
    while (following := alias(chain[-1])) is not None:
        if following in chain:
            return min(chain[chain.index(following) :])
        if len(chain) > MAX_ALIAS_HOPS:
            return url
        chain.append(following)
    return chain[-1]


def is_declared(profile: Profile, version: Version) -> bool:
    """Whether the URL makes a page even if nothing links to it."""
    return version.is_page or (profile == "raw" and version.redirect is not None)


def raw_links(profile: Profile, version: Version) -> Sequence[RawLink]:
    """Where redirects are not folded, each is a page with one link."""
    return [RawLink(version.redirect)] if profile == "raw" and version.redirect else version.links


def keeps_host(profile: Profile, host: str, is_crawled_host: HostTest) -> bool:
    """Whether links to this host count."""
    return profile != "site" or is_crawled_host(host)


def page_links(
    profile: Profile, page: str, raw_links: Iterable[RawLink], resolve: Callable[[str], str], is_crawled_host: HostTest
) -> list[RawLink]:
    """The links that count for `page`, which is resolved already. A repeat is followed if any of its copies is."""
    if profile == "raw":
        return list(raw_links)
    links: dict[str, bool] = {}
    for target, nofollow in raw_links:
        target = resolve(target)
        if target != page and keeps_host(profile, host_and_port(target), is_crawled_host):
            links[target] = nofollow and links.get(target, True)
    return list(map(RawLink._make, links.items()))
