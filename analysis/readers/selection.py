"""Pick and check the rows and columns of a lab's table that a fit will use."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..columns import HOUR, UNITS, folded, named_rate, rate_columns, refuse_two_spellings, seconds_counted
from .files import listing
from .tables import AMBIGUOUS, NUMBER, SPELLINGS, filled, to_numbers


class Selection(NamedTuple):
    """What `select_counts` found.

    Attributes
    ----------
    table
        The rows to fit, with all their columns. The counts are numbers named B1, B2, ... and R1, R2, ....
        A column that is named as a rate is there as `B1_per_min` or the like, and as the count in the row's ticks.
    by
        The grouping columns, as the table spells them.
    left_out
        The row numbers that a matching fit leaves out, under each reason. Those with a zero or an empty
        count are still in `table`: the fit counts them as `dropped`, and other analyses can use them.
    """

    table: pd.DataFrame
    by: list[str]
    left_out: dict[str, pd.Index]

    @property
    def rates(self) -> dict[str, str]:
        """The column of the rate, such as B1_per_min, for each count that was chosen as one."""
        return self.table.attrs["rates"]

    def report(self) -> list[str]:
        """One sentence for each reason for leaving rows out."""
        lines = []
        for reason, rows in self.left_out.items():
            noun = "row" if len(rows) == 1 else "rows"
            numbers = ", ".join(map(str, rows[:8])) + (" ..." if len(rows) > 8 else "")
            lines.append(f"Left out {len(rows)} {noun}: {reason} ({noun} {numbers}).")
        return lines


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of a column's name, which may differ in case and padding."""
    if name in table.columns:
        return name
    matches = [column for column in table.columns if folded(column) == folded(name)]
    if len(matches) != 1:
        problem = "Several columns are" if matches else "No column is"
        raise ValueError(f"{problem} called {name!r}. The columns are {listing(table.columns, 40)}.")
    return matches[0]


def select_counts(
    table: pd.DataFrame,
    responses: Sequence[str] = ("B1", "B2"),
    reinforcers: Sequence[str] = ("R1", "R2"),
    *,
    by: str | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
) -> Selection:
    """Choose rows of a table, check their counts and give the counts their standard names.

    A negative or non-numeric count is refused with its row. Rows with no counts at all and summaries
    such as totals and means are left out and listed.

    Parameters
    ----------
    table
        As from `read_table`.
    responses, reinforcers
        The columns of counts, one for each alternative, in any case.
    by
        The columns that tell subjects or groups apart.
    where
        Keep the rows in which each of these columns has the value, or one of a list of values, in any case.
    """
    only_as_rates = {count: name for count, (name, _) in rate_columns(table).items()}
    try:
        counts = [find_column(table, only_as_rates.get(name, name)) for name in (*responses, *reinforcers)]
    except ValueError as error:
        raise ValueError(
            f"{error} Name the counts with --responses A B --reinforcers C D, or --one-key B R."
        ) from None
    named = [by] if isinstance(by, str) else by or ()
    groups = list(dict.fromkeys(find_column(table, name) for name in named))
    if len({*counts, *groups}) < len(counts) + len(groups):
        raise ValueError(f"A column is named twice among {listing(counts + groups)}. Each needs its own.")
    left_out: dict[str, pd.Index] = {}

    def without(rows: np.ndarray, reason: str) -> pd.DataFrame:
        if not rows.any():
            return table
        left_out[reason] = table.index[rows]
        if rows.all():
            raise ValueError(f"No row is left to fit: the last {len(rows)} were left out: {reason}.")
        return table[~rows]

    conditions = [(find_column(table, name), wanted) for name, wanted in (where or {}).items()]
    for column, wanted in conditions:
        values = list(wanted) if isinstance(wanted, list | tuple | set) else [wanted]
        table = without(~_matches(table[column], values), f"not {column}={' or '.join(map(str, values))}")
    table = _with_counts(table, counts)
    table = without(np.all([table[column].isna().to_numpy() for column in counts], axis=0), "no counts")
    table = without(_summary_rows(table, counts, groups), "a summary of the rows above")
    for column in groups:
        labels = table[column]
        blank = labels.isna() | (labels == "")
        if blank.any():
            raise ValueError(
                f"Row {blank.idxmax()} has no {column}. Fill it in on every row; unmerge merged cells."
            )
        refuse_two_spellings(labels)
        if labels.dtype.kind == "f" and (labels % 1 == 0).all() and labels.abs().max() < 2**53:
            table = table.assign(**{column: labels.astype(int)})  # a row left out made bird 12 into 12.0
    empty = np.any([table[column].isna().to_numpy() for column in counts], axis=0)
    if empty.any():
        left_out["an empty count"] = table.index[empty]
    zero = np.any([table[column].to_numpy(na_value=1) == 0 for column in counts], axis=0) & ~empty
    if zero.any() and len(responses) > 1:  # One alternative gets the hyperbola, which takes no logarithm.
        left_out["a zero count, which has no logarithm"] = table.index[zero]
    standard = [f"B{i + 1}" for i in range(len(responses))] + [f"R{i + 1}" for i in range(len(reinforcers))]
    units = {
        new: rate.seconds for new, old in zip(standard, counts, strict=True) if (rate := named_rate(old))
    }
    rates = {name: f"{name}_per_{UNITS[seconds]}" for name, seconds in units.items()}
    names = {name: f"{name} (in file)" for name in (*standard, *rates.values())}
    names |= {old: rates.get(new, new) for old, new in zip(counts, standard, strict=True)}
    table = table.rename(columns=names)
    for name, unit in units.items():
        table[name] = table[rates[name]] * _units_in_rows(table, unit)
    table.attrs["rates"] = rates
    return Selection(table, [names.get(name, name) for name in groups], left_out)


