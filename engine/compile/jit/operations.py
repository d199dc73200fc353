"""The operations by which kernels call a twin, knowing only its address."""

import ctypes
import inspect
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from llvmlite import ir
from llvmlite.ir import Value
from numba import types
from numba.core import cgutils
from numba.core.typing import Signature
from numba.extending import intrinsic

from ..kernels import Builder, Context, Intrinsic, Values
from ..scalars import call_python

# The words at a twin's address. The WATCHER is called round an operation, once WAIT has run out.
RECORD, WATCHER, WAIT = range(3)
BEFORE, AFTER = range(2)
_ROW = types.float64[::1]


class Operation(NamedTuple):
    function: Callable[..., object]
    returns: types.Type
    arguments: tuple[types.Type, ...]  # without `self`
    optional: bool
    ends_tick: bool  # whether it comes after the tick has been counted

    def arguments_from(self, words: Sequence[int]) -> list[Any]:
        """The arguments that a watcher was given as words."""
        remaining = iter(words)
        return [_value_from(remaining, kind) for kind in self.arguments]

    def result_from(self, words: Sequence[int]) -> Any:
        """The same for the result."""
        return _value_from(iter(words), self.returns)


class Operations:
    """The calls that a base class offers to kernels.

    `provides` names the attributes and methods of the base class itself that compiled methods may use. Its
    properties are read when the twin is made, and only operations can assign to them. `whole` names the
    methods that must return whole numbers. `stand_ins` has the compiled form of classes that users call, and
    `describe` gives whatever else about a class the compiled code depends on.
    """

    def __init__(
        self,
        provides: tuple[str, ...] = (),
        whole: tuple[str, ...] = (),
        stand_ins: dict[type, Any] | None = None,
        describe: Callable[[Any], Any] = type,
    ) -> None:
        self.provides, self.whole, self.stand_ins, self.describe = provides, whole, stand_ins or {}, describe
        self.listed: list[Operation] = []

    def add(self, function: Callable[..., Any], optional: bool = False, ends_tick: bool = False) -> Any:
        """Turn `function(self, ...)` into what a kernel calls as `function(twin.address, ...)`.

        Annotate it with None, bool, int, float, NamedTuples of these, Array for a row of floats, or
        `Annotated[Array, kind]` with the Numba type of any other array.
        """
        hints = get_type_hints(function, include_extras=True)
        _, *names = inspect.signature(function).parameters
        arguments = tuple(_numba_type(hints[name]) for name in names)
        self.listed.append(Operation(function, _numba_type(hints["return"]), arguments, optional, ends_tick))
        return _caller(len(self.listed) - 1, self.listed[-1])

    def add_optional(self, function: Callable[..., Any]) -> Any:
        """Like `add`, for an operation that is compiled only when `Twin.can` asks for it."""
        return self.add(function, optional=True)


def _numba_type(hint: Any) -> types.Type:
    if hasattr(hint, "__metadata__"):
        return hint.__metadata__[0]
    if issubclass(hint, tuple):
        return types.BaseTuple.from_types(
            [_numba_type(part) for part in get_type_hints(hint, include_extras=True).values()], hint
        )
    plain = {bool: types.boolean, int: types.int64, float: types.float64, np.ndarray: _ROW}
    return plain.get(hint, types.none)


def _words_of(context: Context, builder: Builder, kind: types.Type, value: Value) -> list[Value]:
    """A value as 64-bit words. A row of floats is its address and its length, and any other array has none."""
    word = ir.IntType(64)
    if isinstance(kind, types.BaseTuple):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return [each for part in parts for each in _words_of(context, builder, *part)]
    if kind == _ROW:
        row = context.make_array(kind)(context, builder, value)
        return [builder.ptrtoint(row.data, word), row.nitems]
    if kind == types.float64:
        return [builder.bitcast(value, word)]
    return [context.cast(builder, value, kind, types.int64)] if kind in (types.int64, types.boolean) else []


def _value_from(words: Iterator[int], kind: types.Type) -> Any:
    if kind is types.int64:
        return next(words)
    if kind is types.float64:
        return struct.unpack("d", struct.pack("q", next(words)))[0]
    if kind is types.boolean:
        return bool(next(words))
    if isinstance(kind, types.BaseNamedTuple):
        return kind.instance_class(*[_value_from(words, part) for part in kind.types])
    if kind == _ROW:
        address, length = next(words), next(words)
        return np.frombuffer((ctypes.c_double * length).from_address(address))
    return None


def _caller(slot: int, operation: Operation) -> Any:
    """A twin's address leads to its record, whose first word leads to the addresses of the operations."""
    arguments = types.Tuple(operation.arguments)
    is_plain = all(kind == _ROW or not isinstance(kind, types.Array) for kind in operation.arguments)

    def build(context: Context, builder: Builder, signature: Signature, values: Values) -> Value:
        def place(address: Value, k: int) -> Value:
            return builder.gep(builder.inttoptr(address, address.type.as_pointer()), [address.type(k)])

        def follow(address: Value, k: int = 0) -> Value:
            return builder.load(place(address, k))

        def tell(stage: Value, kind: types.Type, value: Value) -> None:
            words = [address.type(slot), stage, *_words_of(context, builder, kind, value)]
            whole = types.UniTuple(types.int64, len(words))
            typed, emit = call_python.__wrapped__(None, types.int64, whole)
            emit(
                context, builder, typed, [follow(address, WATCHER), context.make_tuple(builder, whole, words)]
            )

        def operate() -> Value:
            record, kinds = follow(address, RECORD), (types.voidptr, *operation.arguments)
            prototype = context.call_conv.get_function_type(operation.returns, kinds)
            function = builder.inttoptr(follow(follow(record), slot), prototype.as_pointer())
            status, result = context.call_conv.call_function(
                builder,
                function,
                operation.returns,
                kinds,
                [builder.inttoptr(record, cgutils.voidptr_t), *given],
            )
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return result

        address, *given = cgutils.unpack_tuple(builder, values[0])
        if not is_plain:
            return operate()
        word, result = address.type, cgutils.alloca_once(builder, context.get_value_type(operation.returns))
        wait = builder.sub(follow(address, WAIT), word(1))
        builder.store(wait, place(address, WAIT))
        with builder.if_else(builder.icmp_signed("<", wait, word(0)), likely=False) as (watched, unwatched):
            with watched:
                tell(word(BEFORE), arguments, context.make_tuple(builder, arguments, given))
                builder.store(operate(), result)
                tell(word(AFTER), operation.returns, builder.load(result))
            with unwatched:
                builder.store(operate(), result)
        return builder.load(result)

    def call(_: object, *given: types.Type) -> Intrinsic:
        return operation.returns(types.StarArgTuple.from_types((types.int64, *operation.arguments))), build

    caller = intrinsic(call)
    caller.slot = slot
    return caller
