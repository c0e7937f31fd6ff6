"""Changes what surveys cover. This needs Kafka."""

from contextlib import suppress

from msgspec import Struct

from liverank.errors import UnavailableError
from liverank.kafka.runs import read_runs
from liverank.level_names import Level
from liverank.survey.plan import Plan, SetKeep, SetSeeds, open_plan
from serving.backend import Backend
from serving.missing import MissingError
from serving.survey.reader import last_survey
from serving.waiting import until


class SeedSet(Struct):
    name: str
    seeds: int
    found: dict[Level, int] | None  # how many of them the graph has; null until a survey has looked


class SeedSets(Struct):
    sets: list[SeedSet]
    applied: bool  # whether answers reflect them


async def change_plan(backend: Backend, change: SetSeeds | SetKeep | None, wait_s: float = 0) -> Plan:
    """Waits that long for the survey that follows, unless there is no generation to survey."""
    async with backend.kafka.graph() as graph:
        plan = await open_plan(graph)
        if isinstance(change, SetSeeds) and not change.seeds and change.name not in plan.seed_sets:
            raise MissingError(f"there is no seed set {change.name[:100]!r}")
        if change:
            await plan.change(change)
        has_base = wait_s and (await read_runs(graph)).finished

    async def applied() -> bool:
        return (await last_survey(backend.reader.store)).pointer.plan_offset >= plan.offset

    if has_base:
        await until(applied, wait_s)
    return plan


async def seed_sets(backend: Backend, change: SetSeeds | None = None, wait_s: float = 0) -> SeedSets:
    plan, rankings = await change_plan(backend, change, wait_s), None
    with suppress(UnavailableError):
        pointer = (await last_survey(backend.reader.store)).pointer
        rankings = pointer.rankings if pointer.plan_offset >= plan.offset else None

    def found(name: str) -> dict[Level, int] | None:
        return None if rankings is None else {each.level: each.seeds_found for each in rankings if each.seeds == name}

    sets = [SeedSet(name, len(seeds), found(name)) for name, seeds in sorted(plan.seed_sets.items())]
    return SeedSets(sets, rankings is not None)
