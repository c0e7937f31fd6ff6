"""`liverank up`, on servers of its own."""

import signal
import subprocess
from contextlib import contextmanager
from functools import partial

import httpx
import igraph
import numpy as np
import polars as pl
import psutil

from liverank_cli.stack.ports import free_port
from tests.support.cluster import LIVERANK, eventually, ranks_in_csv
from tests.support.reference import assert_ranks


@contextmanager
def up(data, *arguments, said="liverank is up"):
    port, log = free_port(), data.with_suffix(".log")
    command = [*LIVERANK, "up", "--data", data, "--port", port, "--kafka-port", free_port(), *arguments]
    with log.open("w") as errors:
        # Tests that a shell has put in the background would pass on to it that Ctrl-C is ignored.
        heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        process = subprocess.Popen(list(map(str, command)), stderr=errors, preexec_fn=heeding)
    try:
        eventually(lambda: process.poll() is not None or said in log.read_text())
        assert process.poll() is None, log.read_text()
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=150, trust_env=False) as http:
            yield http
        children = psutil.Process(process.pid).children(recursive=True)
        listening = [c.laddr.ip for child in children for c in child.net_connections() if c.status == "LISTEN"]
        assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
        process.send_signal(signal.SIGINT)
        assert process.wait(90) == 0
        assert not [child for child in psutil.wait_procs(children, 5)[1] if child.status() != psutil.STATUS_ZOMBIE]
    finally:
        process.terminate()
        process.wait(90)
        print(log.read_text())


def served(http, **params):
    response = http.get("/v1/export", params=params)
    return ranks_in_csv(response.text), float(response.headers["liverank-error-bound"])


def check_real_crawl(folder, public_data, links):
    """With its first `links` links."""
    rows = pl.read_csv(public_data / "graphs" / "cnr-2000.tsv.gz", separator="\t", has_header=False).head(links)
    rows.write_csv(crawl := folder / "crawl.tsv", separator="\t", include_header=False)
    pages, ends = np.unique(rows.to_numpy(), return_inverse=True)
    expected = dict(zip(map(str, pages), igraph.Graph(edges=ends, directed=True).pagerank(), strict=True))
    with up(folder / "data", crawl, "--stream-workers", 2, "--batch-workers", 2, said="Ranks reflect") as http:
        assert http.post("/v1/batch/runs").status_code == 202  # one that began by itself may have seen only a part
        eventually(
            lambda: (status := http.get("/v1/status").json())["layer"] == "batch" and not status["lag"], pause=0.5
        )
        eventually(lambda: served(http, layer="live")[1] <= 1e-3)
        assert_ranks(*served(http, layer="live"), expected, 1e-3)
        assert_ranks(*served(http, layer="batch"), expected, 1e-6)
        assert http.get("/v1/status").json()["links"] == links
