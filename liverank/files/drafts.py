"""Writing a file without putting the one that is there at risk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` only once it is complete. It keeps the old one's mode by default."""
    with TemporaryDirectory(prefix=".liverank-", dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        elif path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
