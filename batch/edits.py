"""The user's own code behind a sweep, and digests that show whether it has been edited."""

import dis
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..engine.parameters import Parameter
from ..engine.seeds import is_distribution
from ..schedules import Schedule
from .labels import Cell, built_in, digest, instructions, text

_DATA = Cell | range | np.generic | np.ndarray | pd.DataFrame | pd.Series | Schedule
_CHANGES = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}


def code_behind(values: Iterable[Any]) -> list[Any]:
    """The classes and functions among the values, and those of the user's own that they name in turn."""
    found = list(dict.fromkeys(_code_in(values)))
    for code in found:  # the list grows on the way
        for value in _code_in(_named(code).values()):
            if _is_own(value) and value not in found:
                found.append(value)
    return found


def own_modules() -> list[ModuleType]:
    """The user's own modules that have been imported."""
    modules = ((name, module) for name, module in sys.modules.copy().items() if type(module) is ModuleType)
    return [m for name, m in modules if _is_own_file(name, vars(m).get("__file__")) and m.__name__ == name]


def fingerprints(codes: list[Any]) -> dict[str, str]:
    """A digest of each class or function that changes with its instructions and constants, not comments."""
    codes = [code for code in codes if not built_in(code)]
    variables = {name for code in codes for name in _variables(code)}
    namesakes = defaultdict(list)
    for code in codes:
        constants = {
            name: text(value.default if isinstance(value, Parameter) else value)
            for name, value in _named(code).items()
            if isinstance(value, Parameter) or (name not in variables and _is_constant(value))
        }
        steps = [list(instructions(function)) for function in _functions(code)]
        namesakes[text(code)].append(repr([steps, sorted(constants.items())]))
    return {name: digest(repr(sorted(contents))) for name, contents in sorted(namesakes.items())}


def _is_code(value: Any) -> bool:
    return inspect.isclass(value) or inspect.isfunction(value)


def _code_in(values: Iterable[Any]) -> Iterator[Any]:
    return filter(_is_code, map(_bare, _contents(values)))


def _is_constant(value: Any) -> bool:
    return all(isinstance(x, _DATA) or _is_code(x) or is_distribution(x) for x in _contents([value]))


def _contents(values: Iterable[Any], around: tuple[int, ...] = ()) -> Iterator[Any]:
    """The values, with collections opened to any depth. One that holds itself is not opened again."""
    for value in values:
        if isinstance(value, tuple | list | set | frozenset | dict) and id(value) not in around:
            yield from _contents(value.values() if isinstance(value, dict) else value, (*around, id(value)))
        else:
            yield value


def _is_own(code: Any) -> bool:
    """Whether a class, function or module comes from a script or notebook, not an installed package."""
    module = code if inspect.ismodule(code) else sys.modules.get(code.__module__)
    name = getattr(module, "__name__", "")
    return name == "__main__" or _is_own_file(name, getattr(module, "__file__", None))


@cache
def _is_own_file(module: str, file: str | None) -> bool:
    if not file or not file.endswith(".py") or module.partition(".")[0] in ("operantlab", "mesa"):
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and not Path(file).is_relative_to(Path(inspect.__file__).parent)


def _bare(value: Any) -> Any:
    """The function inside a partial, a property or a decorator."""
    if isinstance(value, partial | cached_property):
        return _bare(value.func)
    if isinstance(value, property):
        return _bare(value.fget)
    wraps = isinstance(value, classmethod) or (callable(value) and not inspect.isclass(value))
    return inspect.unwrap(value) if wraps else value


def _functions(code: Any) -> list[Any]:
    """The function itself, or the methods of a class and its bases."""
    bases = [base for base in getattr(code, "__mro__", ()) if not built_in(base)]
    members = (_bare(member) for base in bases for _, member in sorted(vars(base).items()))
    return [part for part in (code, *members) if inspect.isfunction(part) and not built_in(part)]


def _steps(code: Any) -> Iterator[dis.Instruction]:
    """The bytecode of a class or function."""
    blocks = [function.__code__ for function in _functions(code)]
    for block in blocks:  # the list grows by nested functions
        blocks += [constant for constant in block.co_consts if isinstance(constant, CodeType)]
        yield from dis.get_instructions(block)


def _names(steps: Iterable[dis.Instruction], *operations: str) -> set[str]:
    """The names to which the steps apply these operations."""
    return {step.argval for step in steps if step.opname in operations}


def _variables(code: Any) -> Iterator[str]:
    """The names of what the code itself changes, such as a log or a count of the agents made so far."""
    phrases = defaultdict(list)  # the steps of `LOG.append` or `Rat.seen[k]` start at one place in the source
    for step in _steps(code):
        phrases[step.positions and (step.positions.lineno, step.positions.col_offset)].append(step)
    for steps in phrases.values():
        does = {step.opname for step in steps}
        if (
            does & {"STORE_GLOBAL", "STORE_SUBSCR"}
            or does >= {"LOAD_GLOBAL", "STORE_ATTR"}  # unlike `self.x = ...`, which leaves the class alone
            or _names(steps, "LOAD_ATTR", "LOAD_METHOD") & _CHANGES
        ):
            yield from _names(steps, "LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_DEREF", "LOAD_ATTR", "STORE_ATTR")


def _named(code: Any) -> dict[str, Any]:
    """A class's attributes, and the defaults and outer names that its methods, or a function, refer to."""
    named: dict[str, Any] = {}
    for function in filter(_is_own, _functions(code)):
        space, steps = function.__globals__, list(_steps(function))
        used = {name: space[name] for name in sorted(_names(steps, "LOAD_GLOBAL")) if name in space}
        used |= inspect.getclosurevars(function).nonlocals
        for module in filter(_is_own, filter(inspect.ismodule, used.values())):
            attributes = _names(steps, "LOAD_ATTR", "LOAD_METHOD")
            named |= {name: value for name, value in vars(module).items() if name in attributes}
        named |= used
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        named |= {text(value): value for value in defaults if _is_code(value)}
    for base in reversed(getattr(code, "__mro__", ())):
        if _is_own(base):
            named |= {k: v for k, v in vars(base).items() if inspect.isclass(v) or not _is_code(_bare(v))}
    return {name: value for name, value in named.items() if not name.startswith("__")}
