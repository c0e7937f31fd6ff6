"""The state of the whole service, from whichever of Kafka and Redis answers."""

import asyncio

from liverank.errors import UnavailableError
from liverank.events import iso_time, now_ms
from liverank.kafka.dead_letters import kept_offsets
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.members import list_members
from liverank.kafka.runs import Runs, read_runs
from liverank.view.layout import Progress, decode_progress
from serving.answers import BatchRun, Status
from serving.kafka_link import KafkaLink
from serving.merge import View
from serving.reader import Reader

_KAFKA_WAIT_S = 5


async def read_status(link: KafkaLink, reader: Reader) -> Status:
    status = Status(graph=reader.store.graph)
    runs, log_ends = None, None
    try:
        async with asyncio.timeout(_KAFKA_WAIT_S), link.graph() as graph:
            runs, log_ends = await _ask_kafka(graph, status)
    except (UnavailableError, TimeoutError) as error:
        status.lag = None
        status.problems.append(str(error) or f"Kafka gave no answer in {_KAFKA_WAIT_S} s")
    try:
        progress = await read_progress(reader)
        status.batch = describe_run(runs, progress) if runs else None
        _add_view(status, await reader.view(), log_ends)
    except UnavailableError as error:
        status.problems.append(str(error))
    return status


async def read_progress(reader: Reader) -> Progress | None:
    stored = await reader.store.get(reader.store.keys.progress)
    return decode_progress(stored) if stored else None


def describe_run(runs: Runs, progress: Progress | None) -> BatchRun | None:
    """The run that is under way or asked for, or else the last one."""
    if started := runs.running:
        run = BatchRun(runs.generation + 1, "starting", started=iso_time(started.started_ms))
        run.seconds = (now_ms() - started.started_ms) / 1000
        if progress and progress.attempt == runs.attempt:
            run.state, run.round, run.error_bound = progress.stage, progress.round, progress.error_bound
        return run
    return BatchRun(runs.generation + 1, "requested") if runs.requested else last_run(runs)


def last_run(runs: Runs) -> BatchRun | None:
    if not (last := runs.finished):
        return None
    seconds = (last.finished_ms - last.started.started_ms) / 1000
    return BatchRun(
        last.generation, "finished", last.rounds, last.error_bound, iso_time(last.started.started_ms), seconds
    )


async def _ask_kafka(graph: KafkaGraph, status: Status) -> tuple[Runs, list[int]]:
    """Reads along the events' path, so that one on its way is counted somewhere."""
    event_ends = await graph.kafka.end_offsets(graph.topics.events, graph.definition.event_partitions)
    status.lag = _behind(await graph.gateway_positions(), event_ends)
    log_ends = await graph.log_ends()
    runs, status.workers, dead = await asyncio.gather(read_runs(graph), list_members(graph), kept_offsets(graph))
    status.dead_letters, status.generation = len(dead), runs.generation
    return runs, log_ends


def _add_view(status: Status, view: View, log_ends: list[int] | None) -> None:
    status.pages, status.links, status.generation = view.pages, view.links, view.generation
    status.error_bound, status.layer, status.as_of = view.error_bound, view.layer, view.as_of
    if log_ends is not None and status.lag is not None:
        status.lag += _behind(view.offsets, log_ends)
        status.settled = status.lag == 0 and view.reflects(log_ends)


def _behind(positions: list[int], ends: list[int]) -> int:
    return sum(max(0, end - position) for position, end in zip(positions, ends, strict=True))
