"""What there is to compile: the methods that a class's operations reach, and all that those refer to.

A line of them that cannot be compiled is refused here too, in a few plain words.
"""

import ast
import copy
import dis
import hashlib
import inspect
import linecache
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from ...authorship import Author, author_of
from .fields import as_table

if TYPE_CHECKING:
    from .twin import Compilable

_FIX = "Change that line, or remove @jit to run in Python."
_REASONS = {
    r"LOAD_SUPER_ATTR|name 'super'": "super() needs the source here. Write Parent.learn(self, consequence) or the like",
    r"Untyped global name '(\w+)'": "{} is not defined, or is not something that compiled code can use",
    r"Unknown attribute '(\w+)' of type [A-Z][a-z]+\((?:int|float)64": "there is no .{} here",
    r"Unknown attribute '(\w+)'": "compiled code cannot use .{} here",
    r"Cannot unify .* for '([a-zA-Z]\w*)": "{} is given values of different kinds",
    r"Can't unify return type": "it returns values of different kinds",
    r">>> (?:static_)?setitem\(readonly": "this is a constant, which cannot be changed",
    r">>> (?:static_)?getitem\((?:Literal)?Tuple": "these values are of different kinds. Write 0.0 for 0",
    r">>> (?:add|eq|ne)\((?=.*list)(?=.*array)": "a list in self cannot be joined or compared as a whole. Use a loop",
    r">>> fields_of\(": "rule_for must return one agent's payoff, so ask the group with agent=agent",
    r">>> abs\(array": "abs takes one number here. Use np.abs",
    r">>> (?:static_)?[gs]etitem\(": "this cannot be indexed like that; an index must be a whole number",
    r">>> <?([\w.]+)>?\(": "compiled code cannot use {} with these values",
}