def _units_in_rows(table: pd.DataFrame, unit: int) -> np.ndarray | int:
    """What turns a rate per `unit` seconds into a count. Any length keeps the ratios of a row that has none."""
    seconds = seconds_counted(table)
    return 1 if seconds is None else np.where(seconds > 0, seconds, HOUR) / unit


def _matches(column: pd.Series, values: list[object]) -> np.ndarray:
    """The rows that hold any of the values: the same number, or the same text in any case."""
    numeric = column.dtype.kind in "iuf"
    codes, present = pd.factorize(column, use_na_sentinel=False)
    cells = present if numeric else present.map(folded)
    chosen = np.zeros(len(present), dtype=bool)
    for value in values:
        wanted = folded(value)
        same = cells == (pd.to_numeric(wanted.replace(",", "."), errors="coerce") if numeric else wanted)
        if wanted in ("", "na"):
            same |= present.isna()
        if not same.any():
            raise ValueError(f"No row has {column.name}={value}. Its values are {listing(present)}.")
        chosen |= same
    return chosen[codes]


# The chosen columns as counts, or the cell that is at fault


def _with_counts(table: pd.DataFrame, counts: list[str]) -> pd.DataFrame:
    """The table with these columns as numbers of zero or more, or empty."""
    notation = _notation(table, counts)
    return table.assign(**{column: _counts(table[column], *notation) for column in counts})


def _notation(table: pd.DataFrame, counts: list[str]) -> tuple[str | None, bool, str | None]:
    """The decimal mark that the user gave, whether 1.234 is a fraction, and the mark that other columns agree on.

    Only columns of counts are evidence of the mark, because 12.03 in another column may be a date. In a
    comma-separated file, a point in any column is evidence too.
    """
    notation = table.attrs.get("notation", {"decimal": None, "point_is_safe": True, "marks": {}})
    shown = {
        marks[0]
        for column, marks in notation["marks"].items()
        if len(marks) == 1 and (column in counts or (notation["point_is_safe"] and marks == ["."]))
    }
    agreed = shown.pop() if len(shown) == 1 and not notation["decimal"] else None
    return notation["decimal"], notation["point_is_safe"], agreed


def _counts(column: pd.Series, decimal: str | None, point_is_safe: bool, shown: str | None) -> pd.Series:
    if column.dtype.kind not in "iuf":
        text = column.fillna("").astype(str)
        numbers = to_numbers(text, decimal, point_is_safe)
        if numbers is None and shown:
            numbers = to_numbers(text, shown, point_is_safe)
        if numbers is None:
            raise ValueError(_fault(filled(text), decimal))
        column = numbers
    negative = column < 0
    if negative.any():
        raise ValueError(
            f"{_cell(column, negative)}, but a count cannot be negative. Correct it or leave it empty."
        )
    return column


