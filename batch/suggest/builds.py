"""The builds topic: the start of each attempt at an index, and how it ended."""

from dataclasses import dataclass

from liverank.codec import Decoder, Record, encode
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished
from liverank.typeahead.keys import Kind
from liverank.typeahead.topics import SuggestTopics


class BuildStarted(Record, tag=1):
    """Begins an attempt and ends any before it. Its offset names the attempt. No earlier record is needed after it."""

    kind: Kind
    assignment: str
    answers: int
    inputs: list[int]
    shuffle_starts: list[int]
    started_ms: int
    cut: list[int]  # of the traffic topic
    base: Finished | None  # whose ranks order the pages


class BuildEnded(Record, tag=2):
    attempt: int
    failed: bool = False


_decode = Decoder[BuildStarted | BuildEnded](BuildStarted | BuildEnded)


@dataclass
class Builds:
    """What the topic says so far."""

    position: int = 0
    attempt: int = -1
    running: BuildStarted | None = None
    failed: bool = False  # the last attempt

    def add(self, offset: int, value: bytes) -> None:
        self.position = offset + 1
        record = _decode(value)
        if isinstance(record, BuildStarted):
            self.attempt, self.running, self.failed = offset, record, False
        elif record.attempt == self.attempt:
            self.running, self.failed = None, record.failed


async def record_build(graph: KafkaGraph, record: BuildStarted | BuildEnded) -> int:
    return await graph.kafka.append(SuggestTopics(graph).builds, encode(record))
