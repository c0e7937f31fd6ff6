import os
import signal

import pytest

from liverank.errors import LiverankError
from liverank_cli.stack.logs import MAX_LOG_BYTES
from liverank_cli.stack.supervisor import Child, Supervisor, next_backoff
from tests.stack.helpers import eventually, family, is_running, pid_of, python_child, recorder, text_of


def test_children_of_one_call_start_together(tmp_path):
    def waits_for(name, other):
        pid_file = str(tmp_path / f"{other}.pid")
        code = f"while not os.path.exists({pid_file!r}): time.sleep(0.01)\nprint('met'); time.sleep(600)"
        return python_child(name, code, ready=lambda: "met" in text_of(tmp_path / f"{name}.log"))

    with Supervisor(tmp_path) as supervisor:
        supervisor.start(waits_for("a", "b"), waits_for("b", "a"))
        assert text_of(tmp_path / "a.log") == text_of(tmp_path / "b.log") == "met\n"


def test_the_environment_is_added_to_ours_and_the_pid_is_the_commands(tmp_path, monkeypatch):
    monkeypatch.setenv("OURS", "ours")
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(Child("a", ["sh", "-c", "echo $OURS $ADDED $$ >&2; sleep 600"], {"ADDED": "added"}))
        assert eventually(lambda: text_of(tmp_path / "a.log")) == f"ours added {pid_of(tmp_path, 'a')}\n"


def test_a_death_before_ready_shows_this_runs_log_and_stops_the_others(tmp_path):
    (tmp_path / "broken.log").write_text("an earlier run\n")
    with pytest.raises(LiverankError) as caught, Supervisor(tmp_path) as supervisor:
        supervisor.start(recorder("sound", tmp_path / "journal"))
        supervisor.start(python_child("broken", "sys.exit('no luck')", ready=lambda: False))
    caught.match(r"broken exited with status 1 while starting.*\nno luck$")
    assert "sound done" in text_of(tmp_path / "journal")


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(LiverankError, match="no-such-program"), Supervisor(tmp_path) as supervisor:
        supervisor.start(Child("a", ["no-such-program"], {}, ready=lambda: False))


def test_a_child_that_is_never_ready_is_reported(tmp_path):
    with (
        pytest.raises(LiverankError, match="slow was not ready"),
        Supervisor(tmp_path, ready_seconds=0.2) as supervisor,
    ):
        supervisor.start(python_child("slow", "time.sleep(600)", ready=lambda: False))


def test_a_dead_child_is_replaced_and_its_children_go_with_it(tmp_path, capsys):
    code = "subprocess.Popen(['sleep', '600']); print('first\\nlast words'); time.sleep(600)"
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(python_child("a", code, ready=lambda: "words" in text_of(tmp_path / "a.log")))
        before = family(pid_of(tmp_path, "a"))
        os.kill(before[0], signal.SIGKILL)
        eventually(lambda: pid_of(tmp_path, "a") not in (0, before[0]))
        assert is_running(pid_of(tmp_path, "a"))
        assert not any(map(is_running, before))
    assert capsys.readouterr().err == "a was killed by signal 9; restarting it in 0.5 s. Its log ends: last words\n"


@pytest.mark.parametrize(("previous", "ran", "expected"), [(0, 1, 0.5), (0.5, 1, 1), (16, 1, 30), (30, 3600, 0.5)])
def test_backoff_doubles_to_a_limit_and_is_forgiven_after_a_stable_run(previous, ran, expected):
    assert next_backoff(previous, ran) == expected


def test_a_full_log_is_rotated(tmp_path):
    code = f"print('x' * {MAX_LOG_BYTES})\nwhile True: print('later'); time.sleep(0.05)"
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(python_child("a", code))
        eventually(lambda: text_of(tmp_path / "a.log").startswith("later"))
    assert (tmp_path / "a.log").stat().st_size < MAX_LOG_BYTES < (tmp_path / "a.log.1").stat().st_size


def test_a_child_that_ignores_sigterm_is_killed(tmp_path):
    code = "signal.signal(signal.SIGTERM, signal.SIG_IGN); print('deaf'); time.sleep(600)"
    with Supervisor(tmp_path, grace_seconds=1) as supervisor:
        supervisor.start(python_child("a", code, ready=lambda: "deaf" in text_of(tmp_path / "a.log")))
        pid = pid_of(tmp_path, "a")
    assert not is_running(pid)
    assert not (tmp_path / "a.pid").exists()
