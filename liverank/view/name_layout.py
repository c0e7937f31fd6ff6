"""A partition's table of names in Redis.

A bucket is one Zstandard frame of names in UTF-8, each closed by the byte 0xFF. Buckets are larger than those of ranks,
since URLs compress by what they share. Sorting them first would save only 2% more.
"""

from liverank.codec import Decoder, Record
from liverank.names import NAME_END
from liverank.zstandard import zstd

MOST_NAMES_PER_BUCKET = 128  # on average


class NamesHeader(Record):
    """Within an edition names are only added, in the order of the log, so their count tells which ones a table has."""

    bits: int
    count: int
    through: int  # the offset after the last names that were taken from the log
    edition: int


decode_names_header = Decoder[NamesHeader](NamesHeader)


def pack_bucket(text: bytes) -> bytes:
    return zstd.compress(text, level=1) if text else b""


def unpack_bucket(bucket: bytes) -> list[bytes]:
    return zstd.decompress(bucket).split(NAME_END)[:-1]
