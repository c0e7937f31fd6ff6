"""The commands that read files."""

import dataclasses
from pathlib import Path
from typing import Annotated

from liverank.errors import InputError
from liverank.graph.model import BATCH_TOLERANCE, DEFAULT_DAMPING, Model
from liverank.wording import counted, graph_size
from liverank_cli.options import (
    Commands,
    Damping,
    GraphSettings,
    Json,
    Limit,
    Seed,
    Seeds,
    Timeout,
    option,
)
from liverank_cli.output import moves_table, print_answer, ranks_table, say
from liverank_cli.parsing import pairs
from liverank_cli.reading import FILES_AND_LOGS, Format, LinkFiles, LinkFormat, Reading, Site

Tolerance = Annotated[float, option("tolerance", "The most total (L1) error to accept.")]
Link = Annotated[list[str] | None, option("link", "A link to add. Repeat it for more.", metavar="SOURCE TARGET")]
Unlink = Annotated[list[str] | None, option("unlink", "A link to remove. Repeat it for more.", metavar="SOURCE TARGET")]


def rank(
    files: LinkFiles,
    reading: Reading,
    format: LinkFormat = None,
    out: Annotated[Path | None, option("out", "Write all pages as CSV or Parquet; - is standard output.")] = None,
    limit: Limit = 10,
    json: Json = False,
    damping: Damping = None,
    tolerance: Tolerance = BATCH_TOLERANCE,
    iterations: Annotated[int | None, option("iterations", "Take this many textbook steps instead.", min=0)] = None,
    seed: Seed = None,
    seeds: Seeds = None,
) -> None:
    """Rank files in this process, with no servers."""
    from liverank.files.inputs import Inputs
    from liverank.files.ranks import check_writable, write_ranks
    from liverank.offline import rank_batches
    from liverank_cli.compiling import announce_compiling

    announce_compiling()
    inputs = Inputs(files, dataclasses.replace(reading, format=format))
    if out:
        check_writable(out)
        if out.exists() and any(file.exists() and out.samefile(file) for file in [*inputs.paths, Path(seeds or "-")]):
            raise InputError(f"--out {out} would overwrite an input")
    model = _model(reading, damping, seed, seeds)
    table, links, bound = rank_batches(inputs.links(), model, tolerance, iterations)
    for account in inputs.accounts:
        say(account)
    say(f"{graph_size(len(table), links, reading.level)}, error at most {bound:.1e}")
    if out:
        write_ranks(table, out)
    if out == Path("-"):
        return
    print_answer(
        json,
        {"ranks": table.head(limit).to_dicts(), "error_bound": bound, "pages": len(table), "links": links},
        ranks_table(table.head(limit).iter_rows()),
    )


def what_if(
    files: LinkFiles,
    reading: Reading,
    format: LinkFormat = None,
    link: Link = None,
    unlink: Unlink = None,
    limit: Limit = 10,
    json: Json = False,
    damping: Damping = None,
    tolerance: Tolerance = BATCH_TOLERANCE,
    seed: Seed = None,
    seeds: Seeds = None,
) -> None:
    """Show who would gain and lose if links were added to files or removed, with no servers."""
    from liverank.edits import Edits
    from liverank.files.inputs import Inputs
    from liverank.what_if import what_if
    from liverank_cli.compiling import announce_compiling

    if not link and not unlink:
        raise InputError("name a link to add or to remove: --link SOURCE TARGET, or --unlink SOURCE TARGET")
    announce_compiling()
    level, inputs = reading.level, Inputs(files, dataclasses.replace(reading, format=format))
    edits = Edits.at(level, pairs("--link", link), pairs("--unlink", unlink))
    found = what_if(inputs.links(), _model(reading, damping, seed, seeds), tolerance, edits, limit)
    for account in inputs.accounts:
        say(account)
    for name in found.new_pages:
        say(f"The files have no {level} {name!r}, so it is new.")
    changed = f"links added: {found.new_links:,} of {len(edits.link):,}; removed: {len(edits.unlink):,}"
    say(f"{counted(found.pages, level)}; {changed}; error at most {found.error_bound:.1e}")
    print_answer(json, found, moves_table(level, found.gainers, found.losers))


def ingest(
    files: Annotated[list[Path], FILES_AND_LOGS],
    reading: Reading,
    settings: GraphSettings,
    format: Format = None,
    site: Site = None,
    replace: Annotated[bool, option("replace", "Make the graph equal the files: delete what they lack.")] = False,
    dry_run: Annotated[bool, option("dry-run", "Send nothing. With --replace, say what would change.")] = False,
    json: Json = False,
    wait: Annotated[bool, option("wait", "Return when ranks and counts reflect the files.")] = False,
    timeout: Timeout = 3600,
) -> None:
    """Add the links in files to the service's graph, and the visits and searches in logs to its counts."""
    from liverank.files.inputs import Inputs
    from liverank_cli.ingesting import Plan, ingest_files

    inputs = Inputs(files, dataclasses.replace(reading, format=format, site=site))
    ingest_files(settings, inputs, Plan(replace, dry_run, json, timeout if wait else None))


def _model(reading: Reading, damping: float | None, names: list[str] | None, file: str | None) -> Model:
    seeds = {}
    if names or file:  # or there is nothing more to import
        from liverank.definition import gather_seeds
        from liverank.level_names import seeds_at

        seeds = seeds_at(reading.level, gather_seeds(names or (), file))
    return Model(DEFAULT_DAMPING if damping is None else damping, seeds)


COMMANDS: Commands = {"rank": rank, "what-if": what_if, "ingest": ingest}
