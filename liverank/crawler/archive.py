"""Puts WARC records in a folder or an object store. A record is durable before its page counts as fetched."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from uuid import uuid4

import fsspec
from fsspec.implementations.local import LocalFileSystem

from liverank.crawler.tasks import Place
from liverank.crawler.warc import info_record
from liverank.errors import InputError, UnavailableError

FILE_BYTES = 2**30


class Archive:
    """A local file grows until it is full. An object cannot grow, so there each batch is a file."""

    def __init__(self, location: str, agent: str) -> None:
        try:
            self._files, self._folder = fsspec.url_to_fs(location)
        except (ImportError, ValueError) as error:
            raise InputError(f"--archive cannot be used: {error}") from None
        self._agent = agent
        self.is_local = isinstance(self._files, LocalFileSystem)
        self.linger_s = 0.05 if self.is_local else 5.0  # how long a batch should gather
        self._path, self._size = "", 0
        self._lock = threading.Lock()  # a write goes on after the crawl that began it has been stopped
        with self._writing():
            self._files.makedirs(self._folder, exist_ok=True)

    def write(self, records: Sequence[bytes]) -> list[Place]:
        with self._lock, self._writing():
            return self._write(records) if records else []

    def _write(self, records: Sequence[bytes]) -> list[Place]:
        head = b"" if self._can_grow() else self._begin_file()
        offsets = list(accumulate(map(len, records), initial=self._size + len(head)))
        self._append(b"".join([head, *records]))
        self._size = offsets.pop()
        file = self._path if self.is_local else self._files.unstrip_protocol(self._path)
        return [Place(file, offset, len(record)) for offset, record in zip(offsets, records, strict=True)]

    def _can_grow(self) -> bool:
        """Not if it has been moved away, or if a write to it failed halfway."""
        growing = self.is_local and 0 < self._size < FILE_BYTES
        return growing and self._files.exists(self._path) and self._files.size(self._path) == self._size

    def _begin_file(self) -> bytes:
        name = f"liverank-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{uuid4().hex[:12]}.warc.gz"
        self._path, self._size = f"{self._folder.rstrip('/')}/{name}", 0
        return info_record(name, self._agent, time.time_ns())

    def _append(self, content: bytes) -> None:
        if not self.is_local:
            self._files.pipe_file(self._path, content)
            return
        self._files.makedirs(self._folder, exist_ok=True)
        with self._files.open(self._path, "ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(f"the archive at {self._folder} cannot be written: {error}") from error
