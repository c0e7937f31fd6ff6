"""Assembles the `liverank` command."""

import atexit
import gc
import sys
from typing import Any

import typer

from liverank.errors import InputError, LiverankError
from liverank_cli.commands import (
    crawl,
    files,
    local,
    pipelines,
    processes,
    questions,
    sketches,
    suggest,
    survey,
    survey_plan,
    upkeep,
)
from liverank_cli.options import with_option_groups
from liverank_cli.output import printable


def _group(summary: str, **more: Any) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        **more,
    )


app = _group("PageRank that is always current.")
groups = {
    "": app,
    "stream": _group("The speed layer."),
    "batch": _group("The batch layer."),
    "seeds": _group("Named seed sets, for trust or topic ranks beside the plain ones."),
    "crawl": _group("Crawl from URLs, as in `crawl URL...`, or run a crawler worker.", cls=crawl.CrawlGroup),
}

for module in (files, local, questions, survey, survey_plan, sketches, suggest, crawl, pipelines, upkeep, processes):
    for full_name, function in module.COMMANDS.items():
        group, _, name = full_name.rpartition(" ")
        groups[group].command(name, cls=survey.PairsCommand if name == "what-if" else None)(
            with_option_groups(function)
        )
for name in ("seeds", "crawl", "stream", "batch"):
    app.add_typer(groups[name], name=name)


def _start_quickly() -> None:
    """Typer builds every command that it knows, and the collector keeps searching the libraries, even at exit."""
    if named := [command for command in app.registered_commands if [command.name] == sys.argv[1:2]]:
        app.registered_commands, app.registered_groups = named, []
        app.callback()(lambda: None)  # so that it stays a group
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main() -> None:
    _start_quickly()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="liverank")
    except (LiverankError, OSError) as error:
        lines = (printable(line) for line in str(error).split("\n"))
        print("liverank:", "\n".join(lines), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
