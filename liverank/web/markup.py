"""The parts of an HTML document that bear on links, as they are written."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Markup(NamedTuple):
    title: str
    base: str | None
    anchors: list[tuple[str, str]]  # href and rel of each hyperlink
    relations: list[tuple[str, str]]  # href and rel of each <link>
    metas: list[tuple[str, str]]  # name or http-equiv, and content


NO_MARKUP = Markup("", None, [], [], [])


def parse_markup(body: bytes, content_type: str) -> Markup:
    document = LexborHTMLParser(_decoded(body, content_type), encoding=True, options=LexborDocumentOptions.WO_EVENTS)
    anchors, relations, metas, titles, bases = [], [], [], [], []
    for node in document.css("a[href], area[href], link[href], base[href], meta[content], title"):
        tag, attributes = node.tag, node.attributes
        if tag == "a" or tag == "area":
            anchors.append((attributes.get("href") or "", attributes.get("rel") or ""))
        elif tag == "link":
            relations.append((attributes.get("href") or "", attributes.get("rel") or ""))
        elif tag == "base":
            bases.append(attributes.get("href") or "")
        elif tag == "title":
            titles.append(node.text())
        elif not (node.parent and node.parent.tag == "noscript"):  # a refresh there leads to "please enable scripts"
            name = attributes.get("name") or attributes.get("http-equiv") or ""
            metas.append((name, attributes.get("content") or ""))
    return Markup(titles[0] if titles else "", bases[0] if bases else None, anchors, relations, metas)


def _decoded(body: bytes, content_type: str) -> str | bytes:
    """The header's charset yields to a byte-order mark and overrides a <meta>. The parser knows only those two."""
    if (charset := _CHARSET.search(content_type)) and not body.startswith(_BYTE_ORDER_MARKS):
        with suppress(LookupError, UnicodeError):
            return body.decode(charset[1], "replace")
    return body
