"""Sends edge lists to the log."""

import asyncio
import pickle
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO

from rich.console import Console
from rich.progress import Progress

from liverank.blocks import waves
from liverank.errors import UnavailableError
from liverank.file_batches import link_batch
from liverank.files.edges import EdgeFile
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.members import list_members
from liverank_cli.output import say
from serving.backend import Backend
from serving.waiting import wait_for_events


async def ingest_files(backend: Backend, files: Sequence[EdgeFile], wait_s: float | None) -> None:
    """Reads all the files before sending anything, so that a bad row leaves the graph as it was."""
    graph = await backend.kafka.open()
    console = Console(stderr=True)
    with TemporaryFile(prefix="liverank-") as spool, Progress(console=console) as progress:
        reading, count = progress.add_task("Reading", total=len(files)), 0
        for place, file in enumerate(files):
            written = _spool(file, graph.definition.partitions, spool)
            while added := await asyncio.to_thread(next, written, 0):
                count += added
                progress.update(reading, completed=place + file.fraction_read)
            progress.update(reading, completed=place + 1)
        spool.seek(0)
        sending = progress.add_task("Sending", total=count)
        for _ in range(count):
            await _send(graph, spool)
            progress.advance(sending)
    for file in files:
        say(file.account())
    if wait_s is not None:
        await _wait(backend, graph, wait_s, console)


def _spool(file: EdgeFile, partitions: int, spool: IO[bytes]) -> Iterator[int]:
    for links in file.batches():
        count = 0
        for wave in waves(link_batch(links), partitions):
            pickle.dump(wave, spool)
            count += 1
        yield count


async def _send(graph: KafkaGraph, spool: IO[bytes]) -> None:
    try:
        await graph.write_log(pickle.load(spool))
    except UnavailableError as error:
        raise UnavailableError(f"{error}. Some of the links may be in the graph; it is safe to ingest again") from error


async def _wait(backend: Backend, graph: KafkaGraph, wait_s: float, console: Console) -> None:
    if not await list_members(graph):
        say("No worker is running for this graph yet. Waiting for one.")
    with console.status("Waiting for the ranks"):
        if not await wait_for_events(graph, backend.reader, {}, wait_s):
            raise UnavailableError(f"the links are in Kafka, but ranks did not reflect them within {wait_s:g} s")
    view = await backend.reader.view()
    say(f"Ranks reflect the files: {view.pages:,} pages, {view.links:,} links, error at most {view.error_bound:.1e}.")
