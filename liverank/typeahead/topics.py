"""The typeahead's own topics, which whoever needs them first creates."""

from liverank.kafka.graphs import KafkaGraph, create_topics
from liverank.kafka.topics import SHORT_SEGMENTS, TRIMMED, Layout


class SuggestTopics:
    def __init__(self, graph: KafkaGraph) -> None:
        self._graph = graph
        self.rules = graph.topics.prefix + "suggest-rules"
        self.builds = graph.topics.prefix + "suggest-builds"
        self.shuffle = graph.topics.prefix + "suggest-shuffle"
        self.counts = graph.topics.prefix + "suggest-counts"

    async def create(self) -> None:
        graph = self._graph
        layouts = graph.topics.job_layouts(graph.definition, self.rules, self.builds, self.shuffle)
        # Deleted counts, with their private queries, leave the disk only once their segment is closed.
        counts = Layout(self.counts, graph.definition.partitions, TRIMMED | SHORT_SEGMENTS)
        await create_topics(graph.kafka, [*layouts, counts])