class ClassSource:
    """A class's methods as they are now. Make them afresh for each model, so that every edit takes effect.

    Attributes
    ----------
    digest
        Follows from the code and from the constants that it reads, which compiled code freezes.
    names, attributes
        Every name that the code uses, and those that are not methods.
    methods, operations
        Copies of the functions, each passed through `wrap`, which call the copies of each other.
    built_in
        Whether all of the code is this package's.
    instances, lists, has_failed
        How many twins have been made, the last one's lists with their tables, and whether the compiler broke down.
    """

    def __init__(
        self, cls: "type[Compilable]", wrap: Callable[[FunctionType], Any] = lambda function: function
    ) -> None:
        self.cls, self._wrap = cls, wrap
        self.names: set[str] = set()
        self.codes: list[CodeType] = []
        self.methods: dict[str, Any] = {}
        self.built_in, self.has_failed, self.instances = True, False, 0
        self.lists: dict[str, tuple[list[Any], np.ndarray]] = {}
        self._read: list[
            tuple[str, Callable[[], object], object]
        ] = []  # each constant, its reader, and a copy of it
        self._copies: dict[FunctionType, Any] = {}
        self._facts: list[object] = [cls._operations.describe(cls)]
        self._packages = {"__main__", *(base.__module__.partition(".")[0] for base in cls.__mro__[:-1])}
        self.members = _members_of(cls)
        self.operations = [self._copy(operation.function) for operation in cls._operations.listed]
        while reached := sorted(self.names & self.members.keys() - self.methods.keys()):
            for name in reached:
                self.methods[name] = self._method(name)
        self.methods = {name: method for name, method in self.methods.items() if method}
        self.attributes = sorted(self.names - self.methods.keys())
        self.digest = hashlib.sha256(repr(self._facts).encode()).hexdigest()
        for name in () if self.built_in else self.names & self.members.keys():
            if not isinstance(self.members[name], list | np.ndarray):  # of which each instance has a copy
                self._watch(f"{cls.__name__}.{name}", partial(getattr, cls, name, None))

    def check_unedited(self) -> None:
        """Raise if a constant or a member of the class is no longer what was compiled."""
        for name, read, before in self._read:
            if not _is_same(read(), before):
                raise CompileError(
                    f"{name} was changed after this model was built, and @jit has compiled its old value. Build a new "
                    "model or, to change it during a run, declare it as a parameter or remove @jit."
                )

    def __reduce__(self) -> tuple[object, ...]:
        return ClassSource, (self.cls,)

    def __deepcopy__(self, memo: dict[int, object]) -> "ClassSource":
        return self  # a copy of a model has the same machine code

    def _method(self, name: str) -> Any:
        member = self.members[name]
        if isinstance(member, FunctionType):
            self._facts.append(name)
            return self._copy(member)
        if isinstance(member, staticmethod | property) and name not in self.cls._operations.provides:
            self._facts.append((name, type(member)))
            return type(member)(self._copy(getattr(member, "fget", None) or member.__func__))  # type: ignore[union-attr]
        return None

    def _copy(self, function: Any) -> Any:
        if function in self._copies:
            self._facts.append(list(self._copies).index(function))
            return self._copies[function]
        code = getattr(function, "code_without_super", function.__code__)
        names, outer, fact = _described(code, code.co_filename)
        self.names.update(names)
        self.codes.append(code)
        self._facts.append(
            (fact, _fact_about((function.__defaults__, *(function.__kwdefaults__ or {}).items())))
        )
        is_ours = author_of(function) is Author.OPERANTLAB
        self.built_in &= is_ours

        scope = {"__name__": function.__module__}
        cells = {name: CellType() for name in code.co_freevars}
        made = FunctionType(code, scope, None, function.__defaults__, tuple(cells.values()))
        made.__kwdefaults__ = function.__kwdefaults__
        self._copies[function] = self._wrap(made)
        enclosed = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for name in (*outer, *cells):
            if name == "_super" and hasattr(function, "defined_in"):
                scope[name] = self._namespace(super(function.defined_in, self.cls), names)
            elif name in enclosed:
                with suppress(ValueError):  # the cell is still empty
                    scope[name] = self._frozen(name, enclosed[name].cell_contents, names)
                    cells.get(name, CellType()).cell_contents = scope[name]
                    if not is_ours:
                        self._watch(name, partial(getattr, enclosed[name], "cell_contents", None))
            elif name in function.__globals__:
                scope[name] = self._frozen(name, function.__globals__[name], names)
                if not is_ours:
                    self._watch(name, partial(function.__globals__.get, name))
        return self._copies[function]

    def _watch(self, name: str, read: Callable[[], object]) -> None:
        value = read()
        self._read.append((name, read, copy.deepcopy(value) if as_table(value) is not None else value))

    def _frozen(self, name: str, value: Any, names: tuple[str, ...]) -> Any:
        """A value from outside a function, as its compiled form should see it."""
        value = self.cls._operations.stand_ins.get(value, value) if isinstance(value, type) else value
        foreign = self._is_foreign(value)
        self._facts.append(name)
        if isinstance(value, FunctionType) and not foreign:
            return self._copy(value)
        if not foreign and (isinstance(value, ModuleType) or any(value is base for base in self.cls.__mro__)):
            return self._namespace(value, names)
        value = tuple(value) if isinstance(value, list) else value
        self._facts.append(_fact_about(value))
        return value

    def _is_foreign(self, value: Any) -> bool:
        """Whether it comes from a library, which Numba must know for itself."""
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        package = str(home).partition(".")[0]
        if package not in sys.modules:
            return False
        author = author_of(sys.modules[package])
        return author is Author.MESA or (author is Author.LIBRARY and package not in self._packages)

    def _namespace(self, owner: object, names: tuple[str, ...]) -> ModuleType:
        """A stand-in for a user's module or a base class, as in `Parent.learn(self, consequence)`."""
        stand_in = ModuleType(str(getattr(owner, "__name__", "super")))
        for name in names:
            if hasattr(owner, name):
                rest = tuple(other for other in names if other != name)
                setattr(stand_in, name, self._frozen(name, getattr(owner, name), rest))
                if isinstance(owner, ModuleType) and author_of(owner) is not Author.OPERANTLAB:
                    self._watch(f"{owner.__name__}.{name}", partial(getattr, owner, name, None))
        return stand_in


_known: dict[int, object] = {}


