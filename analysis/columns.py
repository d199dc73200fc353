"""Take checked columns from a user's table."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

Names = Hashable | Iterable[Hashable] | None
Per = float | Literal["auto"] | None  # the seconds in the unit of a rate

HOUR = 3600
USUAL_PER = 500  # seconds
UNITS = {1: "s", 60: "min", HOUR: "hour"}
_RATE = re.compile(r"(.+?)(?:[_ ]per[_ ]| ?/ ?)(?:(s|sec|second)|(min|minute)|(h|hr|hour))\)?")


def listed(names: Names) -> list[Hashable]:
    """No name, one name or several, as a list without repeats."""
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [names]
    return list(dict.fromkeys(names))


def pair(names: Names, argument: str) -> list[Hashable]:
    """The two column names that an argument must hold."""
    found = listed(names)
    if len(found) != 2:
        raise ValueError(f"{argument} must name two different columns, one per alternative; got {names!r}.")
    return found


def column(table: pd.DataFrame, name: Hashable) -> pd.Series:
    """The column or index level of that name."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Expected a DataFrame, got {type(table).__name__}. Wrap rows in pd.DataFrame(...).")
    if name in table.columns:
        found = table[name]
        if isinstance(found, pd.DataFrame):
            raise ValueError(f"The table has several columns named {name!r}. Rename or drop all but one.")
        return found
    if name in table.index.names:
        return pd.Series(table.index.get_level_values(name), index=table.index)
    known = [str(label) for label in (*table.index.names, *table.columns) if label is not None]
    close = [label for label in known if label.strip().lower() == str(name).lower()]
    close += get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(f"The table has no column {name!r}.{hint} It has: {', '.join(known[:30])}.")


def present(table: pd.DataFrame, *names: Hashable) -> list[Hashable]:
    """Those of the names that are columns or index levels of the table."""
    return [name for name in names if name in table.columns or name in table.index.names]


def numbers(table: pd.DataFrame, name: Hashable, least: float = -np.inf) -> np.ndarray:
    """A column as floats. A missing value stays NaN; text, dates, infinity and values under `least` are refused."""
    cells = column(table, name)
    numeric = cells.dtype.kind in "iuf"
    values = (cells if numeric else pd.to_numeric(cells, errors="coerce")).to_numpy(float, na_value=np.nan)
    wrong = (values < least) | np.isinf(values)
    if not numeric:
        wrong |= (np.isnan(values) | (cells.dtype.kind in "mM")) & cells.notna().to_numpy()
    if wrong.any():
        row = wrong.argmax()
        expected = "a number" if least == -np.inf else f"a number of {least:g} or more"
        raise ValueError(
            f"Column {name!r} holds '{cells.iloc[row]}' in row {table.index[row]}; expected {expected}. "
            "Correct the value or drop the row."
        )
    return values


def holds_dates(table: pd.DataFrame, name: Hashable) -> bool:
    """Whether a column holds dates, and not numbers or text."""
    return pd.api.types.infer_dtype(column(table, name)) in ("date", "datetime", "datetime64")


