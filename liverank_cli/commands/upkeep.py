"""The commands that keep a graph's storage in order, and move it."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from liverank_cli.options import Commands, Json, Servers, Timeout, option
from liverank_cli.output import print_json

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup; - is standard input or output.")]


def trim(settings: Servers, json: Json = False) -> None:
    """Delete the part of the log that the newest batch run has folded into its base."""
    from liverank_cli.backup.commands import trim_graph

    trimmed = trim_graph(settings)
    if json:
        print_json(trimmed)
    else:
        print(
            f"Deleted {trimmed.deleted:,} records of the log, which the base of generation {trimmed.generation} holds. "
            f"{trimmed.kept:,} newer ones stay."
        )


def backup(file: File, settings: Servers) -> None:
    """Write the graph, with its sketches, suggestions and crawl, to one file."""
    from liverank_cli.backup.commands import back_up

    back_up(settings, file)


def restore(
    file: File,
    settings: Servers,
    partitions: Annotated[int | None, option("partitions", "Of the new graph.", show_default="the backup's")] = None,
    event_partitions: Annotated[
        int | None, option("event-partitions", "Of its events topic.", show_default="the backup's")
    ] = None,
    timeout: Timeout = 3600,
) -> None:
    """Fill a new or empty graph from a backup, and wait for any running workers to serve it."""
    from liverank_cli.backup.commands import restore_from

    restore_from(replace(settings, partitions=partitions, event_partitions=event_partitions), file, timeout)


COMMANDS: Commands = {"trim": trim, "backup": backup, "restore": restore}
