"""Assembles a crawl worker: the library's crawler, with the serving layer's ways to send events and read ranks."""

import asyncio
import gc
import logging
from collections.abc import Sequence
from functools import partial

from aiokafka.errors import KafkaConnectionError

from liverank import metrics
from liverank.crawler.archive import Archive
from liverank.crawler.crew import list_workers
from liverank.crawler.fetcher import Fetcher, make_room_for_many_hosts, user_agent
from liverank.crawler.journal import Journal
from liverank.crawler.sites import Sites
from liverank.crawler.storing import Outlets
from liverank.crawler.worker import Worker
from liverank.errors import UnavailableError
from liverank.kafka.client import Kafka, process_name
from liverank.kafka.graphs import open_graph
from liverank.monitoring.health import watched
from liverank.monitoring.readings import NO_SHARE_YET, ask_servers
from liverank.settings import Settings
from liverank.view.store import Store
from serving.intake import send_events
from serving.lookup import Lookups
from serving.reader import Reader

log = logging.getLogger("liverank.crawler")

_RETRY_S = 2
_GC_THRESHOLD = 50_000  # with the usual 700, looking for cycles among the links takes a tenth of the time


async def run_worker(
    settings: Settings, concurrency: int, region: str, location: str | None, contact: str | None
) -> None:
    """Outlasts an outage of Kafka, Redis or the archive: the tasks that it held come back by themselves."""
    service, agent, sites = settings.service(), user_agent(contact), Sites()
    archive = Archive(location or str(settings.folder / "archive" / service.graph), agent)
    gc.set_threshold(_GC_THRESHOLD)
    make_room_for_many_hosts()
    async with Fetcher(agent) as fetcher:
        while True:
            try:
                async with Kafka(service) as kafka, Store(service) as store:
                    graph = await open_graph(kafka, settings)
                    await store.register(graph.definition)
                    send, ranks = partial(send_events, graph), partial(_live_ranks, Lookups(Reader(store)))
                    outlets = Outlets(Journal(graph), archive, send, ranks, graph.definition.model.damping)
                    with watched(partial(_probe, outlets.journal, store)):
                        await Worker(store, outlets, fetcher, sites, region, concurrency).run()
            except* (UnavailableError, KafkaConnectionError) as errors:  # the second is from a consumer that starts
                log.warning("starting again in %d s: %s", _RETRY_S, _first(errors))
            await asyncio.sleep(_RETRY_S)


async def _probe(journal: Journal, store: Store) -> list[str]:
    crew, reasons = await ask_servers(list_workers(journal), store)
    own = [worker for worker in crew or () if worker.name == process_name()]
    metrics.PARTITIONS.set(sum(len(worker.shards) for worker in own) if crew is not None else metrics.UNKNOWN)
    return reasons if own or crew is None else [*reasons, NO_SHARE_YET]


async def _live_ranks(lookups: Lookups, pages: Sequence[str]) -> list[float]:
    try:
        view, found = await lookups.ranks(pages, None)
    except UnavailableError:  # no layer has ranks yet, and the crawl can do without
        return [0.0] * len(pages)
    return [(page.rank or 0) * view.total for page in found]


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
