"""The data folder: private, versioned, and used by one stack at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from liverank.errors import LiverankError
from liverank.settings import STACK_LOCK

FORMAT_VERSION = "1"


@contextmanager
def claimed(data: Path) -> Iterator[None]:
    lock = FileLock(data / STACK_LOCK)
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise LiverankError(f"Another stack is running on {data}. Stop it, or choose another --data.") from None
    except OSError as error:
        raise LiverankError(f"Cannot keep data in {data}: {error.strerror}. Choose another --data.") from error
    try:
        _check_format(data)
        yield
    finally:
        lock.release()


def _check_format(data: Path) -> None:
    mark = data / "format-version"
    if not mark.exists():
        write_private(mark, f"{FORMAT_VERSION}\n")
    if (found := mark.read_text().strip()) != FORMAT_VERSION:
        raise LiverankError(
            f"{data} holds data in format {found}, and this liverank reads format {FORMAT_VERSION}. "
            "Use the version that wrote it, or choose another --data."
        )


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, and that nobody sees half written."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
    draft.replace(path)
