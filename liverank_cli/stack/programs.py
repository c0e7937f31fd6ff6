"""Finds Java, Redis and Kafka, and installs those that are missing into the user's cache."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from liverank.errors import LiverankError
from liverank_cli.stack import conda, jars


@dataclass(frozen=True)
class Programs:
    java: Path
    redis_server: Path
    kafka_classpath: str


@dataclass(frozen=True)
class Requirement:
    title: str
    executable: str
    version_flag: str
    version_pattern: str
    oldest_major: int
    conda_spec: str


JAVA = Requirement("Java", "java", "-version", r'version "(\d+)', 17, "openjdk 25.*")
REDIS = Requirement("Redis", "redis-server", "--version", r"v=(\d+)", 7, "redis-server >=7")


def ensure_programs() -> Programs:
    """Return where the programs are. The network is used only if one is missing."""
    cache = user_cache_path("liverank")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "install.lock"):
            return Programs(_ensure(JAVA, cache), _ensure(REDIS, cache), _ensure_kafka(cache))
    except OSError as error:
        raise LiverankError(
            f"Cannot install into {cache}: {error}. Make it writable, with 1 GB free, or set XDG_CACHE_HOME."
        ) from error


def _ensure(requirement: Requirement, cache: Path) -> Path:
    prefix = cache / requirement.executable
    ours = prefix / "bin" / requirement.executable
    # Once installed, ours comes first: an older Redis that appears on PATH could not read the snapshots it wrote.
    if conda.is_installed(prefix) and ours.exists():
        return ours
    if theirs := _on_path(requirement):
        return theirs
    try:
        with _progress() as progress:
            task = progress.add_task(f"Installing {requirement.title} from conda-forge", total=None)
            conda.install(requirement.conda_spec, prefix)
            progress.update(task, total=1, completed=1)
    except Exception as error:  # rattler's errors share no base class
        raise LiverankError(
            f"Could not install {requirement.title} from conda-forge into {prefix}: {error}\n"
            f"Check the network and try again, or put {requirement.title} {requirement.oldest_major} or newer on PATH."
        ) from error
    return ours


def _on_path(requirement: Requirement) -> Path | None:
    path = shutil.which(requirement.executable)
    if path is None:
        return None
    answer = subprocess.run([path, requirement.version_flag], capture_output=True, text=True, errors="replace")
    major = re.search(requirement.version_pattern, answer.stdout + answer.stderr)
    return Path(path).absolute() if major and int(major[1]) >= requirement.oldest_major else None


def _ensure_kafka(cache: Path) -> str:
    folder = cache / "kafka"
    pinned = jars.pinned()
    if missing := [jar for jar in pinned if not (folder / jar.filename).exists()]:
        with _progress() as progress:
            task = progress.add_task("Installing Kafka from Maven Central", total=len(missing))
            jars.install(missing, folder, on_installed=lambda: progress.advance(task))
    return ":".join(str(folder / jar.filename) for jar in pinned)


def _progress() -> Progress:
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True))
