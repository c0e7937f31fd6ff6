"""How soon the crawler gets to the pages that matter, beside breadth-first order, on a web graph served as a site.

    python -m benchmarks.crawl_order cnr-2000.tsv.gz --start 317

The true PageRank is igraph's, of the whole file. The crawl is a real one, with a stream worker ranking meanwhile.
"""

import argparse
import asyncio
import gzip
from pathlib import Path

import igraph
import numpy as np
import uvloop
from aiohttp import web

from benchmarks.crawl import start_crawl_worker
from benchmarks.stack import Stack, fresh_stack
from liverank_cli.stack.ports import LOOPBACK, free_port

FRACTIONS = (0.10, 0.25)


async def crawled_order(stack: Stack, links: list[list[int]], start: int, count: int) -> list[int]:
    order: dict[int, None] = {}
    enough = asyncio.Event()

    async def serve(request: web.BaseRequest) -> web.Response:
        if not request.path[1:].isdecimal():
            return web.Response(status=404)
        order[page := int(request.path[1:])] = None
        if len(order) >= count:
            enough.set()
        return web.Response(text="".join(f'<a href="/{link}">.</a>' for link in links[page]), content_type="text/html")

    runner, port = web.ServerRunner(web.Server(serve, access_log=None), shutdown_timeout=0.1), free_port()
    await runner.setup()
    await web.TCPSite(runner, LOOPBACK, port).start()
    settings = {"seeds": [f"http://{LOOPBACK}:{port}/{start}"], "delay": 0, "max_depth": 10**9, "max_pages": 10**9}
    stack.request("POST", "/v1/crawl", settings)
    await enough.wait()
    await runner.cleanup()
    return list(order)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="a gzipped edge list of ids")
    parser.add_argument("--start", type=int, default=317)
    parser.add_argument("--no-live-ranks", action="store_true", help="run no stream worker")
    options = parser.parse_args()
    with gzip.open(options.file) as file:
        graph = igraph.Graph(edges=np.loadtxt(file, np.int64), directed=True)
    rank, marks = np.array(graph.pagerank()), [int(fraction * graph.vcount()) for fraction in FRACTIONS]
    breadth_first = np.cumsum(rank[graph.bfs(options.start)[0]])
    with fresh_stack() as stack:
        if not options.no_live_ranks:
            stack.start_workers("stream", 1)
        start_crawl_worker(stack)
        crawled = np.cumsum(rank[uvloop.run(crawled_order(stack, graph.get_adjlist(), options.start, marks[-1]))])
    for mark in marks:
        share = breadth_first[mark - 1]
        needed = np.searchsorted(crawled, share) + 1
        print(f"after {mark:,} pages: breadth-first has {share:.1%} of the rank, and liverank {crawled[mark - 1]:.1%}")
        if needed <= len(crawled):
            print(f"  liverank had {share:.1%} after {needed:,} pages, {needed / mark:.2f} of the fetches")


if __name__ == "__main__":
    main()
