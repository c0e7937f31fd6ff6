"""What the command does before any of its commands: its version, its help, completion, and what it imports."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.cluster import liverank

COMPLETE = """
eval "$(liverank --show-completion)"
function=$(complete -p liverank | sed -E 's/.*-F ([^ ]+).*/\\1/')
COMP_WORDS=(liverank "$@") COMP_CWORD=$#
$function liverank
echo "${COMPREPLY[@]}"
"""


def imported_by(*arguments):
    log = liverank(*arguments, environment={"PYTHONPROFILEIMPORTTIME": "1"}, cold=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_the_version_is_the_package_s_and_has_its_changes_listed(pytestconfig):
    version = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]["version"]
    assert liverank("--version").stdout == f"liverank {version}\n"
    assert f"\n## {version} " in (pytestconfig.rootpath / "CHANGELOG.md").read_text()


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "numba", "aiokafka", "redis"}


def test_rank_imports_nothing_of_the_service(tmp_path):
    (tmp_path / "links.csv").write_text("source,target\na,b\n")
    imported = imported_by("rank", tmp_path / "links.csv")
    assert "liverank.offline" in imported
    assert not imported & {"aiokafka", "redis", "rich", "serving", "liverank.crawler", "liverank.monitoring"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [(["do"], "doctor"), (["batch", ""], "run worker"), (["what-if", "--link", "a", "b", "--unl"], "--unlink")],
)
def test_bash_completes(typed, offered):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-c", COMPLETE, "bash", *typed]
    assert subprocess.check_output(command, env=os.environ | {"PATH": path}, text=True).split() == offered.split()
