"""Saying in one line what went wrong, and where in the user's own model file."""

import ast
import difflib
import dis
import inspect
import os
import re
import traceback
from pathlib import Path
from types import FrameType

import mesa

from ..batch.own_code import MODULE
from ..engine.parameters import parameters_of

MODEL_FILE = "OPERANTLAB_MODEL_FILE"  # the environment variable in which `operantlab serve` names the file


def explain(error: BaseException) -> str:
    """The error's message. If it is about the user's file, it starts with the line and the kind of error."""
    path, message = os.environ.get(MODEL_FILE, ""), str(error)
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in frames if frame.f_code.co_filename == path]
    line = own[-1][1] if own else None
    if isinstance(error, SyntaxError) and error.filename == path:
        line, message = error.lineno or 1, error.msg
    elif quoted := re.search(rf'\s*File "{re.escape(path)}", line (\d+)\n.*', message):
        # This is how @jit quotes a line.
        line, message = int(quoted[1]), " ".join(message.replace(quoted[0], "").split())
    elif frames and frames[-1][0].f_code.co_filename != path:
        running = [frame for frame, _ in frames]
        in_method = bool(own) and bool(own[-1][0].f_code.co_flags & inspect.CO_OPTIMIZED)
        declared = None if in_method else _line_declared(message, running, path)
        line = _line_named(message, running, path) or declared or line
    if not line:
        return message or type(error).__name__
    return f"{Path(path).name}, line {line}: {type(error).__name__}: {message}"


def _line_declared(message: str, frames: list[FrameType], path: str) -> int | None:
    """Where a class in the user's file has the declaration that the message speaks of.

    Declarations are checked after the class's body has run, so their lines are in no traceback. A value is blamed only
    if the message quotes it, since a control may have replaced it.
    """
    locals_ = [frame.f_locals.get(name) for frame in frames for name in ("self", "cls", "model")]
    owners = [value if isinstance(value, type) else type(value) for value in locals_]
    involved = {base.__name__ for owner in owners for base in owner.__mro__ if base.__module__ == MODULE}
    try:
        tree = ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return None
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef) and node.name in involved]

    def says(word: object) -> bool:
        return bool(re.search(rf"(?<!\w){re.escape(str(word))}(?!\w|\.\d)", message))

    suspects = []
    for statement in (statement for node in classes for statement in node.body):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and (value := statement.value):
            name = ast.unparse(
                statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            )
            words = [n for n in ast.walk(value) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
            quoted = [
                word
                for word in words
                if says(repr(word.value)) or (isinstance(value, ast.Dict) and says(word.value))
            ]
            named = says(name) and (
                says(ast.unparse(value)) or f".{name}" in message or not _is_setting(name, owners)
            )
            if named or quoted:
                suspects.append((named, bool(quoted), quoted[0].lineno if quoted else statement.lineno))
    return max(suspects)[-1] if suspects else None


def _is_setting(name: str, owners: list[type]) -> bool:
    return any(name in parameters_of(owner) for owner in owners) or name == "agent"


def _line_named(message: str, frames: list[FrameType], path: str) -> int | None:
    """Where the user wrote a method that the message speaks of, and that is no longer running.

    A rule's result is checked after it has returned, so its line is in no traceback.
    """
    models = [model for frame in frames if isinstance(model := frame.f_locals.get("self"), mesa.Model)]
    methods = {
        name: method.__code__
        for model in models
        for base in reversed(type(model).__mro__)
        for name, method in vars(base).items()
        if getattr(getattr(method, "__code__", None), "co_filename", None) == path
    }
    running = {frame.f_code for frame in frames}
    for returned, missing in re.findall(r"\w\.(\w+), on tick|method (\w+)\(", message):
        if returned in methods and methods[returned] not in running:
            exits = [
                step.positions for step in dis.get_instructions(methods[returned]) if "RETURN" in step.opname
            ]
            return max((place.lineno or 0 for place in exits if place), default=None)
        for near in difflib.get_close_matches(missing, methods, n=1):
            return methods[near].co_firstlineno
    return None
