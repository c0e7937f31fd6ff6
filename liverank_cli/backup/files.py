"""Opens the file, or the standard stream, that a backup goes to or comes from."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from liverank.errors import InputError
from liverank.files.drafts import replacing
from liverank_cli.backup.archive import MAGIC

STANDARD = Path("-")


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """An earlier backup stays until this one is whole. Only its owner can read the file, as it has visitors' ids."""
    if path == STANDARD:
        if sys.stdout.isatty():
            raise InputError("a backup is not text: name a file, or pipe it on")
        with TemporaryFile(prefix="liverank-") as spool:
            yield spool
            spool.seek(0)
            shutil.copyfileobj(spool, sys.stdout.buffer)
        return
    path = path.resolve()
    _check_replaceable(path)
    with replacing(path, mode=0o600) as file:
        yield file


def _check_replaceable(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(MAGIC)) in (MAGIC, b""):
                return
    if path.exists():
        raise InputError(f"{path} is there already and is not a backup, so it stays: name another file")


@contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """A backup is read more than once, so a pipe is first copied to disk."""
    with sys.stdin.buffer if path == STANDARD else path.open("rb") as file:
        if file.seekable():
            yield file
            return
        with TemporaryFile(prefix="liverank-") as spool:
            shutil.copyfileobj(file, spool)
            yield spool
