"""XXH3-64 with the default seed and secret, for kernels, on up to `MAX_BYTES` bytes at an address.

A call into the xxhash package for each item would cost more than all three sketches together.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types, uint64
from numba.extending import intrinsic

from liverank.kernel import inlined

MAX_BYTES = 240  # longer input takes another algorithm

_SECRET = bytes.fromhex(
    "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221"
    "b8084674f743248ee03590e6813a264c3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8"
    "a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364eac5ac8334d3ebc3"
)
_KEYS = np.array([int.from_bytes(_SECRET[start : start + 8], "little") for start in range(129)], np.uint64)  # by offset


def _loader(bits: int) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def load(_: Any, address: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            value = builder.load(builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer()), align=1)
            return builder.zext(value, ir.IntType(64))

        return types.uint64(types.int64), emit

    return load


_load8, _load32, _load64 = _loader(8), _loader(32), _loader(64)


@intrinsic  # type: ignore[untyped-decorator]
def _folded_product(_: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, XORed."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _swapped(_: Any, value: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, arguments: builder.bswap(arguments[0])


@inlined
def _shift_xor(bits: Any, shift: int) -> Any:
    return bits ^ (bits >> uint64(shift))


@inlined
def _rotated(bits: Any, shift: int) -> Any:
    return bits << uint64(shift) | bits >> uint64(64 - shift)


@inlined
def _avalanche(bits: Any) -> Any:
    return _shift_xor(_shift_xor(bits, 37) * uint64(0x165667919E3779F9), 32)


@inlined
def _mix16(address: int, key: int) -> Any:
    return _folded_product(_load64(address) ^ _KEYS[key], _load64(address + 8) ^ _KEYS[key + 8])


@inlined
def _up_to_3(start: int, length: int) -> Any:
    bits = _KEYS[56] ^ _KEYS[64]
    if length:
        bits = _load8(start) << uint64(16) | _load8(start + (length >> 1)) << uint64(24) | _load8(start + length - 1)
        bits = (bits | uint64(length << 8)) ^ ((_KEYS[0] ^ _KEYS[4]) & uint64(0xFFFFFFFF))
    bits = _shift_xor(bits, 33) * uint64(0xC2B2AE3D27D4EB4F)
    return _shift_xor(_shift_xor(bits, 29) * uint64(0x165667B19E3779F9), 32)


@inlined
def _up_to_8(start: int, length: int) -> Any:
    bits = (_load32(start) << uint64(32) | _load32(start + length - 4)) ^ _KEYS[8] ^ _KEYS[16]
    bits = (bits ^ _rotated(bits, 49) ^ _rotated(bits, 24)) * uint64(0x9FB21C651E98DF25)
    return _shift_xor((bits ^ ((bits >> uint64(35)) + uint64(length))) * uint64(0x9FB21C651E98DF25), 28)


@inlined
def _up_to_16(start: int, length: int) -> Any:
    low, high = _load64(start) ^ _KEYS[24] ^ _KEYS[32], _load64(start + length - 8) ^ _KEYS[40] ^ _KEYS[48]
    return _avalanche(uint64(length) + _swapped(low) + high + _folded_product(low, high))


@inlined
def _up_to_240(start: int, length: int) -> Any:
    bits = uint64(length) * uint64(0x9E3779B185EBCA87)
    if length <= 128:
        for pair in range((length + 31) >> 5):
            bits += _mix16(start + 16 * pair, 32 * pair) + _mix16(start + length - 16 * (pair + 1), 32 * pair + 16)
        return _avalanche(bits)
    for stripe in range(8):
        bits += _mix16(start + 16 * stripe, 16 * stripe)
    bits = _avalanche(bits)
    for stripe in range(8, length >> 4):
        bits += _mix16(start + 16 * stripe, 16 * (stripe - 8) + 3)
    return _avalanche(bits + _mix16(start + length - 16, 119))


@inlined
def xxh3(start: int, length: int) -> Any:
    if length > 16:
        return _up_to_240(start, length)
    if length > 8:
        return _up_to_16(start, length)
    return _up_to_8(start, length) if length > 3 else _up_to_3(start, length)
