"""A file or standard input, decompressed, as pieces of text or as a file on disk."""

import codecs
import gzip
import io
import mmap
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from liverank.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGICS = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # pzstd starts with a skippable frame


class FileError(InputError):
    """A fault in a file's content. `open_source` puts the file's name in front."""


class _Meter(io.RawIOBase):
    """Counts the bytes read, which a pipe cannot tell, and never closes standard input."""

    def __init__(self, file: BinaryIO | gzip.GzipFile) -> None:
        self._file = file
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self.bytes_read += len(data)
        return len(data)


class Source:
    _path: Path | None
    _stream: io.BufferedReader

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._open(path)
        if self.start.startswith(GZIP_MAGIC):
            self._path = None
            self._stream = io.BufferedReader(_Meter(gzip.GzipFile(fileobj=self._stream)))
        elif self.start.startswith(ZSTD_MAGICS):
            self._open(self._unzstd())

    @property
    def start(self) -> bytes:
        """The first few thousand bytes, as long as nothing has been read."""
        return self._stream.peek()

    @property
    def fraction_read(self) -> float:
        return min(self._meter.bytes_read / self._size_bytes, 1.0) if self._size_bytes else 0.0

    def text(self, size: int) -> Iterator[str]:
        """Pieces of about `size` characters that end at a line's end. Undecodable bytes become lone surrogates."""
        encoding = "utf-16" if self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
        reader = io.TextIOWrapper(self._stream, encoding, errors="surrogateescape")
        while piece := reader.read(size) + reader.readline():
            piece = piece.replace("\ufeff", "")  # files joined with `cat` have byte-order marks in the middle too
            yield piece if piece.endswith("\n") else piece + "\n"

    def on_disk(self) -> Path:
        """The content as a regular file, for readers that must seek."""
        if self._path is not None:
            return self._path
        copy = self._scratch_file()
        with copy.open("wb") as file:
            shutil.copyfileobj(self._stream, file)
        return copy

    def _open(self, path: Path) -> None:
        piped = str(path) == "-"
        self._path = path if not piped and path.is_file() else None
        self._size_bytes = self._path.stat().st_size if self._path else 0
        self._meter = _Meter(sys.stdin.buffer if piped else self._cleanup.enter_context(path.open("rb")))
        self._stream = io.BufferedReader(self._meter)

    def _unzstd(self) -> Path:
        import cramjam

        # cramjam works in bounded memory only when it writes to a file, and cannot open a read-only one.
        plain = self._scratch_file()
        try:
            with self.on_disk().open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as packed:
                cramjam.zstd.decompress_into(packed, cramjam.File(str(plain)))
        except cramjam.DecompressionError as error:
            raise FileError(f"cannot be decompressed: {error}") from error
        return plain

    def _scratch_file(self) -> Path:
        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="liverank-"))) / "content"


def display_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Opens `path`, or standard input for `-`. Any fault in reading it becomes an InputError that names it."""
    name = display_name(path)
    try:
        with ExitStack() as cleanup:
            yield Source(path, cleanup)
    except FileError as error:
        raise InputError(f"{name}: {error}") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the compressed data is damaged or cut off ({error})") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: is not valid UTF-16 ({error.reason}); save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
