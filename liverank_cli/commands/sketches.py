"""The commands that read the sketches."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from liverank.settings import Settings
from liverank_cli.options import Commands, Json, Limit, Servers, option
from liverank_cli.output import print_json, say, table

if TYPE_CHECKING:
    from serving.backend import Backend
    from serving.sketches.answers import Estimate, Group, Trends
    from serving.sketches.tables import Tables

Answer = TypeVar("Answer")

Window = Annotated[str | None, option("window", "Such as 90s, 15m, 1h or 7d.", show_default="all that is kept")]
Until = Annotated[str | None, option("until", "When the window ends: ISO 8601 or Unix time.", show_default="now")]
Date = Annotated[str | None, option("date", "A day in UTC, such as 2027-01-02.")]
# LIVERANK_HOST is the address that the API listens on, and must not filter an answer unasked.
OnHost = Annotated[str | None, typer.Option("--host", help="Only this host.", envvar="LIVERANK_ON_HOST")]


def visitors(
    settings: Servers,
    window: Window = None,
    until: Until = None,
    date: Date = None,
    page: Annotated[str | None, option("page", "Only this page.")] = None,
    host: OnHost = None,
    segment: Annotated[str | None, option("segment", "Only this segment.")] = None,
    ip: Annotated[str | None, option("ip", "Only this address.")] = None,
    by: Annotated[Literal["date", "hour", "segment", "host", "ip"] | None, option("by", "Group by this.")] = None,
    limit: Annotated[int, option("limit", "How many segments, hosts or addresses to print.", min=1, max=10_000)] = 100,
    json: Json = False,
) -> None:
    """Count unique visitors."""
    from serving.sketches.answers import GroupedEstimate
    from serving.sketches.periods import span_of
    from serving.sketches.visitors import Filters, visitors

    filters, span = Filters(page, host, segment, ip), span_of(window, until, date)
    found = _ask(settings, lambda tables: visitors(tables, filters, span, by, limit))
    if json:
        print_json(found)
    elif isinstance(found, GroupedEstimate):
        rows = [(*_cells(group), group.group) for group in found.groups]
        _show(("visitors", "standard error", str(by)), [*rows, (*_cells(found), "(all)")], found.limits)
        if found.more_groups:
            say("There are more groups: raise --limit to see them.")
    else:
        _show(("visitors", "standard error"), [_cells(found)], found.limits)


def distinct(
    settings: Servers,
    of: Annotated[Literal["pages", "linking-hosts"], option("of", "What to count.")] = "pages",
    host: OnHost = None,
    json: Json = False,
) -> None:
    """Count the pages ever seen, or the hosts that have linked to another."""
    from serving.sketches.pages import distinct

    found = _ask(settings, lambda tables: distinct(tables, of, host))
    if json:
        print_json(found)
    else:
        _show((of, "standard error"), [_cells(found)], found.limits)


def trending(
    settings: Servers,
    by: Annotated[Literal["visits", "links", "searches", "visitors"], option("by", "What to count.")] = "visits",
    window: Window = None,
    until: Until = None,
    date: Date = None,
    limit: Limit = 10,
    json: Json = False,
) -> None:
    """Show the pages most visited or linked, the top searches, or the most active visitors."""
    from liverank_cli.running import with_backend
    from serving.sketches.periods import span_of
    from serving.sketches.tables import Tables
    from serving.sketches.trending import trending
    from serving.suggest.suggester import Suggester

    span = span_of(window, until, date)

    async def ask(backend: "Backend") -> "Trends":
        hidden = (await Suggester(backend, "queries").snapshot()).hidden if by == "searches" else None
        return await trending(Tables(backend.reader.store), by, span, limit, hidden)

    found = with_backend(settings, ask)
    if json:
        print_json(found)
    else:
        rows = [(str(place), f"{it.count:,}", f"{it.error:,}", it.item) for place, it in enumerate(found.items, 1)]
        subject = {"searches": "query", "visitors": "visitor"}.get(by, "page")
        _show(("#", "count", "error", subject), rows, found.limits)


def seen(settings: Servers, page: Annotated[str, typer.Argument(help="A page's name.")], json: Json = False) -> None:
    """Tell whether any event has named a page."""
    from serving.sketches.pages import seen

    found = _ask(settings, lambda tables: seen(tables, page))
    if json:
        print_json(found)
    else:
        row = "yes" if found.seen else "no", f"{found.false_positive_rate:.1%}", found.page
        _show(("seen", "false positive rate", "page"), [row], [])


def _ask(settings: Settings, question: "Callable[[Tables], Awaitable[Answer]]") -> Answer:
    from liverank_cli.running import with_backend
    from serving.sketches.tables import Tables

    return with_backend(settings, lambda backend: question(Tables(backend.reader.store)))


def _cells(counted: "Estimate | Group") -> tuple[str, str]:
    return f"{counted.estimate:,}", f"{counted.standard_error:.2%}"


def _show(header: Sequence[str], rows: Sequence[Sequence[str]], limits: list[str]) -> None:
    print(table(header, rows))
    for limit in limits:
        say(f"Note: {limit}.")


COMMANDS: Commands = {"visitors": visitors, "distinct": distinct, "trending": trending, "seen": seen}
