"""Numba's settings, in one place.

A `kernel` is compiled into whatever calls it. An `entry` is what Python calls: it is cached on disk and
runs without the GIL. A `deferred` kernel becomes an entry when it is first reached. None can allocate, which spares
them Numba's reference counting.
"""

import hashlib
import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numba
import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import overload, register_jitable

from ..authorship import Author, author_of

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.dispatcher import Dispatcher
    from numba.core.typing import Signature

F = TypeVar("F", bound=Callable[..., Any])
Record = Any  # one element of a structured array: compiled code reads its fields as attributes
Array = np.ndarray

# For the functions that emit machine code. An `@intrinsic` returns its types and one such function.
Context: TypeAlias = "BaseContext"
Builder: TypeAlias = IRBuilder
Values = Sequence[Value]
Intrinsic = tuple["Signature", Callable[[Context, Builder, "Signature", Values], Value]]

_ROOT, _CORE = Path(__file__).parents[2], ("engine", "agents", "schedules")
_KERNELS = re.compile(rb"@kernel|@deferred|@implements")

SETTINGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# `lowering` builds on Numba's internals, so kernels are left to a Numba that is later, or that it fails on.
TESTED_NUMBA = numba.version_info.short <= (0, 68)

if TESTED_NUMBA:
    with suppress(Exception):
        from .bundles import bundled
        from .deferred import defer
        from .lowering import Compiler

        SETTINGS["pipeline_class"] = Compiler


def enable_caching(dispatcher: "Dispatcher", allocates: bool) -> None:
    """Keep a function's machine code on disk, if there is a place for it.

    Code that cannot allocate calls nothing of Numba's, and so is quicker to load.
    """
    try:
        from .caching import ForgivingCache

        dispatcher._cache = ForgivingCache(dispatcher.py_func, refresh=allocates or not TESTED_NUMBA)
    except Exception:  # there is no place, or Numba's cache has changed
        with suppress(RuntimeError, OSError):
            dispatcher.enable_caching()


def kernel(function: F) -> F:
    """Compile a function into its callers."""
    return register_jitable(forceinline=True, **SETTINGS)(function)


def deferred(function: F) -> F:
    """Compile a kernel on its own when it is first reached, and keep it on disk for all entries to share.

    This is for a large kernel that many models never reach, or that takes much longer than a call. It must be
    annotated to return `None` or `int`.
    """
    if "pipeline_class" not in SETTINGS:
        return kernel(function)
    defer(function, _address_of)
    return function


def implements(operation: Callable[..., Any], state_class: type) -> Callable[[F], F]:
    """Make a function the kernel of an operation of the contract, for one kind of agent's state."""

    def register(function: F) -> F:
        def select(state: numba.types.Type, *_: numba.types.Type) -> F | None:
            return function if getattr(state, "instance_class", None) is state_class else None

        overload(operation, jit_options={"forceinline": True, **SETTINGS}, strict=False)(select)
        return function

    return register


@cache
def _dispatcher(function: FunctionType, *kinds: Hashable) -> "Dispatcher":
    """What compiles the function for these kinds, and keeps it on disk.

    Numba's disk cache misses edits to a callee in another module, and two processes that add different
    signatures to one cache index can take each other's slot. So each compilation gets a name, and thereby
    an index, of its own, made from the kernels' source, the kinds and the target.
    """
    target = (numba.config.CPU_NAME, numba.config.CPU_FEATURES, numba.config.BOUNDSCHECK, *SETTINGS)
    source = source_digest() + _source_outside_core(Path(function.__code__.co_filename))
    digest = hashlib.sha256(source + repr((kinds, target)).encode()).hexdigest()[:12]
    named = FunctionType(function.__code__, function.__globals__, f"{function.__name__}_{digest}")
    named.__qualname__ = named.__name__
    dispatcher = numba.njit(nogil=True, **SETTINGS)(named)
    # The digest cannot see edits to a kind that is written elsewhere, so that is compiled in every process.
    if all(author_of(kind) is Author.OPERANTLAB for kind in kinds if isinstance(kind, type)):
        enable_caching(dispatcher, allocates=False)
    return dispatcher


def _address_of(function: FunctionType, signature: "Signature") -> int:
    with global_compiler_lock:
        dispatcher = _dispatcher(function, str(signature))
        dispatcher.compile(signature)
        (result,) = dispatcher.overloads.values()
        return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


@cache
def entry(function: FunctionType, *kinds: Hashable) -> Callable[..., Any]:
    """The function, compiled for these kinds of state.

    The kinds must settle the arguments' types, which are looked at on the first call only: that takes longer than
    fifty ticks. With Numba's bounds checks on, every call is looked at, and other types are an error.
    """
    dispatcher = _dispatcher(function, *kinds)

    def checked(*arguments: Any) -> Any:
        result = dispatcher.compile(_types_of(arguments))(*arguments)
        assert len(dispatcher.signatures) == 1, dispatcher.signatures
        return result

    def first_call(*arguments: Any) -> Any:
        compiled = dispatcher.compile(_types_of(arguments))
        call.__setstate__((compiled, (), {}, None))  # later calls go straight there, through no Python
        return compiled(*arguments)

    call: Any = partial(first_call)
    return checked if numba.config.BOUNDSCHECK else call


def _types_of(arguments: tuple[Any, ...]) -> tuple[numba.types.Type, ...]:
    kinds = map(numba.typeof, arguments)
    return tuple(map(bundled, kinds) if "pipeline_class" in SETTINGS else kinds)


@cache
def source_digest() -> bytes:
    """A hash of the folders that all compiled code builds on."""
    files = [file for folder in _CORE for file in (_ROOT / folder).rglob("*.py")]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()


@cache
def _source_outside_core(file: Path) -> bytes:
    """What else an entry in this file may be compiled from: the file, and any other that has kernels.

    Imports run one way, so an entry in the core folders can name nothing outside them.
    """
    if any(file.is_relative_to(_ROOT / folder) for folder in _CORE):
        return b""
    folders = [init.parent for init in _ROOT.glob("*/__init__.py") if init.parent.name not in _CORE]
    texts = [other.read_bytes() for other in sorted(f for folder in folders for f in folder.rglob("*.py"))]
    return b"".join([file.read_bytes(), *(t for t in texts if _KERNELS.search(t))])
