"""The demo: crawls a generated site on loopback while it changes, and sends its visits and searches."""

import asyncio
import socket
from contextlib import suppress
from itertools import count

import msgspec
from aiohttp import web
from rich.console import Console
from rich.live import Live
from rich.text import Text

from liverank.crawler.policy import Request
from liverank.errors import InputError, UnavailableError
from liverank.wording import graph_size
from liverank_cli.demo_site import DemoSite
from liverank_cli.output import say, served_table
from liverank_cli.stack.ports import LOOPBACK
from serving import listing
from serving.backend import Backend
from serving.crawl.orders import change_crawl, start_crawl
from serving.intake import check_events, send_events

_TICK_S = 0.5


async def run_demo(backend: Backend, port: int) -> None:
    with _listener(port) as listener:
        origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        site = DemoSite(origin)
        runner = web.ServerRunner(web.Server(site.serve, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            await _crawl(backend, origin)
            await _show(backend, site)
        finally:
            await runner.cleanup()


def _listener(port: int) -> socket.socket:
    """The same port each time if it is free, since it is a part of the pages' names."""
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError):
        return socket.create_server((LOOPBACK, 0))


async def _crawl(backend: Backend, origin: str) -> None:
    async with backend.kafka.graph() as graph:
        with suppress(InputError):  # there is none to stop the first time
            await change_crawl(graph, "stopped")
        await start_crawl(graph, Request(seeds=[f"{origin}/"], delay=0.01, recrawl=2, recrawl_min=1, recrawl_max=4))
    say(f"Crawling a generated site at {origin}/, which keeps changing.")


async def _show(backend: Backend, site: DemoSite) -> None:
    console = Console()
    with Live(console=console, auto_refresh=False) as live:
        for tick in count():
            try:
                async with backend.kafka.graph() as graph:
                    await send_events(graph, check_events(msgspec.json.encode(site.tick())))
                shown = await _best_pages(backend)
            except UnavailableError as error:
                shown = str(error)
            if console.is_terminal:
                live.update(Text(shown), refresh=True)
            elif tick % 10 == 9:
                print(shown, flush=True)
            await asyncio.sleep(_TICK_S)


async def _best_pages(backend: Backend) -> str:
    view, ranks = await listing.top(backend.reader, 10, 0, None)
    heading = f"{graph_size(view.pages, view.links)}, {view.layer} layer, error at most {view.error_bound:.1e}"
    return f"\n{heading}\n{served_table(ranks)}"
