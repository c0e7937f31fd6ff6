"""An example graph that keeps changing: a small web in which one page after another becomes popular."""

import asyncio
import random
import time
from collections import deque
from itertools import count

import msgspec
from rich.console import Console
from rich.live import Live
from rich.text import Text

from liverank.errors import UnavailableError
from liverank.events import Event, Link, Page, Unlink
from liverank_cli.output import ranks_table
from serving import listing
from serving.backend import Backend
from serving.intake import check_events, send_events

_SITES = ("news", "wiki", "shop", "blog", "forum", "docs", "video", "maps")
_PAGES_PER_SITE = 250
_TICK_S = 0.5
_LINKS_PER_TICK = 25
_TICKS_PER_FAD = 30
_FAD_LINKS = 1500  # past this, the oldest go again


class ExampleWeb:
    def __init__(self) -> None:
        self._random = random.Random(1)
        self._pages = [f"https://{site}.example/{n or ''}" for n in range(_PAGES_PER_SITE) for site in _SITES]
        self._fad = self._pages[0]
        self._fad_links: deque[tuple[str, str]] = deque()

    def changes(self, tick: int) -> list[Event]:
        if tick == 0:
            return [Page(page, [self._popular_page() for _ in range(8)]) for page in self._pages]
        if tick % _TICKS_PER_FAD == 1:
            self._fad = self._random.choice(self._pages)
        added = [(self._random.choice(self._pages), self._fad) for _ in range(_LINKS_PER_TICK)]
        self._fad_links += added
        dropped = [self._fad_links.popleft() for _ in range(len(self._fad_links) - _FAD_LINKS)]
        return [*(Unlink(*link) for link in dropped), *(Link(*link) for link in added)]

    def _popular_page(self) -> str:
        return self._pages[int(len(self._pages) * self._random.random() ** 3)]


async def run_demo(backend: Backend) -> None:
    web, console = ExampleWeb(), Console()
    with Live(console=console, auto_refresh=False) as live:
        for tick in count():
            started = time.monotonic()
            try:
                async with backend.kafka.graph() as graph:
                    await send_events(graph, check_events(msgspec.json.encode(web.changes(tick))))
                await asyncio.sleep(_TICK_S - (time.monotonic() - started))
                shown = await _best_pages(backend)
            except UnavailableError as error:
                shown = str(error)
                await asyncio.sleep(_TICK_S)
            if console.is_terminal:
                live.update(Text(shown), refresh=True)
            elif tick % 10 == 1:
                print(shown, flush=True)


async def _best_pages(backend: Backend) -> str:
    view, ranks = await listing.top(backend.reader, 10, 0, None)
    heading = f"{view.pages:,} pages, {view.links:,} links, {view.layer} layer, error at most {view.error_bound:.1e}"
    return f"\n{heading}\n{ranks_table((rank.page, rank.rank or 0, rank.score or 0) for rank in ranks)}"
