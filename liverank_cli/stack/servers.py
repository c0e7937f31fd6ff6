"""Runs Kafka and Redis on a data folder, and tells other commands where they are."""

import json
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from liverank.settings import STACK_FILE
from liverank_cli.stack.folder import claimed, write_private
from liverank_cli.stack.kafka import kafka_child
from liverank_cli.stack.ports import LOOPBACK, free_port, reserve
from liverank_cli.stack.programs import ensure_programs
from liverank_cli.stack.redis import redis_child, redis_url
from liverank_cli.stack.supervisor import Supervisor

__all__ = ["STACK_FILE", "Addresses", "free_port", "local_servers"]


@dataclass(frozen=True)
class Addresses:
    kafka: str
    redis: str = field(repr=False)  # holds the password


@contextmanager
def local_servers(data: Path, kafka_port: int, supervisor: Supervisor, **extra: str) -> Iterator[Addresses]:
    """Start both servers, and keep their addresses and the `extra` fields in `data/stack.json`.

    Leaving stops all of the supervisor's children: those started since depend on the servers, and the servers must be
    gone before another stack may have the folder.
    """
    stack_file = data / STACK_FILE
    with claimed(data), ExitStack() as once_stopped, ExitStack() as on_exit:
        stack_file.unlink(missing_ok=True)  # left by a stack that was killed
        on_exit.callback(supervisor.stop)
        addresses = _start(data, kafka_port, supervisor, once_stopped)
        on_exit.callback(stack_file.unlink, missing_ok=True)
        write_private(stack_file, json.dumps(asdict(addresses) | extra))
        yield addresses


def _start(data: Path, kafka_port: int, supervisor: Supervisor, once_stopped: ExitStack) -> Addresses:
    password = secrets.token_hex(24)
    # Holding the ports until the last moment reports a clash before any download, and keeps the three distinct.
    with reserve(kafka_port, "Kafka"):
        programs = ensure_programs()
        with reserve(redis_port := free_port(), "Redis"):
            kafka = kafka_child(programs, data / "kafka", kafka_port, free_port(), saves_classes=True)
            redis = redis_child(programs, data / "redis", redis_port, password)
    supervisor.start(kafka, redis)
    once_stopped.callback(programs.kafka_classes.keep_written)
    return Addresses(f"{LOOPBACK}:{kafka_port}", redis_url(redis_port, password))
