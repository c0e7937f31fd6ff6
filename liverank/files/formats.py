"""Which files a command names, and what each holds."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from liverank.errors import InputError
from liverank.files.access_log import LOOKS_LIKE_REQUEST
from liverank.files.parquet import is_parquet
from liverank.files.query_layout import headed_layout, is_list_of_queries
from liverank.files.source import Source

Format = Literal["edges", "warc", "access-log", "queries"]

_ARCHIVE_NAME = re.compile(r"\.(warc|wat)(\.gz|\.zst)?(\.open)?$", re.IGNORECASE)
_LINES_TO_TRY = 10  # a log that was cut by size starts in the middle of a line


def files_in(paths: Iterable[Path]) -> list[Path]:
    """A folder stands for the web archives anywhere under it."""
    return [file for path in paths for file in (_archives_in(path) if str(path) != "-" and path.is_dir() else [path])]


def _archives_in(folder: Path) -> list[Path]:
    # Names that start with a dot are the companions that macOS writes, and unfinished copies.
    found = sorted(path for path in folder.rglob("[!.]*") if _ARCHIVE_NAME.search(path.name) and path.is_file())
    if not found:
        raise InputError(f"{folder} is a folder with no .warc, .warc.gz or .wat.gz file; name other files one by one")
    return found


def recognise(source: Source, *, is_edge_list: bool) -> Format:
    """`is_edge_list` says that the user has described its columns, which settles any doubt."""
    if re.match(rb"WARC/\d\.\d+\r?\n", source.start):
        return "warc"
    if is_edge_list or is_parquet(source.start):
        return "edges"
    lines = source.first_lines
    if any(map(LOOKS_LIKE_REQUEST.match, lines[:_LINES_TO_TRY])):
        return "access-log"
    if any("\0" in line for line in lines):
        return "edges"
    return "queries" if headed_layout(lines) or is_list_of_queries(lines) else "edges"
