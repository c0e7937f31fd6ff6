"""Readings that several kinds of process take."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from typing import TypeVar

from aiokafka import AIOKafkaConsumer

from liverank import metrics
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished
from liverank.monitoring.health import answer_of
from liverank.view.store import Store

Result = TypeVar("Result")

NO_SHARE_YET = "the consumer group is sharing out the partitions"


def last_visible_key(store: Store) -> str:
    return store.keys.prefix + "event-to-visible"


async def ask_servers(of_kafka: Awaitable[Result], store: Store | None) -> tuple[Result | None, list[str]]:
    """Kafka's answer, and what is wrong with either server."""
    reasons: list[str] = []
    of_redis = store.get(store.keys.registration) if store else asyncio.sleep(0)
    answer, _ = await asyncio.gather(answer_of("Kafka", of_kafka, reasons), answer_of("Redis", of_redis, reasons))
    return answer, reasons


async def probe_member(graph: KafkaGraph, consumer: AIOKafkaConsumer, store: Store | None = None) -> list[str]:
    """For a worker that is ready once the servers answer and its group has taken it in."""
    _, reasons = await ask_servers(graph.log_ends(), store)
    return reasons + why_no_share(consumer)


def why_no_share(consumer: AIOKafkaConsumer) -> list[str]:
    return [NO_SHARE_YET] if consumer._subscription.reassignment_in_progress else []


def set_worker_lag(topic: str, positions: Mapping[int, int], ends: Sequence[int] | None) -> None:
    lag = sum(max(0, ends[number] - offset) for number, offset in positions.items()) if ends else metrics.UNKNOWN
    metrics.WORKER_LAG.labels(topic).set(lag)


def set_last_run(last: Finished | None) -> None:
    metrics.BATCH_AGE.set((now_ms() - last.finished_ms) / 1000 if last else metrics.UNKNOWN)
    metrics.BATCH_SECONDS.set((last.finished_ms - last.started.started_ms) / 1000 if last else metrics.UNKNOWN)
    metrics.BATCH_ROUNDS.set(last.rounds if last else metrics.UNKNOWN)
    metrics.BATCH_ERROR_BOUND.set(last.error_bound if last else metrics.UNKNOWN)
