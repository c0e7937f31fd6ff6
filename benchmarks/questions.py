"""The commands and endpoints that follow a rank, on a large crawl export. They have no peers."""

import asyncio
import os
import statistics
import time
from urllib.parse import quote

import polars as pl
from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks import events, service
from benchmarks.graphs import Graph
from benchmarks.measure import LIVERANK, Result, compare, process, seconds_of
from benchmarks.screaming_frog import export_file, page_url
from benchmarks.stack import Stack, fresh_stack

HOME, LEAF, OTHER = pl.select(page_url(pl.Series([0, 1001, 1002]))).to_series()
_CALLS = 11


def _commands(stack: Stack, *commands: list[object]) -> None:
    for command in commands:
        words = " ".join(word for word in command if isinstance(word, str) and "://" not in word)
        compare(words, stack.run(*map(str, command)))


def _requests(stack: Stack) -> None:
    change = {"link": [{"source": LEAF, "target": OTHER}]}
    paths = [f"/v1/{question}?page={quote(page)}" for question in ("why", "history") for page in (HOME, LEAF)]
    paths += ["/v1/movers", "/v1/top?level=host", "/v1/top?seeds=trusted", f"/v1/rank?level=domain&page={quote(LEAF)}"]
    for method, path, body in [*(("GET", path, None) for path in paths), ("POST", "/v1/what-if", change)]:

        def call(method=method, path=path, body=body):
            assert (answer := stack.request(method, path, body))[0] == 200, answer

        compare(f"{method} {path}", Result("liverank", statistics.median(seconds_of(call) for _ in range(_CALLS))))


async def _await_feed(kafka: str, pages: int) -> None:
    async with AIOKafkaConsumer(bootstrap_servers=kafka) as consumer:
        while "liverank.default.ranks" not in await consumer.topics():
            await asyncio.sleep(0.1)
        consumer.subscribe(["liverank.default.ranks"])
        while not (places := list[TopicPartition](consumer.assignment())):
            await asyncio.sleep(0.1)
        while sum((await consumer.end_offsets(places)).values()) < pages:
            await asyncio.sleep(0.1)


def _pipeline(stack: Stack, graph: Graph) -> None:
    started, pages = time.perf_counter(), stack.request("GET", "/v1/status")[1]["pages"]
    stack.start("feed")
    asyncio.run(_await_feed(stack.service.kafka, pages))
    compare(
        f"feed, from its start until it has written {pages:,} pages", Result("liverank", time.perf_counter() - started)
    )
    names, (source, target) = graph.numbered
    stack.run("init", "--graph", "theirs")  # for a topic of JSON to follow
    records = map(events.event, names[source[: events.BACKLOG]], names[target[: events.BACKLOG]])
    asyncio.run(events.send(stack.service.kafka, records, topic=(topic := "liverank.theirs.events")))
    started, links = time.perf_counter(), stack.request("GET", "/v1/status")[1]["links"]
    stack.start("follow", topic, "--source", "source", "--target", "target")
    stack.until(lambda status: status["settled"] and status["links"] == links + events.BACKLOG)
    compare(
        f"follow, {events.BACKLOG:,} records from its start to settled",
        Result("liverank", time.perf_counter() - started),
    )


def run(rows: int, followed: Graph) -> None:
    export = export_file(rows)
    with fresh_stack() as stack:
        _commands(
            stack,
            ["rank", export, "--position-weight"],
            ["rank", export, "--level", "host"],
            ["what-if", export, "--link", LEAF, OTHER],
        )
        in_python = [LIVERANK[0], "-c", "import liverank, sys; liverank.rank(sys.argv[1])", export]
        compare("liverank.rank(path)", process("liverank", in_python, os.environ))
        stack.start_workers("stream", 1)
        _commands(stack, ["ingest", export, "--wait"])
        stack.start_workers("batch", 2)
        service.next_run(stack, 1)
        _commands(
            stack,
            ["ingest", export, "--replace", "--dry-run"],
            ["ingest", export, "--replace", "--position-weight", "--wait"],
            ["batch", "run"],
            ["seeds", "add", "trusted", LEAF, "--wait"],
        )
        service.rest(stack)
        _commands(stack, ["why", HOME], ["history", HOME], ["movers"], ["top", "--level", "domain"])
        _requests(stack)
        _commands(
            stack,
            ["backup", stack.folder / "backup"],
            ["restore", stack.folder / "backup", "--graph", "copy"],
            ["trim"],
        )
        _pipeline(stack, followed)
