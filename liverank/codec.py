"""The format of all internal records, in Kafka and in Redis.

    byte 0      format version
    the middle  MessagePack: a struct as an array of its fields, its tag first if it has one
    4 bytes     the end of the XXH3-64 of the middle, in later formats too, which tells them from damage

An array of numbers is `[dtype, length, little-endian bytes]`. If all its items are equal and it is short, the bytes
hold only one. Kernels check no bounds, so nothing that has changed since it was written may reach them.
"""

from collections.abc import Sized
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from xxhash import xxh3_64_digest

from liverank.errors import LiverankError

FORMAT_VERSION = 1
_VERSION_BYTE = bytes([FORMAT_VERSION])
_CHECK_BYTES = 4
_MOST_REPEATED = 2**16  # so that a few bytes cannot ask for much memory
_DTYPES = {name: np.dtype(name) for name in "|b1 |i1 |u1 <i2 <u2 <i4 <u4 <i8 <u8 <f2 <f4 <f8".split()}  # noqa: SIM905

Value = TypeVar("Value")


class DamagedError(LiverankError):
    def __init__(self, fault: object) -> None:
        super().__init__(f"a stored record is damaged, or is not liverank's: {str(fault)[:200]}")


class FormatError(LiverankError):
    def __init__(self, what: str, found: int, known: int) -> None:
        advice = "Use the version that wrote it, or a later one"
        super().__init__(f"{what} is in format {found}, and this liverank reads format {known}. {advice}")


class Record(msgspec.Struct, array_like=True):
    """The base of what is stored. New fields go last and have defaults, so that older records still open."""


def check_rows(*columns: Sized) -> None:
    """For a record's `__post_init__`, where kernels will read its columns side by side."""
    if len({len(column) for column in columns}) > 1:
        raise ValueError(f"columns of {[len(column) for column in columns]} rows do not belong together")


def _pack_array(array: Any) -> tuple[str, int, memoryview]:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(f"cannot encode {type(array)}")
    items = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    bits = items.view(f"u{items.itemsize}")
    constant = 1 < len(bits) <= _MOST_REPEATED and bits[0] == bits[-1] and (bits == bits[0]).all()
    return items.dtype.str, len(items), (items[:1] if constant else items).view(np.uint8).data


def _unpack_array(_: type, packed: Any) -> Any:
    dtype, length, content = packed
    stored = np.frombuffer(content, _DTYPES[dtype])
    if length != len(stored) and not (len(stored) == 1 < length <= _MOST_REPEATED):
        raise ValueError(f"an array of {length} items holds {len(stored)}")
    items = np.empty(length, stored.dtype)  # a copy is aligned and writable, so kernels see one type of array
    items[:] = stored
    return items


_encoder = msgspec.msgpack.Encoder(enc_hook=_pack_array)


def encode(value: object) -> bytes:
    return sealed(_encoder.encode(value))


def sealed(middle: bytes) -> bytes:
    return b"".join((_VERSION_BYTE, middle, xxh3_64_digest(middle)[-_CHECK_BYTES:]))


class Decoder(Generic[Value]):
    def __init__(self, kind: Any) -> None:
        self._decoder = msgspec.msgpack.Decoder(kind, dec_hook=_unpack_array)

    def __call__(self, data: bytes) -> Value:
        if not data:
            raise DamagedError("it is empty")
        middle = memoryview(data)[1:-_CHECK_BYTES]
        if xxh3_64_digest(middle)[-_CHECK_BYTES:] != data[-_CHECK_BYTES:]:
            raise DamagedError(f"the checksum of its {len(data):,} bytes is wrong")
        if data[0] != FORMAT_VERSION:
            raise FormatError("a stored record", data[0], FORMAT_VERSION)
        try:
            value: Value = self._decoder.decode(middle)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise DamagedError(error) from None
        return value
