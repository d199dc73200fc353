"""A named tuple of arrays, as an entry takes it: by its address.

Numba would pass each of its arrays as seven or more numbers, and copy them all at each call of a kernel. That is
hundreds of numbers for a machine, and most of what LLVM would have to work through. Kernels read a bundle as they
would the tuple.
"""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.numpy_support import as_dtype

ADDRESS = ir.IntType(64).as_pointer()
_STARTS: dict["Bundle", list[int]] = {}


class Bundle(types.NamedTuple):
    name: str  # short, since it is part of the name of each kernel that takes the bundle

    def __init__(self, parts: list[types.Type], cls: type) -> None:
        super().__init__(parts, cls)
        self.name = f"{cls.__name__}_{hashlib.sha256(self.name.encode()).hexdigest()[:16]}"

    @property
    def key(self) -> tuple[type, str]:
        return self.instance_class, self.name


def bundled(kind: types.Type) -> types.Type:
    """The type, with a bundle for each named tuple of arrays in it."""
    if not isinstance(kind, types.BaseTuple):
        return kind
    parts = [bundled(part) for part in kind]
    if not isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types(parts)
    if any(isinstance(part, types.Array | Bundle) for part in parts):
        return Bundle(parts, kind.instance_class)
    return kind


def bundles_in(kinds: Iterable[types.Type]) -> Iterator[Bundle]:
    """The bundles whose addresses a function gets for arguments of these types."""
    for kind in kinds:
        if isinstance(kind, Bundle):
            yield kind
        elif isinstance(kind, types.BaseTuple):
            yield from bundles_in(kind)


def mark_as_fixed(context: BaseContext, address: ir.Argument, bundle: Bundle) -> None:
    """Tell LLVM that all of a bundle can be read at any time and never changes, so that loops need not read it."""
    set.update(address.attributes, ("noalias", "readonly"))  # llvmlite does not list the second
    address.attributes.align, address.attributes.dereferenceable = 8, 8 * _size(context, bundle)


@register_model(Bundle)
def _model(manager: DataModelManager, bundle: Bundle) -> models.PrimitiveModel:
    return models.PrimitiveModel(manager, bundle, ADDRESS)


def _size(context: BaseContext, kind: types.Type) -> int:
    """In words. A bundle within another lies in it."""
    if isinstance(kind, Bundle):
        return _starts(context, kind)[-1]
    return -(-context.get_abi_sizeof(context.get_value_type(kind)) // 8)


def _starts(context: BaseContext, bundle: Bundle) -> list[int]:
    if bundle not in _STARTS:
        _STARTS[bundle] = [0, *accumulate(_size(context, part) for part in bundle)]
    return _STARTS[bundle]


def _place(context: BaseContext, builder: IRBuilder, bundle: Bundle, address: Value, k: int) -> Value:
    start = builder.gep(address, [cgutils.intp_t(_starts(context, bundle)[k])], inbounds=True)
    if isinstance(bundle[k], Bundle):
        return start
    return builder.bitcast(start, context.get_value_type(bundle[k]).as_pointer())


@lower_getattr_generic(Bundle)
def _by_name(context: BaseContext, builder: IRBuilder, bundle: Bundle, address: Value, name: str) -> Value:
    k = bundle.fields.index(name)
    place = _place(context, builder, bundle, address, k)
    return place if isinstance(bundle[k], Bundle) else builder.load(place, align=8)


@lower_builtin("static_getitem", Bundle, types.IntegerLiteral)
def _by_number(context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Any]) -> Value:
    return _by_name(context, builder, signature.args[0], args[0], signature.args[0].fields[args[1]])


@lower_cast(Bundle, types.BaseNamedTuple)
def _as_tuple(context: BaseContext, builder: IRBuilder, bundle: Bundle, wanted: Any, address: Value) -> Value:
    parts = [_by_name(context, builder, bundle, address, name) for name in bundle.fields]
    return context.make_tuple(
        builder, wanted, [context.cast(builder, *each) for each in zip(parts, bundle, wanted, strict=True)]
    )


@unbox(Bundle)
def _unbox(bundle: Bundle, given: Value, c: Any) -> NativeValue:
    address = cgutils.alloca_once(c.builder, ADDRESS.pointee, size=_size(c.context, bundle))
    failed = _fill(bundle, address, given, c)
    with c.builder.if_then(failed, likely=False):
        name = bundle.instance_class.__name__
        c.pyapi.err_set_string("PyExc_TypeError", f"this {name} has other types than it was compiled for.")
    return NativeValue(address, is_error=failed)


def _fill(bundle: Bundle, address: Value, given: Value, c: Any) -> Value:
    """Emit the reading of a Python tuple, and whether that failed."""
    context, builder, failed = c.context, c.builder, cgutils.false_bit
    for k, part in enumerate(bundle):
        item, place = c.pyapi.tuple_getitem(given, k), _place(context, builder, bundle, address, k)
        if isinstance(part, Bundle):
            wrong = _fill(part, place, item, c)
        elif isinstance(part, types.Array):
            refused = c.pyapi.numba_array_adaptor(item, builder.bitcast(place, cgutils.voidptr_t))
            field = context.data_model_manager[part].get_field_position("itemsize")
            size = builder.load(cgutils.gep_inbounds(builder, place, 0, field))
            differs = builder.icmp_unsigned("!=", size, size.type(as_dtype(part.dtype).itemsize))
            wrong = builder.or_(cgutils.is_not_null(builder, refused), differs)
        else:
            native = c.unbox(part, item)
            builder.store(native.value, place, align=8)
            wrong = native.is_error
        failed = builder.or_(failed, wrong)
    return failed
