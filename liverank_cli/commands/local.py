"""The commands that run the whole service on this machine."""

import signal
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from liverank_cli.commands.crawl import Archive, Contact
from liverank_cli.operating import ReadToken, Token
from liverank_cli.options import AllowHost, Commands, GraphSettings, Host, Port, SampleRate, option
from liverank_cli.reading import FILES_AND_LOGS, Columns, Format, Profile, Site


@dataclass(frozen=True, repr=False)  # it holds the tokens
class Layout:
    host: Host = "127.0.0.1"
    port: Port = 8000
    allow_host: AllowHost = None
    token: Token = None
    read_token: ReadToken = None
    kafka_port: Annotated[int, option("kafka-port", "The local Kafka's port.", min=1, max=65535)] = 9092
    stream_workers: Annotated[int, option("stream-workers", "0 turns the speed layer off.", min=0)] = 1
    batch_workers: Annotated[int, option("batch-workers", "0 turns the batch layer off.", min=0)] = 2
    crawl_workers: Annotated[int, option("crawl-workers", "0 turns the crawler off.", min=0)] = 1
    feed: Annotated[bool, option("feed", "Write the change feed to liverank.<graph>.ranks.")] = False
    archive: Archive = None
    contact: Contact = None
    search_sample_rate: SampleRate = 1.0


LayoutFlags = Annotated[Layout, Layout]


def up(
    layout: LayoutFlags,
    settings: GraphSettings,
    columns: Columns,
    files: Annotated[list[Path] | None, FILES_AND_LOGS] = None,
    profile: Profile = None,
    format: Format = None,
    site: Site = None,
) -> None:
    """Run the whole service here until Ctrl-C, and ingest any files named. The data stays."""
    from liverank_cli.local_service import ingest_with, local_service

    with suppress(KeyboardInterrupt), local_service(settings, layout) as service:
        if files:
            ingest_with(service, files, asdict(columns) | {"profile": profile, "format": format, "site": site})
        while True:
            signal.pause()


def demo(layout: LayoutFlags, settings: GraphSettings) -> None:
    """Run the whole service on a graph named demo: a crawl of a generated site that keeps changing."""
    from liverank_cli.demo import run_demo
    from liverank_cli.local_service import local_service
    from liverank_cli.running import with_backend

    with (
        suppress(KeyboardInterrupt),
        local_service(replace(settings, graph=settings.graph or "demo"), layout) as service,
    ):
        with_backend(service.settings(), lambda backend: run_demo(backend, layout.port + 1))


COMMANDS: Commands = {"up": up, "demo": demo}
