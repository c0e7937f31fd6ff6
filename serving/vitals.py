"""The API's metrics, which speak for the whole service."""

import asyncio
from collections import Counter

from liverank import metrics
from liverank.kafka.runs import Runs, read_runs
from liverank.monitoring.health import answer_of
from liverank.monitoring.readings import last_visible_key, set_last_run
from serving.answers import Status
from serving.backend import Backend
from serving.status import read_status


async def read_metrics(backend: Backend) -> bytes:
    store = backend.reader.store
    status, runs, visible = await asyncio.gather(
        read_status(backend.kafka, backend.reader),
        answer_of("Kafka", _runs(backend), []),
        answer_of("Redis", store.get(last_visible_key(store)), []),
    )
    readings = {
        metrics.READY: status.layer is not None,
        metrics.LAG: status.lag,
        metrics.SETTLED: status.settled,
        metrics.ERROR_BOUND: status.error_bound,
        metrics.LAST_VISIBLE: visible,
        metrics.PAGES: status.pages,
        metrics.LINKS: status.links,
        metrics.DEAD_LETTERS: status.dead_letters,
        metrics.BATCH_GENERATION: status.generation,
    }
    for gauge, value in readings.items():
        gauge.set(metrics.UNKNOWN if value is None else float(value))
    set_last_run(runs.finished if runs else None)
    _set_crews(status)
    return metrics.exposition(metrics.API)


async def _runs(backend: Backend) -> Runs:
    async with backend.kafka.graph() as graph:
        return await read_runs(graph)


def _set_crews(status: Status) -> None:
    reaches_kafka = status.dead_letters is not None
    counts = Counter(worker.role for worker in status.workers)
    for role in ("stream", "batch", "crawl"):
        metrics.WORKERS.labels(role).set(counts[role] if reaches_kafka else metrics.UNKNOWN)
    metrics.FRONTIER.clear()
    for state in ("waiting", "leased", "scheduled") if status.crawl else ():
        metrics.FRONTIER.labels(state).set(getattr(status.crawl, state))
