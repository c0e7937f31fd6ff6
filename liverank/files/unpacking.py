"""Streams of bytes that are counted, and decompressed if their content calls for it."""

import gzip
import io
import zlib
from typing import IO, Any

from liverank.zstandard import zstd

DAMAGE_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError)
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGICS = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # pzstd starts with a skippable frame


class Meter(io.RawIOBase):
    """Counts the bytes read, which a pipe cannot tell, and never closes standard input.

    It ends compressed data that is cut off as if it were whole, so that all before the cut can be read.
    """

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file
        self.bytes_read = 0
        self.cut_off = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        room, filled = memoryview(buffer), 0
        try:
            while filled < len(room) and (count := self._file.readinto1(room[filled:])):
                filled += count
        except EOFError:
            self.cut_off = True
        self.bytes_read += filled
        return filled


def unpacked(stream: IO[bytes], start: bytes) -> Meter | None:
    """None if it is not compressed."""
    if start.startswith(_GZIP_MAGIC):
        return Meter(gzip.GzipFile(fileobj=stream))
    return Meter(zstd.ZstdFile(stream)) if start.startswith(_ZSTD_MAGICS) else None
