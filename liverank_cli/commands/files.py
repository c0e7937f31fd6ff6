"""The commands that read files."""

import dataclasses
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
    help="Edge lists, crawl exports, events, web archives or their folders, and for ingest logs. - is standard input.",
    exists=True,
    allow_dash=True,
)
Files = Annotated[list[Path], FILES]
Site = Annotated[str | None, option("site", "The site that access logs are from.", metavar="URL")]
Profile = Annotated[
    Literal["raw", "site", "web"] | None,
    option("profile", "Which links count.", show_default="raw for edge lists, site for crawls"),
]
Format = Annotated[
    Literal["edges", "screaming-frog", "clickstream", "vertices", "events", "warc", "access-log", "queries"] | None,
    option("format", "What the files hold.", show_default="told by their content"),
]
Level = Annotated[Literal["page", "host", "domain"], option("level", "Take the graph of pages, hosts or domains.")]
PositionWeight = Annotated[bool, option("position-weight", "Let an export's navigation and footer links count less.")]
Position = Annotated[
    list[str] | None,
    option("position", "One position's weight, as in footer=0.05. Implies --position-weight.", metavar="NAME=WEIGHT"),
]
Sheet = Annotated[str | None, option("sheet", "The sheet to read in a workbook.", metavar="NAME")]


def _reading(
    columns: Columns,
    profile: Profile = None,
    format: Format = None,
    level: Level = "page",
    position_weight: PositionWeight = False,
    position: Position = None,
    sheet: Sheet = None,
) -> "Options":
    from liverank.files import edges
    from liverank.files.inputs import Options
    from liverank.files.positions import parse_positions

    positions = parse_positions(position or ()) if position or position_weight else None
    return Options(
        edges.Columns(**dataclasses.asdict(columns)), profile, format, level=level, positions=positions, sheet=sheet
    )


Reading = Annotated["Options", _reading]


def _seeds(reading: "Options", names: list[str], file: str | None) -> dict[str, float]:
    if not names and not file:  # and so nothing more to import
        return {}
    from liverank.definition import gather_seeds
    from liverank.levels import seeds_at

    return seeds_at(reading.level, gather_seeds(names, file))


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
    model = Model(DEFAULT_DAMPING if damping is None else damping, _seeds(reading, seed or [], seeds))
    table, links, bound = rank_batches(inputs.links(), model, tolerance, iterations)
    for account in inputs.accounts:
        say(account)
    say(f"{len(table):,} {reading.level}s, {links:,} links, error at most {bound:.1e}")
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
    replace: Annotated[bool, option("replace", "Make the graph equal the files: delete what they lack.")] = False,
    dry_run: Annotated[bool, option("dry-run", "Send nothing. With --replace, say what would change.")] = False,
    json: Json = False,
    wait: Annotated[bool, option("wait", "Return when ranks and counts reflect the files.")] = False,
    timeout: Timeout = 3600,
) -> None:
    """Add the links in files to the service's graph, and the visits and searches in logs to its counts."""
    from liverank.files.inputs import Inputs
    from liverank_cli.ingesting import Plan, ingest_files

    inputs = Inputs(files, dataclasses.replace(reading, site=site))
    ingest_files(settings, inputs, Plan(replace, dry_run, json, timeout if wait else None))


COMMANDS: Commands = {"rank": rank, "ingest": ingest}
