"""When a survey is due: whenever Redis lacks the one for the last generation and the current plan."""

from msgspec.structs import replace

from batch.builds import Start
from batch.priority import Priority
from batch.shuffle import Shuffle
from batch.survey.crew import Crew
from batch.survey.survey import Survey
from batch.survey.tables import is_whole, switch
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished, Runs
from liverank.survey.layout import SurveyKeys, decode_survey_pointer
from liverank.survey.topics import SurveyTopics
from liverank.view.layout import decode_batch_pointer
from liverank.view.store import Store


class SurveyStarted(Start):
    base: Finished
    plan_offset: int


class SurveyJob:
    name = "survey"
    record = SurveyStarted

    def __init__(self, graph: KafkaGraph, store: Store) -> None:
        self._graph, self._store = graph, store
        self.topics = SurveyTopics(graph)

    async def build(self, shuffle: Shuffle, attempt: int, started: SurveyStarted, priority: Priority) -> None:
        await Survey(
            self._graph, self._store, Crew(shuffle, priority), attempt, started.base, started.plan_offset
        ).run()

    async def discard(self, attempt: int) -> None:
        await self._store.discard(SurveyKeys(self._store.keys).tables(self._graph.definition.partitions, attempt))

    async def due(self, runs: Runs) -> SurveyStarted | None:
        """It follows the batch view, so that it delays no plain ranks and shows none older than Redis has had."""
        store, base = self._store, runs.finished
        if base is None:
            return None
        view, stored = await store.call([("GET", store.keys.batch_pointer), ("GET", SurveyKeys(store.keys).pointer)])
        shown = decode_batch_pointer(view) if view else None
        if shown is None or (shown.attempt, shown.instance) != (base.attempt, store.instance):
            return None
        (plan_offset,) = await self._graph.kafka.end_offsets(self.topics.plan, 1)
        last = decode_survey_pointer(stored) if stored else None
        is_current = last and (last.base_attempt, last.plan_offset) == (base.attempt, plan_offset)
        if not (last and is_current and await is_whole(store, last)):
            return SurveyStarted(base, plan_offset)
        if last.instance != store.instance:
            await switch(store, replace(last, instance=store.instance))
        return None
