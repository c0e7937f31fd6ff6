"""Load on an API from wrk, and the peer API to put it on."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.measure import PEERS, peers_python
from liverank_cli.stack.ports import free_port, is_listening

CONNECTIONS = 64
_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format(nil, path) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


class Load(NamedTuple):
    per_s: float
    slowest_percent: str
    cpu_s_per_request: float


def run_wrk(port: int, paths: list[str], seconds: int, servers: list[psutil.Process], folder: Path) -> Load:
    (script := folder / "requests.lua").write_text(_SCRIPT)
    (listed := folder / "paths.txt").write_text("\n".join(paths))
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "10s", "--latency", "-s", str(script)]
    before = _cpu_s(servers)
    command = ["wrk", *options, f"http://127.0.0.1:{port}", "--", str(listed)]
    report = subprocess.run(command, check=True, capture_output=True, text=True, timeout=seconds + 60).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"some requests failed:\n{report}")
    patterns = r"Requests/sec:\s+(\S+)", r" 99%\s+(\S+)", r"(\d+) requests in"
    per_s, slowest, requests = (re.findall(pattern, report)[0] for pattern in patterns)
    return Load(float(per_s), slowest, (_cpu_s(servers) - before) / int(requests))


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def listening_on(port: int) -> list[psutil.Process]:
    children = psutil.Process().children(recursive=True)
    return [child for child in children if any(c.laddr.port == port for c in child.net_connections())]


@contextmanager
def running_peer(redis_url: str) -> Iterator[int]:
    port = free_port()
    command = [
        peers_python(),
        "-m",
        "uvicorn",
        "--app-dir",
        PEERS,
        "api:app",
        "--port",
        str(port),
        "--log-level",
        "warning",
    ]
    with subprocess.Popen(command, env=os.environ | {"PEER_REDIS": redis_url}) as peer:
        try:
            while not is_listening(port):
                if peer.poll() is not None:
                    raise SystemExit("the peer did not start")
                time.sleep(0.1)
            yield port
        finally:
            peer.terminate()
