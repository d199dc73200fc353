"""The decorator, and the compiled side of one instance."""

import struct
import warnings
import weakref
from collections.abc import Callable
from functools import cache, lru_cache
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from ...parameters import Parameter
from ..random import NEVER
from .fields import NUMBERS, Field, field_of, words_of
from .operations import BEFORE, RECORD, WAIT, WATCHER, Operations
from .rehearsal import Rehearsal, is_due
from .source import ClassSource, CompileError, prepare_super

if TYPE_CHECKING:
    from .machine_code import MachineCode

C = TypeVar("C", bound=type)
_ABSENT = object()
_REHEARSED = (0, 1, 16, 256)  # which of a model's instances of one class


class Compilable:
    """A base class whose subclasses can take `@jit`. It sets `_operations`, and makes a `Twin` when it needs one."""

    _operations: ClassVar[Operations]
    _twin: "Twin | None" = None

    def _last_tick(self) -> int:
        """The last tick that the instance has completed, for messages."""
        return 0

    @classmethod
    def _prepare_jit(cls) -> None:
        """What `@jit` does to a class."""
        if "__setattr__" in vars(cls):
            raise TypeError(f"@jit cannot compile {cls.__name__}, because it has its own __setattr__.")
        prepare_super(cls)
        added = {"_jit": True, "__getattribute__": _read_through, "__setattr__": _write_through}
        for name, value in added.items():
            setattr(cls, name, value)

    @classmethod
    def _compiles(cls, source: ClassSource) -> bool:
        """Whether these methods are a decorated class's. A subclass that replaces a method needs its own `@jit`."""
        marked = next((base for base in cls.__mro__ if "_jit" in vars(base)), None)
        return marked is not None and all(
            name not in vars(base) or not (name in source.methods or callable(getattr(marked, name, None)))
            for base in cls.__mro__
            if base not in marked.__mro__
            for name in source.names
        )


def jit(cls: C) -> C:
    """Compile a class's methods to machine code, which is many times faster.

    Compiled methods can use numbers, lists and NumPy arrays of numbers, the class's parameters, other methods
    and properties, plain functions, `math`, much of NumPy, and `self.rng`. Everything else about the class,
    such as `__init__` and `step`, stays ordinary Python.

    As a class first runs, some thousands of its calls are also made in Python, and the run stops if the two differ by
    more than rounding. Whole numbers have 64 bits. A constant outside the class cannot change during a run.
    """
    if not (isinstance(cls, type) and issubclass(cls, Compilable)):
        raise TypeError(f"@jit goes above a class of your own, such as a subclass of Organism, not {cls!r}.")
    cls._prepare_jit()
    return cls


def _read_through(self: Compilable, name: str, _plain: Callable[..., Any] = object.__getattribute__) -> Any:
    twin = _plain(self, "_twin")
    if twin is None or name not in twin.state:
        return _plain(self, name)
    return twin.lend(name) if twin.fields[name].given_as == "list" else twin[name]


@lru_cache(1000)
def _plain_setter(cls: type) -> Callable[..., None]:
    setters = [vars(base)["__setattr__"] for base in cls.__mro__ if "__setattr__" in vars(base)]
    return next(setter for setter in setters[setters.index(_write_through) :] if setter is not _write_through)


def _write_through(self: Any, name: str, value: object) -> None:
    _plain_setter(self.__class__)(self, name, value)
    twin = self._twin
    if twin is not None and name in twin.source.names:
        twin.take(self, name)


