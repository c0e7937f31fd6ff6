"""One child, in a process group of its own that ends with it and with this process."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from liverank_cli.stack.logs import Log

# Becomes the command, after leaving a watcher in its group. The watcher reads a pipe that only we hold open, so it
# wakes however we die, SIGKILL included, and stops the group as we would have. It also keeps the group's id from
# being reused before we have signalled it.
LIFELINE = """
grace=$1; shift
exec 3<&0 </dev/null
(
    read -r _ <&3
    kill -TERM $$
    while [ $((grace -= 1)) -ge 0 ] && kill -0 $$; do sleep 1; done
    kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&-
"""


@dataclass(frozen=True)
class Child:
    """A command to keep running. `environment` adds to ours; without `ready`, it is ready once started."""

    name: str
    command: list[str]
    environment: dict[str, str] = field(repr=False)  # may hold passwords
    ready: Callable[[], bool] | None = None
    directory: Path | None = None


class Process:
    """One run of a child."""

    def __init__(self, child: Child, logs: Path, grace_seconds: int, inherited: Sequence[int] = ()) -> None:
        self.child = child
        self.log = Log(logs / f"{child.name}.log")
        self.started_at = time.monotonic()
        self._pid_file = logs / f"{child.name}.pid"
        self._released = False
        with self.log.begin_run() as output:
            self._popen = subprocess.Popen(
                ["/bin/sh", "-c", LIFELINE, child.name, str(grace_seconds), *child.command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=child.directory,
                pass_fds=inherited,
                env=os.environ | child.environment,
                # The terminal's Ctrl-C would stop the servers before their clients. In a session of its own,
                # a child's niceness would count for nothing, since Linux shares the processor out by sessions.
                process_group=0,
            )
        self.pid = self._popen.pid
        self._write_pid()

    def _write_pid(self) -> None:
        draft = self._pid_file.with_suffix(".pid.new")
        draft.write_text(f"{self._popen.pid}\n")
        draft.replace(self._pid_file)

    def ending(self) -> str | None:
        """How it ended, or None while it runs."""
        status = self._popen.poll()
        if status is None:
            return None
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

    def terminate(self) -> None:
        self._popen.terminate()

    def release(self, patience_seconds: float = 0) -> None:
        """Wait that long for it to end, then kill what is left of its group."""
        if self._released:
            return
        self._released = True
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(patience_seconds)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a group of zombies
            os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.communicate()
        self._pid_file.unlink(missing_ok=True)
