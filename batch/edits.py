"""The user's own code behind a sweep, and digests that show whether it has been edited."""

import dis
import inspect
import sys
import sysconfig
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from types import CodeType
from typing import Any

from ..engine.parameters import Parameter
from .labels import Cell, built_in, digest, instructions, text


def code_behind(values: Iterable[Any]) -> list[Any]:
    """The classes and functions among the values, and those of the user's own that they name in turn."""
    found = list(dict.fromkeys(filter(_is_code, (_bare(value) for value in values if callable(value)))))
    for code in found:  # the list grows on the way
        for value in map(_bare, _named(code).values()):
            if _is_code(value) and _is_own(value) and value not in found:
                found.append(value)
    return found


def fingerprints(codes: list[Any]) -> dict[str, str]:
    """A digest of each class or function that changes with its instructions and constants, not comments."""
    codes = [code for code in codes if not built_in(code)]
    # What the code itself assigns to, such as a count of the agents made so far, is no constant.
    variables = {name for code in codes for name in _names(code, "STORE_ATTR", "STORE_GLOBAL")}
    digests = []
    for code in codes:
        constants = {
            name: text(value.default if isinstance(value, Parameter) else value)
            for name, value in _named(code).items()
            if isinstance(value, Parameter) or (_is_constant(value) and name not in variables)
        }
        steps = [list(instructions(function)) for function in _functions(code)]
        digests.append((text(code), digest(repr([steps, sorted(constants.items())]))))
    return dict(sorted(digests))


def _is_code(value: Any) -> bool:
    return inspect.isclass(value) or inspect.isfunction(value)


def _is_constant(value: Any) -> bool:
    return all(map(_is_constant, value)) if isinstance(value, tuple) else isinstance(value, Cell)


def _is_own(code: Any) -> bool:
    """Whether a class, function or module comes from a script or notebook, not an installed package."""
    module = code if inspect.ismodule(code) else sys.modules.get(code.__module__)
    name = getattr(module, "__name__", "")
    if name == "__main__":
        return True
    file = getattr(module, "__file__", None)
    if not file or name.partition(".")[0] == "operantlab":
        return False
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not installed and not Path(file).is_relative_to(sysconfig.get_path("stdlib"))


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


def _names(code: Any, *operations: str) -> set[str]:
    """The names to which a class or function applies these bytecode operations."""
    blocks = [function.__code__ for function in _functions(code)]
    for block in blocks:  # the list grows by nested functions
        blocks += [constant for constant in block.co_consts if isinstance(constant, CodeType)]
    return {
        step.argval for block in blocks for step in dis.get_instructions(block) if step.opname in operations
    }


def _named(code: Any) -> dict[str, Any]:
    """A class's attributes, and the defaults and globals that its methods, or a function, refer to."""
    named: dict[str, Any] = {}
    for function in filter(_is_own, _functions(code)):
        space = function.__globals__
        used = {name: space[name] for name in _names(function, "LOAD_GLOBAL") if name in space}
        for module in filter(_is_own, filter(inspect.ismodule, used.values())):
            attributes = _names(function, "LOAD_ATTR", "LOAD_METHOD")
            named |= {name: value for name, value in vars(module).items() if name in attributes}
        named |= used
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        named |= {text(value): value for value in defaults if _is_code(value)}
    for base in reversed(getattr(code, "__mro__", ())):
        if _is_own(base):
            named |= {k: v for k, v in vars(base).items() if inspect.isclass(v) or not _is_code(_bare(v))}
    return {name: value for name, value in named.items() if not name.startswith("__")}