def _fact_about(value: object) -> object:
    """What tells a constant from any other."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), [_fact_about(part) for part in value]
    ours = isinstance(value, type) and author_of(value) is Author.OPERANTLAB
    if ours or not callable(value):
        return repr(value)
    _known[id(value)] = value  # kept, so that no other can take its identity
    return id(value)


def _is_same(now: Any, before: Any) -> bool:
    if now is before:
        return True
    if as_table(before) is not None:
        return as_table(now) is not None and np.array_equal(now, before, equal_nan=True)
    return (
        isinstance(before, int | float | str | tuple | MethodType)
        and type(now) is type(before)
        and now == before
    )


def _members_of(cls: "type[Compilable]") -> dict[str, Any]:
    """The class attributes that compiled code may see: those of subclasses, and what the base provides."""
    base = next(base for base in cls.__mro__ if "_operations" in vars(base))
    members = {name: inspect.getattr_static(base, name, None) for name in cls._operations.provides}
    for subclass in reversed(cls.__mro__):
        if subclass not in base.__mro__:
            members.update(vars(subclass))
    return members


@lru_cache(1000)
def _described(code: CodeType, file: str) -> tuple[tuple[str, ...], tuple[str, ...], str]:
    """All names in a function and the functions inside it, the global ones, and a text that follows its code."""
    names = list(code.co_names)
    outer = [use.argval for use in dis.get_instructions(code) if use.opname == "LOAD_GLOBAL"]
    constants = list(code.co_consts)
    for k, constant in enumerate(constants):
        if isinstance(constant, CodeType):
            more_names, more_outer, constants[k] = _described(constant, file)
            names += more_names
            outer += more_outer
    fact = (
        code.co_code,
        constants,
        code.co_names,
        code.co_varnames,
        code.co_freevars,
        file,
        code.co_firstlineno,
        code.co_linetable,
    )
    return tuple(dict.fromkeys(names)), tuple(dict.fromkeys(outer)), repr(fact)


class _WithoutSuper(ast.NodeTransformer):
    """`super().learn(x)` becomes `_super.learn(self, x)`, where `ClassSource` supplies `_super`."""

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        match node.func:
            case ast.Attribute(value=ast.Call(func=ast.Name(id="super")), attr=name):
                node.func = ast.copy_location(
                    ast.Attribute(ast.Name("_super", ast.Load()), name, ast.Load()), node
                )
                node.args.insert(0, ast.Name("self", ast.Load()))
        return node


def prepare_super(cls: type) -> None:
    """Give each method of a user's that calls `super()` a form that Numba can read.

    This needs the source, so it is done where the class is written. The result travels with the class to workers.
    """
    for base in cls.__mro__:
        if author_of(base) not in (Author.OPERANTLAB, Author.MESA):
            for name, function in vars(base).items():
                calls = isinstance(function, FunctionType) and "super" in function.__code__.co_names
                if calls and not name.startswith("__") and not hasattr(function, "defined_in"):
                    with suppress(OSError, SyntaxError, StopIteration):
                        code = _rewritten(function.__code__, base)
                        vars(function).update(code_without_super=code, defined_in=base)


def _rewritten(code: CodeType, owner: type) -> CodeType:
    method, tree = code.co_name, ast.parse(f"class {owner.__name__}:\n{inspect.getsource(code)}")
    tree = ast.fix_missing_locations(_WithoutSuper().visit(tree))
    code = compile(ast.increment_lineno(tree, code.co_firstlineno - 2), code.co_filename, "exec")
    for wanted in (owner.__name__, method):
        code = next(inner for inner in code.co_consts if getattr(inner, "co_name", "") == wanted)
    return code


class CompileError(TypeError):
    """A method of a class with `@jit` does something that only Python can do."""


def refusal(code: CodeType, line: int | None, reason: str, fix: str = _FIX) -> CompileError:
    """The error for one line of a function."""
    line = line or code.co_firstlineno
    text = linecache.getline(code.co_filename, line).strip()
    lines = [
        f"@jit cannot compile {code.co_qualname}: {reason}.",
        f'  File "{code.co_filename}", line {line}',
    ]
    if text:
        lines.append(f"    {text}")
    return CompileError("\n".join([*lines, fix]))


def retold(code: CodeType, error: Exception) -> CompileError:
    """The refusal for one of Numba's errors."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    reason = "only Python can do this"
    for pattern, wording in _REASONS.items():
        if found := re.search(pattern, text):
            reason = wording.format(*found.groups())
            break
    file = re.escape(code.co_filename)
    place = re.search(rf"{file} \((\d+)", f"{getattr(error, 'loc', '')} {text}") or re.search(
        r"line (\d+)", text
    )
    line = int(place[1]) if place else None
    variable = re.search(r"'\$(\d+)[a-z]", text)  # Numba names a variable after its place in the bytecode
    if variable and not line:
        line = next((line for start, end, line in code.co_lines() if start <= int(variable[1]) < end), None)
    return refusal(code, line, reason)
