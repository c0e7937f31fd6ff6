"""The JSON with which a WAT file summarises a response."""

from typing import Any, NamedTuple

import msgspec
from multidict import MultiDict

from liverank.web.extraction import header, is_html
from liverank.web.markup import Markup

HYPERLINK_PATHS = ("A@/href", "AREA@/href")


class Summary(NamedTuple):
    envelope: MultiDict[str]  # the WARC headers of the response, whose date is that of the fetch
    status: str
    headers: MultiDict[str]
    markup: Markup | None


def parse_summary(content: bytes) -> Summary | None:
    """None for the summary of another kind of record, and for JSON that is no summary."""
    try:
        envelope = msgspec.json.decode(content.decode(errors="replace"))["Envelope"]
        record = _fields(envelope["WARC-Header-Metadata"])
        if header(record, "warc-type") != "response":
            return None
        response = envelope["Payload-Metadata"]["HTTP-Response-Metadata"]
        headers, html = _fields(response.get("Headers", {})), response.get("HTML-Metadata")
        markup = _markup(html or {}) if html or is_html(header(headers, "content-type")) else None
        return Summary(record, str(response["Response-Message"]["Status"]), headers, markup)
    except (msgspec.DecodeError, RecursionError, LookupError, TypeError, AttributeError):
        return None


def _fields(named: dict[str, Any]) -> MultiDict[str]:
    """A header that came several times is a list."""
    lists = ((name, value if isinstance(value, list) else [value]) for name, value in named.items())
    return MultiDict([(name, str(value)) for name, values in lists for value in values])


def _markup(html: dict[str, Any]) -> Markup:
    head = html.get("Head", {})
    return Markup(
        title=str(head.get("Title", "")),
        base=str(head.get("Base", "")),
        anchors=_references([link for link in html.get("Links", ()) if link.get("path") in HYPERLINK_PATHS]),
        relations=_references(head.get("Link", ())),
        metas=[
            (str(meta.get("name") or meta.get("http-equiv", "")), str(meta.get("content", "")))
            for meta in head.get("Metas", ())
        ],
    )


def _references(links: list[dict[str, Any]]) -> list[tuple[str, str]]:
    return [(_unescaped(str(link["url"])), str(link.get("rel", ""))) for link in links if "url" in link]


def _unescaped(url: str) -> str:
    """Older files keep a URL as the HTML wrote it."""
    return url.replace("&amp;", "&")
