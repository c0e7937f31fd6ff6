"""One crawl worker beside Scrapy, on Debian's manuals served by nginx on loopback.

    apt-get install nginx postgresql-doc-15 python3.11-doc
    python -m venv /tmp/scrapy && /tmp/scrapy/bin/pip install scrapy
    python -m benchmarks.crawl --scrapy /tmp/scrapy/bin/python

liverank is timed from the first response until everything is archived, in Kafka and in the frontier, while a stream
worker ranks on the same machine. Scrapy is timed from its first response to its last.
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import time
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import psutil
from warcio.archiveiterator import ArchiveIterator

from benchmarks.stack import Stack, fresh_stack
from tests.crawler.nginx import POSTGRES_DOCS, PYTHON_DOCS, nginx


def start_crawl_worker(stack: Stack) -> psutil.Process:
    """Its archive is the folder `archive` of the stack."""
    os.environ["LIVERANK_ARCHIVE"] = str(stack.folder / "archive")
    stack.start_workers("crawl", 1)
    (name,) = (
        worker["name"] for worker in stack.request("GET", "/v1/status")[1]["workers"] if worker["role"] == "crawl"
    )
    return psutil.Process(int(name.rpartition("-")[2]))


def crawl(stack: Stack, worker: psutil.Process, seed: str) -> tuple[float, float]:
    """Its seconds, and those of the worker's CPU."""
    cpu = sum(worker.cpu_times()[:2])
    stack.request("POST", "/v1/crawl", {"seeds": [seed], "delay": 0})
    while not stack.request("GET", "/v1/crawl")[1]["caught_up"]:
        time.sleep(0.05)
    ended, cpu = time.time(), sum(worker.cpu_times()[:2]) - cpu
    stack.request("PATCH", "/v1/crawl", {"state": "stopped"})
    place = stack.request("GET", f"/v1/page?url={quote(seed)}")[1]["archive"]
    with Path(place["file"]).open("rb") as file:
        file.seek(place["offset"])
        first = datetime.fromisoformat(next(ArchiveIterator(file)).rec_headers["WARC-Date"])
    stack.until(lambda status: status["settled"])
    return ended - first.timestamp(), cpu


def archived_pages(archive: Path, origin: str) -> set[str]:
    pages = set()
    for path in archive.iterdir():
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                http = record.http_headers
                if http and http.get_statuscode() == "200" and http["Content-Type"] == "text/html":
                    pages.add(record.rec_headers["WARC-Target-URI"])
    return {page for page in pages if page.startswith(origin + "/")}


def compare_ranks(stack: Stack, archive: Path) -> None:
    files = [stack.folder / name for name in ("served.csv", "offline.csv")]
    stack.run("export", "--out", files[0])
    stack.run("rank", archive, "--out", files[1])
    served, offline = ({row[0]: float(row[1]) for row in [*csv.reader(f.read_text().splitlines())][1:]} for f in files)
    distance = sum(abs(served.get(page, 0) - offline.get(page, 0)) for page in served | offline)
    bound = stack.request("GET", "/v1/status")[1]["error_bound"]
    print(f"served and `rank`: {len(served.keys() ^ offline.keys())} of {len(served):,} pages differ, ", end="")
    print(f"L1 distance {distance:.1e}, stated bound {bound:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scrapy", help="a Python that has Scrapy")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with fresh_stack() as stack:
        archive = stack.folder / "archive"
        stack.start_workers("stream", 1)
        worker = start_crawl_worker(stack)
        for root in (POSTGRES_DOCS, PYTHON_DOCS):
            with nginx(root) as origin:
                seed = f"{origin}/index.html"
                runs = [crawl(stack, worker, seed) for _ in range(options.runs)]
                pages = archived_pages(archive, origin)
                rates = [len(pages) / seconds for seconds, _ in runs]
                rate, cpu = statistics.median(rates), statistics.median(cpu for _, cpu in runs)
                print(f"{root.parent.name}: {len(pages):,} pages, {rate:,.0f} a second", end="")
                print(f" (runs: {', '.join(f'{each:,.0f}' for each in rates)}), {cpu:.2f} s of the worker's CPU")
                if options.scrapy:
                    command = [options.scrapy, "-P", Path(__file__).with_name("crawl_spider.py"), seed]
                    peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
                    peer_rate = len(peer["pages"]) / peer["seconds"]
                    print(
                        f"  Scrapy: {len(peer['pages']):,} pages, {peer_rate:,.0f} a second ({rate / peer_rate:.1f}x)"
                    )
                    print(f"  found by only one: {sorted(pages ^ set(peer['pages']))}")
        compare_ranks(stack, archive)


if __name__ == "__main__":
    main()
