"""A graph's topics and consumer groups. docs/architecture.md says what flows through each."""

from typing import NamedTuple

from liverank.definition import Definition
from liverank.limits import RAW_TRAFFIC_KEPT_MS

_DAY_MS = 86_400_000

# A lone broker acknowledges before it syncs, and any broker deletes after a week unless told otherwise.
KEPT = {"retention.ms": "-1", "retention.bytes": "-1", "flush.messages": "1"}
# Space comes back a segment at a time.
TRIMMED = {**KEPT, "segment.bytes": str(64 * 2**20)}
SHORT_SEGMENTS = {"segment.ms": str(_DAY_MS // 4)}
_MONTH = {**KEPT, **SHORT_SEGMENTS, "retention.ms": str(30 * _DAY_MS)}
_PASSING = {"retention.ms": "600000", "segment.ms": "600000", "segment.bytes": str(32 * 2**20)}

# Kafka deletes by age whether or not a record has been read, and a worker may wait this long for a slower one.
LONGEST_ROUND_S = 1800
_SHUFFLE = {**_PASSING, "retention.ms": str(LONGEST_ROUND_S * 1000), "retention.bytes": "-1"}


class Layout(NamedTuple):
    name: str
    partitions: int
    config: dict[str, str]


class Topics:
    def __init__(self, graph: str) -> None:
        self.prefix = prefix = f"liverank.{graph}."
        self.definition = prefix + "definition"
        self.events = prefix + "events"
        self.dead_letters = prefix + "dead-letters"
        self.replayed = prefix + "replayed"
        self.log = prefix + "log"
        self.claims = prefix + "claims"
        self.exchange = prefix + "exchange"
        self.traffic = prefix + "traffic"
        self.sketches = prefix + "sketches"
        self.runs = prefix + "runs"
        self.shuffle = prefix + "shuffle"
        self.bases = prefix + "bases"
        self.gateway_group = prefix + "gateway"
        self.stream_group = prefix + "stream"
        self.batch_group = prefix + "batch"

    def first_layout(self) -> Layout:
        return Layout(self.definition, 1, KEPT)

    def replayed_layout(self) -> Layout:
        """The notes are kept for as long as the letters."""
        return Layout(self.replayed, 1, _MONTH)

    @staticmethod
    def job_layouts(definition: Definition, orders: str, builds: str, shuffle: str) -> list[Layout]:
        """For a job beside the ranks: what users have asked of it, its attempts, and a shuffle of its own."""
        return [Layout(orders, 1, KEPT), Layout(builds, 1, TRIMMED), Layout(shuffle, definition.partitions, _SHUFFLE)]

    def layouts(self, definition: Definition) -> list[Layout]:
        partitions = definition.partitions
        return [
            Layout(self.events, definition.event_partitions, {**KEPT, **SHORT_SEGMENTS}),
            Layout(self.dead_letters, 1, _MONTH),
            Layout(self.log, partitions, TRIMMED),
            Layout(self.claims, 1, {**KEPT, "retention.ms": str(_DAY_MS)}),  # only the offsets matter
            Layout(self.exchange, partitions, {**_PASSING, "retention.bytes": str(256 * 2**20)}),
            Layout(self.traffic, partitions, {**KEPT, **SHORT_SEGMENTS, "retention.ms": str(RAW_TRAFFIC_KEPT_MS)}),
            Layout(self.sketches, partitions, TRIMMED),
            Layout(self.runs, 1, TRIMMED),
            Layout(self.shuffle, partitions, _SHUFFLE),
            Layout(self.bases, partitions, TRIMMED),
        ]
