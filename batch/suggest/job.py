"""The indexes of suggestions as a job beside the ranks. Whoever starts builds also sees that Redis has the rules."""

from importlib import import_module

from msgspec.structs import replace

from batch.builds import Start
from batch.priority import Priority
from batch.schedule import LastRun, Schedule
from batch.shuffle import Shuffle
from batch.suggest.tables import is_whole, switch
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished, Runs
from liverank.typeahead.keys import KINDS, Kind
from liverank.typeahead.layout import SuggestKeys, decode_index_pointer
from liverank.typeahead.rule_store import publish_rules, read_rules
from liverank.typeahead.rules import NO_RULES
from liverank.typeahead.searches import DAY_MS
from liverank.typeahead.topics import SuggestTopics
from liverank.view.store import Store


class BuildStarted(Start):
    kind: Kind
    answers: int
    inputs: list[int]
    started_ms: int
    cut: list[int]  # of the traffic topic
    base: Finished | None  # whose ranks order the pages


class SuggestJob:
    name = "suggestions"
    record = BuildStarted

    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        self._graph, self._store = graph, store
        self.topics, self._keys = SuggestTopics(graph), SuggestKeys(store.keys)
        self._schedules = {kind: Schedule() for kind in KINDS}
        self._rules = NO_RULES
        self._last_kind = KINDS[-1]

    async def build(self, shuffle: Shuffle, attempt: int, started: BuildStarted, priority: Priority) -> None:
        module = await priority.step(import_module, "batch.suggest.build")  # polars is slow to import
        await module.Build(self._graph, self._store, shuffle, attempt, started, priority).run()

    async def discard(self, attempt: int) -> None:
        await self._store.discard([table for kind in KINDS for table in self._keys.tables(kind, attempt)])

    async def due(self, runs: Runs) -> BuildStarted | None:
        base, asked = runs.finished, runs.last_answered
        await self._keep_rules()
        cut = await self._graph.traffic_ends()
        # A new day is news too, since private queries have to be forgotten even if nobody searches.
        inputs = {
            "queries": [self._rules.offset, now_ms() // DAY_MS, *cut],
            "pages": [self._rules.offset, base.attempt if base else -1],
        }
        for kind in sorted(KINDS, key=lambda kind: kind == self._last_kind):
            if await self._is_due(kind, inputs[kind], asked):
                self._last_kind = kind
                return BuildStarted(kind, asked + 1, inputs[kind], now_ms(), cut, base)
        return None

    async def _is_due(self, kind: Kind, inputs: list[int], asked: int) -> bool:
        stored = await self._store.get(self._keys.pointer(kind))
        pointer = decode_index_pointer(stored) if stored else None
        if pointer is None or not await is_whole(self._store, kind, pointer):
            return True
        if pointer.answers <= asked:
            if pointer.inputs != inputs:
                return True
            await switch(self._store, kind, replace(pointer, answers=asked + 1))
        has_worked = pointer.suggestions or pointer.newest_ms  # or else there is nothing to rest from
        times = (pointer.started_ms, pointer.finished_ms) if has_worked else (0, 0)
        return self._schedules[kind].is_due(LastRun(pointer.inputs, *times), inputs, now_ms())

    async def _keep_rules(self) -> None:
        await self._store.register(self._graph.definition)
        self._rules = await read_rules(self._graph, self._rules)
        (stored,) = await self._store.call([("HMGET", self._keys.rules, "offset", "instance")])
        if stored != [b"%d" % self._rules.offset, self._store.instance.encode()]:
            await publish_rules(self._store, self._rules)
