"""The order of the checks. Each runs if those that it depends on have passed."""

import re
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, nullcontext

from liverank.errors import LiverankError, RefusedError, UnavailableError
from liverank.kafka.client import Kafka
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.origins import read_origins
from liverank.kafka.topic_ids import find_topics
from liverank.kafka.topics import Topics
from liverank.settings import Service, Settings
from liverank.view.store import Store
from liverank.wording import counted
from liverank_cli.doctor import topics, work
from liverank_cli.doctor.findings import Finding, fault, ok
from liverank_cli.doctor.machine import check_disk, check_passwords
from liverank_cli.doctor.redis import check_redis
from serving.reader import Reader
from serving.status import status_of

_DEADLINE_S = 10.0


async def examine(settings: Settings) -> list[Finding]:
    findings = [] if settings.kafka or settings.redis else [check_disk(settings.folder)]
    with _checking("servers", findings):
        await _examine_servers(settings.service(), findings)
    return findings


async def _examine_servers(service: Service, findings: list[Finding]) -> None:
    findings += check_passwords(service)
    graph = None
    async with AsyncExitStack() as connected:
        with _checking("kafka", findings, "Check that Kafka 2.8 or later runs there, and the addresses it advertises."):
            graph = await _examine_kafka(await connected.enter_async_context(Kafka(service, _DEADLINE_S)), findings)
        with _checking("redis", findings, "Check that Redis runs at LIVERANK_REDIS, and that its user may call INFO."):
            store = await connected.enter_async_context(Store(service))
            findings += await check_redis(store)
            if graph:
                with _checking("redis", findings):
                    store.check_registration(await store.get(store.keys.registration), graph.definition)
                with _checking("workers", findings):
                    await _examine_work(graph, store, findings)


async def _examine_kafka(kafka: Kafka, findings: list[Finding]) -> KafkaGraph | None:
    """Returns the graph if all its topics are there: some brokers create a topic that is only asked about."""
    names = Topics(kafka.service.graph)
    has_definition = await find_topics(kafka, [names.definition])
    async with kafka.bounded():
        brokers = len(await kafka.admin.brokers())
        described = await kafka.admin.describe_topics()
    findings.append(ok("kafka", f"{counted(brokers, 'broker')} at {kafka.service.kafka}, version 2.8 or later"))
    partitions = {each["topic"]: each["partitions"] for each in described if each["topic"].startswith(names.prefix)}
    definition, notes = await read_origins(kafka) if has_definition else (None, {})
    if not definition:
        findings.append(_no_graph(kafka.service.graph, [each["topic"] for each in described]))
        return None
    graph = KafkaGraph(kafka, names, definition, {key: notes[key] for key in notes if key.startswith(names.prefix)})
    if missing := await topics.check_presence(graph, {name: len(each) for name, each in partitions.items()}):
        findings += missing
        return None
    with _checking("topics", findings, "Give this user the right to DescribeConfigs on the graph's topics."):
        found = await topics.read_settings(graph, list(partitions))
        findings += topics.check_settings(graph, found) + topics.check_replicas(partitions, found, brokers)
    return graph


def _no_graph(name: str, existing: list[str]) -> Finding:
    if Topics(name).log in existing:
        mend = "If it was never used, run `liverank init`. Otherwise restore a backup, or ingest, under a new --graph."
        return fault("topics", f"the graph {name!r} has topics, but no definition", mend)
    others = sorted(found[1] for each in existing if (found := re.fullmatch(r"liverank\.([^.]+)\.definition", each)))
    mend = "Create it with `liverank init`" + (
        f", or name another with --graph: {', '.join(others[:10])}" if others else ""
    )
    return fault("topics", f"Kafka has no graph {name!r}", f"{mend}.")


async def _examine_work(graph: KafkaGraph, store: Store, findings: list[Finding]) -> None:
    status = await status_of(nullcontext(graph), Reader(store))
    if status.dead_letters is not None:  # or Kafka has not said who the workers are
        findings += work.judge_workers(status, graph.definition.partitions)
    findings += work.judge_ranks(status)
    findings += [await work.check_batch(graph, status), await work.check_dead_letters(graph)]


@contextmanager
def _checking(check: str, findings: list[Finding], mend: str | None = None) -> Iterator[None]:
    """Makes a fault of an error. Only an outage needs advice: the others bring their own."""
    try:
        yield
    except LiverankError as error:
        is_outage = isinstance(error, UnavailableError) and not isinstance(error, RefusedError)
        findings.append(fault(check, str(error), mend if is_outage else None))
