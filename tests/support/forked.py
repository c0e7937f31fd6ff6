"""Starts `liverank` as a fork of a process that has done the imports, which are most of what a command costs.

It is still a process of its own, which runs the real entry point. `tests/end_to_end`, the fault tests, the how-tos and
`up` start theirs afresh, and COLD_STARTS=1 makes all tests do so.
"""

import atexit
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_LOCK = threading.Lock()  # starting a process polls all the others, and an exit status can be read only once
_at_import = None


def _read_by_libraries(environment):
    others = "LIVERANK_", "PYTEST_", "_RJEM_"  # the last is polars' note to itself
    return {name: value for name, value in environment.items() if not name.startswith(others)}


def enable():
    global _at_import
    _CONTEXT.set_forkserver_preload(["tests.support.preloaded"])
    _at_import = _read_by_libraries(os.environ), Path.cwd()


def suits(environment):
    """Only if the imports would go just as they did."""
    return all(_at_import == (_read_by_libraries(each), Path.cwd()) for each in (environment, os.environ))


class Forked:
    """What tests use of `subprocess.Popen`. It leads a session of its own, and appends to the two files."""

    def __init__(self, command, environment, stdout, stderr):
        self.args = command
        self._process = _CONTEXT.Process(target=_run, args=(command, environment, stdout, stderr), daemon=True)
        with _LOCK:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _LOCK:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        started = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() > started + timeout:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(command, environment, *outputs):
    assert "tests.support.preloaded" in sys.modules, "the fork server hides an ImportError: try COLD_STARTS=1"
    assert "polars" not in sys.modules, "its threads do not survive a fork"
    os.setsid()
    for number, path in enumerate(outputs, 1):
        os.dup2(file := os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), number)
        os.close(file)
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.current_process().daemon = False  # the API has children
    multiprocessing.set_start_method(None, force=True)
    sys.orig_argv, sys.argv = command, command[2:]
    try:
        runpy.run_module(command[2], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()
