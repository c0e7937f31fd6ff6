"""One worker's part in one attempt at a survey.

The order of its commits: the tables and then the histories, by every worker; then, by the owner of partition 0, the
pointer. Whatever is cut short is simply done again.
"""

from collections.abc import Mapping
from typing import NamedTuple

from batch.survey.crew import Borders, Crew, Part, Parts
from batch.survey.pages import PageIndex
from batch.survey.ranks import ranked, seeds_in
from batch.survey.sites import bare_hosts, site_graph
from batch.survey.tables import Tables, switch
from liverank.codec import Decoder, encode
from liverank.graph.model import Model
from liverank.graph.name_table import NameTable
from liverank.graph.shard import Shard
from liverank.hosts import hosts_of
from liverank.kafka.bases import read_base
from liverank.kafka.graphs import KafkaGraph
from liverank.kafka.runs import Finished
from liverank.kafka.snapshots import read_snapshots, write_snapshot
from liverank.level_names import Level, seeds_at
from liverank.survey.history import History, no_history
from liverank.survey.layout import Generation, LevelIndex, Ranking, SurveyPointer, ranks_field
from liverank.survey.plan import Plan
from liverank.survey.topics import SurveyTopics
from liverank.view.layout import Summary
from liverank.view.rank_packer import RankPacker
from liverank.view.store import Store

_decode_histories = Decoder[dict[Level, History]](dict[Level, History])


class _Ranked(NamedTuple):
    shard: Shard
    clock_ms: int


class Survey:
    def __init__(
        self, graph: KafkaGraph, store: Store, crew: Crew, attempt: int, base: Finished, plan_offset: int
    ) -> None:
        self._graph, self._store, self._crew, self._attempt = graph, store, crew, attempt
        self._base, self._plan_offset = base, plan_offset
        self._model, self._partitions = graph.definition.model, graph.definition.partitions
        self._plan, self._tables = Plan(graph), Tables(store, crew, attempt)
        self._as_of_ms = 0
        self._rankings: list[Ranking] = []
        self._indexes: dict[Level, LevelIndex] = {}
        self._histories: dict[int, dict[Level, History]] = {number: {} for number in crew.shuffle.numbers}

    async def run(self) -> None:
        keep = (await self._plan.read(self._plan_offset)).keep
        if keep.history or keep.links or keep.sites or self._plan.seed_sets:
            await self._survey(await self._load())
        await self._save_histories()
        field_counts = await self._tables.close()
        if 0 in self._crew.shuffle.numbers:
            await switch(self._store, self._pointer(field_counts))

    async def _survey(self, parts: Parts) -> None:
        keep, crew = self._plan.keep, self._crew
        await self._rank_seed_sets("page", parts)
        hosts = await crew.each(lambda n: hosts_of(parts[n].names.all())) if keep.sites else {}
        has_sites = keep.sites and any(await crew.share(bool, lambda n: any(hosts[n].values)))
        if not (has_sites or keep.history or keep.links):
            return
        pages = await Borders.of(crew, parts)
        parts = pages.parts  # lets go of the ids
        if keep.history or keep.links:
            await self._index("page", pages, self._model.seeds, self._base.error_bound)
        if has_sites:
            # Domains follow from hosts as they would from pages, and there are far fewer of those.
            sites = await self._survey_sites("host", await site_graph("host", pages, hosts))
            await self._survey_sites(
                "domain", await site_graph("domain", sites, await crew.each(lambda n: bare_hosts(sites.parts[n])))
            )

    async def _survey_sites(self, level: Level, parts: Parts) -> Borders:
        crew, seeds = self._crew, seeds_at(level, self._model.seeds)
        if not (shard := await self._rank(level, "", seeds, parts)):
            return await Borders.of(crew, parts)
        with_ranks = await crew.each(lambda n: Part.of(shard.save(n), parts[n].names, n, self._partitions))
        sites = await Borders.of(crew, with_ranks)
        await self._index(level, sites, seeds, self._rankings[-1].error_bound)
        await self._rank_seed_sets(level, parts)
        return sites

    async def _load(self) -> Parts:
        graph, crew, parts, clocks = self._graph, self._crew, {}, {}
        async for number, saved in read_base(graph, self._base, crew.shuffle.numbers):
            names, clocks[number] = NameTable(), saved.clock_ms
            await crew.priority.step(names.add, saved.names)
            parts[number] = await crew.priority.step(Part.of, saved.shard, names, number, self._partitions)
        self._as_of_ms = max(await crew.shuffle.share(int, clocks))
        if self._plan.keep.history:
            topic = SurveyTopics(graph).history
            stored = await read_snapshots(graph.kafka, topic, self._partitions, crew.shuffle.numbers)
            self._histories = await crew.each(lambda n: _decode_histories(stored.pop(n)) if n in stored else {})
        return parts

    async def _index(self, level: Level, borders: Borders, seeds: Mapping[str, float], bound: float) -> None:
        histories = {number: levels.pop(level, no_history()) for number, levels in self._histories.items()}
        generation = Generation(self._base.generation, self._as_of_ms, 0.0, bound)
        index = PageIndex(level, borders, self._plan.keep, seeds, histories)
        self._indexes[level] = await index.write(self._tables, generation)
        for number, history in histories.items():
            self._histories[number][level] = history

    async def _save_histories(self) -> None:
        kept = self._indexes if self._plan.keep.history else ()
        for number, levels in self._histories.items():
            snapshot = await self._crew.priority.step(encode, {level: levels[level] for level in kept})
            await write_snapshot(self._graph.kafka, SurveyTopics(self._graph).history, number, snapshot)

    async def _rank_seed_sets(self, level: Level, parts: Parts) -> None:
        for name, seeds in self._plan.seed_sets.items():
            await self._rank(level, name, await self._crew.priority.step(seeds_at, level, seeds), parts)

    async def _rank(self, level: Level, name: str, seeds: Mapping[str, float], parts: Parts) -> Shard | None:
        """Seeds that are not in the graph count for nothing. If none is, there are no ranks."""
        crew, found = self._crew, await seeds_in(self._crew, parts, seeds) if seeds else {}
        if seeds and not any(found.values()):
            return None
        shard, bound = await ranked(crew, parts, Model(self._model.damping, found))
        tables, _ = await crew.priority.step(lambda: RankPacker(_Ranked(shard, self._as_of_ms)).pack_changes(True))
        packed = dict(zip(shard.held, tables, strict=True))
        await self._tables.write(
            lambda n: {ranks_field(level, name, f): value for f, value in packed[n].fields.items()}
        )
        summaries = {number: table.summary for number, table in packed.items()}
        everyone = await crew.shuffle.share(Summary, summaries)
        self._rankings.append(Ranking(level, name, len(found), bound, everyone))
        return shard

    def _pointer(self, field_counts: list[int]) -> SurveyPointer:
        base, plan = self._base, self._plan
        return SurveyPointer(
            self._store.instance,
            self._attempt,
            base.attempt,
            self._plan_offset,
            base.started.answers,
            base.generation,
            base.started.cut,
            self._model.damping,
            0.0 if self._model.seeds else 1.0,
            plan.keep,
            list(plan.seed_sets),
            self._rankings,
            self._indexes,
            field_counts,
        )
