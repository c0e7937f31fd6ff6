"""Machine operations that numba has no words for. LLVM picks the instructions, so they work on any processor.

None checks its bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

LANES = 64

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic
_WORD = ir.IntType(64)


def _load(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.load(builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer()), align=1)


@intrinsic
def matches(_: Any, data: Any, start: Any, byte: Any) -> Any:
    """A bit for each of the LANES bytes from `start`, set where it equals `byte`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), LANES)
        one = builder.insert_element(vector(None), arguments[2], ir.IntType(32)(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))
        equal = builder.icmp_unsigned("==", _load(context, builder, signature, arguments, vector), wanted)
        return builder.bitcast(equal, _WORD)

    return types.uint64(data, types.int64, types.uint8), build


@intrinsic
def word_at(_: Any, data: Any, start: Any) -> Any:
    """The eight bytes from `start`."""
    return types.uint64(data, types.int64), lambda *call: _load(*call, _WORD)  # type: ignore[call-arg]


@intrinsic
def folded_product(_: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, xored."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), _WORD)

    return types.uint64(types.uint64, types.uint64), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.uint64), lambda _c, builder, _s, arguments: builder.cttz(arguments[0], ir.IntType(1)(1))


@intrinsic
def bit_count(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _c, builder, _s, arguments: builder.ctpop(arguments[0])


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Asks for an item before it is needed. On a large graph, waiting for memory is most of the work."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        hints = [ir.IntType(32)(hint) for hint in (0, 3, 1)]  # for reading, to be kept close, and data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(item, cgutils.voidptr_t), *hints])
        return context.get_dummy_value()

    return types.void(array, types.int64), build
