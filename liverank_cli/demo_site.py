"""A small generated site that keeps changing: one article after another comes into fashion, and is linked and read.

Its neighbours, which give the ranks of hosts something to show, exist only as link events."""

import random
from collections import deque

from aiohttp import web

from liverank.events import Event, Link, Search, Visit

_SECTIONS = ("birds", "bridges", "cheese", "comets", "islands", "jazz", "rivers", "trains")
_KINDS = ("history", "guide", "map", "news", "facts", "photos", "quiz", "glossary", "records", "myths")
_LINKS_PER_PAGE = 5
_TICKS_PER_FAD = 40
_FAD_LINKS = 80  # past this, the oldest go again
_VISITORS = 5000
_NEIGHBOURS = tuple(f"https://{name}.example/" for name in (*_SECTIONS, "atlas", "daily", "forum"))


class DemoSite:
    def __init__(self, origin: str) -> None:
        self._origin, self._random = origin, random.Random(1)
        self._articles = [f"/{section}/{kind}" for kind in _KINDS for section in _SECTIONS]
        self._links = {"/": [f"/{section}/" for section in _SECTIONS]}
        self._links |= {f"/{section}/": ["/", *(f"/{section}/{kind}" for kind in _KINDS)] for section in _SECTIONS}
        self._links |= {path: [self._popular() for _ in range(_LINKS_PER_PAGE)] for path in self._articles}
        self._fad, self._ticks = self._articles[0], 0
        self._fad_links: deque[tuple[str, str]] = deque()

    async def serve(self, request: web.BaseRequest) -> web.Response:
        if request.path not in self._links:
            return web.Response(status=404)
        links = self._links[request.path]
        etag = f'"{hash(tuple(links))}"'
        if request.headers.get("If-None-Match") == etag:
            return web.Response(status=304)
        items = "".join(f'<li><a href="{path}">{_title(path)}</a>' for path in links)
        page = f"<!doctype html><title>{_title(request.path)}</title><h1>{_title(request.path)}</h1><ul>{items}</ul>"
        return web.Response(text=page, content_type="text/html", headers={"ETag": etag})

    def tick(self) -> list[Event]:
        """Changes a few pages, and returns the visits and searches of the moment."""
        if self._ticks % _TICKS_PER_FAD == 0:
            self._fad = self._random.choice(self._articles)
        self._ticks += 1
        for source in self._random.sample(self._articles, 2):
            self._links[source].append(self._fad)
            self._fad_links.append((source, self._fad))
        while len(self._fad_links) > _FAD_LINKS:
            source, target = self._fad_links.popleft()
            self._links[source].remove(target)
        searches = (Search(_title(self._wanted()), f"v{self._random.randrange(_VISITORS)}") for _ in range(5))
        return [*(self._visit() for _ in range(20)), *searches, self._neighbours_link(), self._neighbours_link()]

    def _neighbours_link(self) -> Link:
        """Each is set again and again, with a new weight. Those that lead here all go to the home page."""
        source = self._random.choice(_NEIGHBOURS)
        target = f"{self._origin}/" if self._random.random() < 0.3 else self._random.choice(_NEIGHBOURS)
        return Link(source, target, self._random.random() ** 4)

    def _visit(self) -> Visit:
        visitor = self._random.randrange(_VISITORS)
        segment = "mobile" if visitor % 3 else "desktop"
        return Visit(self._origin + self._wanted(), f"v{visitor}", f"192.0.2.{visitor % 250 + 1}", segment)

    def _wanted(self) -> str:
        return self._fad if self._random.random() < 0.3 else self._popular()

    def _popular(self) -> str:
        return self._articles[int(len(self._articles) * self._random.random() ** 2)]


def _title(path: str) -> str:
    return path.replace("/", " ").strip() or "home"
