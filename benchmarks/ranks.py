"""Times a graph's way through each interface: `python -m benchmarks.ranks FILE [STREAM_WORKERS]`."""

import asyncio
import json
import multiprocessing
import random
import statistics
import sys
import time
from pathlib import Path
from urllib.parse import quote

import polars as pl
from aiokafka import AIOKafkaProducer

from benchmarks.stack import Stack, fresh_stack
from liverank.kafka.topics import Topics

PROBES = 250
LOAD_PER_S = 1000
LONGEST_LOAD_S = 600
BACKLOG = 1_000_000
TOPIC = Topics("default").events


def link(source: str, target: str) -> bytes:
    return json.dumps({"type": "link", "source": source, "target": target}).encode()


async def send_random_links(kafka: str, pages: list[str], count: int, per_s: float) -> None:
    choose, started = random.Random(1).choice, time.perf_counter()
    async with AIOKafkaProducer(bootstrap_servers=kafka, max_batch_size=500_000) as producer:
        for sent in range(count):
            if sent % 10 == 0 and (early := started + sent / per_s - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            await producer.send(TOPIC, link(choose(pages), choose(pages)))


def background_load(kafka: str, pages: list[str]) -> None:
    asyncio.run(send_random_links(kafka, pages, LOAD_PER_S * LONGEST_LOAD_S, LOAD_PER_S))


async def probe(stack: Stack, pages: list[str], label: str) -> None:
    """From sending a link to a new page into Kafka until REST shows that page."""
    delays_ms, bounds = [], []
    async with AIOKafkaProducer(bootstrap_servers=stack.service.kafka) as producer:
        for number in range(PROBES):
            page, started = f"{label} {number}", time.perf_counter()
            await producer.send_and_wait(TOPIC, link(random.choice(pages), page))
            while (answer := stack.request("GET", f"/v1/rank?page={quote(page)}"))[0] != 200:
                if time.perf_counter() > started + 30:
                    raise TimeoutError(answer)
                time.sleep(0.002)
            delays_ms.append(1000 * (time.perf_counter() - started))
            bounds.append(answer[1]["error_bound"])
            await asyncio.sleep(0.03)
    cuts = statistics.quantiles(delays_ms, n=100)
    print(
        f"event to visible, {label}: median {cuts[49]:.0f} ms, 99th percentile {cuts[98]:.0f} ms; "
        f"bound median {statistics.median(bounds):.1e}, highest {max(bounds):.1e}"
    )


def time_events(stack: Stack, pages: list[str]) -> None:
    asyncio.run(probe(stack, pages, "idle"))
    load = multiprocessing.get_context("spawn").Process(target=background_load, args=(stack.service.kafka, pages))
    load.start()
    time.sleep(3)
    asyncio.run(probe(stack, pages, f"at {LOAD_PER_S} events/s"))
    assert load.is_alive(), "the load ended before the probes did"
    load.terminate()
    load.join()


def time_reads(stack: Stack, pages: list[str]) -> None:
    for path in (f"/v1/rank?page={quote(pages[0])}", "/v1/top", "/v1/top?limit=10000", "/v1/status"):
        delays_ms = []
        for _ in range(21):
            started = time.perf_counter()
            assert stack.request("GET", path)[0] == 200
            delays_ms.append(1000 * (time.perf_counter() - started))
        print(f"GET {path}: median {statistics.median(delays_ms):.1f} ms")
    for command in (["top"], ["status"], ["export", "--out", stack.folder / "served.csv"]):
        print(f"liverank {command[0]}: {statistics.median(stack.run(*command) for _ in range(3)):.2f} s")


def time_service(file: Path, stream_workers: int) -> list[str]:
    with fresh_stack() as stack:
        out = stack.folder / "ranks.parquet"
        print(f"liverank rank: {statistics.median(stack.run('rank', file, '--out', out) for _ in range(5)):.2f} s")
        pages = pl.read_parquet(out)["page"].to_list()
        stack.start_workers("stream", stream_workers)
        stack.until(lambda status: status["settled"])
        print(f"liverank ingest --wait, {stream_workers} stream workers: {stack.run('ingest', '--wait', file):.2f} s")
        stack.start_workers("batch", 2)
        run = stack.until(lambda status: status["generation"] and status["batch"]["state"] == "finished")["batch"]
        print(f"cold batch run, 2 workers: {run['seconds']:.2f} s, {run['round']} rounds")
        time_reads(stack, pages)
        time_events(stack, pages)
        stack.until(lambda status: status["settled"])
        run = stack.request("POST", "/v1/batch/runs?wait=true&timeout=600")[1]
        print(f"warm batch run after those events: {run['seconds']:.2f} s, {run['round']} rounds")
    return pages


def time_backlog(pages: list[str], stream_workers: int) -> None:
    urls = [f"https://www.example.org/articles/2027/{quote(page)}/index.html" for page in pages]
    with fresh_stack() as stack:
        stack.run("init")
        asyncio.run(send_random_links(stack.service.kafka, urls, BACKLOG, float("inf")))
        started = time.perf_counter()
        stack.start_workers("stream", stream_workers)
        stack.until(lambda status: status["settled"])
        print(f"backlog of {BACKLOG:,} JSON events, workers' start to settled: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    workers = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    time_backlog(time_service(Path(sys.argv[1]), workers), workers)
