"""Starts child processes, restarts those that die, and leaves none behind."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Self

from liverank.errors import LiverankError
from liverank_cli.stack.leftovers import await_leftovers, hold_locks
from liverank_cli.stack.process import Child, Process

__all__ = ["Child", "Supervisor"]

POLL_SECONDS = 0.05
FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 30.0
STABLE_AFTER_SECONDS = 30.0
TAIL_LINES = 20


def next_backoff(previous_seconds: float, ran_seconds: float) -> float:
    if ran_seconds >= STABLE_AFTER_SECONDS:
        return FIRST_BACKOFF_SECONDS
    return min(max(2 * previous_seconds, FIRST_BACKOFF_SECONDS), LONGEST_BACKOFF_SECONDS)


@dataclass
class _Slot:
    process: Process
    restartable: bool = False
    backoff_seconds: float = 0
    restart_at: float | None = None


class Supervisor:
    """Enter and leave it in the main thread. Inside, SIGTERM and SIGHUP raise KeyboardInterrupt, as Ctrl-C does."""

    def __init__(self, logs: Path, *, ready_seconds: float = 180, grace_seconds: int = 20) -> None:
        self._logs = logs
        self._ready_seconds = ready_seconds
        self._grace_seconds = grace_seconds
        self._groups: list[list[_Slot]] = []
        self._groups_lock = threading.Lock()
        self._left = threading.Event()
        self._on_exit = ExitStack()
        self._inherited: list[int] = []

    def __enter__(self) -> Self:
        await_leftovers(self._logs, 2 * self._grace_seconds)
        # A signal that is ignored, as under nohup, stays so.
        fatal = [number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) != signal.SIG_IGN]
        self._on_exit.enter_context(_handling(fatal, signal.default_int_handler))
        self._on_exit.callback(self._left.set)
        threading.Thread(target=self._watch, name="supervisor", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._on_exit:
            self.stop()

    def start(self, *children: Child) -> None:
        """Start `children` together and return when all are ready."""
        self._logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._inherited = self._inherited or [hold_locks(self._logs, self._on_exit)]
        group: list[_Slot] = []
        with self._groups_lock:
            self._groups.append(group)
            group.extend(_Slot(self._spawn(child)) for child in children)
        self._await_ready([slot.process for slot in group])
        for slot in group:
            slot.restartable = True

    def stop(self) -> None:
        """Stop every child, the last group first. More signals do not cut this short: Redis may be saving."""
        with _handling([signal.SIGINT, signal.SIGTERM, signal.SIGHUP], lambda *_: None), self._groups_lock:
            while self._groups:
                self._stop_together([slot.process for slot in self._groups.pop()])

    def _spawn(self, child: Child) -> Process:
        return Process(child, self._logs, self._grace_seconds, self._inherited)

    def _stop_together(self, processes: list[Process]) -> None:
        deadline = time.monotonic() + self._grace_seconds
        for process in processes:
            process.terminate()
        for process in processes:
            process.release(deadline - time.monotonic())

    def _await_ready(self, processes: list[Process]) -> None:
        deadline = time.monotonic() + self._ready_seconds
        waiting = processes
        while waiting := [process for process in waiting if process.child.ready and not process.child.ready()]:
            for process in processes:
                if ending := process.ending():
                    raise _start_failure(process, f"{ending} while starting")
            if time.monotonic() > deadline:
                raise _start_failure(waiting[0], f"was not ready after {self._ready_seconds:g} s")
            time.sleep(POLL_SECONDS)

    def _watch(self) -> None:
        while not self._left.wait(POLL_SECONDS):
            with self._groups_lock:
                for slot in (slot for group in self._groups for slot in group):
                    self._tend(slot)

    def _tend(self, slot: _Slot) -> None:
        # A full disk, a deleted log or a closed terminal must not end the supervision. The next pass tries again.
        with suppress(OSError):
            if slot.restartable:
                self._restart_if_dead(slot, time.monotonic())
            slot.process.log.rotate_if_full()

    def _restart_if_dead(self, slot: _Slot, now: float) -> None:
        process = slot.process
        if slot.restart_at is None and (ending := process.ending()):
            process.release()
            slot.backoff_seconds = next_backoff(slot.backoff_seconds, now - process.started_at)
            slot.restart_at = now + slot.backoff_seconds
            news = f"{process.child.name} {ending}; restarting it in {slot.backoff_seconds:g} s."
            print(f"{news} Its log ends: {process.log.tail(1)}", file=sys.stderr)
        elif slot.restart_at is not None and now >= slot.restart_at:
            slot.process = self._spawn(process.child)
            slot.restart_at = None


def _start_failure(process: Process, what: str) -> LiverankError:
    return LiverankError(f"{process.child.name} {what}. {process.log.path} ends:\n{process.log.tail(TAIL_LINES)}")


@contextmanager
def _handling(signals: list[signal.Signals], handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    with ExitStack() as restore:
        for number in signals:
            restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
