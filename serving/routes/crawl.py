"""The crawl, and what it knows of each page."""

from typing import Annotated

import msgspec
from litestar import get, patch, post
from litestar.exceptions import HTTPException, NotFoundException
from litestar.params import Parameter

from liverank.crawler.checking import check_request
from liverank.crawler.policy import Request, State
from liverank.errors import InputError
from liverank.json_shape import check_nesting
from liverank.limits import MAX_NAME_LENGTH, MAX_RECORD_BYTES
from liverank.names import canonical, host_of
from serving.bodies import text_of
from serving.crawl.answers import Crawl, CrawledPage
from serving.crawl.census import read_crawl, read_page
from serving.crawl.orders import change_crawl, read_plan, start_crawl
from serving.parameters import check_parameters
from serving.routes.common import AnyRequest, backend_of

_MAX_BODY_BYTES = 2 * MAX_RECORD_BYTES  # an order must fit one record


class StateChange(msgspec.Struct, forbid_unknown_fields=True):
    state: State


async def _check_body(request: AnyRequest) -> None:
    """The framework parses it next, and fails on what is refused here."""
    await check_parameters(request)
    if not (text := await text_of(request)):
        raise InputError("this request needs a body, in JSON")
    check_nesting(text)


@post(
    "/v1/crawl",
    summary="Starts a crawl, or adds seeds to the one under way",
    status_code=202,
    request_max_body_size=_MAX_BODY_BYTES,
    before_request=_check_body,
)
async def start(request: AnyRequest, data: Request) -> Crawl:
    # A web page can post a form to another origin unasked, but not JSON.
    if request.content_type[0] != "application/json":
        raise HTTPException("send the crawl's settings with a Content-Type of application/json", status_code=415)
    backend, checked = backend_of(request), check_request(msgspec.to_builtins(data))
    async with backend.kafka.graph() as graph:
        plan = await start_crawl(graph, checked)
    return await read_crawl(backend.reader.store, plan)


@patch(
    "/v1/crawl",
    summary="Pauses, resumes or stops the crawl",
    request_max_body_size=_MAX_BODY_BYTES,
    before_request=_check_body,
)
async def change(request: AnyRequest, data: StateChange) -> Crawl:
    backend = backend_of(request)
    async with backend.kafka.graph() as graph:
        plan = await change_crawl(graph, data.state)
    return await read_crawl(backend.reader.store, plan)


@get("/v1/crawl", summary="The crawl and its frontier", raises=[NotFoundException])
async def frontier(request: AnyRequest) -> Crawl:
    backend = backend_of(request)
    async with backend.kafka.graph() as graph:
        plan = await read_plan(graph)
    if plan is None or plan.number < 0:
        raise NotFoundException("this graph has had no crawl")
    return await read_crawl(backend.reader.store, plan)


@get("/v1/page", summary="What the crawl knows of one URL", raises=[NotFoundException])
async def page(
    request: AnyRequest, url: Annotated[str, Parameter(min_length=1, max_length=MAX_NAME_LENGTH)]
) -> CrawledPage:
    url = canonical(url)
    if not host_of(url) or not (found := await read_page(backend_of(request).reader.store, url)):
        raise NotFoundException(f"the crawl's frontier has no URL {url!r}")
    return found


HANDLERS = [start, change, frontier, page]
