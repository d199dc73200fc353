"""The options that several commands share, and how their values are read."""

import copy
from collections.abc import Callable, Container, Hashable, Iterable
from pathlib import Path
from typing import TypeVar

import click

from .terminal import plain_errors

Value = TypeVar("Value")
Decorator = Callable[[Callable[..., None]], Callable[..., None]]
Setting = float | bool | str | None
Columns = tuple[str, ...]
Ranges = dict[str, tuple[float, ...] | None]

# Where results go


def _destination(path: Path | None, formats: Container[str], in_words: str) -> Path | None:
    if path and path.suffix[1:].lower() not in formats:
        raise click.BadParameter(f"{path} must end in {in_words}.")
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}.")
    return path


def _table_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    return _destination(path, ["csv"], ".csv")


def _figure_file(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """Check where a figure is to go, before the work that leads to it."""
    if path is None:
        return None
    from matplotlib.backend_bases import FigureCanvasBase

    return _destination(path, FigureCanvasBase.get_supported_filetypes(), ".png, .pdf or .svg")


out = click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_table_file,
    help="Save the table in this .csv file, instead of printing it.",
)
"""The option of every command that prints a table. Pass its value to `show`."""


def plot(default: str, what: str) -> Decorator:
    """The option `--plot`, with or without the name of a file."""
    return click.option(
        "--plot",
        is_flag=False,
        flag_value=default,
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="[FILE]",
        callback=_figure_file,
        help=f"Save {what}; {default} if no name follows.",
    )


# Agents and their parameters


def agent(default: str | None, in_words: str = "") -> Decorator:
    """The option `--agent`, whose value is what the library takes as `agent`."""
    text = (
        f"A kind such as q, or your own FILE.py:Class. Join several with +.  [default: {in_words or default}]"
    )
    return click.option("--agent", default=default, callback=_agents, help=text)


def tick_seconds(default: str) -> Decorator:
    """The option `--tick-seconds`."""
    text = f"Seconds in a tick, in which an agent can respond once.  [default: {default}]"
    return click.option("--tick-seconds", type=float, help=text)


def _agents(
    context: click.Context, option: click.Parameter, text: str | None
) -> str | list[str | type] | None:
    if text is None or ".py" not in text:
        return text
    with plain_errors():
        return [_own_agent(part.strip()) if ".py" in part else part for part in text.split("+")]


def _own_agent(text: str) -> type:
    from ..batch.own_code import run_file

    file, _, name = text.rpartition(":")
    if not file.endswith(".py"):
        raise ValueError(f"Name the class too, as in --agent {text}:MyLearner.")
    kind = run_file(file).get(name)
    if not isinstance(kind, type):
        raise ValueError(f"{file} defines no class {name!r}.")
    return kind


def settings(text: str = "Fix a parameter. Repeatable.") -> Decorator:
    """The option `--set`, whose values the command gets as `settings`. Its class must be `WithSettings`."""
    return click.option(
        "--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_settings, help=text
    )


def _settings(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Setting]:
    return _once(map(_setting, texts))


def _setting(text: str) -> tuple[str, Setting]:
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


def _ranges(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Ranges | None:
    ranges = []
    for text in texts:
        name, equals, span = text.partition("=")
        try:
            ranges.append((name.strip(), tuple(map(float, span.split(":"))) if equals else None))
        except ValueError:
            raise click.BadParameter(
                f"write NAME or NAME=LOW:HIGH, as in tau=0.05:1, not {text!r}."
            ) from None
    return _once(ranges) or None


free = click.option(
    "--free",
    multiple=True,
    metavar="NAME[=LOW:HIGH]",
    callback=_ranges,
    help="Search this parameter, not the agent's main ones. Repeatable.",
)


def _once(pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """The values by name. A name may be repeated only with the same value."""
    values: dict[str, Value] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise click.UsageError(f"{name} is given twice, with different values. Give it once.")
        values[name] = value
    return values


class WithSettings(click.Command):
    """A command with --set. It refuses two values for one thing, of which click would keep the last."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, list(args))
        # To see every value that was typed, read the arguments again as if every option could be repeated.
        single = {
            p.name: copy.copy(p)
            for p in self.params
            if isinstance(p, click.Option) and not (p.multiple or p.is_flag)
        }
        for option in single.values():
            option.multiple = True
        repeatable = click.Command(None, params=[single.get(p.name, p) for p in self.params])
        typed, *_ = repeatable.make_parser(ctx).parse_args(args)
        _once((option.opts[0], text) for name, option in single.items() for text in typed.get(name or "", ()))
        # An option and --set can also name the same thing, as in --n 2 --set n=3.
        also_set = ctx.params.get("settings") or {}
        _once([*((name, ctx.params.get(name)) for name in typed), *also_set.items()])
        return rest


# Data files

data_file = click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
by = click.option(
    "--by", multiple=True, metavar="COLUMN", help="Fit each value of this column apart. Repeatable."
)
responses = click.option(
    "--responses", nargs=2, default=("B1", "B2"), metavar="A B", help="Columns of responses, if not B1 B2."
)
reinforcers = click.option(
    "--reinforcers",
    nargs=2,
    default=("R1", "R2"),
    metavar="C D",
    help="Columns of reinforcers, if not R1 R2.",
)


def _conditions(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, list[str]]:
    kept: dict[str, list[str]] = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not COLUMN=VALUE, such as phase=baseline.")
        kept.setdefault(column, []).append(value)
    return kept


where = click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    callback=_conditions,
    help="Keep only these rows. Repeat it for other columns, or for other values of the same one.",
)


def file_format(command: Callable[..., None]) -> Callable[..., None]:
    """The options `--sheet`, `--decimal` and `--encoding`, which `read_data` takes."""
    sheet = click.option("--sheet", help="The sheet of an Excel workbook, if several hold data.")
    decimal = click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the file leaves it open."
    )
    encoding = click.option(
        "--encoding", default="utf-8", show_default=True, help="Of a text file, such as cp1252."
    )
    return sheet(decimal(encoding(command)))


def trial_columns(command: Callable[..., None]) -> Callable[..., None]:
    """The options `--choice` and `--outcome`, which `as_log` takes."""
    choice = click.option(
        "--choice", metavar="COLUMN", help="The choices in a table of trials, if not called choice."
    )
    outcome = click.option(
        "--outcome", metavar="COLUMN", help="Their gains and losses, if not called outcome. A loss punishes."
    )
    return choice(outcome(command))


def count_columns(
    headers: Iterable[Hashable],
    response_columns: Columns,
    reinforcer_columns: Columns,
    one_key: Columns | None,
) -> tuple[Columns, Columns]:
    """The columns of responses and of reinforcers. A table that has only B1 and R1 has one key."""
    from ..analysis.columns import folded, rate_columns

    named = (response_columns, reinforcer_columns) != (("B1", "B2"), ("R1", "R2"))
    if one_key and named:
        raise click.UsageError("--one-key names its own columns. Leave out --responses and --reinforcers.")
    if one_key:
        return one_key[:1], one_key[1:]
    if not named and {"b1", "b2", "r1", "r2"} & set(map(folded, [*headers, *rate_columns(headers)])) == {
        "b1",
        "r1",
    }:
        return ("B1",), ("R1",)
    return response_columns, reinforcer_columns
