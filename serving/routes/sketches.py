"""Reading the sketches. These need only Redis, unless it has lost the rules that hide some searches."""

from typing import Annotated

from litestar import get
from litestar.params import Parameter

from liverank.limits import MAX_LABEL_LENGTH, MAX_NAME_LENGTH
from serving.routes.common import AnyRequest, backend_of
from serving.sketches import pages
from serving.sketches.answers import Estimate, GroupedEstimate, Seen, Trends
from serving.sketches.periods import span_of
from serving.sketches.tables import Tables, tables_of
from serving.sketches.trending import MAX_ITEMS, Subject, trending
from serving.sketches.visitors import MAX_GROUPS, Filters, Grouping, visitors
from serving.suggest.replies import suggesters_of

Page = Annotated[str | None, Parameter(min_length=1, max_length=MAX_NAME_LENGTH)]
Label = Annotated[str | None, Parameter(min_length=1, max_length=MAX_LABEL_LENGTH)]
Window = Annotated[str | None, Parameter(description="Such as 90s, 15m, 1h or 7d. Without it, all that is kept.")]
Until = Annotated[str | None, Parameter(description="When the window ends, if not now: ISO 8601 or Unix time.")]
Date = Annotated[str | None, Parameter(description="A day in UTC, such as 2027-01-02.")]


def _tables(request: AnyRequest) -> Tables:
    return tables_of(backend_of(request).reader.store)


@get("/v1/visitors", summary="Unique visitors, with any filters, perhaps in groups")
async def get_visitors(
    request: AnyRequest,
    window: Window = None,
    until: Until = None,
    date: Date = None,
    page: Page = None,
    host: Label = None,
    segment: Label = None,
    ip: Label = None,
    by: Grouping | None = None,
    limit: Annotated[int, Parameter(ge=1, le=MAX_GROUPS, description="Of segments, hosts or addresses.")] = 1000,
) -> Estimate | GroupedEstimate:
    return await visitors(_tables(request), Filters(page, host, segment, ip), span_of(window, until, date), by, limit)


@get("/v1/distinct", summary="How many pages, or hosts that link to another, there have been")
async def get_distinct(request: AnyRequest, of: pages.Counted = "pages", host: Label = None) -> Estimate:
    return await pages.distinct(_tables(request), of, host)


@get("/v1/trending", summary="The pages most visited or linked, the top searches, or the most active visitors")
async def get_trending(
    request: AnyRequest,
    by: Subject = "visits",
    window: Window = None,
    until: Until = None,
    date: Date = None,
    limit: Annotated[int, Parameter(ge=1, le=MAX_ITEMS)] = 10,
) -> Trends:
    span = span_of(window, until, date)
    hidden = (await suggesters_of(request.app)["queries"].snapshot()).hidden if by == "searches" else None
    return await trending(_tables(request), by, span, limit, hidden)


@get("/v1/seen", summary="Whether any event has named a page")
async def get_seen(
    request: AnyRequest, page: Annotated[str, Parameter(min_length=1, max_length=MAX_NAME_LENGTH)]
) -> Seen:
    return await pages.seen(_tables(request), page)


HANDLERS = [get_visitors, get_distinct, get_trending, get_seen]
