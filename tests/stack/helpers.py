import sys
import time
from pathlib import Path

import psutil

from liverank_cli.stack.supervisor import Child


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return answer


def text_of(path):
    try:
        return path.read_text()
    except FileNotFoundError:
        return ""


def pid_of(logs, name):
    return int(text_of(logs / f"{name}.pid") or 0)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def family(pid):
    return [pid, *(process.pid for process in psutil.Process(pid).children(recursive=True))]


def python_child(name, code, ready=None):
    return Child(name, [sys.executable, "-uc", f"import os, signal, subprocess, sys, time\n{code}"], {}, ready)


def recorder(name, journal: Path, linger_seconds=0.0):
    """A child that has a child of its own, and notes in `journal` each step of its life."""
    code = f"""
def note(event):
    with open({str(journal)!r}, "a") as file:
        file.write(f"{name} {{event}}\\n")
def stop(number, frame):
    note(signal.Signals(number).name)
    time.sleep({linger_seconds})
    note("done")
    sys.exit()
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    signal.signal(number, stop)
subprocess.Popen(["sleep", "600"])
note("ready")
time.sleep(600)
"""
    return python_child(name, code, ready=lambda: f"{name} ready" in text_of(journal))
