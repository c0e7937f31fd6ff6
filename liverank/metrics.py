"""The catalogue of metrics. docs/monitoring.md says what to watch.

Each kind of process shows its own registry, so that none reports a 0 for work that it does not do. Gauges are set when
they are asked for, and are NaN while the server that would know is away. None is touched for each event or link.
"""

import math

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4
UNKNOWN = math.nan
VISIBLE_BUCKETS_S = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

disable_created_metrics()  # type: ignore[no-untyped-call]
API, STREAM, BATCH, CRAWL, FOLLOW, FEED = (CollectorRegistry() for _ in range(6))


def _gauge(registry: CollectorRegistry, name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(f"liverank_{name}", meaning, labels, registry=registry)


def _counter(registry: CollectorRegistry, name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"liverank_{name}", meaning, labels, registry=registry)


# Every process, beside the library's own figures for memory and CPU.
READY = _gauge(REGISTRY, "ready", "1 if /readyz answers 200.")
LOOP_AGE = _gauge(REGISTRY, "loop_age_seconds", "Since each of a worker's loops last came round.", "loop")

# The API speaks for the whole service.
LAG = _gauge(API, "lag_records", "Kafka records that answers do not yet reflect.")
SETTLED = _gauge(API, "settled", "1 if there is no lag and the error bound is within the live tolerance.")
ERROR_BOUND = _gauge(API, "error_bound", "The most that all served ranks together are off.")
LAST_VISIBLE = _gauge(API, "last_event_to_visible_seconds", "The newest sample of any stream worker.")
PAGES = _gauge(API, "pages", "Pages in the served view.")
LINKS = _gauge(API, "links", "Links in the served view.")
DEAD_LETTERS = _gauge(API, "dead_letters", "Refused events that are kept.")
WORKERS = _gauge(API, "workers", "Workers in each consumer group.", "role")
BATCH_GENERATION = _gauge(API, "batch_generation", "The number of the last batch run.")
BATCH_AGE = _gauge(API, "batch_age_seconds", "Since the last batch run finished.")
BATCH_ROUNDS = _gauge(API, "batch_rounds", "Rounds that the last batch run took.")
BATCH_SECONDS = _gauge(API, "batch_duration_seconds", "How long the last batch run took.")
BATCH_ERROR_BOUND = _gauge(API, "batch_error_bound", "The bound that the last batch run reached.")
FRONTIER = _gauge(API, "crawl_frontier_urls", "URLs that the crawl knows, by state.", "state")
POSTED = _counter(API, "posted_events", "Events that this process has put in Kafka.")
PROBLEMS = _counter(API, "http_problems", "Requests that this process has refused or failed.", "status")

# Workers.
PARTITIONS = _gauge(STREAM, "partitions", "Partitions, or shards of the frontier, that this worker holds.")
WORKER_LAG = _gauge(STREAM, "worker_lag_records", "Records of its partitions that its layer has yet to apply.", "topic")
TAKEN = _counter(
    STREAM, "taken_records", "Records that this worker has taken from the events topic, or a followed one."
)
REFUSED = _counter(STREAM, "written_dead_letters", "Dead letters that this worker has written.")
EVENT_TO_VISIBLE = Histogram(
    "liverank_event_to_visible_seconds",
    "From a record's timestamp in the events topic until the whole live view reflects it. Sampled.",
    buckets=VISIBLE_BUCKETS_S,
    registry=STREAM,
)
SHARD_RELOADS = _counter(
    STREAM,
    "shard_reloads",
    "Live shards built again: after a failed audit, to shed garbage, or to catch up with a trim or a restore.",
    "reason",
)
for _reason in ("audit", "garbage", "trim", "restore"):
    SHARD_RELOADS.labels(_reason)

_SHARED: dict[CollectorRegistry, list[Gauge | Counter]] = {
    BATCH: [PARTITIONS, WORKER_LAG, BATCH_GENERATION, BATCH_AGE, BATCH_ROUNDS, BATCH_SECONDS, BATCH_ERROR_BOUND],
    CRAWL: [PARTITIONS],
    FOLLOW: [TAKEN, REFUSED],
}
for _registry, _metrics in _SHARED.items():
    for _metric in _metrics:
        _registry.register(_metric)

OF_WORKERS = {"stream": STREAM, "batch": BATCH, "crawl": CRAWL, "follow": FOLLOW, "feed": FEED}


def exposition(registry: CollectorRegistry) -> bytes:
    return generate_latest(registry) + generate_latest(REGISTRY)
