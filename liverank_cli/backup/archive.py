"""The file that holds a backup.

    16 bytes   "liverank backup\\n"
    4 bytes    the version of this format
    frames     each with its shelf (4 bytes, signed), its length (8), a checksum (8) and a Zstandard-compressed record

Numbers are little-endian. A shelf is a partition of the graph, or one of the negative numbers below. Each checksum is
an XXH3-64 that takes in the one before, so frames cannot be left out or reordered. An empty frame closes the file.
"""

import os
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import IO

from xxhash import xxh3_64

from liverank.codec import encode
from liverank.errors import InputError
from liverank.zstandard import zstd

MAGIC = b"liverank backup\n"
FORMAT_VERSION = 1
HEAD, TOPICS, _END = -1, -2, -3

_VERSION = struct.Struct("<I")
_FRAME = struct.Struct("<iQQ")
_PIECE_BYTES = 2**20
_COMPRESSION: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: 1,
}


def _checksum(before: int, shelf: int) -> xxh3_64:
    return xxh3_64(_FRAME.pack(shelf, 0, before))


class ArchiveWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._last = file, 0
        file.write(MAGIC + _VERSION.pack(FORMAT_VERSION))

    def add(self, shelf: int, record: object) -> None:
        self._write(shelf, zstd.compress(encode(record), options=_COMPRESSION))

    def close(self) -> None:
        self._write(_END, b"")

    def _write(self, shelf: int, content: bytes) -> None:
        checksum = _checksum(self._last, shelf)
        checksum.update(content)
        self._last = checksum.intdigest()
        self._file.write(_FRAME.pack(shelf, len(content), self._last))
        self._file.write(content)


class Archive:
    """Opening one checks all of it."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self._places: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(f"{name} is not a liverank backup")
        if (version := _VERSION.unpack(self._take(_VERSION.size))[0]) != FORMAT_VERSION:
            raise InputError(f"{name} is a backup of format {version}, and this liverank reads {FORMAT_VERSION}")
        self._check_frames()

    def shelf(self, shelf: int) -> Iterator[bytes]:
        """Its records, still encoded, in the order in which they were added."""
        for start, length in self._places[shelf]:
            self._file.seek(start)
            try:
                yield zstd.decompress(self._take(length))
            except zstd.ZstdError:
                raise self._damaged(start) from None

    def _check_frames(self) -> None:
        shelf, last = 0, 0
        while shelf != _END:
            shelf, length, expected = _FRAME.unpack(self._take(_FRAME.size))
            start, checksum = self._file.tell(), _checksum(last, shelf)
            for done in range(0, length, _PIECE_BYTES):
                checksum.update(self._take(min(_PIECE_BYTES, length - done)))
            if (last := checksum.intdigest()) != expected:
                raise self._damaged(start)
            self._places[shelf].append((start, length))
        if self._file.tell() != self._size:
            raise self._damaged(self._file.tell())

    def _take(self, length: int) -> bytes:
        if len(content := self._file.read(length)) < length:
            raise InputError(f"{self._name} is cut off or damaged: the backup does not end at byte {self._size:,}")
        return content

    def _damaged(self, place: int) -> InputError:
        return InputError(f"{self._name} is damaged, in the part that starts near byte {place:,}")
