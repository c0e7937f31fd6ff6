"""Whether a graph's topics are there, keep what they must, and are replicated."""

from collections.abc import Iterator, Mapping
from typing import Any

from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import for_code

from liverank.errors import LostError
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.provision import check_topics
from liverank.kafka.topics import KEPT, Layout
from liverank.limits import MAX_RECORD_BYTES
from liverank_cli.doctor.findings import Finding, fault, ok, warning

_ENOUGH_REPLICAS = 3
_FOREVER = -1
_NAMED = 3  # topics in one finding


async def check_presence(graph: KafkaGraph, partitions: Mapping[str, int]) -> list[Finding]:
    """Takes the partition counts of the topics that exist. Finds nothing if all is well."""
    try:
        await check_topics(graph.kafka, graph.topic_ids)
    except LostError as error:
        return [fault("topics", str(error))]
    findings = []
    for name, count, _ in graph.topics.layouts(graph.definition):
        if name not in partitions:
            findings.append(fault("topics", f"{name} is missing", "Run `liverank init`, and restart the workers."))
        elif partitions[name] != count:
            mend = "Kafka cannot take partitions away: restore a backup, or ingest again, under a new --graph."
            findings.append(fault("topics", f"{name} has {partitions[name]} partitions, and needs {count}", mend))
    return findings


async def read_settings(graph: KafkaGraph, names: list[str]) -> dict[str, dict[str, str]]:
    async with graph.kafka.bounded():
        (reply,) = await graph.kafka.admin.describe_configs(
            [ConfigResource(ConfigResourceType.TOPIC, n) for n in names]
        )
        for code, _, _, name, _ in reply.resources:
            if code:
                raise for_code(code)(name)
    return {name: {key: value for key, value, *_ in entries} for *_, name, entries in reply.resources}


def check_settings(graph: KafkaGraph, settings: Mapping[str, Mapping[str, str]]) -> list[Finding]:
    # The other topics whose ids the graph has noted are those that are kept for ever.
    layouts = {name: Layout(name, 0, KEPT) for name in graph.topic_ids}
    layouts |= {layout.name: layout for layout in graph.topics.layouts(graph.definition)}
    findings = [each for name, layout in layouts.items() for each in _wrong_settings(layout, settings[name])]
    return findings or [ok("topics", f"{len(settings)} topics, with the settings that keep their records")]


def _wrong_settings(layout: Layout, found: Mapping[str, str]) -> Iterator[Finding]:
    def finding(key: str, wanted: object, harm: str, is_fault: bool = True) -> Finding:
        mend = f"kafka-configs.sh --bootstrap-server BROKER --alter --topic {layout.name} --add-config {key}={wanted}"
        return (fault if is_fault else warning)("topics", f"{layout.name} has {key}={found[key]}, so {harm}", mend)

    for key in ("retention.ms", "retention.bytes"):
        wanted, given = int(layout.config.get(key, 0)), int(found.get(key, _FOREVER))
        if given != _FOREVER and (wanted == _FOREVER or given < wanted):
            yield finding(key, wanted, "Kafka deletes records early", is_fault=wanted == _FOREVER)
    if "compact" in found.get("cleanup.policy", ""):
        yield finding("cleanup.policy", "delete", "Kafka drops records or refuses them")
    if found.get("unclean.leader.election.enable") == "true":
        yield finding("unclean.leader.election.enable", "false", "a failover can lose acknowledged records")
    if int(found.get("max.message.bytes", 2**20)) <= MAX_RECORD_BYTES:
        yield finding("max.message.bytes", 2**20, "Kafka refuses large blocks")


def check_replicas(
    partitions: Mapping[str, list[dict[str, Any]]], settings: Mapping[str, Mapping[str, str]], brokers: int
) -> list[Finding]:
    """Takes each topic's partitions as Kafka describes them."""
    enough = min(_ENOUGH_REPLICAS, brokers)
    needed = {name: int(settings[name].get("min.insync.replicas", 1)) for name in partitions}
    places = [(name, each) for name, described in partitions.items() for each in described]
    closed = {name for name, each in places if each["leader"] < 0 or len(each["isr"]) < needed[name]}
    lagging = {name for name, each in places if len(each["isr"]) < len(each["replicas"])} - closed
    thin = {name for name, each in places if len(each["replicas"]) < enough}
    findings = []
    if closed:
        mend = "Start the brokers that are down, or lower min.insync.replicas to the number of replicas."
        findings.append(fault("replicas", f"too few are in sync to write to {_some(closed)}", mend))
    if lagging:
        findings.append(
            warning("replicas", f"some are behind in {_some(lagging)}", "See to the brokers that hold them.")
        )
    if thin:
        mend = "Add replicas with kafka-reassign-partitions.sh."
        findings.append(warning("replicas", f"fewer than {enough} of {_some(thin)}, on {brokers} brokers", mend))
    fewest = min(len(each["replicas"]) for _, each in places)
    return findings or [ok("replicas", f"{fewest} of each partition, all in sync")]


def _some(names: set[str]) -> str:
    return ", ".join(sorted(names)[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")
