"""A topic of builds: the start of each attempt at something that is built beside the ranks, and how it ended."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import field

from liverank.codec import Record


class Start(Record, tag=1, kw_only=True):
    """Begins an attempt and ends any before it. Its offset names the attempt. No earlier record is needed after it."""

    assignment: str = ""  # the builder fills these in
    shuffle_starts: list[int] = field(default_factory=list)


class BuildEnded(Record, tag=2):
    attempt: int
    failed: bool = False


Started = TypeVar("Started", bound=Start)


@dataclass
class Builds(Generic[Started]):
    """What the topic says so far."""

    position: int = 0
    attempt: int = -1
    running: Started | None = None
    failed: bool = False  # the last attempt

    def add(self, offset: int, record: Started | BuildEnded) -> None:
        self.position = offset + 1
        if not isinstance(record, BuildEnded):
            self.attempt, self.running, self.failed = offset, record, False
        elif record.attempt == self.attempt:
            self.running, self.failed = None, record.failed
