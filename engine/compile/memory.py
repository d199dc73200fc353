"""A hint to the processor about memory."""

from llvmlite import ir
from llvmlite.ir import Value
from numba import types
from numba.core import cgutils
from numba.core.typing import Signature
from numba.extending import intrinsic

from .kernels import Builder, Context, Intrinsic, Values

CACHED_BYTES = 2**19  # about what stays near a core by itself


@intrinsic
def prefetch(_: object, row: types.Type, index: types.Type) -> Intrinsic:
    """Start to bring an entry of a contiguous row into the cache, without waiting for it."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        place = builder.gep(context.make_array(row)(context, builder, values[0]).data, [values[1]])
        pointer, option = cgutils.voidptr_t, cgutils.int32_t
        prototype = ir.FunctionType(ir.VoidType(), [pointer, option, option, option])
        hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(
            hint, [builder.bitcast(place, pointer), option(0), option(3), option(1)]
        )  # read, keep, data
        return context.get_dummy_value()

    return types.none(row, types.intp), build
