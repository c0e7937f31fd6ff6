"""The catalogue of metrics. docs/monitoring.md says what to watch.

Each kind of process shows its own registry, so that none reports a 0 for work that it does not do.
"""

from prometheus_client import CollectorRegistry, Counter

STREAM = CollectorRegistry()

SHARD_RELOADS = Counter(
    "liverank_shard_reloads",
    "Live shards reloaded from a base: they differed from it (audit), or held too much that is dead (garbage).",
    ["reason"],
    registry=STREAM,
)
for _reason in ("audit", "garbage"):
    SHARD_RELOADS.labels(_reason)
