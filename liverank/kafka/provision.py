"""Creates a graph's topics, and refuses to go on if one that held something has been deleted or replaced."""

import asyncio
from collections.abc import Mapping, Sequence

from aiokafka.admin import NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from liverank.errors import InputError, LiverankError, LostError
from liverank.kafka.client import Kafka
from liverank.kafka.origins import read_origins, write_note
from liverank.kafka.topic_ids import Found, find_topics
from liverank.kafka.topics import Layout, Topics

_MAX_REPLICAS = 3
_PAUSE_S = 0.05
_LOOKS_FOR_MISSING = 20  # one broker may hear of a new topic a moment after another


def lost(graph: str, what: str) -> LostError:
    return LostError(
        f"{what}, so graph {graph!r} cannot go on. Restore a backup or ingest again under a new --graph. "
        f"To start afresh under this name, delete all topics and groups liverank.{graph}.* and keys liverank:{graph}:*"
    )


async def create_topics(
    kafka: Kafka, layouts: Sequence[Layout], notes: Mapping[str, bytes] | None = None
) -> dict[str, bytes]:
    """Creates those that the graph has never had, or can do without. Returns the ids of those that it cannot."""
    notes = (await read_origins(kafka)).notes if notes is None else notes
    vital = [layout.name for layout in layouts if _is_vital(layout, Topics(kafka.service.graph))]
    await check_topics(kafka, {name: notes[name] for name in vital if name in notes})
    found = await create_missing(kafka, layouts)
    for name in vital:
        if name not in notes:
            await write_note(kafka, name, found[name].id)
    return {name: found[name].id for name in vital}


def _is_vital(layout: Layout, topics: Topics) -> bool:
    """What expires anyway can be lost, unless state elsewhere goes by its offsets."""
    return layout.config.get("retention.ms") == "-1" or layout.name in (topics.claims, topics.traffic)


async def check_topics(kafka: Kafka, ids: Mapping[str, bytes]) -> None:
    for _ in range(_LOOKS_FOR_MISSING):
        found = await find_topics(kafka, ids)
        if replaced := [name for name, topic in found.items() if topic.id != ids[name]]:
            raise lost(kafka.service.graph, f"the topic {replaced[0]} was deleted and created again")
        if not (missing := ids.keys() - found.keys()):
            return
        await asyncio.sleep(_PAUSE_S)
    raise lost(kafka.service.graph, f"the topic {min(missing)} was deleted")


async def create_missing(kafka: Kafka, layouts: Sequence[Layout]) -> dict[str, Found]:
    """Returns once every partition has a leader, which takes a moment after a topic's creation."""
    names = [layout.name for layout in layouts]
    found = await find_topics(kafka, names)
    async with kafka.bounded():
        if missing := [layout for layout in layouts if layout.name not in found]:
            await _create(kafka, missing)
        while not all(name in found and found[name].has_leaders for name in names):
            await asyncio.sleep(_PAUSE_S)
            found = await find_topics(kafka, names)
    for name, partitions, _ in layouts:
        if found[name].partitions != partitions:
            raise InputError(
                f"the topic {name} has {found[name].partitions} partitions, and its graph needs {partitions}"
            )
    return found


async def _create(kafka: Kafka, layouts: list[Layout]) -> None:
    replicas = min(_MAX_REPLICAS, len(await kafka.admin.brokers()))
    shared = {
        "cleanup.policy": "delete",
        "min.insync.replicas": str(replicas // 2 + 1 if replicas > 2 else 1),
        "unclean.leader.election.enable": "false",
    }
    wanted = [NewTopic(name, count, replicas, topic_configs=shared | config) for name, count, config in layouts]
    for name, code, *message in (await kafka.admin.create_topics(wanted)).topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise LiverankError(f"Kafka would not create {name}: {for_code(code).__name__} {message}")
