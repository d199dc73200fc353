"""Small operations for kernels: choices with no branch, hints about branches, and calls of a user's Python."""

import math

import numpy as np
from llvmlite import ir
from llvmlite.ir import Value
from numba import types
from numba.core import cgutils
from numba.core.typing import Signature
from numba.extending import intrinsic

from .gil import release_gil, take_gil
from .kernels import Builder, Context, Intrinsic, Values, kernel

STEP = math.log(2) / 1024
POWERS = np.exp2(np.arange(1024) / 1024).view(np.int64)
ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, which can then be read from the sum's low bits
LOWEST = -700.0


@intrinsic
def either(_: object, condition: types.Type, yes: types.Type, no: types.Type) -> Intrinsic:
    """`yes if condition else no`, for integers."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), build


@intrinsic
def rarely(_: object, condition: types.Type) -> Intrinsic:
    """The condition, with the hint that it is usually false, so that the usual path keeps the registers."""

    def build(context: Context, builder: Builder, signature: Signature, args: Values) -> Value:
        flag = args[0].type
        expect = builder.module.declare_intrinsic("llvm.expect", [flag], ir.FunctionType(flag, [flag, flag]))
        return builder.call(expect, [args[0], flag(0)])

    return types.boolean(types.boolean), build


@kernel
def decay(x: float) -> float:
    """`exp(x)` for x up to 0, to eleven digits. From LOWEST down, it is 0."""
    if x <= LOWEST:
        return 0.0
    steps = x * (1 / STEP)
    rounded = steps + ROUNDER
    whole, rest = np.float64(rounded).view(np.int64), steps - (rounded - ROUNDER)
    power = np.int64(POWERS[whole & 1023] + (whole >> 10 << 52)).view(np.float64)  # 2 ** (whole / 1024)
    return power * (1 + rest * (STEP + rest * (STEP * STEP / 2)))


@intrinsic
def call_python(_: object, address: types.Type, numbers: types.Type) -> Intrinsic:
    """Call the object whose `id` is `address` with these whole numbers. It must return a tuple of two floats.

    Whoever stores the address must keep the object alive. An exception leaves the entry as it would any function.
    """
    pair, whole = types.UniTuple(types.float64, 2), types.UniTuple(types.int64, len(numbers))

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        python = context.get_python_api(builder)
        lock = take_gil(builder)
        arguments = [python.long_from_longlong(value) for value in cgutils.unpack_tuple(builder, values[1])]
        result = python.call_function_objargs(builder.inttoptr(values[0], python.pyobj), arguments)
        for argument in arguments:
            python.decref(argument)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            release_gil(builder, lock)
            context.call_conv.return_exc(builder)
        floats = [python.float_as_double(python.tuple_getitem(result, k)) for k in range(2)]
        python.decref(result)
        release_gil(builder, lock)
        return context.make_tuple(builder, pair, floats)

    return pair(types.int64, whole), build


@intrinsic
def word_at(_: object, address: types.Type) -> Intrinsic:
    """The 64 bits at an address. Whoever stores the address must keep that memory alive."""

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        return builder.load(builder.inttoptr(values[0], ir.IntType(64).as_pointer()))

    return types.int64(types.int64), build
