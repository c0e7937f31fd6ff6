"""The questions that follow a rank, which need only Redis, and the seed sets, which need Kafka."""

from typing import Annotated

from litestar import Response, delete, get, post, put
from litestar.openapi import ResponseSpec
from litestar.params import Parameter
from msgspec import Meta, Struct

from liverank.events import Name
from liverank.level_names import Level
from liverank.survey.layout import MAX_MOVERS
from liverank.survey.plan import MAX_SEEDS, SET_NAME, SetSeeds, seed_set
from serving.answers import WhatIf
from serving.bodies import body_of
from serving.routes.common import DEFAULT_WAIT_S, AnyRequest, Timeout, Wait, backend_of, preload
from serving.routes.ranks import Page
from serving.survey import moved, why
from serving.survey.index import LevelReader, level_reader
from serving.survey.plan import SeedSets, seed_sets

_MAX_EDITS = 100
_APPLIED = {200: ResponseSpec(SeedSets, generate_examples=False, description="Answers reflect the change.")}

MoversLimit = Annotated[int, Parameter(ge=1, le=MAX_MOVERS, description="Of gainers, and of losers.")]
SetName = Annotated[str, Parameter(pattern=f"^{SET_NAME}$")]


class TriedLink(Struct, forbid_unknown_fields=True):
    source: Name
    target: Name


class TriedLinks(Struct, forbid_unknown_fields=True):
    link: Annotated[list[TriedLink], Meta(max_length=_MAX_EDITS)] = []
    unlink: Annotated[list[TriedLink], Meta(max_length=_MAX_EDITS)] = []


class WeightedSeed(Struct, forbid_unknown_fields=True):
    page: Name
    weight: Annotated[float, Meta(ge=0)] = 1.0


class SeedList(Struct, forbid_unknown_fields=True):
    seeds: Annotated[list[Name | WeightedSeed], Meta(min_length=1, max_length=MAX_SEEDS)]


async def _reader(request: AnyRequest, level: Level) -> LevelReader:
    return await level_reader(backend_of(request).reader.store, level)


@get("/v1/why", summary="A page's position, its in-links by the rank that each brings, and its out-links")
async def explain(
    request: AnyRequest,
    page: Page,
    level: Level = "page",
    limit: Annotated[int, Parameter(ge=1, le=why.MAX_LIMIT)] = 10,
    offset: Annotated[int, Parameter(ge=0, le=2**32)] = 0,
) -> why.Why:
    return await why.why(await _reader(request, level), page, limit, offset)


@get("/v1/history", summary="A page's rank in each generation that is kept")
async def history(request: AnyRequest, page: Page, level: Level = "page") -> moved.PageHistory:
    return await moved.history(await _reader(request, level), page)


@get("/v1/movers", summary="The biggest gains and losses")
async def movers(
    request: AnyRequest,
    level: Level = "page",
    since: Annotated[int | None, Parameter(description="A generation; by default the one before the last.")] = None,
    limit: MoversLimit = 10,
) -> moved.Movers:
    return await moved.movers(await _reader(request, level), since, limit)


@post("/v1/what-if", summary="Who would gain and lose; changes nothing", status_code=200)
async def what_if(request: AnyRequest, level: Level = "page", limit: MoversLimit = 10) -> WhatIf:
    await preload("serving.survey.what_if")
    from serving.survey.what_if import try_edits

    tried = await body_of(request, TriedLinks, '{"link": [{"source": ..., "target": ...}], "unlink": [...]}')
    link, unlink = ([(str(each.source), str(each.target)) for each in links] for links in (tried.link, tried.unlink))
    async with backend_of(request).exporting:
        return await try_edits(await _reader(request, level), link, unlink, limit)


@get("/v1/seeds", summary="The named seed sets")
async def list_seed_sets(request: AnyRequest) -> SeedSets:
    return await seed_sets(backend_of(request))


@put("/v1/seeds/{name:str}", summary="Adds or replaces a seed set", status_code=202, responses=_APPLIED)
async def put_seed_set(
    request: AnyRequest, name: SetName, wait: Wait = False, timeout: Timeout = DEFAULT_WAIT_S
) -> Response[SeedSets]:
    seeds = (await body_of(request, SeedList, '{"seeds": [PAGE, {"page": PAGE, "weight": 2}]}')).seeds
    weighted = (seed if isinstance(seed, WeightedSeed) else WeightedSeed(seed) for seed in seeds)
    return await _change(request, seed_set(name, {str(seed.page): seed.weight for seed in weighted}), wait * timeout)


@delete("/v1/seeds/{name:str}", summary="Removes a seed set", status_code=202, responses=_APPLIED)
async def delete_seed_set(
    request: AnyRequest, name: SetName, wait: Wait = False, timeout: Timeout = DEFAULT_WAIT_S
) -> Response[SeedSets]:
    return await _change(request, SetSeeds(name, {}), wait * timeout)


async def _change(request: AnyRequest, change: SetSeeds, wait_s: float) -> Response[SeedSets]:
    sets = await seed_sets(backend_of(request), change, wait_s)
    return Response(sets, status_code=200 if sets.applied else 202)


HANDLERS = [explain, history, movers, what_if, list_seed_sets, put_seed_set, delete_seed_set]
