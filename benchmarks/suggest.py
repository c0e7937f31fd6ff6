"""`/v1/suggest` beside FastAPI on Uvicorn over one sorted set a prefix: `python -m benchmarks.suggest --help`.

It needs wrk. Each server is one process.
"""

import argparse
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import polars as pl
import psutil
from redis import Redis

from benchmarks.http_load import listening_on, run_wrk, running_peer
from benchmarks.stack import Stack, fresh_stack
from benchmarks.suggest_load import bing_queries, generated_queries, request_paths
from liverank.typeahead.layout import MAX_LIMIT

TARGET_PER_S = 276_000
WORKLOADS = ("keystrokes", "typos", "uniform")
PATHS_PER_S = 40_000  # more than either server takes, so that no run starts its list again
SEARCHES_PER_S = 200
MB = 1e6


def unsaved_redis(stack: Stack) -> Redis:
    redis = Redis.from_url(stack.service.redis, socket_timeout=None)
    redis.config_set("save", "")
    return redis


def _bulk(text: pl.Expr) -> pl.Expr:
    return pl.format("${}\r\n{}\r\n", text.str.len_bytes(), text)


def load_sorted_sets(redis: Redis, queries: pl.DataFrame) -> None:
    """Each set is cut to the most that a request can ask for."""
    query = pl.col("query")
    member = _bulk(pl.col("count").cast(pl.String)) + _bulk(query)
    rows = queries.sort("count", descending=True).select(query.str.to_lowercase(), member=member)
    command = pl.format("*{}\r\n$4\r\nZADD\r\n{}{}", 2 + 2 * pl.col("size"), _bulk(pl.col("prefix")), "members")
    best, length = pl.col("member").head(MAX_LIMIT), 1
    connection = redis.connection_pool.get_connection()
    connection.send_command("CLIENT", "REPLY", "OFF")
    while len(rows := rows.filter(query.str.len_chars() >= length)):
        sets = rows.group_by(prefix=query.str.head(length)).agg(size=best.len(), members=best.str.join(""))
        for part in sets.iter_slices(50_000):
            connection.send_packed_command([part.select(command.str.join("")).item().encode()])
        length += 1
    connection.send_command("CLIENT", "REPLY", "ON")
    connection.read_response()
    redis.connection_pool.release(connection)


@contextmanager
def searches_arriving(stack: Stack, queries: pl.DataFrame) -> Iterator[None]:
    """So that the speed layer's suggestions keep changing."""
    done, url = threading.Event(), f"http://127.0.0.1:{stack.port}/v1/events"

    def send() -> None:
        while not done.wait(0.1):
            drawn = queries["query"].sample(SEARCHES_PER_S // 10)
            client.post(url, json=[{"type": "search", "query": query} for query in drawn]).raise_for_status()

    with httpx.Client(trust_env=False) as client, ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        try:
            yield
        finally:
            done.set()
        sending.result()


def measure(label: str, port: int, stack: Stack, redis: Redis, queries: pl.DataFrame, seconds: int) -> list[float]:
    server, rates = listening_on(port), []
    both = [*server, psutil.Process(redis.info()["process_id"])]
    warming = request_paths(queries, WORKLOADS[0], seconds * PATHS_PER_S, len(WORKLOADS))
    run_wrk(port, warming, seconds, both, stack.folder)
    for seed, workload in enumerate(WORKLOADS):
        load = run_wrk(port, request_paths(queries, workload, seconds * PATHS_PER_S, seed), seconds, both, stack.folder)
        rates.append(load.per_s)
        print(
            f"  {label}, {workload}: {load.per_s:,.0f} requests/s, 99% within {load.slowest_percent}, "
            f"{load.cpu_s_per_request * 1e6:.0f} µs of CPU each with Redis's, "
            f"so {TARGET_PER_S:,}/s would take {TARGET_PER_S * load.cpu_s_per_request:.0f} cores"
        )
    print(f"  {label}, server's own memory: {max(process.memory_info().rss for process in server) / MB:,.0f} MB")
    return rates


def compare(name: str, queries: pl.DataFrame, seconds: int) -> None:
    print(f"{name}: {len(queries):,} queries")
    with fresh_stack() as stack:
        redis = unsaved_redis(stack)
        queries.write_csv(log := stack.folder / "queries.csv")
        ingest_s = stack.run("ingest", log).seconds
        started = time.perf_counter()
        stack.start_workers("batch", 2)
        assert stack.request("POST", "/v1/batch/runs?wait=true&timeout=600")[0] == 200
        print(f"  ingested in {ingest_s:.0f} s; counted and indexed in {time.perf_counter() - started:.0f} s")
        stack.start_workers("stream", 1)
        stack.until(lambda status: status["settled"])
        keys = [*redis.keys("liverank:*:suggest:*"), *redis.keys("liverank:*}:queries")]
        our_bytes = sum(redis.memory_usage(key, samples=0) or 0 for key in keys)
        ours = measure("liverank", stack.port, stack, redis, queries, seconds)
        paths = request_paths(queries, WORKLOADS[0], seconds * PATHS_PER_S, len(WORKLOADS) + 1)
        with searches_arriving(stack, queries[:10_000]):
            busy = run_wrk(stack.port, paths, seconds, [], stack.folder)
        print(f"  liverank, keystrokes while {SEARCHES_PER_S} searches/s arrive: {busy.per_s:,.0f} requests/s")
    with fresh_stack() as stack:
        redis = unsaved_redis(stack)
        before = redis.info()["used_memory"]
        load_sorted_sets(redis, queries)
        their_bytes = redis.info()["used_memory"] - before
        with running_peer(stack.service.redis) as port:
            theirs = measure("FastAPI", port, stack, redis, queries, seconds)
    ratios = (f"{workload} {a / b:.1f}x" for workload, a, b in zip(WORKLOADS, ours, theirs, strict=True))
    print(f"  requests/s against FastAPI's: {', '.join(ratios)}")
    print(f"  Redis: {our_bytes / MB:,.1f} MB against {their_bytes / MB:,.1f} MB, or {our_bytes / their_bytes:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bing", type=Path, help="bing-queries.tsv")
    parser.add_argument("--generated", type=int, default=5_000_000, help="how many queries to generate; 0 for none")
    parser.add_argument("--seconds", type=int, default=6, help="of each run of wrk")
    given = parser.parse_args()
    if given.bing:
        compare(given.bing.name, bing_queries(given.bing), given.seconds)
    if given.generated:
        compare("generated", generated_queries(given.generated), given.seconds)


if __name__ == "__main__":
    main()
