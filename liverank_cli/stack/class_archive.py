"""Java's archive of the classes that Kafka loads, with which Kafka starts in half the time.

The first broker that starts and stops in good order leaves it. Java runs without an archive that it cannot use.
"""

import hashlib
import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_QUIET = "-Xlog:cds*=off"  # or it names each class that it leaves out


@dataclass(frozen=True)
class ClassArchive:
    java: Path
    classpath: str
    path: Path
    is_possible: bool

    @classmethod
    def within(cls, folder: Path, java: Path, java_version: str, classpath: str) -> Self:
        """Its name changes with all that would make Java refuse it."""
        jars = [(jar, Path(jar).stat().st_mtime) for jar in classpath.split(":")]
        name = hashlib.sha256(repr((java_version, jars)).encode()).hexdigest()[:16]
        folder.mkdir(exist_ok=True)
        # It extends Java's own archive. A Java 17 that has none does not start when asked to write ours.
        return cls(java, classpath, folder / f"{name}.jsa", is_possible="sharing" in java_version)

    def flags(self, *, may_write: bool = False) -> list[str]:
        """Java refuses to both read and write one, and another stack may leave the archive at any moment."""
        if self.path.exists():
            return _reading_flags(self.path)
        return [f"-XX:ArchiveClassesAtExit={self._draft}", _QUIET] if may_write and self.is_possible else []

    def keep_written(self) -> None:
        """Call it once the broker has ended, which may have been before the draft was whole."""
        trial = [str(self.java), "-Xshare:on", *_reading_flags(self._draft), "-cp", self.classpath, "-version"]
        with suppress(OSError), self._draft.open() as draft:  # there may be none, or another stack may clear it away
            if subprocess.run(trial, cwd=self.path.parent, capture_output=True).returncode == 0:
                os.fsync(draft)  # Java crashes on one that has lost its end
                self._draft.replace(self.path)
            for outdated in set(self.path.parent.iterdir()) - {self.path}:
                outdated.unlink()

    @property
    def _draft(self) -> Path:
        return self.path.with_suffix(f".{os.getpid()}")


def _reading_flags(path: Path) -> list[str]:
    return [f"-XX:SharedArchiveFile={path}", "-XX:+VerifySharedSpaces", _QUIET]
