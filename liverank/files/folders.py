"""The files that a folder stands for: the web archives under it, or else the parts of one table."""

import re
from pathlib import Path

from liverank.errors import InputError
from liverank.files.edge_header import KNOWN_NAMES, known_columns
from liverank.files.screaming_frog import export_columns
from liverank.files.source import FileError
from liverank.files.table import Table

_ARCHIVE_NAME = re.compile(r"\.(warc|wat)(\.gz|\.zst)?(\.open)?$", re.IGNORECASE)
# As Spark, Hadoop and Dask name them; then DuckDB, pyarrow and Polars. Other files may be other tables.
_PART_NAME = re.compile(r"part[-.].*\d.*|(data_\d+|[0-9a-f]{32}-\d+|[0-9a-f]{8}|\d+)\.parquet")
_MISLEADING = {
    "_temporary": "the job that writes it has not finished",
    "_delta_log": "a Delta table keeps the files of its earlier versions; export it",
    ".hoodie": "a Hudi table keeps the files of its earlier versions; export it",
}


def files_in(path: Path) -> list[Path]:
    if str(path) == "-" or not path.is_dir():
        return [path]
    # Names that start with a dot are checksums, the companions that macOS writes, and unfinished copies.
    files = sorted((file for file in path.rglob("[!.]*") if file.is_file()), key=_counting_order)
    if archives := [file for file in files if _ARCHIVE_NAME.search(file.name)]:
        return archives
    for name, cause in _MISLEADING.items():
        if (path / name).exists():
            raise InputError(f"{path} holds {name}, so {cause}")
    if parts := [file for file in files if _PART_NAME.fullmatch(file.name) and _is_in_table(file, path)]:
        return parts
    raise InputError(f"{path} is a folder with no web archives and no part files of a table; name its files one by one")


class PartHeaders:
    """A part is read by itself, so one without the header of the others could lose its weights or its direction."""

    def __init__(self, folder_of_part: dict[str, str]) -> None:
        self._folders, self._headed = folder_of_part, set[str]()

    def check(self, part: str, table: Table) -> None:
        if (folder := self._folders.get(part)) and table.names:
            self._headed.add(folder)
        elif folder in self._headed and table.sample:
            raise FileError("lacks the header of the parts before it; join them with `cat`, or give each the header")


def _counting_order(file: Path) -> list[str]:
    """`part.2` before `part.10`, since the last row for a link gives its weight."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in file.parts]


def _is_in_table(file: Path, root: Path) -> bool:
    """A partitioned table has folders such as `day=3`, for a column that its files then lack."""
    folders = file.parent.relative_to(root).parts
    if not all("=" in folder for folder in folders):
        return False
    for column in (folder.partition("=")[0] for folder in folders):
        if export_columns([column]) or any(known_columns([column], role) for role in KNOWN_NAMES):
            raise InputError(f"{root} is partitioned by {column!r}, so its files lack that column; write it unsplit")
    return True
