"""The commands that read files."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from liverank.errors import InputError
from liverank.graph.model import BATCH_TOLERANCE, DEFAULT_DAMPING, Model
from liverank_cli.options import (
    ColumnFlags,
    Columns,
    Commands,
    Damping,
    Files,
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
    from liverank.files.edges import EdgeFile


def rank(
    files: Files,
    columns: Columns,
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
    from liverank.file_batches import link_batch
    from liverank.files.ranks import check_writable, write_ranks
    from liverank.offline import rank_batches
    from liverank_cli.compiling import announce_compiling

    announce_compiling()
    if out:
        check_writable(out)
        if out.exists() and any(file.exists() and out.samefile(file) for file in [*files, Path(seeds or "-")]):
            raise InputError(f"--out {out} would overwrite an input")
    model = Model(DEFAULT_DAMPING if damping is None else damping, gather_seeds(seed or (), seeds))
    readers = _readers(files, columns)
    batches = (link_batch(links) for reader in readers for links in reader.batches())
    table, links, bound = rank_batches(batches, model, tolerance, iterations)
    for reader in readers:
        say(reader.account())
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
    columns: Columns,
    settings: GraphSettings,
    wait: Annotated[bool, option("wait", "Return when ranks reflect the files.")] = False,
    timeout: Timeout = 3600,
) -> None:
    """Add the links in files to the service's graph."""
    from liverank_cli.ingesting import ingest_files
    from liverank_cli.running import with_backend

    with_backend(settings, lambda backend: ingest_files(backend, _readers(files, columns), timeout if wait else None))


def _readers(files: list[Path], flags: ColumnFlags) -> "list[EdgeFile]":
    from liverank.files import edges

    return [edges.EdgeFile(file, edges.Columns(**asdict(flags))) for file in files]


COMMANDS: Commands = {"rank": rank, "ingest": ingest}
