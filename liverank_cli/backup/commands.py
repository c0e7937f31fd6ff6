"""What `backup`, `restore` and `trim` do, and say."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from liverank.errors import InputError, UnavailableError
from liverank.events import iso_time
from liverank.kafka.client import Kafka, past_trims
from liverank.kafka.graphs import KafkaGraph, open_graph
from liverank.kafka.members import list_members
from liverank.kafka.topic_ids import find_topics
from liverank.kafka.topics import Topics
from liverank.kafka.trimming import Trimmed, trim_log
from liverank.settings import Settings
from liverank.wording import counted
from liverank_cli.backup.archive import HEAD, Archive
from liverank_cli.backup.files import STANDARD, reading, writing
from liverank_cli.backup.records import Head, decode_head
from liverank_cli.backup.restoring import restore_backup
from liverank_cli.backup.taking import take_backup
from liverank_cli.output import say
from liverank_cli.running import with_backend
from serving.backend import Backend
from serving.waiting import wait_for_events

Result = TypeVar("Result")


def trim_graph(settings: Settings) -> Trimmed:
    return _with_existing_graph(settings, trim_log)


def back_up(settings: Settings, path: Path) -> None:
    with writing(path) as file:
        head = _with_existing_graph(settings, lambda graph: past_trims(lambda: take_backup(graph, file)))
        size = file.tell()
    say(f"Backed up graph {head.graph!r}, with {counted(head.links, 'link')}, in {size:,} bytes.")
    _say_left_out(head.left_out)


def restore_from(settings: Settings, path: Path, wait_s: float) -> None:
    with reading(path) as file:
        archive = Archive(file, "standard input" if path == STANDARD else str(path))
        (head,) = map(decode_head, archive.shelf(HEAD))

        async def restore(backend: Backend) -> None:
            async with Kafka(settings.service()) as kafka:
                graph = await _graph_for(head, kafka, settings)
                await backend.reader.store.register(graph.definition)
                lost = await restore_backup(graph, archive, head)
                origin = f"graph {head.graph!r} of {iso_time(head.made_ms)}, with {counted(head.links, 'link')}"
                partitions = counted(graph.definition.partitions, "partition")
                say(f"Restored {origin}, as {kafka.service.graph!r} in {partitions}.")
                _say_left_out(head.left_out + lost)
                await _wait(backend, graph, wait_s)

        with_backend(settings, restore)


async def _graph_for(head: Head, kafka: Kafka, settings: Settings) -> KafkaGraph:
    """An empty graph that is there already keeps its partition counts."""
    if not await _exists(kafka):
        counts = {name: getattr(settings, name) or getattr(head, name) for name in ("partitions", "event_partitions")}
        settings = replace(settings, damping=head.model.damping, seed=head.model.seeds, **counts)
    graph = await open_graph(kafka, settings)
    if (model := graph.definition.model) != head.model:
        own, theirs = (f"damping {each.damping} and {counted(len(each.seeds), 'seed')}" for each in (model, head.model))
        raise InputError(
            f"graph {kafka.service.graph!r} was created with other settings ({own}) than the backup's ({theirs}): "
            "name a new graph with --graph"
        )
    return graph


async def _wait(backend: Backend, graph: KafkaGraph, wait_s: float) -> None:
    roles = {member.role for member in await list_members(graph)}
    if not roles:
        say("Ranks will be served once a worker runs for this graph.")
    elif await wait_for_events(backend.kafka, backend.reader, {}, wait_s, traffic="stream" in roles):
        say(f"Ranks of {counted((await backend.reader.view()).pages, 'page')} are being served.")
    else:
        raise UnavailableError(f"the graph is restored, but its ranks were not being served within {wait_s:g} s")


def _say_left_out(notes: list[str]) -> None:
    for note in notes:
        say(f"Left out: {note}")


async def _exists(kafka: Kafka) -> bool:
    return bool(await find_topics(kafka, [Topics(kafka.service.graph).definition]))


def _with_existing_graph(settings: Settings, work: Callable[[KafkaGraph], Awaitable[Result]]) -> Result:
    """A misspelt --graph must not make a new graph, and then a backup of nothing."""

    async def run(_: Backend) -> Result:
        async with Kafka(settings.service()) as kafka:
            if not await _exists(kafka):
                raise InputError(f"Kafka at {kafka.service.kafka} has no graph {kafka.service.graph!r}")
            return await work(await open_graph(kafka, settings))

    return with_backend(settings, run)
