"""Carries a message of any size in records of bounded size.

    8 bytes    a random number that all chunks of one message share
    4 bytes    this chunk's place, from 0
    4 bytes    the number of chunks
    the rest   this chunk's part of the message

Numbers are little-endian. The chunks of different messages may be interleaved in a partition.
"""

import os
import struct
from collections.abc import Iterator

from liverank.codec import DamagedError
from liverank.limits import MAX_RECORD_BYTES

_HEAD = struct.Struct("<8sII")
_MAX_UNFINISHED = 1024


def chunks(message: bytes) -> Iterator[bytes]:
    number, starts = os.urandom(8), range(0, len(message), MAX_RECORD_BYTES)
    for place, start in enumerate(starts):
        yield _HEAD.pack(number, place, len(starts)) + message[start : start + MAX_RECORD_BYTES]


class Assembler:
    """Puts messages together again. One that misses a chunk is dropped whole."""

    def __init__(self) -> None:
        self._unfinished: dict[bytes, list[memoryview]] = {}

    def add(self, chunk: bytes) -> bytes | None:
        """The message that this chunk completes, if it does."""
        if len(chunk) < _HEAD.size:
            raise DamagedError(f"a chunk has only {len(chunk)} bytes")
        number, place, count = _HEAD.unpack_from(chunk)
        if place >= count:
            raise DamagedError(f"a chunk has the place {place} among {count}")
        parts = self._unfinished.pop(number, [])
        if place != len(parts):
            return None
        parts.append(memoryview(chunk)[_HEAD.size :])
        if len(parts) == count:
            return b"".join(parts)
        if len(self._unfinished) == _MAX_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        self._unfinished[number] = parts
        return None
