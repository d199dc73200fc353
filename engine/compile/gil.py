"""Taking Python's lock in compiled code. Numba's way would clear a word at each pass, even with no call of Python."""

from llvmlite.ir import FunctionType, IntType, IRBuilder, Type, Value, VoidType
from numba.core import cgutils


def call_c(builder: IRBuilder, name: str, result: Type, *arguments: Value) -> Value:
    """Emit a call of a function of Python's C interface."""
    kind = FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def take_gil(builder: IRBuilder) -> Value:
    return call_c(builder, "PyGILState_Ensure", IntType(32))


def release_gil(builder: IRBuilder, lock: Value) -> None:
    call_c(builder, "PyGILState_Release", VoidType(), lock)