class Twin:
    """The state of an instance where machine code can reach it. The instance reads and writes through to here.

    Attributes
    ----------
    address
        What kernels pass to operations. It holds for the twin's life, and a copy or an unpickled twin has
        another: whoever keeps addresses must keep the twins, and ask them again in `__setstate__`.
    state
        The names of the attributes that live here.
    rehearsal
        Its understudy in Python, while it has one.
    """

    rehearsal: Rehearsal | None = None

    def __init__(self, instance: Compilable, source: ClassSource) -> None:
        fields, values, own = {}, {}, vars(instance)
        for name in source.attributes:
            value = _plainly(instance, name, source)
            if value is not _ABSENT:
                fields[name], values[name] = field_of(value, source.members.get(name)), value
        self.__setstate__((source, fields, values))
        self._share_lists(values)
        for name in self.state:
            self._move_out(own, name)
        own["_twin"] = self
        if source.instances in _REHEARSED and is_due(source):
            start = {name: value for name, value in values.items() if fields[name].kind != "python"}
            self.rehearsal, self._instance = Rehearsal(source, start, self._tick), weakref.ref(instance)
            self._handle[WAIT] = 0
        source.instances += 1

    @classmethod
    def of(cls, instance: Compilable, source: ClassSource) -> "Twin | None":
        """A twin for the instance, or None if it must run in Python because the compiler itself has failed."""
        try:
            return None if source.has_failed else cls(instance, source)
        except Exception as error:
            if isinstance(error, CompileError) and _compiler_works():
                raise
            source.has_failed, cause = True, str(error).partition("\n")[0]
            warnings.warn(
                f"{source.cls.__name__} runs in Python, which is slower, because @jit fails on it with this version "
                f"of Numba ({type(error).__name__}: {cause:.200}).",
                stacklevel=2,
            )
            return None

    def __call__(self, slot: int, stage: int, *words: int) -> tuple[float, float]:
        """Compiled code calls this before and after an operation, when the handle asks for that."""
        operation, understudy = self.source.cls._operations.listed[slot], self.rehearsal
        if stage == BEFORE:
            self.take_back()
        if not understudy:
            self._handle[WAIT] = NEVER
        elif stage == BEFORE:
            self._coming, self._given = not operation.ends_tick, operation.arguments_from(words)
            self._copies = [value.copy() if type(value) is np.ndarray else value for value in self._given]
            self._expected = understudy.perform(self, operation.function, *self._copies)
        else:
            result = self._expected, operation.result_from(words)
            if type(self._given[-1]) is np.ndarray:  # which the operation fills
                result = self._copies[-1], self._given[-1]
            self._handle[WAIT] = understudy.compare(
                self, {f"the result of {operation.function.__name__.removesuffix('_at')}": result}
            )
            self.rehearsal = understudy if is_due(self.source) else None
        return 0.0, 0.0

    def __getitem__(self, name: str) -> Any:
        field = self.fields[name]
        if field.kind in NUMBERS:
            return struct.unpack_from(field.format, self._record, self._code.offsets[name])[0]
        return self._held[name]

    def numbers(self) -> tuple[Any, ...]:
        """The values of all fields that are numbers."""
        return self._numbers.unpack_from(self._record)

    def as_given(self, name: str) -> Any:
        """A copy of a field's value, as a list if it was given as one."""
        value = self[name]
        if not isinstance(value, np.ndarray):
            return value
        return value.tolist() if self.fields[name].given_as == "list" else value.copy()

    def lend(self, name: str) -> list[Any]:
        """A table that was given as a list, as a real list. Changes to it count until compiled code next runs."""
        if name not in self._lent:
            self._lent[name] = self.as_given(name), self.as_given(name)
            self._handle[WAIT] = 0
        return self._lent[name][0]

    def take_back(self) -> None:
        """Take up the changes to the lists that were lent."""
        while self._lent:
            name, (value, before) = self._lent.popitem()
            if value != before:
                table, field = self._held[name], field_of(value)
                if (
                    field.kind == "table"
                    and np.shape(value) == table.shape
                    and np.can_cast(field.dtype, table.dtype)
                ):
                    table[...] = value
                else:
                    self._build(self.fields | {name: field}, self._values() | {name: value})

    def take(self, instance: Compilable, name: str) -> None:
        """Follow a change of the instance's attribute. A value of another kind is compiled for."""
        if name in self.source.methods:
            return
        value = _plainly(instance, name, self.source)
        if value is _ABSENT:
            return
        self._lent.pop(name, None)
        old, new = self.fields.get(name), field_of(value, self.source.members.get(name))
        if old and old.holds(new) and old.kind in NUMBERS:
            struct.pack_into(old.format, self._record, self._code.offsets[name], value)
        else:
            self._build(self.fields | {name: new}, self._values() | {name: value})
        self._move_out(vars(instance), name)

    def can(self, operation: Callable[..., Any]) -> bool:
        """Compile an optional operation, and say whether that was possible."""
        return self._code.complete(operation)

    def offset_of(self, name: str) -> int | None:
        """For a number that lives here: how far it lies past the place that is stored at `address`."""
        return self._code.offsets[name] if name in self.state and self.fields[name].kind in NUMBERS else None

    def number_from(self, name: str, word: np.int64) -> Any:
        """The value of that number when its place held this word."""
        return struct.unpack(self.fields[name].format, word.tobytes())[0]

    @property
    def tables(self) -> list[np.ndarray]:
        """The arrays that compiled code can change."""
        return [
            self._held[name]
            for name in self.state
            if self.fields[name].kind == "table" and not self.fields[name].constant
        ]

    def __getstate__(self) -> tuple[Any, ...]:
        self.take_back()
        return self.source, self.fields, self._values()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.source, fields, values = state
        self._handle = np.zeros(3, np.int64)
        self._handle[WATCHER], self._handle[WAIT] = id(self), NEVER
        self._lent: dict[str, tuple[list[Any], list[Any]]] = {}  # each with a copy of it as it was
        self.address: int = self._handle.ctypes.data
        self._build(fields, values)

    def _tick(self) -> int:
        instance = self._instance()
        return instance._last_tick() + getattr(self, "_coming", True) if instance is not None else 0

    def _share_lists(self, values: dict[str, Any]) -> None:
        """Where the instance has the very list that the one before it had, let it have that one's table too."""
        lists, known = (
            {name: v for name, v in values.items() if type(v) is list and name in self.state},
            self.source.lists,
        )
        shared = {
            name: known[name][1] for name, value in lists.items() if name in known and known[name][0] is value
        }
        if shared:
            self._build(self.fields, self._values() | shared)
        known.update({name: (value, self[name]) for name, value in lists.items()})

    def _values(self) -> dict[str, Any]:
        return {name: self[name] for name, field in self.fields.items() if field.kind != "python"}

    def _build(self, asked: dict[str, Field], values: dict[str, Any]) -> None:
        from .machine_code import machine_code_for  # late, because it loads much of Numba

        code = self._code = machine_code_for(self.source, asked)
        self._numbers = _layout_of_numbers(code)
        self.fields, self.state = code.fields, code.state
        self._held: dict[str, Any] = {}
        self._arrays, words = [], [code.address]
        for name, field in code.fields.items():
            if field.kind in NUMBERS:
                words.append(values.get(name, 0))
            elif field.kind != "python":
                value = self._held[name] = values[name]
                if field.kind == "table":
                    value = np.require(value, field.dtype, ("C", "A"))
                    self._arrays.append(value)
                    if not field.constant:
                        self._held[name] = value
                words += words_of(field, value)
        record = self._record = np.frombuffer(bytearray(code.layout.pack(*words)), np.int64)
        self._handle[RECORD] = record.ctypes.data

    def _move_out(self, own: dict[str, Any], name: str) -> None:
        if name in self.state and not isinstance(self.source.members.get(name), Parameter):
            own.pop(name, None)


