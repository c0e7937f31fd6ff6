"""A child's log file. The child appends to it directly, so it never waits for its parent or loses its last words."""

import os
import shutil
from pathlib import Path
from typing import BinaryIO

MAX_LOG_BYTES = 4 << 20
TAIL_BYTES = 8 << 10


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._run_offset = 0

    def begin_run(self) -> BinaryIO:
        file = self.path.open("ab")
        self._run_offset = file.tell()
        return file

    def tail(self, lines: int) -> str:
        """The last lines that the latest run wrote."""
        with self.path.open("rb") as file:
            file.seek(max(self._run_offset, file.seek(0, os.SEEK_END) - TAIL_BYTES))
            text = file.read().decode(errors="replace")
        return "\n".join(text.strip().splitlines()[-lines:]) or "(no output)"

    def rotate_if_full(self) -> None:
        """Copy to `<name>.log.1` and truncate, since the child keeps the file open."""
        if self.path.stat().st_size > MAX_LOG_BYTES:
            shutil.copyfile(self.path, f"{self.path}.1")
            os.truncate(self.path, 0)
            self._run_offset = 0
