"""What Redis holds.

A table is one hash for one partition. Its field `header` describes it, and its fields `0`, `1`... are buckets: a page
is in the bucket that the top `bits` bits of its id give.

    a bucket of ranks    for each page, its id (8 bytes) and its unnormalised rank (a double), little-endian
    a bucket of names    see `name_layout.py`
    `peaks0`, ...        the highest rank in each of 256 buckets (doubles; -1 for an empty one)

A partition's keys share a hash tag, so they stay in one slot of a Redis Cluster.
"""

import numpy as np

from liverank.arrays import Ids, Longs
from liverank.codec import Decoder, Record

HEADER = "header"
ENTRY = np.dtype([("id", "<u8"), ("rank", "<f8")])
PEAKS_PER_FIELD = 256
PUBLIC_TOP_PAGES = 10_000
# The most entries in a bucket, on average. A change rewrites a whole one, but a small one wastes memory on its field.
SMALL_BUCKET = 32
LARGE_BUCKET = 128  # for tables that are written once

Field = int | str


class Keys:
    def __init__(self, graph: str) -> None:
        self.prefix = f"liverank:{graph}:"
        self.registration = self.prefix + "graph"
        self.progress = self.prefix + "progress"
        self.top = self.prefix + "top"
        self.batch_pointer = f"{self.prefix}{{{self.top}}}:batch"  # the tag puts it in the slot of `top`

    def names(self, partition: int) -> str:
        return f"{self.prefix}{{{partition}}}:names"

    def live(self, partition: int) -> str:
        return f"{self.prefix}{{{partition}}}:live"

    def sketches(self, kind: str, partition: int) -> str:
        return f"{self.prefix}{{{partition}}}:{kind}"

    def batch(self, partition: int, attempt: int) -> str:
        return f"{self.prefix}{{{partition}}}:batch:{attempt}"


def bits_for(entries: int, bucket_size: int) -> int:
    return max(1, (entries // bucket_size).bit_length())


def buckets_of(ids: Ids, bits: int) -> Longs:
    return (ids >> np.uint64(64 - bits)).astype(np.int64)


def peaks_field(number: int) -> str:
    return f"peaks{number}"


class Registration(Record):
    """What readers need to know of the graph's definition, since they may not have Kafka."""

    identity: str
    partitions: int
    damping: float


class Summary(Record):
    """Of one table of ranks. It is the whole header of a batch table."""

    bits: int
    pages: int
    links: int
    total: float
    lowest: float  # of the ranks that are not negligible
    highest: float
    as_of_ms: int


class Exchanged(Record):
    """A live shard's account with the others. Sizes are L1 norms plus 1 for each entry."""

    sent: list[float]  # for each partition, the size of all changes sent in this epoch
    sent_size: list[float]  # of the vector as last sent
    held: dict[int, tuple[float, float]]  # by the sender's epoch: its `sent` as last applied, and its vector's size


class LiveHeader(Record):
    """All but the summary describes the shard, which writes the tables of all its partitions each time."""

    instance: str  # the run of Redis that this was written to
    epoch: int
    members: tuple[int, ...]  # the shard's partitions
    sequence: int  # counts those writes
    offsets: list[int]  # how far each partition of the log is reflected
    summary: Summary
    residual: float  # L1, with what is yet to be sent
    drift: float  # L1 between the shard's ranks and those in its tables
    moved: float  # the L1 of all changes to those tables so far
    exchanged: Exchanged


class BatchPointer(Record):
    """Names the batch tables that count."""

    instance: str
    attempt: int
    generation: int
    answers: int
    cut: list[int]
    error_bound: float
    summaries: list[Summary]


class Progress(Record):
    """Of the running attempt."""

    attempt: int
    stage: str
    round: int
    error_bound: float | None


decode_registration = Decoder[Registration](Registration)
decode_live_header = Decoder[LiveHeader](LiveHeader)
decode_batch_pointer = Decoder[BatchPointer](BatchPointer)
decode_progress = Decoder[Progress](Progress)
