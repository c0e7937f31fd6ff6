"""The live shards of one worker: hands them records, and passes messages between them without the broker."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count

from liverank.codec import encode
from liverank.kafka.chunks import Assembler, chunks
from liverank.partition import LogRecord
from stream.live_shard import LiveShard
from stream.messages import Message, decode_bundle
from stream.slack import Slack

_SLICE_S = 0.002  # of refining, before new records get their turn


class Engine:
    def __init__(self) -> None:
        self.shards: dict[int, LiveShard] = {}
        self._assembler = Assembler()
        self._waiting: list[Message] = []
        self._slack = Slack()
        self._resuming = False

    @property
    def busy(self) -> bool:
        return self._resuming or bool(self._waiting) or any(shard.busy for shard in self.shards.values())

    def step(self, log: Mapping[int, list[LogRecord]], exchange: Iterable[bytes]) -> list[tuple[int, bytes]]:
        """Applies all records first and refines in what time is left, so a burst loosens the bound and builds no lag.

        Returns records for the exchange topic.
        """
        deadline = time.monotonic() + _SLICE_S
        for number, records in log.items():
            self.shards[number].partition.read(records)
            self.shards[number].touch()
        for chunk in exchange:
            if bundle := self._assembler.add(chunk):
                self._waiting += decode_bundle(bundle)
        for shard in self.shards.values() if self._resuming else ():
            shard.resume()
        self._resuming = False
        away: defaultdict[int, list[Message]] = defaultdict(list)
        # A second round brings what the records changed to the shards that come earlier in the order.
        for rounds in count(1):
            started = time.monotonic()
            self._round(away)
            if not self.busy or (time.monotonic() >= deadline and rounds > bool(log)):
                break
        now = time.monotonic()
        self._resuming = self._slack.adjust(now, bool(log), now - started, at_rest=not self.busy)
        return [(receiver, chunk) for receiver, messages in away.items() for chunk in chunks(encode(messages))]

    def _round(self, away: defaultdict[int, list[Message]]) -> None:
        """Each shard in turn hears what has come for it and steps, so it ends the round with true figures."""
        arrived: defaultdict[int, list[Message]] = defaultdict(list)
        for message in self._waiting:
            arrived[message.receiver].append(message)
        for number, shard in self.shards.items():
            for message in arrived.pop(number, ()):
                shard.receive(message)
            if shard.busy:
                for message in shard.step(self._slack.value):
                    (arrived if message.receiver in self.shards else away)[message.receiver].append(message)
        self._waiting = [message for number in self.shards for message in arrived[number]]
