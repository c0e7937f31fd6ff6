"""The format of all internal records, in Kafka and in Redis.

    byte 0     format version
    the rest   MessagePack: a struct as an array of its fields, its tag first if it has one

An array of numbers is `[dtype, length, little-endian bytes]`. If all its items are equal, the bytes hold only one.
"""

from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from liverank.errors import LiverankError

FORMAT_VERSION = 1

Value = TypeVar("Value")


class Record(msgspec.Struct, array_like=True):
    """The base of what is stored. New fields go last and have defaults, so that older records still open."""


def _pack_array(array: Any) -> tuple[str, int, memoryview]:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(f"cannot encode {type(array)}")
    items = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    bits = items.view(f"u{items.itemsize}")
    constant = len(bits) > 1 and bits[0] == bits[-1] and (bits == bits[0]).all()
    return items.dtype.str, len(items), (items[:1] if constant else items).view(np.uint8).data


def _unpack_array(_: type, packed: Any) -> Any:
    dtype, length, content = packed
    items = np.empty(length, dtype)  # a copy is aligned and writable, so kernels see one type of array
    items[:] = np.frombuffer(content, dtype)
    return items


_encoder = msgspec.msgpack.Encoder(enc_hook=_pack_array)


def encode(value: object) -> bytes:
    return bytes([FORMAT_VERSION]) + _encoder.encode(value)


class Decoder(Generic[Value]):
    def __init__(self, kind: Any) -> None:
        self._decoder = msgspec.msgpack.Decoder(kind, dec_hook=_unpack_array)

    def __call__(self, data: bytes) -> Value:
        if data[0] != FORMAT_VERSION:
            raise LiverankError(
                f"found a record of format {data[0]}, and this liverank reads {FORMAT_VERSION}: upgrade"
            )
        value: Value = self._decoder.decode(memoryview(data)[1:])
        return value
