"""The commands that check a deployment, keep a graph's storage in order, and move it."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from liverank.wording import counted
from liverank_cli.operating import ReadToken, Token
from liverank_cli.options import Commands, Host, Json, Servers, Timeout, option
from liverank_cli.output import print_answer

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup; - is standard input or output.")]


def doctor(
    settings: Servers, host: Host = "127.0.0.1", token: Token = None, read_token: ReadToken = None, json: Json = False
) -> None:
    """Check the servers, the graph's topics and its workers, and say what to mend. It changes nothing."""
    from liverank_cli.doctor.examination import examine
    from liverank_cli.doctor.findings import findings_text
    from liverank_cli.doctor.machine import check_access, check_versions
    from liverank_cli.running import run_quietly

    findings = [check_versions(), check_access(host, token, read_token), *run_quietly(examine(settings))]
    healthy = all(each.state != "fault" for each in findings)
    print_answer(json, {"healthy": healthy, "findings": findings}, findings_text(findings))
    if not healthy:
        raise typer.Exit(1)


def trim(settings: Servers, json: Json = False) -> None:
    """Delete the part of the log that the newest batch run has folded into its base."""
    from liverank_cli.backup.commands import trim_graph

    trimmed = trim_graph(settings)
    deleted = counted(trimmed.deleted, "record")
    text = f"Deleted {deleted} of the log, which the base of generation {trimmed.generation} holds."
    print_answer(json, trimmed, f"{text} {counted(trimmed.kept, 'newer one stays|newer ones stay')}.")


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


COMMANDS: Commands = {"doctor": doctor, "trim": trim, "backup": backup, "restore": restore}
