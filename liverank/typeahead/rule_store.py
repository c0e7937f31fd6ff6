"""Kafka holds every change of the rules, and Redis a copy of their outcome, which any process can put back."""

from liverank.codec import Decoder, Record, encode
from liverank.errors import InputError
from liverank.kafka.graphs import KafkaGraph
from liverank.typeahead.layout import SuggestKeys
from liverank.typeahead.rules import MAX_RULES, NO_RULES, Action, Rules, rule_text
from liverank.typeahead.topics import SuggestTopics
from liverank.view.store import Store

# KEYS: the copy. ARGV: the offset that the rules reflect, the run of Redis, and the rules. Older ones never win.
_PUBLISH = """
if tonumber(redis.call('HGET', KEYS[1], 'offset') or -1) <= tonumber(ARGV[1]) then
  redis.call('HSET', KEYS[1], 'offset', ARGV[1], 'instance', ARGV[2], 'rules', ARGV[3])
end
"""


class Change(Record):
    action: Action
    text: str
    holds: bool  # or else the rule is lifted


_decode = Decoder[Change](Change)


def holding(action: Action, texts: list[str]) -> list[Change]:
    return [Change(action, rule_text(action, text), True) for text in texts]


def lifting(texts: list[str]) -> list[Change]:
    return [Change(action, rule_text("delete", text), False) for text in texts for action in ("delete", "block")]


async def read_rules(graph: KafkaGraph, known: Rules = NO_RULES) -> Rules:
    """The rules as they now are, from earlier ones."""
    topic = SuggestTopics(graph).rules
    (end,) = await graph.kafka.end_offsets(topic, 1)
    if end == known.offset:
        return known
    held = _held(known)
    async for _, records in graph.kafka.read(topic, {0: range(known.offset, end)}):
        for change in (_decode(record.value) for record in records):
            texts = held[change.action]
            (texts.add if change.holds else texts.discard)(change.text)
    return Rules(end, sorted(held["delete"]), sorted(held["block"]))


async def publish_rules(store: Store, rules: Rules) -> None:
    await store.call(
        [("EVAL", _PUBLISH, 1, SuggestKeys(store.keys).rules, rules.offset, store.instance, encode(rules))]
    )


async def sync_rules(graph: KafkaGraph, store: Store, changes: list[Change]) -> Rules:
    """Makes the changes, if there are any, and brings the copy in Redis up to date."""
    topics = SuggestTopics(graph)
    await store.register(graph.definition)
    await topics.create()
    rules = await read_rules(graph)
    held = _held(rules)
    news = [change for change in changes if (change.text in held[change.action]) != change.holds]
    if (added := sum(change.holds for change in news)) and sum(map(len, held.values())) + added > MAX_RULES:
        raise InputError(f"there can be at most {MAX_RULES:,} deleted and blocked texts: lift some first")
    await graph.kafka.send(topics.rules, [(0, encode(change)) for change in news])
    rules = await read_rules(graph, rules)
    await publish_rules(store, rules)
    return rules


def _held(rules: Rules) -> dict[Action, set[str]]:
    return {"delete": set(rules.deleted), "block": set(rules.blocked)}
