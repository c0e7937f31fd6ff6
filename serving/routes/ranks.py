"""Reading ranks. These need only Redis."""

import asyncio
from io import BytesIO
from typing import Annotated, Any, Literal

import msgspec
from litestar import Response, get, post
from litestar.exceptions import NotFoundException
from litestar.params import Parameter

from liverank.errors import InputError
from liverank.events import Name
from liverank.limits import MAX_LOOKUP_PAGES, MAX_NAME_LENGTH
from serving import listing
from serving.answers import Rank, Ranks, about
from serving.merge import Layer
from serving.routes.common import AnyRequest, backend_of

OneLayer = Annotated[Layer | None, Parameter(description="Answer from this layer's view alone.")]
Level = Literal["page"]
Format = Literal["csv", "parquet"]

_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


class Pages(msgspec.Struct, forbid_unknown_fields=True):
    pages: Annotated[list[Name], msgspec.Meta(max_length=MAX_LOOKUP_PAGES)]


@get("/v1/rank", summary="The rank of one page", raises=[NotFoundException])
async def one_rank(
    request: AnyRequest,
    page: Annotated[str, Parameter(min_length=1, max_length=MAX_NAME_LENGTH)],
    layer: OneLayer = None,
    level: Level = "page",
) -> Rank:
    view, (found,) = await backend_of(request).lookups.ranks([page], layer)
    if found.rank is None or found.score is None:
        raise NotFoundException(f"the graph has no page {found.page!r}")
    return Rank(found.page, found.rank, found.score, **about(view))


@post("/v1/rank", summary="The ranks of many pages, in the order asked", status_code=200)
async def many_ranks(request: AnyRequest, layer: OneLayer = None, level: Level = "page") -> Ranks:
    try:
        pages = msgspec.json.decode(await request.body(), type=Pages).pages
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f'the body must be {{"pages": [...]}}: {error}') from None
    view, ranks = await backend_of(request).lookups.ranks([str(page) for page in pages], layer)
    return Ranks(ranks, **about(view))


@get("/v1/top", summary="The best pages")
async def top(
    request: AnyRequest,
    limit: Annotated[int, Parameter(ge=1)] = 10,
    offset: Annotated[int, Parameter(ge=0)] = 0,
    layer: OneLayer = None,
    level: Level = "page",
) -> Ranks:
    view, ranks = await listing.top(backend_of(request).reader, limit, offset, layer)
    return Ranks(ranks, **about(view))


@get("/v1/export", summary="All pages, best first, with the bound in the Liverank-* headers", media_type="text/csv")
async def export(
    request: AnyRequest, layer: OneLayer = None, level: Level = "page", format: Format = "csv"
) -> Response[bytes]:
    from liverank.files.ranks import write_csv  # polars is slow to import, and only exports need it

    backend, content = backend_of(request), BytesIO()
    async with backend.exporting:
        view, table = await listing.export(backend.reader, layer)
        write: Any = write_csv if format == "csv" else type(table).write_parquet
        await asyncio.to_thread(write, table, content)
    headers = {
        f"liverank-{name.replace('_', '-')}": str(value) for name, value in about(view).items() if value is not None
    }
    headers["content-disposition"] = f'attachment; filename="ranks.{format}"'
    return Response(content.getvalue(), media_type=_MEDIA_TYPES[format], headers=headers)


HANDLERS = [one_rank, many_ranks, top, export]
