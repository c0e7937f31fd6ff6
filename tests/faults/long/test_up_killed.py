import subprocess

import pytest

from liverank_cli.stack.ports import free_port
from tests.faults.history import History
from tests.faults.load import Load
from tests.support.cluster import LIVERANK, Client, eventually
from tests.support.reference import assert_ranks


@pytest.mark.timeout(900)
def test_up_is_killed_under_load_and_started_again_at_once(tmp_path):
    port, kafka_port, log = free_port(), free_port(), tmp_path / "up.log"
    flags = ["--data", tmp_path / "data", "--port", port, "--kafka-port", kafka_port, "--partitions", 2]
    client = Client(f"127.0.0.1:{kafka_port}", "redis://unused", "default", f"http://127.0.0.1:{port}")
    load, started = Load(client, seed=1), []

    def start():
        with log.open("w") as errors:
            started.append(up := subprocess.Popen([*LIVERANK, "up", *map(str, flags)], stderr=errors))
        eventually(lambda: up.poll() is not None or "liverank is up" in log.read_text(), 240)
        assert up.poll() is None, log.read_text()

    def await_load():
        sent = len(load.batches)
        eventually(lambda: len(load.acknowledged(sent)) > 50)

    try:
        start()
        load.start()
        for _ in range(2):
            await_load()
            started[-1].kill()
            started[-1].wait()
            start()
        await_load()
        load.stop()
        client.settle()
        history = History.read(client, 2)
        history.check_arrivals(load.batches)
        assert_ranks(*client.export(), history.replay().ranks(), 1e-3)
        visits = {item["item"]: item["count"] for item in client.get("/v1/trending", by="visits", limit=99)["items"]}
        assert visits == history.counts("visit", "page")
    finally:
        started[-1].terminate()
        started[-1].wait(90)
