"""Starts the whole service as child processes, which are the same commands that a cluster runs."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from os import environ
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from msgspec.structs import replace

from liverank.definition import propose
from liverank.errors import InputError
from liverank.settings import DEFAULT_GRAPH, Service, Settings
from liverank_cli.commands.crawl import check_contact
from liverank_cli.output import say
from liverank_cli.running import with_backend
from liverank_cli.stack.folder import claimed
from liverank_cli.stack.ports import free_address
from liverank_cli.stack.servers import local_servers
from liverank_cli.stack.supervisor import Child, Supervisor
from serving.access import Access
from serving.backend import Backend

if TYPE_CHECKING:
    from liverank_cli.commands.local import Layout

# -P keeps the user's own `stream.py` or `batch/` in the working folder from being imported in place of ours.
_LIVERANK = [sys.executable, "-P", "-m", "liverank_cli"]
# The graph has these by the time a child starts, perhaps from flags that overrode the variables.
_SETTLED = dict.fromkeys(
    (f"LIVERANK_{name}" for name in ("DAMPING", "PARTITIONS", "EVENT_PARTITIONS", "SEED", "SEEDS")), ""
)


@contextmanager
def local_service(settings: Settings, layout: "Layout") -> Iterator[Service]:
    if not layout.stream_workers and not layout.batch_workers:
        raise InputError("with --stream-workers 0 and --batch-workers 0, nothing would compute ranks")
    # What a child would refuse is refused before anything starts.
    propose(replace(settings, search_sample_rate=layout.search_sample_rate))
    check_contact(layout.contact)
    if layout.archive:
        from liverank.crawler.archive import Archive

        Archive(layout.archive, "")
    with ExitStack() as running:
        supervisor = running.enter_context(Supervisor(settings.folder / "logs"))
        address = free_address(layout.host, layout.port, "the API")
        Access(layout.token, layout.read_token).check_reachable_at(address)
        compiling = subprocess.Popen([*_LIVERANK, "compile"], start_new_session=True)
        running.callback(compiling.wait)
        running.callback(compiling.kill)
        service = _servers(settings, layout.kafka_port, supervisor, running)
        with_backend(replace(settings, kafka=service.kafka, redis=service.redis, graph=service.graph), _create_graph)
        if layout.feed:
            with_backend(service.settings(), _create_feed_topic)
        compiling.wait()
        supervisor.start(*_children(service, settings, layout, address))
        host = f"[{layout.host}]" if ":" in layout.host else layout.host
        say(f"liverank is up at http://{host}:{layout.port} with the graph {service.graph}. Ctrl-C stops it.")
        say(f"The dashboard is at http://{host}:{layout.port}/")
        say(f"Kafka is at {service.kafka}, and events go to the topic liverank.{service.graph}.events.")
        say(f"Logs are in {settings.folder / 'logs'}. Each worker's begins with the address of its metrics.")
        running.callback(say, "Stopping.")
        yield service


def ingest_with(service: Service, files: Sequence[Path], reading: Mapping[str, object]) -> None:
    """In a process of its own, so that the memory it takes is given back."""
    flags = {f"LIVERANK_{name.upper()}": str(value) for name, value in reading.items() if value is not None}
    command = [*_LIVERANK, "ingest", "--wait", "--", *map(str, files)]
    if code := subprocess.run(command, env=environ | _SETTLED | flags | service.environment(), check=False).returncode:
        raise typer.Exit(code)


def _servers(settings: Settings, kafka_port: int, supervisor: Supervisor, running: ExitStack) -> Service:
    if settings.kafka or settings.redis:
        running.enter_context(claimed(settings.folder))  # for the logs
        running.callback(supervisor.stop)
        return settings.service()
    say("Starting Kafka and Redis.")
    graph = settings.graph or DEFAULT_GRAPH
    addresses = running.enter_context(local_servers(settings.folder, kafka_port, supervisor, graph=graph))
    return Service(addresses.kafka, addresses.redis, graph)


async def _create_graph(backend: Backend) -> None:
    await backend.reader.store.register((await backend.kafka.open()).definition)


async def _create_feed_topic(backend: Backend) -> None:
    """A follower that starts before the topic is there may not look for it again for minutes."""
    from serving.feed.topic import create_feed_topic  # polars is slow to import

    await create_feed_topic(await backend.kafka.open())


def _children(service: Service, settings: Settings, layout: "Layout", address: str) -> Iterator[Child]:
    environment = _SETTLED | service.environment()
    environment["LIVERANK_DATA"] = str(settings.folder.absolute())
    environment["LIVERANK_ARCHIVE"], environment["LIVERANK_CONTACT"] = layout.archive or "", layout.contact or ""
    environment["LIVERANK_SEARCH_SAMPLE_RATE"] = str(layout.search_sample_rate)
    environment["LIVERANK_ALLOW_HOST"] = " ".join([layout.host, *(layout.allow_host or ())])
    environment["LIVERANK_MONITOR_PORT"] = ""  # the workers cannot all have it
    counts = {"stream": layout.stream_workers, "batch": layout.batch_workers, "crawl": layout.crawl_workers}
    environment["LIVERANK_LAYER_OFF"] = next((layer for layer in ("stream", "batch") if not counts[layer]), "")
    for layer, count in counts.items():
        for number in range(1, count + 1):
            yield Child(f"{layer}-{number}", [*_LIVERANK, layer, "worker"], environment)
    if layout.feed:
        yield Child("feed", [*_LIVERANK, "feed"], environment)
    command = [*_LIVERANK, "serve", "--host", address, "--port", str(layout.port)]
    tokens = {"LIVERANK_TOKEN": layout.token or "", "LIVERANK_READ_TOKEN": layout.read_token or ""}
    yield Child("api", command, environment | tokens, lambda: _is_ready(address, layout.port))


def _is_ready(address: str, port: int) -> bool:
    if ip_address(address).is_unspecified:
        address = "::1" if ":" in address else "127.0.0.1"
    connection = HTTPConnection(address, port, timeout=2)
    with suppress(OSError, HTTPException), ExitStack() as closing:
        closing.callback(connection.close)
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    return False
