"""A Bloom filter that is asked about one text at a time, in less time than a call of numpy would take."""

from collections.abc import Iterable
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from liverank.codec import Record

Hashes = NDArray[np.uint32]
_MIX = 0x9E3779B1  # gives the second probe


def hashes_of(texts: Iterable[str]) -> Hashes:
    return np.fromiter(map(crc32, map(str.encode, texts)), np.uint32)


class Sieve(Record, gc=False):
    bits: bytes

    @classmethod
    def of(cls, hashes: Hashes, bytes_each: int) -> Self:
        """With a byte for each text, one in twenty of those that it does not hold passes. With four, one in 270."""
        wide, bits = hashes.astype(np.uint64), np.zeros(8 * (bytes_each * len(hashes) + 1), bool)
        bits[wide % len(bits)] = bits[(wide * _MIX >> 16) % len(bits)] = True
        return cls(np.packbits(bits, bitorder="little").tobytes())

    def passes(self, text: str) -> int:
        bits, hashed = self.bits, crc32(text.encode())
        bit = hashed % (size := 8 * len(bits))
        return bits[bit >> 3] >> (bit & 7) & 1 and bits[(bit := (hashed * _MIX >> 16) % size) >> 3] >> (bit & 7) & 1
