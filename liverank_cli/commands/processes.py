"""The commands that a cluster runs."""

import math
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from msgspec.structs import replace

from liverank.errors import InputError, UnavailableError
from liverank.settings import LayerName, Settings
from liverank_cli.operating import Logs, ReadToken, Token, Watched, begin
from liverank_cli.options import AllowHost, Commands, GraphSettings, Host, Port, SampleRate, option
from liverank_cli.output import say

if TYPE_CHECKING:
    from liverank.kafka.graphs import KafkaGraph

_BATCH_NICENESS = 5  # on a shared machine, events and answers come first


def init(settings: GraphSettings) -> None:
    """Create the graph and its topics, or check that it has these settings."""
    graph = _open_graph(settings)
    definition, seeds = graph.definition, len(graph.definition.model.seeds)
    say(
        f"Graph {graph.kafka.service.graph}: damping {definition.model.damping}, seeds {seeds or 'none'}, "
        f"partitions {definition.partitions}, event partitions {definition.event_partitions}. "
        f"Send events to the topic {graph.topics.events}."
    )


def stream_worker(settings: GraphSettings, monitoring: Watched, search_sample_rate: SampleRate = 1.0) -> None:
    """Run one Faust worker of the speed layer."""
    begin("stream", settings, monitoring)
    from stream.faust_app import run_worker

    settings = replace(settings, search_sample_rate=search_sample_rate)
    _open_graph(settings)
    run_worker(settings)


def batch_worker(
    settings: GraphSettings,
    monitoring: Watched,
    capacity: Annotated[float, option("capacity", "Partitions are shared in proportion to this.")] = 1.0,
) -> None:
    """Run one worker of the batch layer."""
    if not 0 < capacity < math.inf:
        raise InputError(f"--capacity must be a number above 0, not {capacity}")
    os.nice(_BATCH_NICENESS)
    begin("batch", settings, monitoring)
    from batch.worker import run_worker
    from liverank_cli.running import until_stopped

    until_stopped(run_worker(settings, capacity))


def serve(
    settings: GraphSettings,
    logs: Logs,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    allow_host: AllowHost = None,
    token: Token = None,
    read_token: ReadToken = None,
    published_at: Annotated[
        str | None, option("published-at", "In a container, the only address at which its port is published.")
    ] = None,
    layer_off: Annotated[
        LayerName | None, option("layer-off", "A layer that you run no workers of, on purpose.")
    ] = None,
) -> None:
    """Serve the REST API."""
    from liverank.draining import exit_on_sigterm
    from liverank.monitoring.logs import start_logging
    from liverank_cli.stack.ports import free_address
    from serving.access import Access

    exit_on_sigterm()
    address = free_address(host, port, "the API")
    access = Access(token, read_token, [*([] if published_at else [host]), *(allow_host or ())])
    access.check_reachable_at(published_at or address)
    start_logging("api", settings.service().graph, logs.log_format, logs.log_level)
    from liverank.logins import check_logins
    from serving import server

    check_logins(settings.service())
    with suppress(UnavailableError):  # reads need no Kafka
        _open_graph(settings)
    server.serve(replace(settings, layer_off=layer_off), address, port, access)


def compile_kernels() -> None:
    """Compile the kernels now instead of at their first use, as when building an image."""
    from liverank_cli.compiling import announce_compiling, compile_all

    announce_compiling()
    compile_all()


def _open_graph(settings: Settings) -> "KafkaGraph":
    """Called before Faust or Granian starts, so that a mistake gets one line and not their tracebacks."""
    from liverank_cli.running import with_backend

    return with_backend(settings, lambda backend: backend.kafka.open())


COMMANDS: Commands = {
    "init": init,
    "serve": serve,
    "stream worker": stream_worker,
    "batch worker": batch_worker,
    "compile": compile_kernels,
}