def _fault(text: pd.Series, decimal: str | None) -> str:
    """Why a column could not be read as numbers."""
    spelled = text.str.match(SPELLINGS[decimal] if decimal else NUMBER.pattern)
    if not spelled.all():
        mark = f" with the decimal mark {decimal!r}" if decimal else ""
        return f"{_cell(text, ~spelled)}, which is not a number{mark}. Correct it or leave it empty."
    points, commas = (text.str.match(SPELLINGS[mark]) for mark in ".,")
    if not points.all() and not commas.all():
        return f"{_cell(text, ~points)}. {_cell(text, ~commas)}. Use one decimal mark throughout."
    ambiguous = text.str.fullmatch(AMBIGUOUS.pattern)
    if not decimal and ambiguous.any():
        return (
            f"{_cell(text, ambiguous)}, which could be a fraction or thousands. "
            "Say which is the file's decimal mark: --decimal . or --decimal ,"
        )
    huge = np.isinf(text.str.replace(r"[^0-9eE+-]", "", regex=True).map(float))
    return f"{_cell(text, huge)}, which is too large for a count."


def _cell(column: pd.Series, among: pd.Series) -> str:
    first = int(np.argmax(among.to_numpy()))
    value = column.iloc[first]
    shown = listing([value if isinstance(value, str) else f"{value:.15g}"])
    return f"Row {column.index[first]} has {shown} for {column.name}"


# Rows that only summarize other rows

_STATISTIC = re.compile(
    r"\b((?:sub-?)?total|sum|mean|average|avg|median|variance|sem|st(?:d ?)?dev|standard (?:deviation|error))s?\b"
)
_OF_ALL = {"", "grand", "group", "overall", "geometric"}
# These may also name a subject, a stimulus or a condition.
_DOUBTFUL = re.compile(r"sd|std|se|n|count|min(imum)?|max(imum)?|range|var|cv|iqr|mdn|mode|(\d+ ?% ?)?ci")


def _summary_rows(table: pd.DataFrame, counts: list[str], groups: list[str]) -> np.ndarray:
    """The rows that are labelled as a summary, and those that close the table or a subject with its sums or means."""
    found, values = labelled_as_summary(table), table[counts].to_numpy(float, na_value=np.nan)
    subjects = list(table.groupby(groups, dropna=False, observed=True).indices.values()) if groups else []
    for rows in [*subjects, np.arange(len(table))]:
        rows = rows[~found[rows]]
        if len(rows) > 3:
            found[rows[-1]] = _sums_up(values[rows[-1]], values[rows[:-1]])
    return found


def _sums_up(last: np.ndarray, above: np.ndarray) -> bool:
    """Whether a row holds the sums of the counts above it, or their means.

    A real session can lie at the mean, so a mean is known only by its fractions among whole numbers.
    """
    sums = np.nansum(above, axis=0)
    if (last > 0).all() and np.allclose(last, sums, 1e-9):
        return True
    means = sums / np.maximum(np.isfinite(above).sum(axis=0), 1)
    return bool((last % 1 > 0).any() and not (above % 1 > 0).any() and np.allclose(last, means, 0, 0.051))


def labelled_as_summary(table: pd.DataFrame) -> np.ndarray:
    """The rows in which some cell names a statistic."""
    found = np.zeros(len(table), dtype=bool)
    for _, cells in table.select_dtypes(exclude="number").items():
        found |= _labelled(cells)
    return found


def _labelled(cells: pd.Series) -> np.ndarray:
    """The cells that name a statistic, such as Mean or "P1 Total", and those such as SD that only follow one."""
    codes, spellings = pd.factorize(cells, use_na_sentinel=False)
    labels = [" ".join(re.sub(r"\(.*\)|±.*|[.:]", "", str(cell)).casefold().split()) for cell in spellings]
    subjects = _OF_ALL.union(labels)
    statistics = [_statistic(label, subjects) for label in labels]
    if len(set(statistics)) < 2:  # A column that says Mean throughout tells how each row was computed.
        return np.zeros(len(cells), dtype=bool)
    sure = np.array(statistics, dtype=bool)[codes]
    doubtful = np.array([bool(_DOUBTFUL.fullmatch(label)) for label in labels])[codes]
    # A doubtful label is a summary if, wherever it occurs, it comes once among those that follow a sure one.
    above = np.maximum.accumulate(
        np.where(doubtful, 0, np.arange(len(cells)))
    )  # the last cell that is not doubtful
    follows = sure[above] & ~pd.DataFrame({"above": above, "label": codes}).duplicated().to_numpy()
    return sure | (doubtful & ~np.isin(codes, codes[~follows]))


def _statistic(label: str, subjects: set[str]) -> str:
    """The statistic that a label names, if the rest of the label only says whose it is."""
    found = _STATISTIC.search(label)
    rest = re.sub(r"^(of|for|across)\b.*", "", _STATISTIC.sub("", label).strip())
    return found[1] if found and rest in subjects else ""
