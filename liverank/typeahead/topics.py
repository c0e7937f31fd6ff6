"""The typeahead's own topics, which whoever needs them first creates."""

from liverank.kafka.graphs import KafkaGraph, create_topics
from liverank.kafka.topics import KEPT, TRIMMED, Layout
from liverank.typeahead.searches import DAY_MS


class SuggestTopics:
    def __init__(self, graph: KafkaGraph) -> None:
        self._graph = graph
        self.rules = graph.topics.prefix + "suggest-rules"
        self.builds = graph.topics.prefix + "suggest-builds"
        self.shuffle = graph.topics.prefix + "suggest-shuffle"
        self.counts = graph.topics.prefix + "suggest-counts"

    async def create(self) -> None:
        graph = self._graph
        shuffle = next(
            layout for layout in graph.topics.layouts(graph.definition) if layout.name == graph.topics.shuffle
        )
        # Deleted counts, with their private queries, leave the disk only once their segment is closed.
        counts = Layout(self.counts, shuffle.partitions, {**TRIMMED, "segment.ms": str(DAY_MS // 4)})
        layouts = [Layout(self.rules, 1, KEPT), Layout(self.builds, 1, TRIMMED), shuffle._replace(name=self.shuffle)]
        await create_topics(graph.kafka, [*layouts, counts])
