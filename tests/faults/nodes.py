"""Processes that are started again when they exit, as a cluster would, and a test's own Kafka and Redis."""

import os
import secrets
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import redis

from liverank_cli.stack.kafka import kafka_child
from liverank_cli.stack.ports import LOOPBACK, free_port
from liverank_cli.stack.process import Process
from liverank_cli.stack.programs import ensure_programs
from liverank_cli.stack.redis import redis_child, redis_url
from tests.faults.timeouts import PATIENCE_S
from tests.support.cluster import eventually


def send_signal(pid, number):
    """Another fault may have ended it already."""
    with suppress(ProcessLookupError):
        os.kill(pid, number)


class Node:
    def __init__(self, child, logs):
        self.child, self._logs = child, logs
        self.process, self.endings = None, []
        self._lock, self._wanted, self._removed = threading.RLock(), True, threading.Event()
        self._tend()
        threading.Thread(target=self._keep, daemon=True).start()

    @property
    def pid(self):
        return self.process.pid

    def log(self):
        return self.process.log.path.read_text(errors="replace")

    def await_ready(self):
        eventually(lambda: self.process.ending() is None and self.child.ready(), PATIENCE_S)

    def stop(self, number=signal.SIGKILL):
        """Until `start`. Returns how it ended."""
        with self._lock:
            self._wanted = False
            if self.process.ending() is None:
                send_signal(self.pid, number)
            self.process.release(60)
            return self.process.ending()

    def start(self):
        with self._lock:
            self._wanted = True
            self._tend()
        if self.child.ready:
            self.await_ready()

    @contextmanager
    def down(self, number=signal.SIGKILL):
        self.stop(number)
        try:
            yield
        finally:
            self.start()

    def remove(self):
        self._removed.set()
        self.stop()

    def _keep(self):
        while not self._removed.wait(0.2):
            self._tend()

    def _tend(self):
        with self._lock:
            if self._wanted and not self._removed.is_set() and (self.process is None or self.process.ending()):
                if self.process:
                    self.endings.append(self.process.ending())
                    self.process.release()
                self.process = Process(self.child, self._logs, grace_seconds=1)


class Servers:
    """`host` is an address of this machine for the clients to use. Each broker is a controller too."""

    def __init__(self, folder, brokers=1, host=LOOPBACK):
        self.logs = folder / "logs"
        self.logs.mkdir(parents=True)
        programs, ports, password = ensure_programs(), set(), secrets.token_hex(16)
        while len(ports) <= 2 * brokers:
            ports.add(free_port())
        redis_port, *ports = ports
        self.kafka = ",".join(f"{host}:{port}" for port in ports[:brokers])
        self.redis = redis_url(redis_port, password).replace(LOOPBACK, host)
        self.dump = folder / "redis" / "dump.rdb"
        cache = redis_child(programs, folder / "redis", redis_port, password)
        cache = replace(cache, command=[*cache.command, "--bind", *{LOOPBACK, host}, "--save", ""])
        self.redis_node = Node(cache, self.logs)
        self.brokers = [Node(child, self.logs) for child in _brokers(programs, folder, host, ports)]

    def __enter__(self):
        for node in (*self.brokers, self.redis_node):
            node.await_ready()
        return self

    def __exit__(self, *_):
        for node in (*self.brokers, self.redis_node):
            node.remove()

    def connect_redis(self):
        return redis.Redis.from_url(self.redis, socket_timeout=5)


def _brokers(programs, folder, host, ports):
    count, cluster_id = len(ports) // 2, secrets.token_hex(11)
    voters = ",".join(f"{number + 1}@{LOOPBACK}:{port}" for number, port in enumerate(ports[count:]))

    def broker(number):
        port, controller_port = ports[number], ports[count + number]
        settings = {"node.id": number + 1, "controller.quorum.voters": voters}
        settings |= {"offsets.topic.replication.factor": count, "broker.session.timeout.ms": 4000}
        if host != LOOPBACK:
            settings["listeners"] = f"PLAINTEXT://:{port},CONTROLLER://{LOOPBACK}:{controller_port}"
            settings["advertised.listeners"] = f"PLAINTEXT://{host}:{port}"
        child = kafka_child(programs, folder / f"kafka-{number + 1}", port, controller_port, settings, cluster_id)
        return replace(child, name=f"kafka-{number + 1}")

    with ThreadPoolExecutor() as pool:
        return list(pool.map(broker, range(count)))
