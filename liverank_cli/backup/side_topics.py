"""The topics that move record by record: suggestion rules, seed sets, the crawl, and dead letters."""

from collections.abc import AsyncIterator, Iterable

import msgspec
from msgspec.structs import replace

from liverank.crawler.journal import Journal
from liverank.kafka.client import Kafka
from liverank.kafka.dead_letters import DeadLetter, letter_in
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.replays import Place, read_replayed
from liverank.kafka.topic_ids import find_topics
from liverank.survey.topics import SurveyTopics
from liverank.typeahead.topics import SuggestTopics
from liverank_cli.backup.records import TopicPart


def side_topics(graph: KafkaGraph) -> dict[str, Journal | SuggestTopics | SurveyTopics | None]:
    """Each with what creates it. Found URLs name their order by its offset, which a copy from the start keeps."""
    suggest, survey, journal = SuggestTopics(graph), SurveyTopics(graph), Journal(graph)
    return {
        suggest.rules: suggest,
        survey.plan: survey,
        journal.hosts: journal,
        journal.orders: journal,
        graph.topics.dead_letters: None,
    }


async def kept_spans(kafka: Kafka, topics: Iterable[str]) -> dict[str, list[range]]:
    """For those of the topics that exist, the offsets that each partition has."""
    spans = {}
    found = await find_topics(kafka, topics := list(topics))
    for topic in filter(found.__contains__, topics):
        count = found[topic].partitions
        spans[topic] = list(map(range, await kafka.start_offsets(topic, count), await kafka.end_offsets(topic, count)))
    return spans


async def read_side_topics(graph: KafkaGraph) -> AsyncIterator[TopicPart]:
    for topic, spans in (await kept_spans(graph.kafka, side_topics(graph))).items():
        async for number, records in graph.kafka.read(topic, dict(enumerate(spans))):
            values = [record.value for record in records]
            if topic == graph.topics.dead_letters:
                values = _open_letters(graph, map(letter_in, records), await read_replayed(graph))
            yield TopicPart(topic.removeprefix(graph.topics.prefix), number, values)


def _open_letters(graph: KafkaGraph, letters: Iterable[DeadLetter], replayed: set[Place]) -> list[bytes]:
    """They name the old topic and graph, so that a new letter with the same offset is not taken for one of them."""
    old_topic = f"{graph.topics.events}@{graph.definition.identity[:8]}"
    return [
        msgspec.json.encode(replace(letter, topic=letter.topic or old_topic))
        for letter in letters
        if letter.place not in replayed
    ]


async def write_side_topics(graph: KafkaGraph, parts: Iterable[TopicPart]) -> None:
    makers = side_topics(graph)
    for part in parts:
        topic = graph.topics.prefix + part.topic
        if maker := makers.pop(topic, None):
            await maker.create()
        await graph.kafka.send(topic, [(part.partition, value) for value in part.values])
