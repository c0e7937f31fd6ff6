"""The commands that say what the batch layer works out beside the plain ranks."""

from typing import TYPE_CHECKING, Annotated

import typer

from liverank.settings import Settings
from liverank_cli.options import Commands, Json, Servers, Timeout, option
from liverank_cli.output import print_answer, print_json, say, table

if TYPE_CHECKING:
    from liverank.level_names import Level
    from liverank.survey.plan import SetSeeds

SetName = Annotated[str, typer.Argument(help="The set's name.")]
Wait = Annotated[bool, option("wait", "Return when answers reflect the change.")]


def add_seeds(
    name: SetName,
    settings: Servers,
    pages: Annotated[list[str] | None, typer.Argument(help="Pages, or bare hosts for the ranks of sites.")] = None,
    # Not --seeds, whose variable names the graph's own.
    file: Annotated[str | None, option("file", "A file of seeds: page,weight.", metavar="FILE")] = None,
    wait: Wait = False,
    timeout: Timeout = 3600,
    json: Json = False,
) -> None:
    """Rank from these seeds too, under a name. A set of the same name is replaced."""
    from liverank.definition import gather_seeds
    from liverank.survey.plan import seed_set

    _show(settings, seed_set(name, gather_seeds(pages or (), file)), wait * timeout, json)


def remove_seeds(
    name: SetName, settings: Servers, wait: Wait = False, timeout: Timeout = 3600, json: Json = False
) -> None:
    """Stop ranking from a set."""
    from liverank.survey.plan import SetSeeds

    _show(settings, SetSeeds(name, {}), wait * timeout, json)


def list_seeds(settings: Servers, json: Json = False) -> None:
    """Show the sets, and how many of their seeds the graph has."""
    _show(settings, None, 0, json)


def keep(
    settings: Servers,
    history: Annotated[int | None, option("history", "Generations of ranks; 0 for none.", metavar="N")] = None,
    links: Annotated[int | None, option("links", "Links into and out of each page; 0 for none.", metavar="N")] = None,
    sites: Annotated[bool | None, option("sites/--no-sites", "Whether hosts and domains are ranked.")] = None,
    wait: Wait = False,
    timeout: Timeout = 3600,
    json: Json = False,
) -> None:
    """Show or change how much is kept for `why`, `history`, `movers` and --level. It is stored with the graph."""
    from liverank.survey.plan import SetKeep
    from liverank_cli.running import with_backend
    from serving.survey.plan import change_plan

    change = SetKeep(history, links, sites)
    kept = with_backend(
        settings, lambda backend: change_plan(backend, change if change != SetKeep() else None, wait * timeout)
    ).keep
    print_answer(
        json,
        kept,
        table(("history", "links", "sites"), [(str(kept.history), str(kept.links), "yes" if kept.sites else "no")]),
    )


def _show(settings: Settings, change: "SetSeeds | None", wait_s: float, json: bool) -> None:
    from liverank_cli.running import with_backend
    from serving.survey.plan import seed_sets

    found = with_backend(settings, lambda backend: seed_sets(backend, change, wait_s))
    if not found.applied:
        say("Answers do not reflect this yet. They will once a batch worker has surveyed a generation.")
    if json:
        return print_json(found)
    levels: tuple[Level, ...] = ("page", "host", "domain")
    rows = (
        (f"{each.seeds:,}", *("-" if each.found is None else f"{each.found.get(n, 0):,}" for n in levels), each.name)
        for each in found.sets
    )
    print(table(("seeds", *(f"{level}s found" for level in levels), "name"), rows))


COMMANDS: Commands = {"seeds add": add_seeds, "seeds list": list_seeds, "seeds remove": remove_seeds, "keep": keep}
