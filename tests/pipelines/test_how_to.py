"""Runs the how-tos as they are written.

A `python` block is saved under the name that the text before it gives. An `sh` block is run, in the background if it
ends in `&`. A `text` block after it is what it must print.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from uuid import uuid4

import pytest

from liverank_cli.stack.ports import free_port
from tests.pipelines.paths import DOCS
from tests.support.cluster import PATIENCE_S, eventually

BLOCK = re.compile(r"(.*?)^```(\w+)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


class Shell(ExitStack):
    def __init__(self, folder, environment):
        super().__init__()
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.folder, self.options = folder, {"cwd": folder, "env": os.environ | environment | {"PATH": path}}
        self.has_background = False
        (folder / "docs").symlink_to(DOCS)

    def start(self, command, expected):
        log, self.has_background = self.folder / f"{uuid4().hex}.log", True
        output = self.enter_context(log.open("w"))
        streams = {"stdout": output, "stderr": output, "stdin": subprocess.DEVNULL}
        process = subprocess.Popen(["bash", "-c", f"exec {command}"], start_new_session=True, **streams, **self.options)
        self.callback(lambda: print(command, log.read_text()[-3000:]))
        self.callback(stop, process)
        eventually(lambda: process.poll() is not None or expected.strip() in log.read_text())
        assert process.poll() is None

    def output(self, command):
        arguments = ["bash", "-euo", "pipefail", "-c", command]
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE_S, **self.options)
        return done.stdout if done.returncode == 0 else f"failed: {done.stderr}"

    def run(self, command, expected):
        if command.endswith("&\n"):
            self.start(command.removesuffix("&\n"), expected)
        elif self.has_background and expected:
            eventually(lambda: self.output(command) == expected, pause=0.3)
        else:
            assert self.output(command) == expected


def stop(process):
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(20 if "liverank" in process.args[-1] else 0)  # `up` has children of its own to stop
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def follow(name, folder, environment):
    blocks = BLOCK.findall((DOCS / "how-to" / name).read_text())
    assert any(language == "text" for _, language, _ in blocks)
    with Shell(folder, environment) as shell:
        for (prose, language, code), (_, following, text) in zip(blocks, [*blocks[1:], ("", "", "")], strict=True):
            if language == "python":
                (folder / re.search(r"[Ss]ave this as `(.+?)`", prose)[1]).write_text(code)
            elif language != "text":
                assert language == "sh"
                shell.run(code, text if following == "text" else "")


@pytest.mark.parametrize("name", sorted({path.name for path in DOCS.glob("how-to/*.md")} - {"faust.md"}))
def test_without_servers(name, tmp_path):
    follow(name, tmp_path, {})


def test_with_faust(servers, tmp_path):
    port = free_port()
    settings = {
        **{"KAFKA": servers.kafka, "REDIS": servers.redis, "GRAPH": f"test-{uuid4().hex[:8]}", "DATA": tmp_path / "d"},
        **{"PORT": port, "URL": f"http://127.0.0.1:{port}", "BATCH_WORKERS": 0, "CRAWL_WORKERS": 0, "PARTITIONS": 2},
    }
    follow("faust.md", tmp_path, {f"LIVERANK_{name}": str(value) for name, value in settings.items()})
