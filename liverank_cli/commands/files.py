"""The commands that read files."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from liverank.errors import InputError
from liverank.graph.model import BATCH_TOLERANCE, DEFAULT_DAMPING, Model
from liverank_cli.options import (
    Columns,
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
from liverank_cli.output import print_json, ranks_table, say

if TYPE_CHECKING:
    from liverank.files.inputs import Options

FILES = typer.Argument(
    help="Edge lists, WARC or WAT files or folders of them, and for ingest logs. - is standard input.",
    exists=True,
    allow_dash=True,
)
Files = Annotated[list[Path], FILES]
Site = Annotated[str | None, option("site", "The site that access logs are from.", metavar="URL")]
Profile = Annotated[
    Literal["raw", "site", "web"] | None,
    option("profile", "Which links count.", show_default="raw for edge lists, site for archives"),
]
Format = Annotated[
    Literal["edges", "warc", "access-log", "queries"] | None,
    option("format", "What the files hold.", show_default="told by their content"),
]


def _reading(columns: Columns, profile: Profile = None, format: Format = None) -> "Options":
    from liverank.files import edges
    from liverank.files.inputs import Options

    return Options(edges.Columns(**asdict(columns)), profile, format)


Reading = Annotated["Options", _reading]


def rank(
    files: Files,
    reading: Reading,
    out: Annotated[Path | None, option("out", "Write all pages as CSV or Parquet; - is standard output.")] = None,
    limit: Limit = 10,
    json: Json = False,
    damping: Damping = None,
    tolerance: Annotated[float, option("tolerance", "The most total (L1) error to accept.")] = BATCH_TOLERANCE,
    iterations: Annotated[int | None, option("iterations", "Take this many textbook steps instead.", min=0)] = None,
    seed: Seed = None,
    seeds: Seeds = None,
) -> None:
    """Rank files in this process, with no servers."""
    from liverank.definition import gather_seeds
    from liverank.files.inputs import Inputs
    from liverank.files.ranks import check_writable, write_ranks
    from liverank.offline import rank_batches
    from liverank_cli.compiling import announce_compiling

    announce_compiling()
    inputs = Inputs(files, reading)
    if out:
        check_writable(out)
        if out.exists() and any(file.exists() and out.samefile(file) for file in [*inputs.paths, Path(seeds or "-")]):
            raise InputError(f"--out {out} would overwrite an input")
    model = Model(DEFAULT_DAMPING if damping is None else damping, gather_seeds(seed or (), seeds))
    table, links, bound = rank_batches(inputs.links(), model, tolerance, iterations)
    for account in inputs.accounts:
        say(account)
    say(f"{len(table):,} pages, {links:,} links, error at most {bound:.1e}")
    if out:
        write_ranks(table, out)
    if out == Path("-"):
        return
    if json:
        print_json({"ranks": table.head(limit).to_dicts(), "error_bound": bound, "pages": len(table), "links": links})
    else:
        print(ranks_table(table.head(limit).iter_rows()))


def ingest(
    files: Files,
    reading: Reading,
    settings: GraphSettings,
    site: Site = None,
    wait: Annotated[bool, option("wait", "Return when ranks and counts reflect the files.")] = False,
    timeout: Timeout = 3600,
) -> None:
    """Add the links in files to the service's graph, and the visits and searches in logs to its counts."""
    from liverank.files.inputs import Inputs
    from liverank_cli.ingesting import ingest_files

    ingest_files(settings, Inputs(files, replace(reading, site=site)), timeout if wait else None)


COMMANDS: Commands = {"rank": rank, "ingest": ingest}
