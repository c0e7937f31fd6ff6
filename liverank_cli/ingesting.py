"""Sends files to Kafka: links to the log, and visits and searches to the traffic topic."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile

from rich.console import Console
from rich.progress import Progress

from liverank.errors import UnavailableError
from liverank.files.inputs import Inputs
from liverank.graph.changes import Batch, Changes
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.members import list_members
from liverank.names import Names
from liverank.settings import Settings
from liverank.wording import graph_size
from liverank_cli.output import print_answer, say
from liverank_cli.replacing import Replacing, report_text
from liverank_cli.running import with_backend
from liverank_cli.spool import Spool
from serving.backend import Backend
from serving.waiting import wait_for_events


@dataclass(frozen=True)
class Plan:
    replace: bool = False
    dry_run: bool = False
    json: bool = False
    wait_s: float | None = None


def ingest_files(settings: Settings, inputs: Inputs, plan: Plan) -> None:
    """Reads all the files before sending anything, so that a bad row leaves the graph as it was."""
    partitions = with_backend(settings, lambda backend: backend.kafka.open()).definition.partitions
    with TemporaryFile(prefix="liverank-") as file, Progress(console=Console(stderr=True)) as progress:
        spool = Spool(file, partitions)
        replacing = Replacing(inputs, spool.names) if plan.replace else None
        (replacing or spool).add_changes(_read(inputs, spool, progress))

        async def send(backend: Backend) -> None:
            graph, report = await backend.kafka.open(), None
            if replacing:
                comparing = progress.add_task("Comparing", total=None)
                report = await replacing.compare(graph, _discard if plan.dry_run else spool.add_changes)
                progress.remove_task(comparing)
            spool.rewind()
            for _ in () if plan.dry_run else progress.track(range(spool.count), description="Sending"):
                await spool.send_next(graph)
            progress.stop()
            for account in inputs.accounts:
                say(account)
            if report:
                print_answer(plan.json, report, report_text(report))
            if plan.dry_run:
                say("Nothing was sent, since this is a dry run.")
            elif plan.wait_s is not None:
                await _wait(backend, graph, inputs.has_graph, spool.has_traffic, plan.wait_s)

        with_backend(settings, send)


def _discard(parts: Iterable[Changes]) -> None:
    """Goes through them all the same, since the report counts them as they pass."""
    deque(parts, maxlen=0)


def _read(inputs: Inputs, spool: Spool, progress: Progress) -> Iterator[Changes]:
    """Names and traffic go straight to the spool."""
    reading = progress.add_task("Reading", total=1)
    for step in inputs.links_and_traffic():
        if isinstance(step, Batch):
            spool.names.add(Names.of(step.ids, step.names))
            yield step.changes
        elif step is not None:
            spool.add_traffic(step)
        progress.update(reading, completed=inputs.fraction_read)
    progress.update(reading, completed=1)


async def _wait(backend: Backend, graph: KafkaGraph, has_links: bool, has_traffic: bool, wait_s: float) -> None:
    if not await list_members(graph):
        say("No worker is running for this graph yet. Waiting for one.")
    awaited = "counts" if has_traffic and not has_links else "ranks"
    with Console(stderr=True).status(f"Waiting for the {awaited}"):
        if not await wait_for_events(backend.kafka, backend.reader, {}, wait_s, traffic=has_traffic):
            cause = " (only a stream worker counts visits and searches)" if has_traffic else ""
            raise UnavailableError(f"the rows are in Kafka, but {awaited} did not reflect them in {wait_s:g} s{cause}")
    if awaited == "ranks":
        view = await backend.reader.view()
        size = graph_size(view.pages, view.links)
        say(f"Ranks reflect the files: {size}, error at most {view.error_bound:.1e}.")
    if has_traffic:
        say("Counts reflect the logs.")
