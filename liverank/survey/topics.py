"""The survey's own topics, which whoever needs them first creates."""

from liverank.kafka.graphs import KafkaGraph, create_topics
from liverank.kafka.topics import TRIMMED, Layout


class SurveyTopics:
    def __init__(self, graph: KafkaGraph) -> None:
        self._graph = graph
        self.plan = graph.topics.prefix + "survey-plan"
        self.builds = graph.topics.prefix + "survey-builds"
        self.shuffle = graph.topics.prefix + "survey-shuffle"
        self.history = graph.topics.prefix + "survey-history"

    async def create(self) -> None:
        graph = self._graph
        layouts = graph.topics.job_layouts(graph.definition, self.plan, self.builds, self.shuffle)
        await create_topics(graph.kafka, [*layouts, Layout(self.history, graph.definition.partitions, TRIMMED)])
