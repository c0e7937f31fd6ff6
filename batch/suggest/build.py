"""One worker's part in one attempt at an index.

Map: each partition counts its queries, or picks its best pages, and files them under their keys.
Shuffle: a key goes to the section of its first character.
Reduce: the section's owner sorts the keys, works out the top lists and writes them beside the index in use.

The order of its commits: the counts and the tables, by every worker; then, by the owner of partition 0, the pointer
to the index. Whatever is cut short is simply built again.
"""

from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from batch.priority import Priority
from batch.shuffle import Shuffle
from batch.suggest.job import BuildStarted
from batch.suggest.sources import Scale, Source, best_pages, count_queries
from batch.suggest.tables import switch, write_fields
from liverank.events import now_ms
from liverank.kafka.graphs import KafkaGraph
from liverank.typeahead.layout import IndexPointer
from liverank.typeahead.rule_store import read_rules
from liverank.typeahead.rules import Filter
from liverank.typeahead.searches import faded
from liverank.typeahead.sections import Section, file_suggestions
from liverank.view.store import Store

_SUGGESTIONS_PER_STEP = 25_000
_FIELDS_PER_WRITE = 2048


class Receipt(NamedTuple):
    suggestions: int
    fields: int


@dataclass
class Build:
    graph: KafkaGraph
    store: Store
    shuffle: Shuffle
    number: int
    started: BuildStarted
    priority: Priority

    async def run(self) -> None:
        shuffle, started = self.shuffle, self.started
        read = count_queries if started.kind == "queries" else best_pages
        sources = {number: await read(self.graph, started, number, self.priority) for number in shuffle.numbers}
        scales = await shuffle.share(Scale, {number: source.scale for number, source in sources.items()})
        whole = Scale(max(scale.newest_ms for scale in scales), sum(scale.total_rank for scale in scales))
        rules = await read_rules(self.graph)
        hidden = Filter(rules.deleted, rules.blocked)
        filed = {n: await self._map(source, whole, hidden) for n, source in sources.items()}
        received = await shuffle.exchange(list[bytes], filed)
        filed.clear()
        own = {
            number: Receipt(len(source.suggestions), await self._reduce(number, received.pop(number)))
            for number, source in sources.items()
        }
        receipts = await shuffle.share(Receipt, own)
        if 0 in shuffle.numbers:
            await self._finish(receipts, whole.newest_ms)

    async def _map(self, source: Source, whole: Scale, hidden: Filter) -> list[list[bytes]]:
        factor = faded(whole.newest_ms - source.scale.newest_ms) / (whole.total_rank or 1)
        parts = source.suggestions.with_columns(pl.col("weight") * factor).iter_slices(_SUGGESTIONS_PER_STEP)
        kind, sections = self.started.kind, self.shuffle.partitions
        filed = [await self.priority.step(file_suggestions, kind, part, hidden, sections) for part in parts]
        return [[tables[section] for tables in filed] for section in range(sections)]

    async def _reduce(self, number: int, filed: list[list[bytes]]) -> int:
        fields, count = (await self.priority.step(Section, number, list(chain.from_iterable(filed)))).fields(), 0
        while part := await self.priority.step(lambda: list(islice(fields, _FIELDS_PER_WRITE))):
            await write_fields(self.store, self.started.kind, self.number, part)
            count += len(part)
        return count

    async def _finish(self, receipts: list[Receipt], newest_ms: int) -> None:
        started = self.started
        sizes = len(receipts), sum(r.fields for r in receipts), sum(r.suggestions for r in receipts)
        times = newest_ms, started.started_ms, now_ms()
        await switch(
            self.store, started.kind, IndexPointer(self.number, started.answers, started.inputs, *sizes, *times)
        )
