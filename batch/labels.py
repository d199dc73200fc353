"""How values and code are named in tables and manifests, the same in every process."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping
from functools import partial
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
        return f"lambda {fingerprint(value)}" if value.__name__ == "<lambda>" else value.__name__
    if isinstance(value, partial):
        return _call(text(value.func), value.args, value.keywords)
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # a frozen SciPy distribution
        return _call(value.dist.name, value.args, value.kwds)
    if isinstance(value, np.ndarray):
        return text(value.tolist())
    if isinstance(value, pd.DataFrame | pd.Series):
        return f"table {_digest(value.to_csv())}"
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
    return int(_digest(repr(settings)), 16) - 2**63


def built_in(code: Any) -> bool:
    """Whether a class or function is part of this package or of Mesa's core."""
    module = getattr(code, "__module__", None) or ""
    return module.startswith(("operantlab.", "mesa.model", "mesa.agent"))


def fingerprint(code: Any) -> str:
    """A digest of a user's class or function that changes with its instructions and not with comments."""
    return _digest(repr(list(_instructions(code))))


def _instructions(code: Any) -> Iterator[Any]:
    if isinstance(code, CodeType):
        yield code.co_code, code.co_names
        for constant in code.co_consts:
            yield from _instructions(constant) if isinstance(constant, CodeType) else [text(constant)]
    elif inspect.isclass(code):
        for base in code.__mro__:
            if not built_in(base):
                for _, member in sorted(vars(base).items()):
                    if inspect.isfunction(member):
                        yield from _instructions(member)
    elif inspect.isfunction(code) and not built_in(code):
        yield from _instructions(code.__code__)
        yield text(code.__defaults__), text(code.__kwdefaults__)
        yield _plain(inspect.getclosurevars(code).nonlocals)
    elif isinstance(code, partial):
        yield from _instructions(code.func)


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if isinstance(value, Cell)}


def _call(name: str, args: tuple[Any, ...], keywords: Mapping[str, Any]) -> str:
    parts = [*map(text, args), *(f"{key}={text(value)}" for key, value in sorted(keywords.items()))]
    return f"{name}({', '.join(parts)})"


def _digest(content: str) -> str:
    return hashlib.blake2b(content.encode(errors="backslashreplace"), digest_size=8).hexdigest()
