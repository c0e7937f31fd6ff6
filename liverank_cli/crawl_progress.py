"""Starts a crawl, and follows it until every URL has had a visit."""

import asyncio
import time
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from liverank.crawler.crew import list_workers
from liverank.crawler.journal import Journal
from liverank.crawler.plan import Plan
from liverank.crawler.policy import Request
from liverank.crawler.scope import refusal
from liverank.errors import LiverankError, UnavailableError
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.members import list_members
from liverank.wording import graph_size
from liverank_cli.output import print_answer, print_json, say, served_table
from liverank_cli.status_text import crawl_text
from serving import listing
from serving.answers import Ranks, about
from serving.backend import Backend
from serving.crawl.answers import Crawl
from serving.crawl.census import read_crawl, read_page
from serving.crawl.orders import start_crawl
from serving.waiting import wait_for_events

_REFRESH_S = 0.2
_LINE_INTERVAL_S = 5  # where there is no terminal to redraw
_SEEDS_FOLLOWED = 20


async def start_and_report(
    backend: Backend, request: Request, wait: bool, timeout_s: float | None, limit: int, json: bool
) -> None:
    graph = await backend.kafka.open()
    plan = await start_crawl(graph, request)
    await _warn_of_missing_workers(graph, plan)
    if not wait:
        if json:
            print_json(await read_crawl(backend.reader.store, plan))
        say("The crawl is running. `liverank status` shows how far it is, and `liverank crawl stop` ends it.")
        return
    seeds = request.seeds[:_SEEDS_FOLLOWED]
    try:
        async with asyncio.timeout(timeout_s):
            crawl = await _follow(backend, graph, plan, seeds)
            say(crawl_text(crawl))
            await _explain(backend, plan, crawl, seeds)
            await _await_ranks(backend, graph)
    except TimeoutError:
        raise UnavailableError(f"the crawl has not finished within {timeout_s:g} s, and goes on") from None
    view, ranks = await listing.top(backend.reader, limit, 0, None)
    print_answer(json, Ranks(ranks, **about(view)), served_table(ranks))
    say(f"{graph_size(view.pages, view.links)}, error at most {view.error_bound:.1e}.")
    if crawl.state == "running":
        say("Pages will be revisited until `liverank crawl stop`.")


async def _warn_of_missing_workers(graph: KafkaGraph, plan: Plan) -> None:
    workers = await list_workers(Journal(graph))
    if not workers:
        say("No crawl worker has joined yet. The crawl waits for one: `liverank crawl worker`.")
    for region in sorted(set(plan.pins.values()) - {worker.region for worker in workers}):
        say(f"No crawl worker has --region {region} yet. The hosts pinned there wait for one.")


async def _follow(backend: Backend, graph: KafkaGraph, plan: Plan, seeds: list[str]) -> Crawl:
    console, store, journal = Console(stderr=True), backend.reader.store, Journal(graph)
    next_line = time.monotonic() + _LINE_INTERVAL_S
    with console.status("Starting") as line:
        while True:
            await asyncio.sleep(_REFRESH_S)
            with suppress(UnavailableError):  # the workers outlast an outage too
                crawl = await read_crawl(store, await journal.catch_up(plan))
                if crawl.state == "stopped" or (crawl.caught_up and not seeds):
                    return crawl
                if crawl.caught_up:  # a seed that was known already is due again, though it is not new
                    seeds = [url for url in seeds if (page := await read_page(store, url)) and not page.next_fetch]
                line.update(Text(crawl_text(crawl)))
                if not console.is_terminal and time.monotonic() > next_line:
                    next_line += _LINE_INTERVAL_S
                    say(crawl_text(crawl))


async def _explain(backend: Backend, plan: Plan, crawl: Crawl, seeds: list[str]) -> None:
    for url in seeds:
        page = await read_page(backend.reader.store, url)
        if page and page.outcome in ("failed", "gone", "refused"):
            say(f"{url} was not fetched: {page.reason or f'its status is {page.status}'}")
        elif page and page.outcome == "redirected" and page.alias and (reason := refusal(plan, page.alias)):
            advice = "" if plan.policy(page.alias) else ". Name it as a seed to crawl that host."
            say(f"{url} redirects to {page.alias}, which was not fetched: {reason}{advice}")
    if crawl.full_domains:
        say(f"--max-pages or --max-hosts cut the crawl short in {', '.join(crawl.full_domains)}")
    if not crawl.fetched and crawl.state != "stopped":
        raise LiverankError("no page could be fetched")


async def _await_ranks(backend: Backend, graph: KafkaGraph) -> None:
    ends = await graph.kafka.end_offsets(graph.topics.events, graph.definition.event_partitions)
    if not any(member.role == "stream" for member in await list_members(graph)):
        say("The pages are in Kafka, but no stream worker is running to take them in. Waiting for one.")
    await wait_for_events(backend.kafka, backend.reader, dict(enumerate(ends)), float("inf"), traffic=False)
