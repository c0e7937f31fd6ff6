"""The extra duty of the worker that owns partition 0: it starts builds, and sees that Redis has the rules."""

from msgspec.structs import replace

from batch.schedule import MIN_REST_MS, LastRun, Schedule
from batch.suggest.builds import Builds, BuildStarted, record_build
from batch.suggest.tables import is_whole, switch
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished
from liverank.typeahead.keys import KINDS, Kind
from liverank.typeahead.layout import SuggestKeys, decode_index_pointer
from liverank.typeahead.rule_store import publish_rules, read_rules
from liverank.typeahead.rules import NO_RULES
from liverank.typeahead.searches import DAY_MS
from liverank.typeahead.topics import SuggestTopics
from liverank.view.store import Store, reaching_redis


class BuildStarter:
    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        self._graph, self._store = graph, store
        self._topics, self._keys = SuggestTopics(graph), SuggestKeys(store.keys)
        self._schedules = {kind: Schedule() for kind in KINDS}
        self._rules = NO_RULES
        self._last_start, self._last_start_ms, self._last_kind = -1, 0, KINDS[-1]
        self._trimmed = -1

    async def start_if_due(self, builds: Builds, base: Finished | None, asked: int, assignment: str) -> None:
        """Call it only while this worker has no attempt under way. `asked` is the last request that `base` answers."""
        if builds.position <= self._last_start or (builds.failed and now_ms() < self._last_start_ms + MIN_REST_MS):
            return
        await self._keep_rules()
        await self._trim(builds)
        graph, cut = self._graph, await self._graph.traffic_ends()
        # A new day is news too, since private queries have to be forgotten even if nobody searches.
        inputs = {
            "queries": [self._rules.offset, now_ms() // DAY_MS, *cut],
            "pages": [self._rules.offset, base.attempt if base else -1],
        }
        for kind in sorted(KINDS, key=lambda kind: kind == self._last_kind):
            if await self._is_due(kind, inputs[kind], asked):
                starts = await graph.kafka.end_offsets(self._topics.shuffle, len(cut))
                started = BuildStarted(kind, assignment, asked + 1, inputs[kind], starts, now_ms(), cut, base)
                self._last_start = await record_build(graph, started)
                self._last_start_ms, self._last_kind = started.started_ms, kind
                return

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
        with reaching_redis():
            stored = await self._store.redis.hmget(self._keys.rules, "offset", "instance")
        if stored != [b"%d" % self._rules.offset, self._store.instance.encode()]:
            await publish_rules(self._store, self._rules)

    async def _trim(self, builds: Builds) -> None:
        if builds.attempt > self._trimmed and not builds.running:
            self._trimmed = builds.attempt
            await self._graph.kafka.delete_before(self._topics.builds, [builds.attempt])
