"""The commands for the questions that follow a rank."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from liverank.settings import Settings
from liverank_cli.options import Commands, Json, Limit, Servers, option
from liverank_cli.output import moves_table, print_json, rank_text, say, table
from liverank_cli.rankings import Level

if TYPE_CHECKING:
    from serving.answers import Answer
    from serving.backend import Backend
    from serving.survey.index import LevelReader
    from serving.survey.why import Neighbour

Result = TypeVar("Result")

Page = Annotated[str, typer.Argument(help="A page; with --level, a host or a URL on it.")]


def why(
    page: Page,
    settings: Servers,
    level: Level = "page",
    limit: Limit = 10,
    offset: Annotated[int, option("offset", "How many links to pass over first.", min=0)] = 0,
    json: Json = False,
) -> None:
    """Show a page's position, its in-links by the rank that each brings, and its out-links."""
    from serving.survey.why import why

    found = _ask(settings, level, lambda reader: why(reader, page, limit, offset))
    if json:
        return print_json(found)
    parts = f"{found.from_links:.6g} from links and {found.from_restarts:.6g} from restarts"
    print(table((), [(level, found.page), ("position", f"{found.position:,} of {found.pages:,}")]))
    print(f"rank      {found.rank:.6g}: {parts}")
    print(f"\nIn-links: {found.in_count:,}", _links_table("brings", "from", found.in_links), sep="\n")
    print(f"\nOut-links: {found.out_count:,}", _links_table("passes", "to", found.out_links), sep="\n")
    _say_about(found)


def history(page: Page, settings: Servers, level: Level = "page", json: Json = False) -> None:
    """Show a page's rank in each generation that is kept."""
    from serving.survey.moved import history

    found = _ask(settings, level, lambda reader: history(reader, page))
    if json:
        return print_json(found)
    rows = ((str(past.generation), past.as_of or "-", rank_text(past.rank)) for past in found.history)
    print(table(("generation", "as of", "rank"), rows))


def movers(
    settings: Servers,
    level: Level = "page",
    since: Annotated[int | None, option("since", "A generation.", show_default="the one before the last")] = None,
    limit: Limit = 10,
    json: Json = False,
) -> None:
    """Show the biggest gains and losses between batch generations."""
    from serving.survey.moved import movers

    found = _ask(settings, level, lambda reader: movers(reader, since, limit))
    if json:
        return print_json(found)
    print(moves_table(level, found.gainers, found.losers))
    _say_about(found, "with none kept before it" if found.since is None else f"against generation {found.since}")


def _ask(settings: Settings, level: Level, question: "Callable[[LevelReader], Awaitable[Result]]") -> Result:
    from liverank_cli.running import with_backend
    from serving.survey.index import level_reader

    async def ask(backend: "Backend") -> Result:
        return await question(await level_reader(backend.reader.store, level))

    return with_backend(settings, ask)


def _links_table(carries: str, end: str, links: "list[Neighbour]") -> str:
    rows = (
        (rank_text(link.carries), f"{link.weight:g}" + " nofollow" * link.nofollow, f"{link.position:,}", link.page)
        for link in links
    )
    return table((carries, "weight", "position", end), rows)


def _say_about(found: "Answer", *more: str) -> None:
    say(", ".join([f"Generation {found.generation}", *more, f"error at most {found.error_bound:.1e}"]))


COMMANDS: Commands = {"why": why, "history": history, "movers": movers}
