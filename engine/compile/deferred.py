"""The call of a kernel that is compiled apart from its callers, when it is first reached."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite.ir import IntType, IRBuilder, Value, VoidType
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from .gil import call_c, release_gil, take_gil

_RESULTS = {None: types.none, int: types.int64}


def defer(function: Callable[..., Any], address_of: Callable[..., int]) -> None:
    """Have compiled code call the function at `address_of(function, signature)`, which it asks for once."""
    result = _RESULTS[function.__annotations__["return"]]

    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[types.Type, ...], _: object) -> Signature:
            return result(*map(types.unliteral, arguments))

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: BaseContext, builder: IRBuilder, signature: Signature, arguments: list[Value]) -> Value:
        known = cgutils.add_global_variable(builder.module, cgutils.voidptr_t, "deferred")
        known.linkage, known.initializer = "internal", cgutils.voidptr_t(None)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(known))):
            builder.store(_ask(context, builder, partial(address_of, function, signature)), known)
        kind = context.call_conv.get_function_type(result, signature.args)
        callee = builder.bitcast(builder.load(known), kind.as_pointer())
        status, value = context.call_conv.call_function(builder, callee, result, signature.args, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return value


def _ask(context: BaseContext, builder: IRBuilder, question: Callable[[], int]) -> Value:
    """Emit a call of Python for an address. The question is pickled, so that the code can be kept on disk.

    Ctrl-C would leave a tick half done. So the question is asked again, and the interrupt waits for the entry's end.
    """
    python = context.get_python_api(builder)
    lock, interrupted = take_gil(builder), cgutils.alloca_once_value(builder, cgutils.false_bit)
    asking, failed, answered = (builder.append_basic_block() for _ in range(3))

    def checked(result: Value) -> Value:
        following = builder.append_basic_block()
        builder.cbranch(cgutils.is_null(builder, result), failed, following)
        builder.position_at_end(following)
        return result

    builder.branch(asking)
    builder.position_at_end(asking)
    asker = checked(python.unserialize(python.serialize_object(question)))
    answer = python.call_function_objargs(asker, [])
    python.decref(asker)
    address = python.long_as_voidptr(checked(answer))
    python.decref(answer)
    builder.branch(answered)

    builder.position_at_end(failed)
    matches = call_c(
        builder, "PyErr_ExceptionMatches", IntType(32), python.get_c_object("PyExc_KeyboardInterrupt")
    )
    with builder.if_then(cgutils.is_null(builder, matches)):
        release_gil(builder, lock)
        context.call_conv.return_exc(builder)
    python.err_clear()
    builder.store(cgutils.true_bit, interrupted)
    builder.branch(asking)

    builder.position_at_end(answered)
    with builder.if_then(builder.load(interrupted)):
        call_c(builder, "PyErr_SetInterrupt", VoidType())
    release_gil(builder, lock)
    return address
