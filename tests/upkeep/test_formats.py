"""What another version of liverank has stored is refused as such, and a build cannot undo a restore."""

import asyncio
import json
from types import SimpleNamespace
from uuid import uuid4

import pytest

from batch.suggest.job import BuildStarted
from batch.suggest.sources import count_queries
from liverank.codec import encode
from liverank.kafka.client import Kafka
from liverank.kafka.dead_letters import dead_letter
from liverank.kafka.graphs import open_graph
from liverank.kafka.provision import create_missing
from liverank.kafka.snapshots import read_snapshots, write_snapshot
from liverank.kafka.topics import Topics
from liverank.settings import Settings
from liverank.typeahead.topics import SuggestTopics
from tests.support.cluster import liverank

LATER_RECORD = b"\x02" + encode(["anything"])[1:]


@pytest.fixture
def settings(servers):
    return Settings(kafka=servers.kafka, redis=servers.redis, graph=uuid4().hex, partitions=1)


def with_kafka(settings, work):
    async def run():
        async with Kafka(settings.service()) as kafka:
            return await work(kafka)

    return asyncio.run(run())


def refusal(settings, *arguments):
    environment = {f"LIVERANK_{name.upper()}": getattr(settings, name) for name in ("kafka", "redis", "graph")}
    done = liverank(*arguments, environment=environment, check=False)
    assert done.returncode and "Traceback" not in done.stderr, done.stderr
    return " ".join(done.stderr.split())


def test_a_graph_of_a_later_format_is_not_called_damaged(settings):
    async def define(kafka):
        layout = Topics(settings.graph).first_layout()
        await create_missing(kafka, [layout])
        await kafka.send_chunked(layout.name, 0, LATER_RECORD)

    with_kafka(settings, define)
    said = refusal(settings, "init")
    assert "is in format 2, and this liverank reads format 1" in said and "damaged" not in said


def test_a_dead_letter_of_a_later_format_or_of_none_is_named(settings, tmp_path):
    async def send(kafka, value):
        topic = (await open_graph(kafka, settings)).topics.dead_letters
        await kafka.delete_before(topic, [await kafka.append(topic, value)])

    later = json.loads(dead_letter("why", (0, 0, None), "2026-01-01T00:00:00Z", b"{}")) | {"version": 2}
    with_kafka(settings, lambda kafka: send(kafka, json.dumps(later).encode()))
    assert "offset 0 of liverank." in (said := refusal(settings, "dead-letters")) and "is in format 2" in said
    with_kafka(settings, lambda kafka: send(kafka, b"hello"))
    assert "offset 1 of liverank." in (said := refusal(settings, "backup", tmp_path / "file")) and "not a dead" in said


def test_the_first_build_of_an_empty_graph_keeps_the_counts_that_a_restore_writes_meanwhile(settings):
    async def build(kafka):
        graph = await open_graph(kafka, settings)
        await (topics := SuggestTopics(graph)).create()
        restores = [b"restored"]

        async def step(work, *arguments):
            if restores:
                await write_snapshot(kafka, topics.counts, 0, restores.pop())
            return work(*arguments)

        await count_queries(graph, BuildStarted("queries", 0, [], 0, [0], None), 0, SimpleNamespace(step=step))
        return await read_snapshots(kafka, topics.counts, 1, [0])

    assert with_kafka(settings, build) == {0: b"restored"}
