"""Fetches Kafka's jars from Maven Central. A jar reaches its place only whole and with the pinned SHA-256."""

import hashlib
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from liverank.errors import LiverankError

PARALLEL_DOWNLOADS = 6
DOWNLOAD_TIMEOUT_SECONDS = 30


class Jar(NamedTuple):
    sha256: str
    group: str
    artifact: str
    version: str

    @property
    def filename(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


def pinned() -> list[Jar]:
    lines = files("liverank_cli.stack").joinpath("kafka_jars.txt").read_text().splitlines()
    return [Jar(*line.replace(":", " ").split()) for line in lines if not line.startswith("#")]


def install(jars: list[Jar], folder: Path, on_installed: Callable[[], None]) -> None:
    """Put `jars` in `folder`. The caller keeps other installers out."""
    downloads = folder / ".downloads"
    shutil.rmtree(downloads, ignore_errors=True)
    downloads.mkdir(parents=True)
    pool = ThreadPoolExecutor(PARALLEL_DOWNLOADS)
    try:
        for download in as_completed([pool.submit(_download, jar, downloads) for jar in jars]):
            path = download.result()
            path.replace(folder / path.name)
            on_installed()
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(downloads)


def _download(jar: Jar, downloads: Path) -> Path:
    from jgo.maven import MavenContext

    maven = MavenContext(repo_cache=downloads, timeout=DOWNLOAD_TIMEOUT_SECONDS)
    try:
        path: Path = maven.project(jar.group, jar.artifact).at_version(jar.version).artifact().resolve()
    except (OSError, RuntimeError) as error:
        raise LiverankError(
            f"Could not download {jar.filename} from Maven Central: {error}\n"
            "Check the network and try again, or set LIVERANK_KAFKA and LIVERANK_REDIS to use servers of your own."
        ) from error
    if hashlib.sha256(path.read_bytes()).hexdigest() != jar.sha256:
        raise LiverankError(
            f"The download of {jar.filename} does not have the expected SHA-256, so it was discarded. "
            "Try again; if this repeats, a proxy or mirror is changing it."
        )
    return path
