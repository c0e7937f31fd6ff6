"""The URLs in a sitemap: XML, an index of sitemaps, Atom, RSS or plain text, perhaps gzipped."""

from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from liverank.web.encodings import EncodingError, decoded
from liverank.web.urls import absolute

MAX_SITEMAP_URLS = 50_000  # as the protocol has it

_PAGE_PATHS = (["urlset", "url", "loc"], ["rss", "channel", "item", "link"])
_SITEMAP_PATH = ["sitemapindex", "sitemap", "loc"]
_ATOM_PATH = ["feed", "entry", "link"]


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_sitemap(url: str, body: bytes, max_bytes: int) -> Sitemap:
    """As much as can be read of it. The content tells whether it is compressed, since names and headers lie."""
    if body.startswith(b"\x1f\x8b"):
        with suppress(EncodingError):
            body = decoded(body, {"content-encoding": "gzip"}, max_bytes).body
    is_cut = len(body) >= max_bytes
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"<"):
        listed = _XmlReader().read(body)
    else:
        body = body.rpartition(b"\n")[0] if is_cut else body  # half a URL is another URL
        lines = (line.strip() for line in body.decode(errors="replace").splitlines())
        listed = Sitemap([line for line in lines if line.startswith(("http://", "https://"))], [])
    pages, sitemaps = (
        [found for text in texts[:MAX_SITEMAP_URLS] if (found := absolute(url, text))] for texts in listed
    )
    return Sitemap(pages, sitemaps)


class _XmlReader:
    """Goes by the path of an element, so that an image's `loc` is not a page's, and not by namespaces, often wrong."""

    def __init__(self) -> None:
        self._found = Sitemap([], [])
        self._path: list[str] = []
        self._text: list[str] = []

    def read(self, body: bytes) -> Sitemap:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._text.append, _refuse_entities
        with suppress(expat.ExpatError, ValueError, LookupError):
            parser.Parse(body, True)
        return self._found

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._path.append(name.rpartition(":")[2])
        self._text.clear()
        if self._path == _ATOM_PATH and attributes.get("rel", "alternate") == "alternate" and "href" in attributes:
            self._found.pages.append(attributes["href"])

    def _end(self, _: str) -> None:
        if self._path in _PAGE_PATHS or self._path == _SITEMAP_PATH:
            urls = self._found.sitemaps if self._path == _SITEMAP_PATH else self._found.pages
            urls += filter(None, ["".join(self._text).strip()])
        self._path.pop()


def _refuse_entities(*_: object) -> None:
    raise ValueError("entities could expand without limit")
