"""A graph's way through the whole service: ingested, ranked in batches, served and changed."""

import asyncio
import os
import random
import time
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import numpy as np
import polars as pl
import scipy.sparse

from benchmarks import events
from benchmarks.graphs import Graph
from benchmarks.http_load import run_wrk, running_peer
from benchmarks.measure import (
    Result,
    as_igraph,
    compare,
    exact_table,
    output_of,
    peer_command,
    process,
    seconds_of,
    true_error,
)
from benchmarks.stack import Stack, fresh_stack
from liverank.graph.model import BATCH_TOLERANCE, DEFAULT_DAMPING
from liverank.view.layout import Keys, decode_batch_pointer

CHANGED_SHARE = 0.001
WRK_S = 8


def ingest(stack: Stack, graph: Graph, stream_workers: int) -> Result:
    """Its memory is the peaks of the command, the workers, the API, Kafka and Redis, added up."""
    stack.start_workers("stream", stream_workers)
    stack.until(lambda status: status["settled"])
    command = stack.run("ingest", "--wait", graph.file)
    peaks = {"the command": command.megabytes or 0, **stack.peak_megabytes()}
    print("peak memory:", ", ".join(f"{kind} {megabytes:,.0f} MB" for kind, megabytes in peaks.items()))
    return command._replace(megabytes=sum(peaks.values()))


def next_run(stack: Stack, generation: int) -> Result:
    """From the start of that run until its view is in use. Returns once the jobs that follow it are done too."""
    key = Keys(stack.service.graph).batch_pointer
    while not (stored := stack.redis.get(key)) or decode_batch_pointer(stored).generation < generation:
        time.sleep(0.005)
    published, run = time.time(), stack.request("GET", "/v1/status")[1]["batch"]
    return Result(f"liverank, {run['round']} rounds,", published - datetime.fromisoformat(run["started"]).timestamp())


def rest(stack: Stack) -> None:
    """Until the jobs that follow a run are done."""
    while True:
        before = stack.cpu_seconds()
        time.sleep(1)
        if all(stack.cpu_seconds()[kind] - before[kind] < 0.1 for kind in ("stream", "batch")):
            return


def change_links(stack: Stack, graph: Graph) -> None:
    """Half of them go, and half are new."""
    (names, (source, target)), draw = graph.numbered, np.random.default_rng(3)
    gone = draw.choice(len(source), round(len(source) * CHANGED_SHARE / 2), replace=False)
    new = draw.integers(len(names), size=(2, len(gone)))
    changes = [events.event(*ends, "unlink") for ends in zip(names[source[gone]], names[target[gone]], strict=True)]
    asyncio.run(events.send(stack.service.kafka, [*changes, *map(events.event, names[new[0]], names[new[1]])]))


def pathway(graph: Graph, folder: Path) -> Result:
    names, (source, target) = graph.numbered
    pl.DataFrame({"s": source, "t": target}).write_csv(links := folder / "numbered.csv")
    command = peer_command("pathway_ranks", links, out := folder / "pathway.csv", requirements="pathway")
    result = process("Pathway", command, os.environ | {"PATHWAY_THREADS": "2"})
    ranks = pl.read_csv(out).group_by("page").agg((pl.col("rank") * pl.col("diff")).sum())
    return result._replace(error=true_error(ranks.with_columns(page=names[ranks["page"]]), exact_table(graph)))


def spark(graph: Graph, folder: Path) -> Result:
    """Given the fewest steps that bring it within the tolerance, which a replay of them finds."""
    (names, (source, target)), exact = graph.numbered, exact_table(graph)
    shares = DEFAULT_DAMPING / np.bincount(source)[source]
    matrix, ranks, steps = scipy.sparse.csr_array((shares, (target, source)), (len(names),) * 2), np.ones(len(names)), 0
    while np.abs(ranks / ranks.sum() - exact["exact"].to_numpy()).sum() > BATCH_TOLERANCE:
        ranks, steps = 1 - DEFAULT_DAMPING + matrix @ ranks, steps + 1
    pl.DataFrame([source, target]).write_csv(links := folder / "numbered.txt", separator=" ", include_header=False)
    seconds = float(output_of(peer_command("spark", links, steps, folder / "spark")).split()[-1])
    rows = pl.read_csv(folder / "spark/part-*", has_header=False, infer_schema=False)
    ranks = pl.DataFrame(
        {"page": names[rows[:, 0].str.strip_chars("(").cast(int)], "rank": rows[:, 1].str.strip_chars(")").cast(float)}
    )
    return Result(f"GraphX, {steps} steps,", seconds, error=true_error(ranks, exact))


def lookups(stack: Stack, graph: Graph) -> None:
    """Beside FastAPI over one sorted set, which also gives the memory to compare with."""
    redis, exact = stack.redis, exact_table(graph)
    sizes = {key: redis.memory_usage(key, samples=0) for key in redis.keys("liverank:*")}
    views = sum(
        size
        for key, size in sizes.items()
        if key.partition(b"}:")[2].partition(b":")[0] in (b"live", b"batch", b"names")
    )
    for part in exact.iter_slices(10_000):
        redis.zadd("ranks", dict(part.iter_rows()))
    theirs, everything = redis.memory_usage("ranks", samples=0) / len(exact), sum(sizes.values()) / len(exact)
    print(f"Redis, bytes a page: both views and names {views / len(exact):.0f}, all keys {everything:.0f}")
    print(f"    one sorted set {theirs:.0f}: {theirs * len(exact) / views:.1f}x the views and names")
    paths = [
        f"/v1/rank?page={quote(page, safe='')}" for page in exact["page"].sample(200_000, with_replacement=True, seed=1)
    ]
    ours = run_wrk(stack.port, paths, WRK_S, [], stack.folder)
    with running_peer(stack.service.redis) as port:
        peer = run_wrk(port, paths, WRK_S, [], stack.folder)
    redis.delete("ranks")
    print(f"GET /v1/rank: liverank {ours.per_s:,.0f} requests/s, 99th percentile {ours.slowest_percent}")
    print(f"    FastAPI {peer.per_s:,.0f}, {peer.slowest_percent}: {ours.per_s / peer.per_s:.1f}x the time", flush=True)


def run(graph: Graph, stream_workers: int, batch_workers: int, with_engines: bool) -> None:
    """`with_engines` adds Pathway and Spark, which take minutes."""
    exact, (names, links) = exact_table(graph), graph.numbered
    print(f"{graph.name} in the service, with {stream_workers} stream and {batch_workers} batch workers")
    with fresh_stack() as stack:
        ingested = ingest(stack, graph, stream_workers)
        ingested = ingested._replace(error=true_error(stack.export("live"), exact))
        compare("ingested, empty to settled", ingested, *[pathway(graph, stack.folder)] if with_engines else [])
        stack.start_workers("batch", batch_workers)
        cold = next_run(stack, 1)
        cold = cold._replace(error=true_error(stack.export("batch"), exact))
        rest(stack)
        compare("a cold batch run", cold, *[spark(graph, stack.folder)] if with_engines else [])
        lookups(stack, graph)
        change_links(stack, graph)
        compare(
            f"a warm run after {CHANGED_SHARE:.1%} of links changed",
            next_run(stack, 2),
            cold._replace(name="the cold run"),
        )
        rest(stack)
        solving = as_igraph(links)
        solving_s = min(seconds_of(solving.pagerank) for _ in range(3))
        events.time_to_visible(stack, random.Random(1).sample(names.to_list(), min(len(names), 300_000)), solving_s)
