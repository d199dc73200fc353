"""What every command shares: how it prints a table and how it reports bad input."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd


def show(table: pd.DataFrame) -> None:
    """Print a readable table to a terminal, or CSV to a pipe."""
    if sys.stdout.isatty():
        click.echo(table.to_string(index=False, float_format="{:.4g}".format))
    else:
        table.to_csv(sys.stdout, index=False, lineterminator="\n")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Report bad input as a message and a failing exit status, without a traceback."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader of a pipe, such as `head`, has had enough
    except (ValueError, TypeError, OSError) as error:
        raise click.ClickException(str(error)) from error
