"""The commands that ask the service something."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from liverank.errors import UnavailableError
from liverank.wording import counted
from liverank_cli.options import Commands, Json, Limit, OneLayer, Servers, Timeout, option
from liverank_cli.output import print_answer, print_json, say, served_table, table
from liverank_cli.rankings import Ranking

if TYPE_CHECKING:
    from liverank.kafka.dead_letters import DeadLetter
    from serving.backend import Backend
    from serving.merge import View

_SHOWN_VALUE_LENGTH = 200


def status(settings: Servers, json: Json = False) -> None:
    """Show the graph, the workers with their partitions, and the batch run."""
    from liverank_cli.running import with_backend
    from liverank_cli.status_text import status_text
    from serving.status import read_status

    found = with_backend(settings, lambda backend: read_status(backend.kafka, backend.reader))
    if found.dead_letters is None and found.pages is None:  # neither Kafka nor Redis has answered
        raise UnavailableError("; ".join(found.problems))
    print_answer(json, found, status_text(found))


def top(
    settings: Servers,
    which: Ranking,
    limit: Limit = 10,
    offset: Annotated[int, option("offset", "How many to pass over first.", min=0)] = 0,
    layer: OneLayer = None,
    json: Json = False,
) -> None:
    """Show the best pages, hosts or domains."""
    from liverank_cli.running import with_backend
    from serving import listing
    from serving.answers import Ranks, about

    view, ranks = with_backend(settings, lambda backend: listing.top(backend.reader, limit, offset, layer, which))
    if json:
        print_json(Ranks(ranks, **about(view)))
    else:
        print(served_table(ranks, offset + 1))
        _say_about(view, which.level)


def export(
    settings: Servers,
    which: Ranking,
    out: Annotated[Path, option("out", "A CSV or Parquet file; - is CSV on standard output.")] = Path("-"),
    layer: OneLayer = None,
) -> None:
    """Write all served ranks, best first."""
    from liverank.files.ranks import check_writable, write_ranks
    from liverank_cli.running import with_backend
    from serving import listing

    check_writable(out)
    view, ranks = with_backend(settings, lambda backend: listing.export(backend.reader, layer, which))
    write_ranks(ranks, out)
    _say_about(view, which.level)


def dead_letters(
    settings: Servers,
    limit: Limit = 100,
    json: Json = False,
    replay: Annotated[
        Path | None, option("replay", "Send the events in this mended output of --json; - is standard input.")
    ] = None,
) -> None:
    """Show the newest refused events, with the reasons, or send mended ones again."""
    from liverank.kafka.dead_letters import read_dead_letters
    from liverank_cli.running import with_backend

    if replay:
        from liverank_cli.replaying import replay_file

        return replay_file(settings, replay)

    async def read(backend: "Backend") -> "list[DeadLetter]":
        return await read_dead_letters(await backend.kafka.open(), limit)

    letters = with_backend(settings, read)
    print_answer(json, letters, table(("time", "partition", "offset", "reason and event"), map(_letter_row, letters)))


def batch_run(settings: Servers, timeout: Timeout = 3600, json: Json = False) -> None:
    """Ask for a batch run, and wait for it."""
    from liverank_cli.running import with_backend
    from liverank_cli.status_text import run_text, run_with_progress

    run = with_backend(settings, lambda backend: run_with_progress(backend, timeout))
    if run.state != "finished":
        raise UnavailableError(f"the run was asked for, but has not finished within {timeout:g} s")
    print_answer(json, run, run_text(run))


def _letter_row(letter: "DeadLetter") -> tuple[str, ...]:
    offset = f"{letter.offset}" if letter.index is None else f"{letter.offset}[{letter.index}]"
    partition = f"{letter.topic}:{letter.partition}" if letter.topic else str(letter.partition)
    return letter.time, partition, offset, f"{letter.reason}: {(letter.value or '')[:_SHOWN_VALUE_LENGTH]}"


def _say_about(view: "View", level: str) -> None:
    say(f"{counted(view.pages, level)}, from the {view.layer} layer, error at most {view.error_bound:.1e}")


COMMANDS: Commands = {
    "status": status,
    "top": top,
    "export": export,
    "dead-letters": dead_letters,
    "batch run": batch_run,
}
