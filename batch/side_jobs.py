"""All that a batch worker builds beside the ranks."""

from collections.abc import Callable
from typing import Any

from batch.builder import Builder, Job, Share
from batch.priority import Priority
from batch.suggest.job import SuggestJob
from batch.survey.job import SurveyJob
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Runs
from liverank.together import together
from liverank.view.store import Store


class SideJobs:
    def __init__(self, graph: KafkaGraph, store: Store, share: Callable[[], Share]) -> None:
        self.priority = Priority()
        jobs: list[Job[Any]] = [SuggestJob(graph, store), SurveyJob(graph, store)]
        self._builders = [Builder(graph, job, share, self.priority) for job in jobs]

    async def run(self, runs: Runs) -> None:
        """Ends only if a builder fails. The worker keeps `runs` current, and calls `wake` when it changes."""
        await together(*(builder.run(runs) for builder in self._builders))

    def wake(self) -> None:
        for builder in self._builders:
            builder.news.set()

    def abandon(self) -> None:
        for builder in self._builders:
            builder.abandon()
