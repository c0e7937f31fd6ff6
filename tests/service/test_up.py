"""`liverank up`, on servers of its own."""

import os
import signal
import subprocess
from contextlib import contextmanager
from functools import partial

import httpx
import igraph
import polars as pl
import psutil

from liverank_cli.stack.ports import free_port
from tests.support.cluster import LIVERANK, eventually, liverank, ranks_in_csv
from tests.support.reference import HAND_CASES, assert_ranks, link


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


def posted(http, events):
    try:
        return http.post("/v1/events?wait=true&timeout=20", json=events).status_code == 200
    except httpx.TransportError:
        return False


def test_it_restarts_what_dies_and_keeps_its_data(tmp_path):
    data, links = tmp_path / "data", tmp_path / "links.csv"
    links.write_text("source,target\na,a\na,b\n")
    with up(data, links, "--partitions", 2, "--batch-workers", 1, said="Ranks reflect") as http:
        for name in ("redis", "kafka", "stream-1", "batch-1", "api"):
            os.killpg(os.getpgid(int((data / "logs" / f"{name}.pid").read_text())), signal.SIGKILL)
        eventually(lambda: posted(http, [link("b", "a")]))
        assert_ranks(*served(http), HAND_CASES["self-link"][2], 1e-3)
        assert http.post("/v1/batch/runs?wait=true&timeout=120").status_code == 200
        second = liverank("up", "--data", data, "--port", free_port(), "--kafka-port", free_port(), check=False)
        assert second.returncode == 1
        assert str(data) in second.stderr
    assert "no liverank is running" in liverank("top", "--data", data, check=False).stderr
    with up(data, "--stream-workers", 0) as http:
        assert_ranks(*served(http), HAND_CASES["self-link"][2], 1e-6)
        assert liverank("top", "--data", data).stdout.splitlines()[1].endswith(" a")


def test_a_real_crawl(tmp_path, public_data):
    crawl = public_data / "graphs" / "cnr-2000.tsv.gz"
    graph = igraph.Graph(edges=pl.read_csv(crawl, separator="\t", has_header=False).to_numpy(), directed=True)
    expected = {str(page): rank for page, rank in enumerate(graph.pagerank())}
    with up(tmp_path / "data", crawl, "--stream-workers", 2, "--batch-workers", 2, said="Ranks reflect") as http:
        eventually(lambda: http.get("/v1/status").json()["generation"])
        eventually(lambda: served(http, layer="live")[1] <= 1e-3)
        assert_ranks(*served(http, layer="live"), expected, 1e-3)
        assert_ranks(*served(http, layer="batch"), expected, 1e-6)
        assert http.get("/v1/status").json()["links"] == 3_216_152
