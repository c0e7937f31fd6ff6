"""Times the three sketches from strings, beside Apache DataSketches and rbloom, and measures accuracy and memory.

pip install datasketches rbloom
python -m benchmarks.sketches [speed | accuracy | memory [REDIS_URL]]
"""

import multiprocessing
import statistics
import sys
import time
from collections import deque
from collections.abc import Callable
from itertools import chain

import numpy as np
import psutil
import redis

from liverank.codec import encode
from liverank.events import now_ms
from liverank.names import page_ids, rows_by_partition
from liverank.sketches import BloomFilter, HyperLogLog, SpaceSaving, ids_of
from liverank.sketches.layout import DAY_MS, HOUR_MS
from liverank.sketches.traffic import TrafficSketches
from liverank.traffic.columns import Texts, Visits

ITEMS = 2_000_000
ROUNDS = 7
PARTITIONS = 8
ERROR_RATE = 0.001
COUNTERS = 768  # what DataSketches keeps in a map of 2**10


def streams() -> dict[str, tuple[str, np.ndarray]]:
    rng, url = np.random.default_rng(1), "https://www.example.org/articles/2027/{}/index.html"
    skewed = rng.zipf(1.1, ITEMS) % 1_000_000
    return {"URLs, Zipf": (url, skewed), "URLs, all distinct": (url, np.arange(ITEMS)), "short, Zipf": ("v{}", skewed)}


def ours(items: list[str], capacity: int | None) -> tuple[float, str | int, object]:
    counter, top = HyperLogLog(), SpaceSaving(COUNTERS)
    seen = BloomFilter(capacity, ERROR_RATE) if capacity else BloomFilter(error_rate=ERROR_RATE)
    ids = ids_of(items)
    counter.add(ids)
    seen.add(ids)
    top.add(items, ids=ids)
    return counter.count(), top.top(1)[0].item, seen


def theirs(items: list[str], capacity: int) -> tuple[float, str | int, object]:
    """At their best: the fastest kind of HLL, a filter sized in advance, and no loop in Python."""
    import datasketches
    import rbloom

    counter, top = datasketches.hll_sketch(14, datasketches.HLL_8), datasketches.frequent_strings_sketch(10)
    seen = rbloom.Bloom(capacity, ERROR_RATE)
    deque(map(counter.update, items), 0)
    seen.update(items)
    deque(map(top.update, items), 0)
    frequent = top.get_frequent_items(datasketches.frequent_items_error_type.NO_FALSE_NEGATIVES)
    return counter.get_estimate(), frequent[0][0] if frequent else "", seen


def speed() -> None:
    for name, (pattern, numbers) in streams().items():
        distinct = len(np.unique(numbers))
        text = "\n".join(map(pattern.format, numbers.tolist()))
        sides: dict[str, tuple[Callable, int | None]] = {
            "DataSketches + rbloom": (theirs, distinct),
            "liverank, filter sized as theirs": (ours, distinct),
            "liverank, filter growing": (ours, None),
        }
        times: dict[str, list[float]] = {side: [] for side in sides}
        for _ in range(ROUNDS):
            for side, (run, capacity) in sides.items():
                items = text.split("\n")  # new strings, since Python keeps a string's hash
                started = time.process_time()
                estimate, best, seen = run(items, capacity)
                times[side].append(time.process_time() - started)
                assert abs(estimate / distinct - 1) < 0.03 and items[-1] in seen
                assert distinct == ITEMS or best == pattern.format(1)
        print(f"{name}: {ITEMS:,} strings, {distinct:,} distinct")
        medians = {side: statistics.median(seconds) for side, seconds in times.items()}
        for side, seconds in medians.items():
            ratio = medians["DataSketches + rbloom"] / seconds
            print(f"  {side:34} {seconds / ITEMS * 1e9:6.1f} ns an item {ratio:5.1f}x")


