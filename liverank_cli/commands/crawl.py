"""The crawler's commands. `crawl URL...` is short for `crawl start URL...`."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from liverank.crawler.policy import REGION_PATTERN, Policy, Scope, State
from liverank.errors import InputError
from liverank.web.profiles import Profile
from liverank_cli.operating import Watched, begin
from liverank_cli.options import Commands, GraphSettings, Json, Limit, Servers, option
from liverank_cli.output import print_answer

_USUAL = Policy()

Archive = Annotated[
    str | None, option("archive", "A folder or fsspec URL for the WARC files.", show_default="DATA/archive/GRAPH")
]
Contact = Annotated[str | None, option("contact", "A URL or address where sites can reach you, for the user agent.")]


@dataclass(frozen=True)
class PolicyFlags:
    delay: Annotated[float, option("delay", "Seconds between requests to a host.")] = _USUAL.delay
    scope: Annotated[Scope, option("scope", "The seeds' hosts, or the open web.")] = _USUAL.scope
    profile: Annotated[Profile, option("profile", "Which links count.")] = _USUAL.profile
    max_pages: Annotated[int, option("max-pages", "URLs for each registered domain.")] = _USUAL.max_pages
    max_hosts: Annotated[int, option("max-hosts", "Hosts for each registered domain.")] = _USUAL.max_hosts
    max_depth: Annotated[int, option("max-depth", "Links from a seed.")] = _USUAL.max_depth
    max_redirects: Annotated[int, option("max-redirects", "Redirects in a row.")] = _USUAL.max_redirects
    max_bytes: Annotated[int, option("max-bytes", "A body's size, decompressed.")] = _USUAL.max_bytes
    fetch_timeout: Annotated[float, option("fetch-timeout", "Seconds for a whole request.")] = _USUAL.fetch_timeout
    recrawl: Annotated[float, option("recrawl", "Seconds until a page's second visit.")] = _USUAL.recrawl
    recrawl_min: Annotated[float, option("recrawl-min", "The fewest seconds between visits.")] = _USUAL.recrawl_min
    recrawl_max: Annotated[float, option("recrawl-max", "The most seconds between visits.")] = _USUAL.recrawl_max
    sitemaps: Annotated[bool, option("sitemaps/--no-sitemaps", "Whether to read sitemaps.")] = _USUAL.sitemaps


def start(
    urls: Annotated[list[str], typer.Argument(help="Where to start.", metavar="URL")],
    policy: Annotated[PolicyFlags, PolicyFlags],
    settings: GraphSettings,
    block: Annotated[list[str] | None, option("block", "A host, or the start of URLs, never to fetch.")] = None,
    block_list: Annotated[
        Path | None, option("block-list", "A file of those, one a line.", exists=True, dir_okay=False)
    ] = None,
    pin: Annotated[list[str] | None, option("pin", "Fetch a host only from a region.", metavar="HOST=REGION")] = None,
    wait: Annotated[bool, option("wait", "Show progress, and end with the best pages.")] = False,
    timeout: Annotated[float | None, option("timeout", "Give up waiting after this many seconds.", min=0)] = None,
    limit: Limit = 10,
    json: Json = False,
) -> None:
    """Crawl from these URLs, and keep revisiting what is found.

    See also `crawl pause`, `crawl resume`, `crawl stop` and `crawl worker`.
    """
    from liverank.crawler.checking import check_request
    from liverank_cli.crawl_progress import start_and_report
    from liverank_cli.running import with_backend

    lines = block_list.read_text("utf-8-sig", "replace").splitlines() if block_list else []
    blocked = [*(block or ()), *(entry for line in lines if (entry := line.partition("#")[0].strip()))]
    request = check_request(asdict(policy) | {"seeds": urls, "block": blocked, "pins": dict(map(_pin, pin or ()))})
    with_backend(settings, lambda backend: start_and_report(backend, request, wait, timeout, limit, json))


def pause(settings: Servers, json: Json = False) -> None:
    """Make no more requests until `crawl resume`."""
    _change(settings, "paused", json)


def resume(settings: Servers, json: Json = False) -> None:
    """Go on with a paused crawl."""
    _change(settings, "running", json)


def stop(settings: Servers, json: Json = False) -> None:
    """End the crawl. The graph and the archive stay; the next crawl starts with an empty frontier."""
    _change(settings, "stopped", json)


def worker(
    settings: GraphSettings,
    monitoring: Watched,
    concurrency: Annotated[int, option("concurrency", "The most requests at once.", min=1, max=10_000)] = 64,
    region: Annotated[str | None, option("region", "Also take the hosts that are pinned to this label.")] = None,
    archive: Archive = None,
    contact: Contact = None,
) -> None:
    """Run one crawler worker."""
    if region and not re.fullmatch(REGION_PATTERN, region):
        raise InputError(f"--region takes up to 40 letters, digits, - and _, not {region!r}")
    check_contact(contact)
    begin("crawl", settings, monitoring)
    from liverank_cli.crawl_worker import run_worker
    from liverank_cli.running import until_stopped

    until_stopped(run_worker(settings, concurrency, region or "", archive, contact))


def check_contact(contact: str | None) -> None:
    if contact and not re.fullmatch(r"[!-'*-~]{1,200}", contact):
        raise InputError(f"--contact takes a URL or an address, in ASCII and without spaces, not {contact!r}")


def _pin(text: str) -> tuple[str, str]:
    host, separator, region = text.partition("=")
    if not separator:
        raise InputError(f"--pin takes HOST=REGION, not {text!r}")
    return host, region


def _change(settings: Servers, state: State, json: bool) -> None:
    from liverank_cli.running import with_backend
    from liverank_cli.status_text import crawl_text
    from serving.backend import Backend
    from serving.crawl.answers import Crawl
    from serving.crawl.census import read_crawl
    from serving.crawl.orders import change_crawl

    async def change(backend: Backend) -> Crawl:
        return await read_crawl(backend.reader.store, await change_crawl(await backend.kafka.open(), state))

    crawl = with_backend(settings, change)
    print_answer(json, crawl, crawl_text(crawl))


COMMANDS: Commands = {f"crawl {command.__name__}": command for command in (start, pause, resume, stop, worker)}
