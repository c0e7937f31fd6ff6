"""Drives a worker's live shard: hands it records, and shares its time between those and refining."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from liverank.codec import encode
from liverank.kafka.chunks import Assembler, chunks
from liverank.partition import LogRecord, read_together
from stream.live_shard import LiveShard
from stream.messages import Message, decode_bundle
from stream.slack import Slack

_SLICE_S = 0.002  # of refining, before new records get their turn


class Step(NamedTuple):
    outgoing: list[tuple[int, bytes]]  # for the exchange topic
    has_news: bool  # whether it took changes or messages, which readers may be waiting for


class Engine:
    def __init__(self, shard: LiveShard) -> None:
        self.shard = shard
        self._assembler = Assembler()
        self._slack = Slack()
        self._unsettled_changes = 0

    @property
    def busy(self) -> bool:
        return time.monotonic() >= self.due_at()

    def due_at(self) -> float:
        return 0.0 if self.shard.busy else self._slack.ends_at

    def step(self, log: Mapping[int, list[LogRecord]], exchange: Iterable[bytes]) -> Step:
        """Applies all records, then refines in what time is left, so a burst loosens the bound and builds no lag."""
        shard = self.shard
        changes = read_together((shard.partitions[number], records) for number, records in log.items())
        self._unsettled_changes += changes
        if log:
            shard.touch()
        has_news = self._receive(exchange) or changes > 0
        started = now = time.monotonic()
        if self._slack.adjust(started, bool(log)):
            shard.resume()
        if self._slack.is_quiet(started):
            shard.solve_after(self._unsettled_changes)
            self._unsettled_changes = 0
        away: defaultdict[int, list[Message]] = defaultdict(list)
        while shard.busy:
            for receiver, message in shard.step(self._slack.value):
                away[receiver].append(message)
            if (now := time.monotonic()) >= started + _SLICE_S or has_news:
                break
        if not shard.busy and not self._slack.value:
            self._unsettled_changes = 0
        self._slack.spend(now, now - started)
        return Step([(to, chunk) for to, messages in away.items() for chunk in chunks(encode(messages))], has_news)

    def _receive(self, exchange: Iterable[bytes]) -> bool:
        """Returns whether any message has come whole."""
        has_come = False
        for bundle in filter(None, map(self._assembler.add, exchange)):
            for message in decode_bundle(bundle):
                self.shard.receive(message)
            has_come = True
        return has_come