def accuracy(seeds: int = 400) -> None:
    sizes = [1, 10, 100, 1000, 10_000, 12_000, 40_000, 100_000, 1_000_000, 10_000_000]
    errors = np.zeros((seeds, len(sizes)))
    for seed in range(seeds):
        sketch = HyperLogLog()
        for place, (start, size) in enumerate(zip([0, *sizes], sizes, strict=False)):
            sketch.add(np.arange(start, size, dtype=np.uint64) + (seed << 40))
            errors[seed, place] = sketch.count() / size - 1
    for size, column in zip(sizes, errors.T, strict=True):
        print(f"{size:>10,} items: bias {column.mean():+.3%}, RMS {np.sqrt((column**2).mean()):.3%} over {seeds} seeds")


def visits(pages: int, visitors_each: int, span_ms: int):
    """Blocks for each partition, in order of time. Every visitor has an address, and few come twice."""
    rng, total, end_ms = np.random.default_rng(1), pages * visitors_each, now_ms()
    order = rng.permutation(total) % pages
    for start in range(0, total, 100_000):
        names = [f"https://www.example.org/articles/{page}" for page in order[start : start + 100_000].tolist()]
        time_ms = end_ms - span_ms + (start + np.arange(len(names))) * span_ms // total
        for partition, rows in enumerate(rows_by_partition(page_ids([name.encode() for name in names]), PARTITIONS)):
            people = rng.integers(0, total, len(rows)).tolist()
            addresses = Texts.of(f"10.{person >> 16}.{person >> 8 & 255}.{person & 255}" for person in people)
            segments = Texts.of(("mobile", "desktop")[person % 2] for person in people)
            page = Texts.of(names[row] for row in rows.tolist())
            yield partition, Visits(time_ms[rows], page, Texts.of(map("v{}".format, people)), addresses, segments)


def footprint(visitors_each: int, span_ms: int, redis_url: str) -> str:
    TrafficSketches(0, 1).add_visits(next(visits(50_000, 1, HOUR_MS))[1])  # loads the kernels
    blocks = visits(1_000_000, visitors_each, span_ms)
    first = next(blocks)  # makes the arrays that the blocks are drawn from
    sketches = [TrafficSketches(partition, PARTITIONS) for partition in range(PARTITIONS)]
    before, seconds = psutil.Process().memory_info().rss, 0.0
    for partition, block in chain([first], blocks):
        started = time.process_time()
        sketches[partition].add_visits(block)
        sketches[partition].pack(False)
        seconds += time.process_time() - started
        grown = psutil.Process().memory_info().rss - before
    line = f"1M pages, {visitors_each} visitors each, over {span_ms // HOUR_MS} h: "
    line += f"{visitors_each * 1e6 / seconds:,.0f} visits/s, process grew by {grown / 1e6:.0f} MB, "
    line += f"saved {sum(len(encode(own.save())) for own in sketches) / 1e6:.0f} MB"
    if redis_url:
        with redis.Redis.from_url(redis_url) as client:
            keys = [f"liverank-benchmark:{partition}" for partition in range(PARTITIONS)]
            for key, own in zip(keys, sketches, strict=True):
                client.hset(key, mapping=own.pack(True).fields)
            line += f", Redis {sum(client.memory_usage(key, samples=0) for key in keys) / 1e6:.0f} MB"
            client.delete(*keys)
    return line


def memory(redis_url: str = "") -> None:
    """Given the URL of a Redis, also writes the tables there for a moment."""
    for visitors_each, span_ms in (3, HOUR_MS), (3, 29 * DAY_MS), (5, 29 * DAY_MS):
        with multiprocessing.get_context("spawn").Pool(1) as process:
            print(process.apply(footprint, (visitors_each, span_ms, redis_url)), flush=True)


if __name__ == "__main__":
    what, *arguments = sys.argv[1:] or ["speed"]
    {"speed": speed, "accuracy": accuracy, "memory": memory}[what](*arguments)
