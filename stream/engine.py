"""Drives a worker's live shard: hands it records, and shares its time between those and refining."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from liverank.codec import encode
from liverank.kafka.chunks import Assembler, chunks
from liverank.partition import LogRecord, read_together
from stream.live_shard import LiveShard
from stream.messages import Message, decode_bundle
from stream.slack import Slack

_SLICE_S = 0.002  # of refining, before new records get their turn


class Engine:
    def __init__(self, shard: LiveShard) -> None:
        self.shard = shard
        self._assembler = Assembler()
        self._slack = Slack()
        self._unsettled_changes = 0
        self.has_news = False  # whether the last step took changes or messages, which readers may be waiting for

    @property
    def busy(self) -> bool:
        return time.monotonic() >= self.due_at()

    def due_at(self) -> float:
        return 0.0 if self.shard.busy else self._slack.ends_at

    def step(self, log: Mapping[int, list[LogRecord]], exchange: Iterable[bytes]) -> list[tuple[int, bytes]]:
        """Applies all records first and refines in what time is left, so a burst loosens the bound and builds no lag.

        Returns records for the exchange topic.
        """
        shard = self.shard
        changes = read_together((shard.partitions[number], records) for number, records in log.items())
        self.has_news, self._unsettled_changes = changes > 0, self._unsettled_changes + changes
        if log:
            shard.touch()
        for chunk in exchange:
            for message in decode_bundle(bundle) if (bundle := self._assembler.add(chunk)) else ():
                shard.receive(message)
                self.has_news = True
        started = now = time.monotonic()
        if self._slack.adjust(started, bool(log)):
            shard.resume()
        if not log and self._slack.is_quiet(started):
            shard.solve_after(self._unsettled_changes)
            self._unsettled_changes = 0
        away: defaultdict[int, list[Message]] = defaultdict(list)
        while shard.busy:
            for receiver, message in shard.step(self._slack.value):
                away[receiver].append(message)
            if (now := time.monotonic()) >= started + _SLICE_S or self.has_news:
                break
        if not shard.busy and not self._slack.value:
            self._unsettled_changes = 0
        self._slack.spend(now, bool(log), now - started)
        return [(receiver, chunk) for receiver, messages in away.items() for chunk in chunks(encode(messages))]
