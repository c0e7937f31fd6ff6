"""Reading ranks. These need only Redis."""

import asyncio
from io import BytesIO
from typing import Annotated, Any, Literal

import msgspec
from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import Parameter

from liverank.events import Name
from liverank.level_names import Level
from liverank.limits import MAX_LOOKUP_PAGES, MAX_NAME_LENGTH
from serving import listing
from serving.answers import PageRank, Rank, Ranks, about, rank_answer
from serving.bodies import body_of
from serving.merge import Layer, View
from serving.rankings import Which
from serving.routes.common import AnyRequest, backend_of, preload

OneLayer = Annotated[Layer | None, Parameter(description="Answer from this layer's view alone.")]
SeedSet = Annotated[str | None, Parameter(min_length=1, max_length=64, description="Rank by this named seed set.")]
Page = Annotated[str, Parameter(min_length=1, max_length=MAX_NAME_LENGTH)]
Format = Literal["csv", "parquet"]

EXPORT_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


class Pages(msgspec.Struct, forbid_unknown_fields=True):
    pages: Annotated[list[Name], msgspec.Meta(max_length=MAX_LOOKUP_PAGES)]


async def _look_up(
    request: AnyRequest, pages: list[str], layer: Layer | None, which: Which
) -> tuple[View, list[PageRank]]:
    backend = backend_of(request)
    return await (
        backend.lookups.ranks(pages, layer) if which.is_plain else which.look_up(backend.reader, pages, layer)
    )


@get("/v1/rank", summary="The rank of one page", raises=[NotFoundException])
async def one_rank(
    request: AnyRequest,
    page: Page,
    layer: OneLayer = None,
    level: Level = "page",
    seeds: SeedSet = None,
) -> Rank:
    view, (found,) = await _look_up(request, [page], layer, Which(level, seeds))
    return rank_answer(view, found, level)


@post("/v1/rank", summary="The ranks of many pages, in the order asked", status_code=200)
async def many_ranks(
    request: AnyRequest, layer: OneLayer = None, level: Level = "page", seeds: SeedSet = None
) -> Ranks:
    pages = (await body_of(request, Pages, '{"pages": [...]}')).pages
    view, ranks = await _look_up(request, [str(page) for page in pages], layer, Which(level, seeds))
    return Ranks(ranks, **about(view))


@get("/v1/top", summary="The best pages")
async def top(
    request: AnyRequest,
    limit: Annotated[int, Parameter(ge=1)] = 10,
    offset: Annotated[int, Parameter(ge=0)] = 0,
    layer: OneLayer = None,
    level: Level = "page",
    seeds: SeedSet = None,
) -> Ranks:
    view, ranks = await listing.top(backend_of(request).reader, limit, offset, layer, Which(level, seeds))
    return Ranks(ranks, **about(view))


@get("/v1/export", summary="All pages, best first, with the bound in the Liverank-* headers", media_type="text/csv")
async def export(
    request: AnyRequest, layer: OneLayer = None, level: Level = "page", seeds: SeedSet = None, format: Format = "csv"
) -> Response[bytes]:
    await preload("liverank.files.ranks")
    from liverank.files.ranks import write_csv

    backend, content = backend_of(request), BytesIO()
    async with backend.exporting:
        view, table = await listing.export(backend.reader, layer, Which(level, seeds))
        write: Any = write_csv if format == "csv" else type(table).write_parquet
        await asyncio.to_thread(write, table, content)
    headers = {
        f"liverank-{name.replace('_', '-')}": str(value) for name, value in about(view).items() if value is not None
    }
    headers["content-disposition"] = f'attachment; filename="ranks.{format}"'
    return Response(content.getvalue(), media_type=EXPORT_MEDIA_TYPES[format], headers=headers)


HANDLERS = [one_rank, many_ranks, top, export]
