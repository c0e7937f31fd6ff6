"""`liverank up`, on servers of its own."""

import os
import signal

import httpx

from liverank_cli.stack.ports import free_port
from tests.support.cluster import eventually, liverank
from tests.support.reference import HAND_CASES, assert_ranks, link
from tests.support.up import check_real_crawl, served, up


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
        assert http.get("/v1/status").json()["layer_off"] == "stream"


def test_a_part_of_a_real_crawl(tmp_path, public_data):
    check_real_crawl(tmp_path, public_data, 400_000)
