"""Suggestions, and the rules that hide some of them."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from liverank_cli.options import Commands, Json, Servers, option
from liverank_cli.output import print_json, say, table

if TYPE_CHECKING:
    from liverank.settings import Settings
    from liverank.typeahead.rule_store import Change
    from serving.backend import Backend
    from serving.suggest.snapshot import Suggestion

Texts = Annotated[list[str], typer.Argument(help="Case and accents do not matter.", metavar="TEXT")]


def suggest(
    settings: Servers,
    typed: Annotated[str, typer.Argument(help="A space at its end closes the last word.", metavar="PREFIX")] = "",
    kind: Annotated[Literal["queries", "pages"], option("kind", "What to suggest.")] = "queries",
    limit: Annotated[int, option("limit", "How many to print.", min=1, max=100)] = 10,
    json: Json = False,
) -> None:
    """Show the completions of a prefix."""
    from liverank.typeahead.keys import typed_prefix
    from liverank_cli.running import with_backend
    from serving.suggest.snapshot import Suggestions
    from serving.suggest.suggester import Suggester

    async def ask(backend: "Backend") -> "list[Suggestion]":
        return await (await Suggester(backend, kind).snapshot()).suggest(typed_prefix(kind, typed), limit)

    found = with_backend(settings, ask)
    if json:
        print_json(Suggestions(found))
    else:
        rows = ((f"{each.weight:.6g}", "typo" if each.typo else "exact", each.text) for each in found)
        print(table(("weight", "match", "text"), rows))


def delete(settings: Servers, texts: Texts, json: Json = False) -> None:
    """Stop suggesting exactly these queries or pages."""
    from liverank.typeahead.rule_store import holding

    _change(settings, holding("delete", texts), json)


def block(settings: Servers, texts: Texts, json: Json = False) -> None:
    """Stop suggesting anything that has one of these words or phrases."""
    from liverank.typeahead.rule_store import holding

    _change(settings, holding("block", texts), json)


def restore(settings: Servers, texts: Texts, json: Json = False) -> None:
    """Lift deletions or blocks of suggestions."""
    from liverank.typeahead.rule_store import lifting

    _change(settings, lifting(texts), json)


def rules(settings: Servers, json: Json = False) -> None:
    """Show which suggestions are deleted and which words are blocked."""
    _change(settings, [], json)


def _change(settings: "Settings", changes: "list[Change]", json: bool) -> None:
    from liverank_cli.running import with_backend
    from serving.suggest.rules import change_rules

    hidden = with_backend(settings, lambda backend: change_rules(backend, changes))
    if json:
        print_json(hidden)
    elif changes:
        say(f"{len(hidden.deleted):,} deleted and {len(hidden.blocked):,} blocked in all")
    else:
        rows = [("deleted", text) for text in hidden.deleted] + [("blocked", text) for text in hidden.blocked]
        print(table(("rule", "text"), rows))


COMMANDS: Commands = {
    "suggest": suggest,
    "suggest-delete": delete,
    "suggest-block": block,
    "suggest-restore": restore,
    "suggest-rules": rules,
}
