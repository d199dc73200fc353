"""What every command shares: reading --set, printing a table and reporting bad input."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd


def show(table: pd.DataFrame) -> None:
    """Print a readable table to a terminal, or CSV to a pipe."""
    if sys.stdout.isatty():
        click.echo(table.to_string(index=False, float_format=_rounded))
    else:
        from ..analysis.formulas import defused

        defused(table).to_csv(sys.stdout, index=False, lineterminator="\n")


def _rounded(value: float) -> str:
    """Four digits, but no exponent where it would hide the difference between two AICs."""
    return f"{value:.1f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def figure_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Check where a figure is to go, before the work that leads to it."""
    if path is None:
        return None
    from matplotlib.backend_bases import FigureCanvasBase

    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise click.BadParameter(f"{path} must end in .png, .pdf or .svg.")
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}.")
    return path


def setting(text: str) -> tuple[str, Any]:
    """`name=value`, with the value as a number or flag where it is one."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise click.BadParameter(
            f"write name=value, as in mutation_rate=0.05, not {text!r}.", param_hint="--set"
        )
    try:
        return name, float(value)
    except ValueError:
        return name, {"true": True, "false": False, "none": None}.get(value.lower(), value)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Report bad input as a message and a failing exit status, without a traceback."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader of a pipe, such as `head`, has had enough
    except MemoryError:
        raise click.ClickException("There is not enough memory. Split the file or the study.") from None
    except (ValueError, TypeError, OSError) as error:
        raise click.ClickException(str(error)) from error
