"""The children of a killed supervisor take a moment to stop, and hold its ports and files until they have.

A supervisor holds two locks, and its children inherit one. The kernel frees each when its last holder has gone.
"""

import fcntl
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

_PARENT, _CHILDREN = "parent.lock", "children.lock"
_LOWEST_DESCRIPTOR = 10  # a child's shell has its own uses for those below


def hold_locks(folder: Path, until: ExitStack) -> int:
    """Returns the descriptor for the children to inherit."""
    for name in (_PARENT, _CHILDREN):
        file = until.enter_context((folder / name).open("a"))
        fcntl.flock(file, fcntl.LOCK_SH)
    until.callback(os.close, inherited := fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, _LOWEST_DESCRIPTOR))
    return inherited


def await_leftovers(folder: Path, seconds: float) -> None:
    def are_left() -> bool:
        return _is_held(folder / _CHILDREN) and not _is_held(folder / _PARENT)

    deadline = time.monotonic() + seconds
    if are_left():
        print("Waiting for the processes of the last run to stop.", file=sys.stderr)
        while are_left() and time.monotonic() < deadline:
            time.sleep(0.1)


def _is_held(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
