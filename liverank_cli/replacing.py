"""`ingest --replace`: compares the files with the graph in Kafka, so it needs no worker and no view."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from liverank.arrays import Ids
from liverank.errors import InputError
from liverank.files.inputs import Inputs
from liverank.graph.admission import Admission
from liverank.graph.changes import Changes
from liverank.graph.model import Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import Shard
from liverank.kafka.bases import catch_up, load_partitions
from liverank.kafka.client import past_trims
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import read_runs
from liverank.names import page_ids
from liverank.partition import SavedPartition
from liverank.replacement import Replacement
from liverank_cli.output import table

_EXAMPLES = 5


class Replacing:
    def __init__(self, inputs: Inputs, names: NameTable) -> None:
        self._inputs, self._names, self._shard = inputs, names, Shard(Model())

    def add_changes(self, parts: Iterable[Changes]) -> None:
        self._shard.apply_all(parts)

    async def compare(self, graph: KafkaGraph, take: Callable[[Iterable[Changes]], None]) -> dict[str, Any]:
        """Hands the changes to `take`, and returns a report of them."""
        inputs, definition = self._inputs, graph.definition
        if not inputs.has_graph:
            raise InputError("--replace would delete every page, since the files are empty or hold only traffic")
        versions = (inputs.admission if inputs.options.level == "page" else Admission()).versions(0)
        replacement = Replacement(self._shard.save(), versions, definition.partitions)
        del self._shard

        def compare(number: int, held: SavedPartition) -> None:
            self._names.add(held.names)
            take(replacement.changes(number, held.shard, held.versions))

        for number in range(definition.partitions):
            await asyncio.to_thread(compare, number, await past_trims(partial(_held, graph, number)))
        added, removed, unchanged = replacement.pages(page_ids([seed.encode() for seed in definition.model.seeds]))
        return {
            "pages": {"added": len(added), "removed": len(removed), "unchanged": unchanged},
            "links": asdict(replacement.links),
            "examples": {"added": self._examples(added), "removed": self._examples(removed)},
        }

    def _examples(self, pages: Ids) -> list[str]:
        # A page that was first linked to after its owner had been read has no name here.
        named = self._names.ids[self._names.among(pages)]
        return sorted(name.decode() for name in self._names.of(named[:_EXAMPLES]))


async def _held(graph: KafkaGraph, number: int) -> SavedPartition:
    partitions = await load_partitions(graph, (await read_runs(graph)).finished, [number])
    await catch_up(graph, partitions, dict(enumerate(await graph.log_ends())))
    return await asyncio.to_thread(partitions[number].save)


def report_text(report: dict[str, Any]) -> str:
    kinds = list(report["links"])
    rows = ([what, *(f"{report[what].get(kind, 0):,}" for kind in kinds)] for what in ("pages", "links"))
    examples = [(f"{kind}, for example:", page) for kind, pages in report["examples"].items() for page in pages]
    return "\n\n".join(filter(None, [table(["", *kinds], rows), table((), examples)]))
