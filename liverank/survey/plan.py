"""What a survey is to cover: the named seed sets, and how much is kept. Kafka holds every change of it."""

import math
import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import asdict, replace

from liverank.codec import Decoder, Record, encode
from liverank.errors import InputError
from liverank.kafka.chunks import Assembler
from liverank.kafka.graphs import KafkaGraph
from liverank.names import canonical
from liverank.survey.topics import SurveyTopics

MAX_SEED_SETS = 16
MAX_SEEDS = 100_000
MAX_HISTORY = 100
MAX_LINKS = 10_000
SET_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"


class Keep(Struct, frozen=True):
    history: int = 10  # generations, the last one included
    links: int = 1_000  # into each page, and out of it
    sites: bool = True


class SetSeeds(Record, tag=1):
    name: str
    seeds: dict[str, float]  # by canonical name, the largest weight 1; none removes the set


class SetKeep(Record, tag=2):
    """What is None stays as it is."""

    history: int | None = None
    links: int | None = None
    sites: bool | None = None

    def __post_init__(self) -> None:
        for flag, count, most in (("--history", self.history, MAX_HISTORY), ("--links", self.links, MAX_LINKS)):
            if count is not None and not 0 <= count <= most:
                raise InputError(f"{flag} must be from 0 to {most:,}, not {count}")


_decode = Decoder[SetSeeds | SetKeep](SetSeeds | SetKeep)


def seed_set(name: str, weights: Mapping[str, float]) -> SetSeeds:
    if not re.fullmatch(SET_NAME, name):
        raise InputError(f"a seed set's name takes up to 64 letters, digits, - and _, not {name[:100]!r}")
    if len(weights) > MAX_SEEDS:
        raise InputError(f"a seed set holds at most {MAX_SEEDS:,} seeds, not {len(weights):,}")
    if not all(0 <= weight < math.inf for weight in weights.values()) or not any(weights.values()):
        raise InputError("a seed set needs a seed with a weight above 0, and no weight may be negative")
    largest = max(weights.values())
    return SetSeeds(name, {canonical(seed): weight / largest for seed, weight in weights.items() if weight / largest})


class Plan:
    """What the topic says up to `offset`."""

    def __init__(self, graph: KafkaGraph) -> None:
        self._graph, self._topics = graph, SurveyTopics(graph)
        self._assembler = Assembler()
        self.offset = 0
        self.keep = Keep()
        self.seed_sets: dict[str, dict[str, float]] = {}

    async def read(self, end: int | None = None) -> "Plan":
        kafka, topic = self._graph.kafka, self._topics.plan
        if end is None:
            (end,) = await kafka.end_offsets(topic, 1)
        async for _, records in kafka.read(topic, {0: range(self.offset, end)}):
            for record in records:
                self.offset = record.offset + 1
                if message := self._assembler.add(record.value):
                    self._apply(_decode(message))
        return self

    async def change(self, change: SetSeeds | SetKeep) -> None:
        if isinstance(change, SetSeeds) and self._is_one_too_many(change):
            raise InputError(f"there can be at most {MAX_SEED_SETS} seed sets: remove one first")
        await self._graph.kafka.send_chunked(self._topics.plan, 0, encode(change))
        await self.read()

    def _is_one_too_many(self, change: SetSeeds) -> bool:
        return bool(change.seeds) and len({*self.seed_sets, change.name}) > MAX_SEED_SETS

    def _apply(self, change: SetSeeds | SetKeep) -> None:
        if isinstance(change, SetKeep):
            self.keep = replace(self.keep, **{name: new for name, new in asdict(change).items() if new is not None})
        elif not change.seeds:
            self.seed_sets.pop(change.name, None)
        elif not self._is_one_too_many(change):
            self.seed_sets[change.name] = change.seeds


async def open_plan(graph: KafkaGraph) -> Plan:
    await SurveyTopics(graph).create()
    return await Plan(graph).read()
