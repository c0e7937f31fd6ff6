"""What is known of a URL after each response, so that replaying an archive ends where the crawl did."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from liverank.web.extraction import Extracted, RawLink, header
from liverank.web.urls import absolute

REDIRECT_STATUSES = (301, 302, 303, 307, 308)
GONE_STATUSES = (404, 410)
GONE_AFTER_MISSES = 2


class Version(NamedTuple):
    """The default is a URL that adds nothing to the graph: never read, not HTML, or gone."""

    is_page: bool = False
    links: Sequence[RawLink] = ()
    redirect: str | None = None
    canonical: str | None = None
    misses: int = 0  # answers of 404 or 410 since it was last there


def has_content(status: int) -> bool:
    """Whether a response is worth extracting. A 206 holds only a part of the page."""
    return status in (200, 203)


def version_of(url: str, status: int, headers: Mapping[str, str], extracted: Extracted | None) -> Version | None:
    """What one response shows, or None if it shows nothing. `extracted` is needed if it `has_content`."""
    if status in REDIRECT_STATUSES:
        location = header(headers, "location")
        target = absolute(url, location) if location else None
        return Version(redirect=target) if target and target != url else None  # to itself: to set a cookie
    if extracted is None or not has_content(status):
        return None
    if extracted.refresh not in (None, url):
        return Version(redirect=extracted.refresh)
    return Version(extracted.is_html, extracted.links, canonical=extracted.canonical)


def updated(known: Version, status: int, shown: Version | None) -> Version:
    """A failure erases nothing, and neither does a first 404: a page must stay gone."""
    if shown is not None:
        return shown
    if status == 304:
        return known._replace(misses=0)
    if status in GONE_STATUSES:
        misses = known.misses + 1
        return Version(misses=misses) if misses >= GONE_AFTER_MISSES else known._replace(misses=misses)
    return known
