"""Saying in one line what went wrong, and where in the user's own model file."""

import os
import traceback
from pathlib import Path

MODEL_FILE = "OPERANTLAB_MODEL_FILE"  # the environment variable in which `operantlab serve` names the file


def explain(error: BaseException) -> str:
    """The error's message. If it arose in the user's file, it starts with the line and the kind of error."""
    path, message = os.environ.get(MODEL_FILE, ""), str(error)
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path
    ]
    if isinstance(error, SyntaxError) and error.filename == path:
        lines, message = [error.lineno or 1], error.msg
    if not lines:
        return message or type(error).__name__
    return f"{Path(path).name}, line {lines[-1]}: {type(error).__name__}: {message}"
