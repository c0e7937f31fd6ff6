"""The links of a response, and what it asks of robots."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ada_url import join_url

from liverank.limits import MAX_LINKS_PER_EVENT
from liverank.web.markup import NO_MARKUP, Markup, parse_markup
from liverank.web.urls import absolute, resolver

ROBOT_NAME = "liverank"
MAX_BODY_BYTES = 16 * 2**20
MAX_TITLE_CHARACTERS = 500

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_STARTS_AS_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|a |p>|!--)", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*([\d.]+)(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""", re.I | re.S)
_LINK_HEADER = re.compile(r'<([^<>]*)>[^<]*?;\s*rel\s*=\s*("[^"]*"|[^\s;,]+)', re.IGNORECASE)
_ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([a-z][\w-]*)\s*:(.*)")


class RawLink(NamedTuple):
    target: str  # canonical, http or https
    nofollow: bool = False


class Extracted(NamedTuple):
    is_html: bool
    title: str
    links: list[RawLink]  # each target once; nofollow if all links to it are, or the whole page is
    canonical: str | None
    noindex: bool
    nofollow: bool
    refresh: str | None  # where a refresh without delay leads. One with a delay is among the links.


def extract(url: str, headers: Mapping[str, str], body: bytes) -> Extracted:
    """`url` is the canonical URL that gave this response, and `body` has no transfer or content encoding left."""
    content_type = header(headers, "content-type")
    html = is_html(content_type) if content_type else bool(_STARTS_AS_HTML.match(body))
    return interpret(url, headers, parse_markup(body, content_type) if html else None)


def is_html(content_type: str) -> bool:
    return content_type.lstrip().lower().startswith(_HTML_TYPES)


def header(headers: Mapping[str, str], name: str) -> str:
    """The first value of the header with this lower-case name, or the empty string."""
    return next((value for key, value in headers.items() if key.lower() == name), "")


def interpret(url: str, headers: Mapping[str, str], html: Markup | None) -> Extracted:
    """`extract` for a document that has been parsed already, or with None for one that is not HTML."""
    markup = html or NO_MARKUP
    fields = [(name.lower(), value) for name, value in headers.items()]
    metas = [(name.strip().lower(), content) for name, content in markup.metas]
    rules = _robots_rules(fields, metas)
    nofollow = not rules.isdisjoint(("nofollow", "none"))
    resolve = resolver(_base(url, markup.base))
    delay, destination = _refresh(value for name, value in fields + metas if name == "refresh")
    delayed = [(destination, "")] if destination and delay else []
    return Extracted(
        is_html=html is not None,
        title=" ".join(markup.title.split())[:MAX_TITLE_CHARACTERS],
        links=_links(markup.anchors + delayed, resolve, nofollow),
        canonical=next(filter(None, _canonicals(url, fields, markup, resolve)), None),
        noindex=not rules.isdisjoint(("noindex", "none")),
        nofollow=nofollow,
        refresh=resolve(destination) if destination and not delay else None,
    )


def _base(url: str, base: str | None) -> str:
    if base:
        with suppress(ValueError):
            return join_url(url, base)
    return url


def _links(anchors: list[tuple[str, str]], resolve: Callable[[str], str | None], nofollow: bool) -> list[RawLink]:
    targets: dict[str, bool] = {}
    # The `#` stays, since spaces before it belong to the URL and spaces at the end do not.
    for href, rel in dict.fromkeys((href[: href.find("#") + 1 or None], rel) for href, rel in anchors):
        if (target := resolve(href)) and targets.get(target, True):
            targets[target] = nofollow or (rel != "" and "nofollow" in _words(rel))
    return list(map(RawLink._make, targets.items()))[:MAX_LINKS_PER_EVENT]


def _words(text: str) -> list[str]:
    return re.split(r'[\s,;"]+', text.lower())


def _canonicals(
    url: str, fields: list[tuple[str, str]], markup: Markup, resolve: Callable[[str], str | None]
) -> Iterator[str | None]:
    announced = (link for name, value in fields if name == "link" for link in _LINK_HEADER.findall(value))
    yield from (absolute(url, href) for href, rel in announced if "canonical" in _words(rel))
    yield from (resolve(href) for href, rel in markup.relations if href and "canonical" in _words(rel))


def _refresh(values: Iterable[str]) -> tuple[bool, str]:
    """Whether the first refresh that names a URL waits a second or more, and that URL."""
    for found in filter(None, map(_REFRESH.match, values)):
        return bool(found[1].partition(".")[0].strip("0")), found[2] or found[3] or found[4] or ""
    return False, ""


def _robots_rules(fields: list[tuple[str, str]], metas: list[tuple[str, str]]) -> set[str]:
    rules = [content for name, content in metas if name in ("robots", ROBOT_NAME)]
    rules += [rule for name, value in fields if name == "x-robots-tag" for rule in _rules_for_us(value)]
    # The `none` of `max-image-preview: none` is not the rule of that name.
    return {word for rule in rules for word in _words(re.sub(r":\s+", ":", rule))}


def _rules_for_us(value: str) -> Iterator[str]:
    """In `noindex, otherbot: nofollow, noarchive` only the first rule is for everyone."""
    addressee = ROBOT_NAME
    for rule in value.lower().split(","):
        if addressed := _ADDRESSEE.match(rule):
            addressee, rule = addressed.groups()
        if addressee in (ROBOT_NAME, "robots"):
            yield rule
