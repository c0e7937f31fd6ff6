"""The steps of each commit order, at any of which a worker can be made to signal itself.

A test arms a point by writing a signal's number to a file of that name. The first worker to pass takes the file.
"""

import os
from contextlib import suppress
from pathlib import Path

GATEWAY = ["dead-letters sent", "names sent", "changes sent", "traffic sent", "offsets committed"]
SHARDS = ["claims sent", "exchange sent", "tables half written", "tables written"]
SKETCHES = ["sketches half sent", "sketches sent", "sketches trimmed"]
STREAM = [*GATEWAY, *SHARDS, *SKETCHES]
BATCH = [
    *("run started", "base loaded", "mapped", "shuffle half sent", "reduced", "bases half sent", "bases sent"),
    *("view written", "run finished", "view switched", "runs trimmed"),
]


class Trap:
    def __init__(self, folder, point):
        self._file = Path(folder) / point

    def arm(self, signal):
        draft = self._file.with_suffix(".draft")
        draft.write_text(str(int(signal)))
        draft.rename(self._file)

    def is_armed(self):
        return self._file.exists()

    def spring(self):
        """Called by the worker."""
        with suppress(FileNotFoundError):
            os.kill(os.getpid(), int(self._file.rename(self._file.with_suffix(f".by-{os.getpid()}")).read_text()))

    def victim(self):
        """The id of the process that has sprung it, if any has."""
        taken = next(self._file.parent.glob(f"{self._file.name}.by-*"), None)
        return taken and int(taken.suffix.removeprefix(".by-"))

    def clear(self):
        for taken in self._file.parent.glob(f"{self._file.name}.by-*"):
            taken.unlink()
