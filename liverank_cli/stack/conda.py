"""Installs a conda-forge package into a folder of its own. The caller keeps other installers out."""

import asyncio
import shutil
from pathlib import Path

# Packages record the path they were installed at, so a finished folder is marked, not renamed into place.
FINISHED_MARK = ".installed"


def is_installed(prefix: Path) -> bool:
    return (prefix / FINISHED_MARK).exists()


def install(spec: str, prefix: Path) -> None:
    """Replace whatever is at `prefix`, such as the remains of an interrupted install."""
    shutil.rmtree(prefix, ignore_errors=True)
    downloads = prefix / ".downloads"
    downloads.mkdir(parents=True)
    asyncio.run(_solve_and_link(spec, prefix, downloads))
    shutil.rmtree(downloads)
    (prefix / FINISHED_MARK).touch()


async def _solve_and_link(spec: str, prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
