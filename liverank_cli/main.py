"""Assembles the `liverank` command."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated, Any

import typer

from liverank.errors import InputError, LiverankError
from liverank_cli.options import Commands, with_option_groups
from liverank_cli.output import printable
from liverank_cli.parsing import CrawlGroup, PairsCommand

# In the order of `--help`.
_MODULES = (
    *("files", "local", "questions", "survey", "survey_plan", "sketches", "suggest"),
    *("crawl", "pipelines", "upkeep", "processes"),
)
_GROUPS = {
    "seeds": "Named seed sets, for trust or topic ranks beside the plain ones.",
    "crawl": "Crawl from URLs, as in `crawl URL...`, or run a crawler worker.",
    "stream": "The speed layer.",
    "batch": "The batch layer.",
}
_EPILOG = "Each flag is also a variable: --some-flag is LIVERANK_SOME_FLAG."


def build_app(only: str | None = None) -> typer.Typer:
    """Typer builds every command that it knows, so a run that names one leaves out the others, and their imports."""
    commands: Commands = {}
    for listed in _listed_commands():
        if only in listed:
            return _assemble({only: listed[only]}, add_completion=False)
        commands |= listed
    return _assemble(commands, add_completion=True)


def _listed_commands() -> Iterator[Commands]:
    return (import_module(f"liverank_cli.commands.{name}").COMMANDS for name in _MODULES)


def _assemble(commands: Commands, add_completion: bool) -> typer.Typer:
    app = _group("PageRank that is always current.", add_completion=add_completion, callback=_common_flags)
    groups = {"": app}
    for full_name, function in commands.items():
        group, _, name = full_name.rpartition(" ")
        if group not in groups:
            groups[group] = _group(
                _GROUPS[group], short_help=_GROUPS[group], cls=CrawlGroup if group == "crawl" else None
            )
            app.add_typer(groups[group], name=group)
        summary = (function.__doc__ or "").partition("\n")[0]  # or the list of commands cuts it short
        kind = PairsCommand if name == "what-if" else None
        groups[group].command(name, short_help=summary, epilog=_EPILOG, cls=kind)(with_option_groups(function))
    return app


def _group(summary: str, **more: Any) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False, **more
    )


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("liverank", version("liverank"))
        raise typer.Exit


def _common_flags(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(50_000)  # the collector would keep searching the libraries, even at exit
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads spin as numpy loads, and get no work
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        build_app(*sys.argv[1:2])(prog_name="liverank", max_content_width=120)
    except (LiverankError, OSError) as error:
        lines = (printable(line) for line in str(error).split("\n"))
        print("liverank:", "\n".join(lines), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
