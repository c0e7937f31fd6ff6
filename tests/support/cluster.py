"""One graph on the test session's Kafka and Redis, with real liverank processes, used only as a user could."""

import asyncio
import csv
import io
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx
import psutil
import redis
from aiokafka import AIOKafkaProducer

from liverank_cli.stack.ports import free_port, is_listening
from tests.support import forked

LIVERANK = [sys.executable, "-m", "liverank_cli"]
PATIENCE_S = 120


def eventually(check, timeout=PATIENCE_S, pause=0.1):
    """The first true value of `check()`."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(pause)
    return value


def liverank(*arguments, environment=None, check=True, input=None, cold=False):
    command = [*LIVERANK, *map(str, arguments)]
    env = os.environ | (environment or {})
    if cold or input is not None or not forked.suits(env):
        done = subprocess.run(command, env=env, input=input, capture_output=True, text=True, timeout=PATIENCE_S)
    else:
        done = _run_forked(command, env)
    assert not check or done.returncode == 0, done.stderr
    return done


def _run_forked(command, environment):
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "out"), Path(folder, "err")
        process = forked.Forked(command, environment, *outputs)
        try:
            return subprocess.CompletedProcess(command, process.wait(PATIENCE_S), *map(Path.read_text, outputs))
        finally:
            process.kill()


@contextmanager
def frozen(pids):
    """For looking at a state that the processes would end at any moment."""
    with ExitStack() as thawing:
        for process in map(psutil.Process, set(pids)):
            process.suspend()
            thawing.callback(process.resume)
            eventually(lambda process=process: process.status() == psutil.STATUS_STOPPED, pause=0.01)
        yield


def ranks_in_csv(text):
    return {row["page"]: float(row["rank"]) for row in csv.DictReader(io.StringIO(text))}


class Client:
    """A running service, reached through Kafka, REST and the command line."""

    cold = False  # whether every process starts afresh, as a user's does

    def __init__(self, kafka, redis_url, graph, api):
        self.kafka, self.redis_url, self.graph = kafka, redis_url, graph
        self.environment = {"LIVERANK_KAFKA": kafka, "LIVERANK_REDIS": redis_url, "LIVERANK_GRAPH": graph}
        self.http = httpx.Client(base_url=api, timeout=PATIENCE_S + 10, trust_env=False)

    def run(self, *arguments, **options):
        return liverank(*arguments, environment=self.environment, **{"cold": self.cold} | options)

    def get(self, path, **params):
        response = self.http.get(path, params=params)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, events):
        """Returns once ranks reflect the events."""
        response = self.http.post("/v1/events", json=events, params={"wait": True, "timeout": PATIENCE_S})
        assert response.status_code == 200, response.text

    def produce(self, values, key=lambda value: None, timestamp_ms=None, **options):
        """Sends each value as one record, as JSON unless it is bytes or None."""

        async def send():
            async with AIOKafkaProducer(bootstrap_servers=self.kafka, **options) as producer:
                topic, sent = f"liverank.{self.graph}.events", []
                for value in values:
                    data = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
                    sent.append(
                        await producer.send(topic, data, b"k" if data is None else key(value), None, timestamp_ms)
                    )
                await asyncio.gather(*sent)

        asyncio.run(send())

    def status(self):
        return self.get("/v1/status")

    def settle(self):
        return eventually(lambda: (status := self.status())["settled"] and status)

    def run_batch(self):
        response = self.http.post("/v1/batch/runs", params={"wait": True, "timeout": PATIENCE_S})
        assert response.status_code == 200, response.text
        return response.json()

    def export(self, **params):
        """All ranks, and the bound on their error."""
        response = self.http.get("/v1/export", params=params)
        assert response.status_code == 200, response.text
        return ranks_in_csv(response.text), float(response.headers["liverank-error-bound"])

    def shares(self, role):
        return [worker["partitions"] for worker in self.status()["workers"] if worker["role"] == role]


class Cluster(Client):
    """A new graph with its API. Tests start the workers that they need."""

    def __init__(self, servers, logs, *init_flags):
        self.port, self.logs, self.processes = free_port(), logs, []
        super().__init__(servers.kafka, servers.redis, f"test-{uuid4().hex[:8]}", f"http://127.0.0.1:{self.port}")
        self.redis = redis.Redis.from_url(servers.redis)
        self._init_flags = init_flags

    def __enter__(self):
        api = self.start("serve", "--port", self.port, *self._init_flags)
        eventually(lambda: api.poll() is not None or is_listening(self.port))
        assert api.poll() is None, (self.logs / "0.log").read_text()
        self.get("/healthz")
        return self

    def stop(self):
        for process in self.processes:
            self.kill(process)

    def __exit__(self, *_):
        self.stop()
        for log in sorted(self.logs.glob("*.log")):
            print(f"--- {log.name}\n{log.read_text()[-4000:]}")
        self.http.close()
        self.empty_redis()

    def start(self, *arguments, program=None, environment=None):
        """Naming the `program`, if only as `LIVERANK`, starts it afresh."""
        env = os.environ | self.environment | (environment or {})
        command = [*(program or LIVERANK), *map(str, arguments)]
        with (path := self.logs / f"{len(self.processes)}.log").open("w") as log:
            if program or self.cold or not forked.suits(env):
                process = subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True)
            else:
                process = forked.Forked(command, env, path, path)
        self.processes.append(process)
        return process

    def start_workers(self, stream=0, batch=0):
        """Returns the new processes once they have joined their groups."""
        counts = {"stream": stream, "batch": batch}
        started = [self.start(role, "worker") for role, count in counts.items() for _ in range(count)]
        self.await_workers(started)
        return started

    def await_workers(self, processes):
        def joined():
            assert all(process.poll() is None for process in processes), "a worker has exited"
            holding = {int(w["name"].rpartition("-")[2]) for w in self.status()["workers"] if w["partitions"]}
            return holding >= {process.pid for process in processes}

        eventually(joined)

    def kill(self, process):
        if process.poll() is None:
            process.kill()  # a fork may not lead its group yet
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)
            process.wait()

    def empty_redis(self):
        if keys := self.redis.keys(f"liverank:{self.graph}:*"):
            self.redis.delete(*keys)
