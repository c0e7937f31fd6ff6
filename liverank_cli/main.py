"""Assembles the `liverank` command."""

import os
import sys

import typer

from liverank.errors import InputError, LiverankError
from liverank_cli.commands import files, local, processes, questions
from liverank_cli.options import with_option_groups
from liverank_cli.output import printable


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )


app = _group("PageRank that is always current.")
stream = _group("The speed layer.")
batch = _group("The batch layer.")

for group, name, function in (
    (app, "rank", files.rank),
    (app, "up", local.up),
    (app, "demo", local.demo),
    (app, "init", processes.init),
    (app, "ingest", files.ingest),
    (app, "status", questions.status),
    (app, "top", questions.top),
    (app, "export", questions.export),
    (app, "dead-letters", questions.dead_letters),
    (app, "serve", processes.serve),
    (app, "compile", processes.compile_kernels),
    (stream, "worker", processes.stream_worker),
    (batch, "worker", processes.batch_worker),
    (batch, "run", questions.batch_run),
):
    group.command(name)(with_option_groups(function))
app.add_typer(stream, name="stream")
app.add_typer(batch, name="batch")


def main() -> None:
    try:
        app(prog_name="liverank")
    except LiverankError as error:
        lines = (printable(line) for line in str(error).split("\n"))
        print("liverank:", "\n".join(lines), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except BrokenPipeError:  # as after `| head`
        os._exit(0)
