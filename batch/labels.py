"""How values and code are named in tables and manifests, the same in every process."""

import dis
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

Cell = bool | int | float | str | None


def label(value: Any) -> Cell:
    """A parameter's value as a table cell: numbers stay numbers and objects become text."""
    if isinstance(value, np.generic):
        value = value.item()
    return value if value is None or type(value) in (bool, int, float, str) else text(value)


def text(value: Any) -> str:
    """Text for any value, with no memory address in it and no part of an array left out."""
    if inspect.isclass(value) or inspect.isroutine(value):
        unnamed = value.__name__ == "<lambda>"
        return f"lambda {digest(repr(list(instructions(value))))}" if unnamed else value.__name__
    if isinstance(value, partial):
        return _call(text(value.func), value.args, value.keywords)
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # a frozen SciPy distribution
        return _call(value.dist.name, value.args, value.kwds)
    if isinstance(value, np.ndarray):
        return text(value.tolist())
    if isinstance(value, pd.DataFrame | pd.Series):
        return f"table {digest(value.to_csv())}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{text(key)}: {text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(text, value))) + "}"
    if type(value) in (list, tuple):
        return "[" + ", ".join(map(text, value)) + "]"
    if not isinstance(value, str) and " at 0x" in str(value):
        return _call(type(value).__name__, (), _plain(getattr(value, "__dict__", {})))
    return str(value)


def describe(condition: Mapping[str, Any]) -> str:
    """A condition as it would be typed in a call."""
    return ", ".join(f"{name}={label(value)!r}" for name, value in condition.items())


def condition_key(condition: Mapping[str, Any]) -> int:
    """A 64-bit name for a condition, whatever the order of its parameters. 1 and 1.0 are one level."""
    cells = ((name, label(value)) for name, value in sorted(condition.items()))
    settings = [(name, int(v) if isinstance(v, float) and v.is_integer() else v) for name, v in cells]
    return int(digest(repr(settings)), 16) - 2**63


def built_in(code: Any) -> bool:
    """Whether a class or function is part of this package or of Mesa's core."""
    module = getattr(code, "__module__", None) or ""
    return module.startswith(("operantlab.", "mesa.model", "mesa.agent"))


def instructions(function: Any) -> Iterator[Any]:
    """What a user's function does, without its comments, docstring or line numbers."""
    if not built_in(function):
        yield _operations(function.__code__)
        yield text(function.__defaults__), text(function.__kwdefaults__)
        yield {name: value for name, value in enclosed(function).items() if isinstance(value, Cell)}


@lru_cache(maxsize=1024)
def _operations(code: CodeType) -> str:
    """The bytecode, with constants in place of their numbers, which a docstring would shift."""
    constants = [_operations(c) if isinstance(c, CodeType) else text(c) for c in code.co_consts]
    steps = [
        (step.opname, constants[step.arg or 0] if step.opcode in dis.hasconst else step.arg)
        for step in dis.get_instructions(code)
    ]
    return digest(repr([steps, code.co_names]))


def enclosed(function: Any) -> dict[str, Any]:
    """The variables that a function takes from the functions around it, if they have a value yet."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    data = Cell | list | tuple | dict | np.ndarray | np.generic
    return {name: v for name, v in values.items() if isinstance(v, data) and " at 0x" not in repr(v)}


def _call(name: str, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> str:
    parts = [*map(text, args), *(f"{key}={text(value)}" for key, value in sorted(keywords.items()))]
    return f"{name}({', '.join(parts)})"


def digest(content: str) -> str:
    """Sixteen hexadecimal digits that stand for a text."""
    return hashlib.blake2b(content.encode(errors="backslashreplace"), digest_size=8).hexdigest()