def _plainly(instance: Compilable, name: str, source: ClassSource) -> object:
    """The attribute as Python would have it without the twin, if compiled code may see it."""
    if name not in vars(instance) and name not in source.members:
        return _ABSENT
    try:
        return object.__getattribute__(instance, name)
    except AttributeError:
        return _ABSENT


@cache
def _layout_of_numbers(code: "MachineCode") -> struct.Struct:
    """The record with all but its numbers skipped."""
    formats = [
        f.format if f.kind in NUMBERS else f"{struct.calcsize('=' + f.format)}x" for f in code.fields.values()
    ]
    return struct.Struct("=8x" + "".join(formats))


class _Probe(Compilable):
    """A class that any working compiler takes."""

    _operations = Operations(provides=("rng", "values", "grow"))
    rng, values = np.random.default_rng(0), np.zeros(2)

    def grow(self) -> None:
        self.values[0] += self.rng.random()


@_Probe._operations.add
def _grow_at(self: Any) -> None:
    self.grow()


@cache
def _compiler_works() -> bool:
    unseen = type("Probe", (_Probe,), {"grow": FunctionType(_Probe.grow.__code__, {"__name__": "__main__"})})
    try:
        Twin(unseen(), ClassSource(unseen))  # as a user's class, which is never read from the disk cache
    except Exception:
        return False
    return True
