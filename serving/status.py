"""The state of the whole service, from whichever of Kafka and Redis answers."""

import asyncio
from contextlib import AbstractAsyncContextManager

from liverank.crawler.crew import list_workers
from liverank.crawler.journal import Journal
from liverank.crawler.plan import Plan
from liverank.errors import UnavailableError
from liverank.events import iso_time, now_ms
from liverank.follow.groups import list_followed
from liverank.kafka.dead_letters import kept_offsets
from liverank.kafka.graphs import Ends, KafkaGraph
from liverank.kafka.members import list_members
from liverank.kafka.runs import Runs, read_runs
from liverank.together import together
from liverank.view.layout import Progress, decode_progress
from serving.answers import BatchRun, Status, Worker
from serving.crawl.census import read_crawl
from serving.crawl.orders import read_plan
from serving.kafka_link import KafkaLink
from serving.progress import applied_lag, behind
from serving.reader import Reader

_KAFKA_WAIT_S = 5


async def read_status(link: KafkaLink, reader: Reader) -> Status:
    return await status_of(link.graph(), reader)


async def status_of(opening: AbstractAsyncContextManager[KafkaGraph], reader: Reader) -> Status:
    status = Status(graph=reader.store.graph)
    runs, ends, plan = None, None, None
    try:
        async with asyncio.timeout(_KAFKA_WAIT_S), opening as graph:
            runs, ends, plan = await _ask_kafka(graph, status)
    except (UnavailableError, TimeoutError) as error:
        status.lag = None
        status.problems.append(str(error) or f"Kafka gave no answer in {_KAFKA_WAIT_S} s")
    try:
        progress = await read_progress(reader)
        status.batch = describe_run(runs, progress) if runs else None
        status.crawl = await read_crawl(reader.store, plan) if plan and plan.number >= 0 else None
        await _add_view(status, reader, ends)
    except UnavailableError as error:
        if ends and any(ends.log):  # with no view, the log's share of the lag is not known
            status.lag = None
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


async def _ask_kafka(graph: KafkaGraph, status: Status) -> tuple[Runs, Ends, Plan | None]:
    """Reads along the events' path, so that one on its way is counted somewhere."""
    event_ends = await graph.kafka.end_offsets(graph.topics.events, graph.definition.event_partitions)
    status.lag = behind(await graph.gateway_positions(), event_ends)
    status.following = await list_followed(graph)
    status.lag += sum(each.lag for each in status.following if each.workers)
    ends = await graph.ends()
    runs, members, dead, plan = await together(
        read_runs(graph), list_members(graph), kept_offsets(graph), read_plan(graph)
    )
    status.workers = [Worker(each.name, each.role, each.capacity, each.partitions) for each in members]
    for each in await list_workers(Journal(graph)) if plan else ():
        status.workers.append(Worker(each.name, "crawl", each.concurrency, each.shards, each.region))
    status.dead_letters, status.generation = len(dead), runs.generation
    return runs, ends, plan


async def _add_view(status: Status, reader: Reader, ends: Ends | None) -> None:
    view = await reader.view()
    status.pages, status.links, status.generation = view.pages, view.links, view.generation
    status.error_bound, status.layer, status.as_of = view.error_bound, view.layer, view.as_of
    if ends is not None and status.lag is not None:
        status.lag += await applied_lag(reader, ends, view)
        status.settled = status.lag == 0 and view.reflects(ends.log)
