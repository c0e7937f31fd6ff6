"""However the parent ends, its children and theirs end too."""

import os
import signal
import subprocess
import sys

import pytest

from liverank_cli.stack.supervisor import Supervisor
from tests.stack.helpers import eventually, family, is_running, text_of

PARENT = """
import signal, sys, time
from pathlib import Path
from liverank_cli.stack.supervisor import Supervisor
from tests.stack.helpers import recorder

# As in a terminal, even if the tests run in the background or under nohup.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
folder = Path(sys.argv[1])
with Supervisor(folder) as supervisor:
    supervisor.start(recorder("server", folder / "journal"))
    supervisor.start(recorder("worker", folder / "journal", linger_seconds=0.5))
    print("started", flush=True)
    time.sleep(600)
"""

ORDERLY_STOP = ["worker SIGTERM", "worker done", "server SIGTERM", "server done"]


@pytest.fixture
def parent(tmp_path, pytestconfig):
    command = [sys.executable, "-c", PARENT, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath, process_group=0) as process:
        assert process.stdout.readline() == b"started\n"
        yield process
        process.kill()


def events_since_start(folder):
    return text_of(folder / "journal").splitlines()[2:]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
@pytest.mark.parametrize("twice", [False, True], ids=["once", "twice"])
def test_a_signal_stops_the_groups_in_reverse_order(parent, tmp_path, number, twice):
    everyone = family(parent.pid)
    os.killpg(parent.pid, number)
    if twice:
        eventually(lambda: events_since_start(tmp_path))
        os.killpg(parent.pid, number)
    parent.wait()
    assert events_since_start(tmp_path) == ORDERLY_STOP
    eventually(lambda: not any(map(is_running, everyone)))


def test_children_stop_cleanly_when_the_parent_is_killed(parent, tmp_path):
    everyone = family(parent.pid)
    parent.kill()
    eventually(lambda: not any(map(is_running, everyone)))
    assert sorted(events_since_start(tmp_path)) == sorted(ORDERLY_STOP)


def test_the_next_supervisor_waits_for_the_children_of_a_killed_one(parent, tmp_path):
    with Supervisor(tmp_path):
        assert events_since_start(tmp_path) == []  # a living one is not waited for
    parent.kill()
    parent.wait()
    with Supervisor(tmp_path):
        assert sorted(events_since_start(tmp_path)) == sorted(ORDERLY_STOP)
