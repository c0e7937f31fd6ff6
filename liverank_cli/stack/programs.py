"""Finds Java, Redis and Kafka, and installs those that are missing into the user's cache."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from liverank.errors import LiverankError
from liverank_cli.stack import conda, jars
from liverank_cli.stack.class_archive import ClassArchive


@dataclass(frozen=True)
class Programs:
    java: Path
    redis_server: Path
    kafka_classpath: str
    kafka_classes: ClassArchive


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
            java, redis_server, classpath = _ensure(JAVA, cache), _ensure(REDIS, cache), _ensure_kafka(cache)
        classes = ClassArchive.within(cache / "kafka-classes", java, _version(JAVA, java), classpath)
        return Programs(java, redis_server, classpath, classes)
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
    major = re.search(requirement.version_pattern, _version(requirement, Path(path)))
    return Path(path).absolute() if major and int(major[1]) >= requirement.oldest_major else None


@lru_cache
def _version(requirement: Requirement, program: Path) -> str:
    answer = subprocess.run([program, requirement.version_flag], capture_output=True, text=True, errors="replace")
    return answer.stdout + answer.stderr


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
