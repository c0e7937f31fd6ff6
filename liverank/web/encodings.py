"""A body without its Content-Encoding, for the crawler and the reader of archives alike."""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import cramjam
import numpy as np

from liverank.zstandard import zstd

_GZIP_OR_ZLIB, _RAW_DEFLATE = 47, -15
_GZIP_MAGIC, _ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_CODINGS = ("gzip", "x-gzip", "deflate", "zstd", "br")
_UNREADABLE_CODINGS = ("compress", "x-compress", "dcb", "dcz")
_MOST_CODINGS = 3
_MOST_MEMBERS = 1000  # each copies the rest of the body


class EncodingError(ValueError):
    pass


class Decoded(NamedTuple):
    body: bytes  # at most one byte more than the limit
    is_whole: bool


def decoded(body: bytes, headers: Mapping[str, str], limit: int) -> Decoded:
    """A word that is no coding, such as `none` or `utf-8`, is ignored, as browsers do."""
    listed = ",".join(value for name, value in headers.items() if name.lower() == "content-encoding")
    codings = [word for word in map(str.strip, listed.lower().split(",")) if word in _CODINGS + _UNREADABLE_CODINGS]
    if body and (len(codings) > _MOST_CODINGS or not set(codings) <= set(_CODINGS)):
        raise EncodingError(f"the body's encoding, {', '.join(codings[:5])}, cannot be read")
    is_whole = True
    for coding in reversed(codings) if body else ():
        try:
            body, has_ended = _brotli(body, limit) if coding == "br" else _members(body, coding, limit)
        except (zlib.error, zstd.ZstdError, cramjam.DecompressionError) as error:
            raise EncodingError(f"the body is not valid {coding}") from error
        is_whole &= has_ended
    return Decoded(body, is_whole)


def _members(data: bytes, coding: str, limit: int) -> Decoded:
    """gzip and zstd may come as several streams in a row. Other bytes after the end are ignored."""
    body = bytearray()
    for _ in range(_MOST_MEMBERS):
        stream = _decompressor(coding, data)
        body += stream.decompress(data, limit + 1 - len(body))
        if len(body) > limit or not stream.eof:
            break
        if not (data := stream.unused_data).startswith((_GZIP_MAGIC, _ZSTD_MAGIC)):
            return Decoded(bytes(body), True)
    return Decoded(bytes(body), False)


def _decompressor(coding: str, data: bytes) -> Any:
    if coding == "zstd":
        return zstd.ZstdDecompressor()
    # RFC 9110 notes that some servers send `deflate` without the zlib wrapper.
    is_wrapped = data.startswith(_GZIP_MAGIC) or (data[:1] and data[0] & 0x0F == zlib.DEFLATED)
    return zlib.decompressobj(_RAW_DEFLATE if coding == "deflate" and not is_wrapped else _GZIP_OR_ZLIB)


def _brotli(data: bytes, limit: int) -> Decoded:
    room = np.empty(limit + 1, np.uint8)  # takes memory only as it is filled
    try:
        return Decoded(room[: cramjam.brotli.decompress_into(data, room.data)].tobytes(), True)
    except cramjam.DecompressionError as error:
        if "failed to write whole buffer" not in str(error):
            raise
    return Decoded(room.tobytes(), False)
