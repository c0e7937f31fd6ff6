"""The survey's own topics, which whoever needs them first creates."""

from liverank.kafka.graphs import KafkaGraph, create_topics
from liverank.kafka.topics import KEPT, TRIMMED, Layout


class SurveyTopics:
    def __init__(self, graph: KafkaGraph) -> None:
        self._graph = graph
        self.plan = graph.topics.prefix + "survey-plan"
        self.builds = graph.topics.prefix + "survey-builds"
        self.shuffle = graph.topics.prefix + "survey-shuffle"
        self.history = graph.topics.prefix + "survey-history"

    async def create(self) -> None:
        graph = self._graph
        shuffle = next(each for each in graph.topics.layouts(graph.definition) if each.name == graph.topics.shuffle)
        layouts = [Layout(self.plan, 1, KEPT), Layout(self.builds, 1, TRIMMED), shuffle._replace(name=self.shuffle)]
        await create_topics(graph.kafka, [*layouts, Layout(self.history, shuffle.partitions, TRIMMED)])
