"""Replaces a graph's pages for as long as asked, and fails if anything but the log keeps growing.

    python -m tests.upkeep.soak --minutes 10

Between samples it replaces every page at least once, so a slow machine takes longer than asked.
It starts its own Kafka and Redis, unless LIVERANK_KAFKA and LIVERANK_REDIS name some. The log is trimmed at the end.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from liverank_cli.stack.servers import Addresses, free_port, local_servers
from liverank_cli.stack.supervisor import Supervisor
from tests.support.cluster import Cluster, liverank
from tests.support.reference import assert_ranks
from tests.upkeep.churn import Churn, TopicSizes, growing, redis_sizes, worker_sizes

SAMPLES = 15
MOST_PER_POST = 10_000


def servers_for(running, folder):
    if "LIVERANK_KAFKA" in os.environ:
        return Addresses(os.environ["LIVERANK_KAFKA"], os.environ["LIVERANK_REDIS"])
    supervisor = running.enter_context(Supervisor(folder / "logs"))
    return running.enter_context(local_servers(folder, free_port(), supervisor))


def show(seconds, churn, sizes):
    figures = (
        f"{name} {size:,}" if name in ("Redis keys", "Redis names") else f"{name} {size / 1e6:.2f}"
        for name, size in sizes.items()
        if size
    )
    print(
        f"{seconds:5.0f} s, {churn.removed:,} pages replaced (MB): {', '.join(figures)}",
        file=sys.__stdout__,
        flush=True,
    )


def soak(cluster, minutes, pages):
    """Returns what is wrong."""
    started = cluster.start_workers(stream=2, batch=2)
    workers, feed = {"stream": started[:2], "batch": started[2:]}, cluster.start("feed")
    cluster.run("keep", "--history", 3)  # so that it is full within the first third
    churn, topics, samples, start = Churn(pages), TopicSizes(cluster), [], time.monotonic()

    def sample():
        cluster.settle()
        sizes = worker_sizes(workers | {"feed": [feed]}) | redis_sizes(cluster) | topics.read()
        show(time.monotonic() - start, churn, sizes)
        return sizes

    for number in range(1, SAMPLES + 1):
        removed = churn.removed + pages
        while churn.removed < removed or time.monotonic() < start + 60 * minutes * number / SAMPLES:
            cluster.post(churn.events(min(pages, MOST_PER_POST)))
        cluster.run_batch()  # however long runs would rest by themselves
        samples.append((churn.removed, sample()))
    faults = [f"{name} grew from {sizes[0]:,} to {sizes[1]:,}" for name, sizes in growing(samples).items()]
    print(cluster.run("trim").stdout, end="", file=sys.__stdout__)
    if sample()["topic log"]:
        faults.append("the trim left records in the log")
    cluster.post(churn.events(min(pages, MOST_PER_POST)))
    assert_ranks(*cluster.export(), churn.ranks(), 1e-3)
    return faults + [f"process {each.pid} has exited" for each in cluster.processes if each.poll() is not None]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--pages", type=int, default=20_000, help="in the graph at any time")
    options = parser.parse_args()
    liverank("compile")
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="liverank-soak-")))
        running.enter_context(redirect_stdout(sys.stderr))  # the processes' logs
        cluster = running.enter_context(Cluster(servers_for(running, folder), folder))
        faults = soak(cluster, options.minutes, options.pages)
    sys.exit("\n".join(faults) or print("Only the log kept growing."))


if __name__ == "__main__":
    main()
