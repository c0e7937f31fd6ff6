"""The commands for the questions that follow a rank."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand

from liverank.errors import InputError
from liverank.graph.model import BATCH_TOLERANCE, DEFAULT_DAMPING, Model
from liverank.settings import Settings
from liverank_cli.commands.files import Files, Reading
from liverank_cli.options import Commands, Damping, Json, Limit, Seed, Seeds, Servers, option
from liverank_cli.output import print_json, say, table
from liverank_cli.rankings import Level

if TYPE_CHECKING:
    from liverank.moves import Move
    from serving.answers import Answer
    from serving.backend import Backend
    from serving.survey.index import LevelReader
    from serving.survey.why import Neighbour

Result = TypeVar("Result")

Page = Annotated[str, typer.Argument(help="A page; with --level, a host or a URL on it.")]
Link = Annotated[list[str] | None, option("link", "A link to add. Repeat it for more.", metavar="SOURCE TARGET")]
Unlink = Annotated[list[str] | None, option("unlink", "A link to remove. Repeat it for more.", metavar="SOURCE TARGET")]


class PairsCommand(TyperCommand):
    """Typer has no lists of pairs, so `--link A B` reaches it as `--link A --link B`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = []
        while args and args[0] != "--":
            word, *args = args
            if word in ("--link", "--unlink"):
                if len(args) < 2 or any(name.startswith("--") for name in args[:2]):
                    raise InputError(f"{word} takes a source and a target")
                source, target, *args = args
                words += [word, source, word, target]
            else:
                words.append(word)
        return super().parse_args(ctx, words + args)


def _pairs(flag: str, names: list[str] | None) -> list[tuple[str, str]]:
    if names and len(names) % 2:
        raise InputError(f"{flag} takes a source and a target")
    return list(zip(names[::2], names[1::2], strict=True)) if names else []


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
    rows = ((str(past.generation), past.as_of or "-", _rank(past.rank)) for past in found.history)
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
    print(_moves_table(level, found.gainers, found.losers))
    _say_about(found, "with none kept before it" if found.since is None else f"against generation {found.since}")


def what_if(
    files: Files,
    reading: Reading,
    link: Link = None,
    unlink: Unlink = None,
    limit: Limit = 10,
    json: Json = False,
    damping: Damping = None,
    tolerance: Annotated[float, option("tolerance", "The most total (L1) error to accept.")] = BATCH_TOLERANCE,
    seed: Seed = None,
    seeds: Seeds = None,
) -> None:
    """Show who would gain and lose if links were added to files or removed, with no servers."""
    from liverank.definition import gather_seeds
    from liverank.edits import Edits
    from liverank.files.inputs import Inputs
    from liverank.level_names import seeds_at
    from liverank.what_if import what_if
    from liverank_cli.compiling import announce_compiling

    announce_compiling()
    level, inputs = reading.level, Inputs(files, reading)
    edits = Edits.at(level, _pairs("--link", link), _pairs("--unlink", unlink))
    model = Model(DEFAULT_DAMPING if damping is None else damping, seeds_at(level, gather_seeds(seed or (), seeds)))
    found = what_if(inputs.links(), model, tolerance, edits, limit)
    for account in inputs.accounts:
        say(account)
    for name in found.new_pages:
        say(f"The files have no {level} {name!r}, so it is new.")
    changed = f"links added: {found.new_links:,} of {len(edits.link):,}; removed: {len(edits.unlink):,}"
    say(f"{found.pages:,} {level}s; {changed}; error at most {found.error_bound:.1e}")
    if json:
        return print_json(found)
    print(_moves_table(level, found.gainers, found.losers))


def _ask(settings: Settings, level: Level, question: "Callable[[LevelReader], Awaitable[Result]]") -> Result:
    from liverank_cli.running import with_backend
    from serving.survey.index import level_reader

    async def ask(backend: "Backend") -> Result:
        return await question(await level_reader(backend.reader.store, level))

    return with_backend(settings, ask)


def _rank(rank: float | None) -> str:
    return "-" if rank is None else f"{rank:.6g}"


def _links_table(carries: str, end: str, links: "list[Neighbour]") -> str:
    rows = (
        (_rank(link.carries), f"{link.weight:g}" + " nofollow" * link.nofollow, f"{link.position:,}", link.page)
        for link in links
    )
    return table((carries, "weight", "position", end), rows)


def _moves_table(level: str, gainers: "list[Move]", losers: "list[Move]") -> str:
    def row(move: "Move") -> tuple[str, ...]:
        share = f"{100 * move.change / move.before:+.4g}%" if move.before else "new" if move.before is None else "-"
        return f"{move.change:+.3g}", share, _rank(move.before), _rank(move.after), move.page

    return table(("change", "by", "before", "after", level), map(row, gainers + losers))


def _say_about(found: "Answer", *more: str) -> None:
    say(", ".join([f"Generation {found.generation}", *more, f"error at most {found.error_bound:.1e}"]))


COMMANDS: Commands = {"why": why, "history": history, "movers": movers, "what-if": what_if}
