"""Times commands and requests on the service as `liverank up` runs it, and notes which ones have been timed."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from benchmarks.measure import LIVERANK, process, seconds_of
from benchmarks.stack import Stack
from liverank_cli.stack.ports import free_port

_MOST_CALLS, _ENOUGH_S = 11, 0.5


class Timing(NamedTuple):
    seconds: float
    note: str = ""

    def __str__(self) -> str:
        return f"{self.seconds * 1000:9,.1f} ms {self.note}"


class Stopwatch(Stack):
    """The label of a timing begins with its command or endpoint, and a comma sets off the rest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self.timings = folder, free_port(), dict[str, Timing]()
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=None, trust_env=False)
        own = {name: value for name, value in os.environ.items() if not name.startswith("LIVERANK_")}
        self._environment = own | {"LIVERANK_DATA": str(folder / "data")}

    @contextmanager
    def up(self, label: str) -> Iterator[None]:
        command = [*LIVERANK, "up", "--port", str(self.port), "--kafka-port", str(free_port())]
        with (log := self.folder / "up.log").open("w") as errors:
            started, running = time.perf_counter(), subprocess.Popen(command, env=self._environment, stderr=errors)
        try:
            while "liverank is up" not in log.read_text():
                if running.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.02)
            self.timings[label] = Timing(time.perf_counter() - started)
            yield
        finally:
            running.terminate()
            running.wait()

    def command(self, label: str, *arguments: object) -> None:
        """Once, with its start-up."""
        words = [*label.partition(",")[0].split(), *map(str, arguments)]
        result = process(label, [*LIVERANK, *words], self._environment)
        self.timings[label] = Timing(result.seconds, f"{result.megabytes:,.0f} MB")

    def call(self, label: str, body: object = None, *, once: bool = False, **parameters: Any) -> None:
        """The median of a few calls. The first is shown too, since it may load what the others find ready."""
        method, template = label.partition(",")[0].split()
        query = {name: value for name, value in parameters.items() if f"{{{name}}}" not in template}
        request = self.http.build_request(method, template.format(**parameters), params=query, json=body)

        def send() -> None:
            if not (answer := self.http.send(request)).is_success:
                raise RuntimeError(f"{label}: {answer.text}")

        calls = [seconds_of(send)]
        while not once and len(calls) < _MOST_CALLS and sum(calls[1:]) < _ENOUGH_S:
            calls.append(seconds_of(send))
        self.timings[label] = Timing(
            statistics.median(calls[1:] or calls), f"first {calls[0] * 1000:,.0f}" * (len(calls) > 1)
        )
