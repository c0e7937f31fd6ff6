"""JSON events through Kafka: how soon one shows, and how quickly a backlog of them is worked off."""

import asyncio
import json
import multiprocessing
import random
import statistics
import time
from collections.abc import Iterable
from http.client import HTTPConnection
from urllib.parse import quote

import polars as pl
from aiokafka import AIOKafkaProducer

from benchmarks.graphs import Graph
from benchmarks.measure import Result, compare, exact_ranks, output_of, peer_command, true_error
from benchmarks.stack import Stack, fresh_stack, request
from liverank.kafka.topics import Topics

PROBES = 300
LOAD_PER_S = 1000
LONGEST_LOAD_S = 300
BACKLOG = 1_000_000
TOPIC = Topics("default").events


def event(source: str, target: str, kind: str = "link") -> bytes:
    return json.dumps({"type": kind, "source": source, "target": target}).encode()


async def send(kafka: str, events: Iterable[bytes], per_s: float = float("inf"), topic: str = TOPIC) -> None:
    started = time.perf_counter()
    async with AIOKafkaProducer(bootstrap_servers=kafka, max_batch_size=500_000) as producer:
        for sent, value in enumerate(events):
            if sent % 10 == 0 and (early := started + sent / per_s - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            await producer.send(topic, value)


def _background_load(kafka: str, pages: list[str]) -> None:
    choose = random.Random(1).choice
    links = (event(choose(pages), choose(pages)) for _ in range(LOAD_PER_S * LONGEST_LOAD_S))
    asyncio.run(send(kafka, links, LOAD_PER_S))


async def _probe(stack: Stack, pages: list[str], label: str, solving_s: float | None) -> None:
    """From sending a link to a new page into Kafka until REST shows that page."""
    delays, bounds, choose = [], [], random.Random(2)
    connection = HTTPConnection("127.0.0.1", stack.port)
    async with AIOKafkaProducer(bootstrap_servers=stack.service.kafka) as producer:
        for number in range(PROBES):
            page, started = f"{label} {number}", time.perf_counter()
            await producer.send_and_wait(TOPIC, event(choose.choice(pages), page))
            while (answer := request(connection, "GET", f"/v1/rank?page={quote(page)}"))[0] != 200:
                if time.perf_counter() > started + 60:
                    raise TimeoutError(answer)
                time.sleep(0.002)
            delays.append(time.perf_counter() - started)
            bounds.append(answer[1]["error_bound"])
            await asyncio.sleep(choose.uniform(0.01, 0.05))
    cuts = statistics.quantiles(delays, n=100)
    peers = [Result("igraph solving again", solving_s)] if solving_s else []
    compare(f"event to visible, {label}, median", Result("liverank", cuts[49]), *peers)
    compare(f"event to visible, {label}, 99th percentile", Result("liverank", cuts[98]), *peers)
    print(f"    the bound meanwhile: median {statistics.median(bounds):.1e}, highest {max(bounds):.1e}", flush=True)


def time_to_visible(stack: Stack, pages: list[str], solving_s: float | None) -> None:
    asyncio.run(_probe(stack, pages, "idle", solving_s))
    load = multiprocessing.get_context("spawn").Process(target=_background_load, args=(stack.service.kafka, pages))
    load.start()
    time.sleep(4)
    asyncio.run(_probe(stack, pages, f"at {LOAD_PER_S} events/s", solving_s))
    assert load.is_alive(), "the load ended before the probes did"
    load.terminate()
    load.join()


def backlog(graph: Graph, stream_workers: int) -> None:
    """The graph's first links, one to a record. The peer's rate leaves out its start."""
    names, links = graph.numbered
    source, target = (ends[:BACKLOG] for ends in links)
    with fresh_stack() as stack:
        stack.run("init")
        asyncio.run(send(stack.service.kafka, map(event, names[source], names[target])))
        peer = peer_command("counter", stack.service.kafka, TOPIC, 10, requirements=None)
        counted_per_s = float(output_of(peer).split()[-1])
        started = time.perf_counter()
        stack.start_workers("stream", stream_workers)
        stack.until(lambda status: status["settled"])
        seconds = time.perf_counter() - started
        served = stack.export()
    pages = pl.concat([pl.Series(source), pl.Series(target)]).unique().sort()
    exact = exact_ranks((pages.search_sorted(source).to_numpy(), pages.search_sorted(target).to_numpy()))
    ours = Result("liverank", seconds, error=true_error(served, pl.DataFrame({"page": names[pages], "exact": exact})))
    work = f"a backlog of {len(source):,} events of {graph.name}, from the worker's start to settled"
    compare(work, ours, Result(f"Faust counting {counted_per_s:,.0f} a second", len(source) / counted_per_s))
