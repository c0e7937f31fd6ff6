"""How long it takes to choose the next tasks as the frontier grows. Nothing is fetched.

    python -m benchmarks.crawl_frontier --urls 10000000

Half of the URLs are on one host, and the rest on hosts of 50 each. Ten million take about 2 GB of Redis.
"""

import argparse
import random
import statistics
import time

import uvloop

from benchmarks.stack import fresh_stack
from liverank.crawler.frontier import Finished, Frontier, Quota
from liverank.crawler.keys import SHARDS, CrawlKeys, locate
from liverank.crawler.tasks import History, Offer
from liverank.settings import Service
from liverank.view.store import Store

_LARGE = "http://large.test/"
_STEP = 10_000
_LEASES = 300


async def fill(frontier: Frontier, numbers: range) -> None:
    for first in numbers[::_STEP]:
        step = range(first, min(first + _STEP, numbers.stop))
        urls = (f"{_LARGE if number % 2 else f'http://host{number // 100}.test/'}articles/{number}" for number in step)
        await frontier.offer((Offer(url, 1, random.paretovariate(1)), Quota()) for url in urls)


async def lease_ms(frontier: Frontier, shards: list[int], hosts: int) -> list[float]:
    """Each lease is one round trip. Its tasks are finished, and its hosts released, outside the timing."""
    times = []
    for number in range(_LEASES):
        started = time.perf_counter()
        ((_, batches),) = await frontier.lease([("", shards[number % len(shards)])], hosts)
        times.append(1000 * (time.perf_counter() - started))
        assert batches
        for tasks in batches:
            await frontier.finish([Finished(task, History("fetched"), 1, 3600) for task in tasks])
            await frontier.release(tasks[0].lease, 0, 0 if tasks[0].url.startswith(_LARGE) else 1, "", [])
    return times


async def measure(service: Service, urls: int) -> None:
    async with Store(service) as store:
        await store.redis.config_set("save", "")
        frontier, filled = Frontier(store, CrawlKeys(service.graph, 0)), 0
        for size in (urls // 10, urls):
            await fill(frontier, range(filled, size))
            filled, memory = size, (await store.redis.info("memory"))["used_memory"]
            print(f"{size:,} URLs, {memory / size:.0f} bytes each")
            for name, shards in (("any shard", list(range(SHARDS))), ("the large host's", [locate(_LARGE)[0]])):
                times = await lease_ms(frontier, shards, 8)
                median, slow = statistics.median(times), statistics.quantiles(times, n=100)[-1]
                print(f"  a lease of 8 hosts in {name}: median {median:.2f} ms, 99th percentile {slow:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--urls", type=int, default=10_000_000)
    options = parser.parse_args()
    with fresh_stack() as stack:
        uvloop.run(measure(stack.service, options.urls))


if __name__ == "__main__":
    main()