def moments(table: pd.DataFrame, name: Hashable) -> np.ndarray:
    """A column of times as floats. `tick` becomes seconds, and dates days since 1970, as matplotlib counts them."""
    if name == "tick" and not holds_dates(table, name):
        return in_seconds(table, numbers(table, name))
    if not holds_dates(table, name):
        return numbers(table, name)
    dates = pd.DatetimeIndex(column(table, name)).tz_localize(None)
    return ((dates - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


def counts(table: pd.DataFrame, name: Hashable) -> np.ndarray:
    """A column of counts or rates, which cannot be negative."""
    return numbers(table, name, least=0)


def folded(value: object) -> str:
    """A name or label without its case and padding, and with each accent, letter and digit stored in one way."""
    text = unicodedata.normalize("NFKC", str(value))
    if not text.isascii():  # "Cf" are the marks that cannot be seen
        text = "".join(str(unicodedata.decimal(c, c)) for c in text if unicodedata.category(c) != "Cf")
    return unicodedata.normalize("NFC", " ".join(text.split()).casefold())


def two_spellings(labels: pd.Series) -> str | None:
    """A message about two labels that may be one name typed in two ways, if there are any."""
    if labels.dtype.kind != "O":
        return None
    firsts: dict[str, object] = {}
    for label in labels.dropna().unique():
        if firsts.setdefault(folded(label), label) != label:
            return (
                f"Column {labels.name!r} has both {firsts[folded(label)]!r} and {label!r}, which differ only in "
                "capitals, spaces or the way a character is stored. Spell them alike if they are the same, and "
                "rename one if they are not."
            )
    return None


def refuse_two_spellings(labels: pd.Series) -> None:
    """Stop before one subject is taken for two."""
    if message := two_spellings(labels):
        raise ValueError(message)


def duration_column(table: pd.DataFrame) -> str | None:
    """The column that says over how many ticks the counts were taken, if there is one, in any case.

    In the rows of a sweep, `ticks` is the model's parameter, which includes the warm-up.
    """
    for name in ("ticks_counted", "ticks"):
        found = [name] if name in table else [own for own in table if folded(own) == name]
        if len(found) > 1:
            raise ValueError(f"The table has several columns of {name}: {found}. Rename or drop all but one.")
        if found:
            return str(found[0])
    return None


def tick_lengths(table: pd.DataFrame) -> np.ndarray:
    """The seconds in a tick of each row: its `tick_seconds`, or 1 where the table has none."""
    if not present(table, "tick_seconds"):
        return np.ones(len(table))
    return np.nan_to_num(numbers(table, "tick_seconds", least=0.001), nan=1)


def in_seconds(table: pd.DataFrame, ticks: np.ndarray) -> np.ndarray:
    """A number of ticks for each row, as seconds. The same time is the same number at any length of tick."""
    lengths = tick_lengths(table)
    return np.where(lengths == 1, ticks, (ticks * lengths).round(9))


def time_unit(table: pd.DataFrame) -> str:
    """What to call the unit of a table's times. Without a length, a tick may be a second, a trial or a round."""
    return "s" if present(table, "tick_seconds") else "ticks"


def feeder_ticks(table: pd.DataFrame) -> np.ndarray:
    """The ticks of each row that were spent eating."""
    if not present(table, "feeder_ticks"):
        return np.zeros(len(table))
    return np.nan_to_num(counts(table, "feeder_ticks"))


def seconds_counted(table: pd.DataFrame) -> np.ndarray | None:
    """The time by which each row's counts are divided to give rates, or None if the table does not say.

    It is in seconds, and leaves out the time at the feeder.
    """
    duration = duration_column(table)
    if duration is None:
        return None
    return in_seconds(table, counts(table, duration) - feeder_ticks(table))


def positive(values: np.ndarray) -> np.ndarray:
    """The values above zero, and NaN for the others, so that they can be divisors or have logarithms."""
    return np.where(values > 0, values, np.nan)


class Rate(NamedTuple):
    """What a column's name says is counted, and in how many seconds."""

    counted: str
    seconds: int


def named_rate(name: Hashable) -> Rate | None:
    """The rate that a name such as B1_per_min or "pecks/hr" stands for. Any other name gives None."""
    found = _RATE.fullmatch(folded(name))
    if not found:
        return None
    return Rate(found[1], next(s for s, unit in zip(UNITS, found.groups()[1:], strict=True) if unit))


def rate_columns(table: Iterable[Hashable]) -> dict[str, tuple[str, int]]:
    """For each count that a table has only as a rate: the rate's column, and the seconds in its unit."""
    standard = {folded(name): name for name in ("B1", "B2", "R1", "R2", "changeovers")}
    lacking = standard.keys() - map(folded, table)
    return {
        standard[rate.counted]: (str(name), rate.seconds)
        for name in table
        if (rate := named_rate(name)) and rate.counted in lacking
    }


def _seconds_per(name: Hashable, per: Per) -> float | None:
    if per == "auto":
        rate = named_rate(name)
        return rate.seconds if rate else USUAL_PER
    if per is not None and (isinstance(per, str) or not 0 < per < np.inf):
        raise ValueError(f"per must be a positive number of seconds, such as 500, or None; got {per!r}.")
    return per


def rate_unit(table: pd.DataFrame, name: Hashable, per: Per) -> str | None:
    """The unit of `rates` in words, such as "per min", or None if the table does not tell it."""
    seconds = _seconds_per(name, per)
    if rate := named_rate(name):
        return f"per {UNITS[rate.seconds]}" if seconds in (None, rate.seconds) else f"per {seconds:g} s"
    return f"per {seconds:g} {time_unit(table)}" if seconds and duration_column(table) else None


def rates(table: pd.DataFrame, name: Hashable, per: Per) -> np.ndarray:
    """A column as a rate per `per` seconds. With "auto", a named rate keeps its unit and a count is per 500.

    The column stays as it is if `per` is None, or if neither its name nor a ticks column tells its time.
    """
    per, values = _seconds_per(name, per), counts(table, name)
    if per and (rate := named_rate(name)):
        return values * (per / rate.seconds)
    seconds = None if per is None else seconds_counted(table)
    if per is None or seconds is None:
        return values
    if len(seconds) and np.isnan(seconds).all():
        raise ValueError(
            f"Column {duration_column(table)!r} is empty, so the counts cannot become rates. Read MED-PC files with "
            "--time-unit, or drop the column if all sessions were equally long."
        )
    return values * per / positive(seconds)


def comparable(table: pd.DataFrame, names: Names, argument: str) -> list[np.ndarray]:
    """The two columns that an argument names, which must both be counts or both rates in one unit."""
    both = pair(names, argument)
    if len({rate and rate.seconds for rate in map(named_rate, both)}) > 1:
        raise ValueError(
            f"{both[0]!r} and {both[1]!r} are in different units. Give two counts, or two rates in one unit."
        )
    return [counts(table, name) for name in both]


def share(table: pd.DataFrame, names: Names, argument: str) -> np.ndarray:
    """The first of two counts as a proportion of both, NaN where both are zero."""
    first, second = comparable(table, names, argument)
    return first / positive(first + second)
