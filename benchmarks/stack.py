"""A throwaway local stack whose processes a benchmark starts one kind at a time."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import polars as pl
import psutil
from redis import Redis

from benchmarks.measure import LIVERANK, Result, process
from liverank.settings import Service
from liverank_cli.stack.ports import free_port, is_listening
from liverank_cli.stack.servers import local_servers
from liverank_cli.stack.supervisor import Child, Supervisor

_KINDS = {
    "stream": "stream worker",
    "batch": "batch worker",
    "API": " serve ",
    "Kafka": "kafka.Kafka",
    "Redis": "redis-server",
}


def request(connection: HTTPConnection, method: str, path: str, body: object = None) -> tuple[int, Any]:
    connection.request(method, path, None if body is None else json.dumps(body), {"content-type": "application/json"})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


class Stack:
    def __init__(self, supervisor: Supervisor, service: Service, folder: Path) -> None:
        self.service, self.folder, self.port = service, folder, free_port()
        self.redis = Redis.from_url(service.redis)
        self._supervisor = supervisor
        serve = [*LIVERANK, "serve", "--port", str(self.port)]
        supervisor.start(Child("api", serve, service.environment(), lambda: is_listening(self.port)))

    def start(self, *arguments: str) -> None:
        self._supervisor.start(Child(arguments[0], [*LIVERANK, *arguments], self.service.environment()))

    def start_workers(self, layer: str, count: int) -> None:
        """Returns once all of them hold partitions."""
        command, environment = [*LIVERANK, layer, "worker"], self.service.environment()
        self._supervisor.start(*(Child(f"{layer}-{number}", command, environment) for number in range(count)))
        self.until(lambda status: sum(w["role"] == layer and bool(w["partitions"]) for w in status["workers"]) == count)

    def run(self, *arguments: str | Path) -> Result:
        """Start-up included."""
        return process("liverank", [*LIVERANK, *arguments], os.environ | self.service.environment())

    def export(self, layer: str = "live") -> pl.DataFrame:
        self.run("export", "--layer", layer, "--out", out := self.folder / "served.parquet")
        return pl.read_parquet(out)

    def peak_megabytes(self) -> dict[str, float]:
        """The most that each kind of process has had resident, all of a kind added up."""
        return self.megabytes("VmHWM")

    def megabytes(self, figure: str) -> dict[str, float]:
        sizes: dict[str, float] = defaultdict(float)
        for kind, child in self._processes():
            sizes[kind] += (
                int(re.findall(rf"{figure}:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())[0]) / 1024
            )
        return sizes

    def cpu_seconds(self) -> dict[str, float]:
        used: dict[str, float] = defaultdict(float)
        for kind, child in self._processes():
            used[kind] += sum(child.cpu_times()[:2])
        return used

    def _processes(self) -> Iterator[tuple[str, psutil.Process]]:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                command = " ".join(child.cmdline()).replace("multiprocessing.spawn", " serve ")
                yield from ((kind, child) for kind, sign in _KINDS.items() if sign in command)

    def request(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            return request(connection, method, path, body)

    def until(self, condition: Callable[[Any], bool], timeout_s: float = 600) -> Any:
        deadline = time.monotonic() + timeout_s
        while not condition(status := self.request("GET", "/v1/status")[1]):
            if time.monotonic() > deadline:
                raise TimeoutError(status)
            time.sleep(0.1)
        return status


@contextmanager
def fresh_stack() -> Iterator[Stack]:
    subprocess.run([*LIVERANK, "compile"], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Supervisor(folder / "logs") as supervisor, local_servers(folder, free_port(), supervisor) as addresses:
            yield Stack(supervisor, Service(addresses.kafka, addresses.redis), folder)
