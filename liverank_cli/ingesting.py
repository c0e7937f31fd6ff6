"""Sends files to Kafka: links to the log, and visits and searches to the traffic topic."""

import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

from rich.console import Console
from rich.progress import Progress

from liverank.blocks import Wave, waves
from liverank.errors import UnavailableError
from liverank.files.inputs import Inputs
from liverank.graph.changes import Batch
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.members import list_members
from liverank.settings import Settings
from liverank.traffic.blocks import traffic_waves
from liverank_cli.output import say
from liverank_cli.running import with_backend
from serving.backend import Backend
from serving.waiting import wait_for_events


class _Spool:
    """Waves on disk, each marked as traffic or not."""

    def __init__(self, file: IO[bytes], partitions: int) -> None:
        self._file, self._partitions = file, partitions
        self.count = 0
        self.has_links = self.has_traffic = False

    def filling(self, inputs: Inputs) -> Iterator[None]:
        """Takes one batch a step."""
        for batch in inputs.links_and_traffic():
            if isinstance(batch, Batch):
                self.has_links = True
                self._add(waves(batch, self._partitions), is_traffic=False)
            elif batch is not None:
                self.has_traffic = True
                self._add(traffic_waves(batch.rows, self._partitions, batch.source, batch.origin), is_traffic=True)
            yield
        self._file.seek(0)

    def _add(self, cut: Iterator[Wave], is_traffic: bool) -> None:
        for wave in cut:
            pickle.dump((is_traffic, wave), self._file)
            self.count += 1

    async def send_next(self, graph: KafkaGraph) -> None:
        is_traffic, wave = pickle.load(self._file)
        try:
            await (graph.write_traffic if is_traffic else graph.write_log)(wave)
        except UnavailableError as error:
            raise UnavailableError(f"{error}. Some rows may have been taken; it is safe to ingest again") from error


def ingest_files(settings: Settings, inputs: Inputs, wait_s: float | None) -> None:
    """Reads all the files before sending anything, so that a bad row leaves the graph as it was."""
    partitions = with_backend(settings, lambda backend: backend.kafka.open()).definition.partitions
    console = Console(stderr=True)
    with TemporaryFile(prefix="liverank-") as file, Progress(console=console) as progress:
        spool, reading = _Spool(file, partitions), progress.add_task("Reading", total=1)
        for _ in spool.filling(inputs):
            progress.update(reading, completed=inputs.fraction_read)
        progress.update(reading, completed=1)

        async def send(backend: Backend) -> None:
            graph = await backend.kafka.open()
            for _ in progress.track(range(spool.count), description="Sending"):
                await spool.send_next(graph)
            progress.stop()
            for account in inputs.accounts:
                say(account)
            if wait_s is not None:
                await _wait(backend, graph, spool, wait_s, console)

        with_backend(settings, send)


async def _wait(backend: Backend, graph: KafkaGraph, sent: _Spool, wait_s: float, console: Console) -> None:
    if not await list_members(graph):
        say("No worker is running for this graph yet. Waiting for one.")
    awaited = "counts" if sent.has_traffic and not sent.has_links else "ranks"
    with console.status(f"Waiting for the {awaited}"):
        if not await wait_for_events(backend.kafka, backend.reader, {}, wait_s, traffic=sent.has_traffic):
            cause = " (only a stream worker counts visits and searches)" if sent.has_traffic else ""
            raise UnavailableError(f"the rows are in Kafka, but {awaited} did not reflect them in {wait_s:g} s{cause}")
    if awaited == "ranks":
        view = await backend.reader.view()
        size = f"{view.pages:,} pages, {view.links:,} links"
        say(f"Ranks reflect the files: {size}, error at most {view.error_bound:.1e}.")
    if sent.has_traffic:
        say("Counts reflect the logs.")
