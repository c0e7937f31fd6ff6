"""The runs topic: requests for batch runs, their starts, and the manifests of the bases that they wrote."""

from copy import copy
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from liverank.codec import Decoder, Record, encode
from liverank.kafka.client import Kafka, past_trims
from liverank.kafka.graphs import KafkaGraph


class Requested(Record, tag=1):
    """Answered by the first run to finish whose `answers` is past this record's offset."""


class Started(Record, tag=2):
    """Begins an attempt at a run and ends any before it. Its offset names the attempt."""

    assignment: str  # only the workers that hold this assignment take part
    answers: int  # how far this topic had been read before the cut was taken
    cut: list[int]  # the log offsets that the run reflects
    names_cut: list[int]  # taken after the cut, so it has the names of all links before the cut
    shuffle_starts: list[int]
    started_ms: int
    mark: str = ""  # left in Redis before the cut was taken: see `batch/mark.py`
    is_retry: bool = False  # the attempt before it did not finish


class Finished(Record, tag=3):
    """The manifest of a base, written after all of its chunks."""

    attempt: int
    generation: int
    started: Started
    spans: list[tuple[int, int]]  # for each partition, the offsets in the bases topic that hold it
    rounds: int
    error_bound: float
    finished_ms: int


class Failed(Record, tag=4):
    """Ends an attempt that one of its workers could not go on with, so that the others do not wait for it."""

    attempt: int


RunRecord = Requested | Started | Finished | Failed

_decode = Decoder[RunRecord](RunRecord)


@dataclass
class Runs:
    """What the topic says so far."""

    position: int = 0
    last_request: int = -1
    attempt: int = -1
    running: Started | None = None
    failed: bool = False  # whether the attempt that `running` shows has failed
    finished: Finished | None = None
    last_answered: int = -1  # no request up to this offset is still waiting for ranks
    _first_waiting: int | None = None

    @property
    def generation(self) -> int:
        return self.finished.generation if self.finished else 0

    @property
    def requested(self) -> bool:
        return self.last_request >= (self.finished.started.answers if self.finished else 0)

    def add(self, offset: int, value: bytes) -> None:
        self.position = offset + 1
        record = _decode(value)
        if isinstance(record, Requested):
            self.last_request = offset
            if self._first_waiting is None:
                self._first_waiting = offset
        elif isinstance(record, Started):
            self.attempt, self.running, self.failed = offset, record, False
        elif isinstance(record, Failed):
            self.failed |= bool(self.running) and record.attempt == self.attempt
        elif record.attempt == self.attempt:  # otherwise from workers that have lost their partitions
            self.finished, self.running, answers = record, None, record.started.answers
            if self._first_waiting is not None and self._first_waiting < answers:
                self.last_answered, self._first_waiting = answers - 1, answers if self.requested else None


# By the span of offsets that was read. A read costs new connections, and `status` is polled.
_last_read = WeakKeyDictionary[Kafka, tuple[tuple[int, int], Runs]]()


async def read_runs(graph: KafkaGraph) -> Runs:
    return await past_trims(lambda: _read_runs(graph))


async def _read_runs(graph: KafkaGraph) -> Runs:
    kafka, topic = graph.kafka, graph.topics.runs
    (start,), (end,) = await kafka.start_offsets(topic, 1), await kafka.end_offsets(topic, 1)
    span, runs = _last_read.get(kafka, (None, None))
    if runs is None or span != (start, end):
        runs = Runs(position=start)
        async for _, records in kafka.read(topic, {0: range(start, end)}):
            for record in records:
                runs.add(record.offset, record.value)
        _last_read[kafka] = (start, end), runs
    return copy(runs)


async def record_run(graph: KafkaGraph, record: RunRecord) -> int:
    return await graph.kafka.append(graph.topics.runs, encode(record))
