"""Rows that are only parts of one observation, such as the components of a block or the blocks of a session."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from .columns import Names, column, moments, named_rate, numbers, positive, present, seconds_counted
from .groups import Groups

_COUNT = re.compile(r"[BRP]([0-9]+|_(?!.*_per_).+)|changeovers|ticks|ticks_counted|feeder_ticks")
_SUBJECT_LABELS = (
    "AgentID",
    "subject",
    "RunId",
    "repetition",
    "seed",
    "schedule",
    "experiment",
    "Rep",
    "Sch",
)
# Rows that never fall, by the number of counts. Fewer may be sorted conditions.
FEWEST_RISING = {2: 20, 3: 8, 4: 8}
PART_LABELS = ("component", "link", "stimulus", "component_name", "stimulus_name")  # of the parts of a phase


def is_count(name: Hashable) -> bool:
    """Whether a column of this name holds counts, which add up over time, and not rates."""
    return bool(_COUNT.fullmatch(str(name))) and not named_rate(name)


def in_blackout(table: pd.DataFrame) -> np.ndarray:
    """The rows during which no alternative was on offer."""
    return _under(table, "blackout")


def at_feeder(table: pd.DataFrame) -> np.ndarray:
    """The rows during which the subject was eating."""
    return _under(table, "feeder")


def _under(table: pd.DataFrame, stimulus: str) -> np.ndarray:
    if not present(table, "stimulus_name"):
        return np.zeros(len(table), dtype=bool)
    return column(table, "stimulus_name").isin([stimulus]).to_numpy()


def lengths(table: pd.DataFrame) -> np.ndarray:
    """The seconds that each row's rates cover. If the table does not say so for every row, they count alike."""
    seconds = seconds_counted(table)
    return np.ones(len(table)) if seconds is None or np.isnan(seconds).any() else seconds


def weighted_means(groups: Groups, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each group's mean of the values that it has, or NaN."""
    total = groups.sum(np.where(np.isnan(values), 0, weights))
    return groups.sum(np.nan_to_num(values) * weights) / positive(total)


def spans_phases(table: pd.DataFrame, x: Hashable) -> np.ndarray:
    """The rows at each `x` during which an organism changed phase, so that it has a row for each."""
    if len(present(table, "AgentID", "phase")) < 2:
        return np.zeros(len(table), dtype=bool)
    time = moments(table, x)
    organism, phase = (pd.factorize(column(table, name))[0] for name in ("AgentID", "phase"))
    changed = (np.diff(time) == 0) & (np.diff(organism) == 0) & (np.diff(phase) > 0)
    return np.isin(time, time[1:][changed])


def observations(table: pd.DataFrame, groups: Groups, x: Hashable) -> Groups:
    """Gather the rows of one subject at one `x`. The keys are its `group` and that `x`."""
    keys = pd.DataFrame({"group": groups.codes, "x": moments(table, x)})
    keys["subject"] = Groups.of(table, present(table, *_SUBJECT_LABELS)).codes
    parts = keys.assign(part=Groups.of(table, present(table, *PART_LABELS)).codes)
    parts["phase"] = np.where(spans_phases(table, x), Groups.of(table, present(table, "phase")).codes, 0)
    # If the tables of several models were joined, a row with the same labels again is another organism's.
    keys["recurrence"] = parts.groupby(list(parts), dropna=False).cumcount()
    return Groups.of(keys, list(keys))


def pooled(table: pd.DataFrame, name: Hashable, observed: Groups) -> np.ndarray:
    """A column's value for each observation: the sum of a count, or else the mean weighted by the rows' lengths."""
    values = numbers(table, name)
    if is_count(name):
        return observed.sum(values)
    return weighted_means(observed, values, lengths(table))


def conditions_by(table: pd.DataFrame, by: Names, counts: Sequence[Hashable] = ()) -> Groups:
    """The groups of a table that must have one row for each condition, with its own `counts`."""
    groups = Groups.of(table, by)
    refuse_blocks(table, groups)
    if counts:
        refuse_running_totals(table, groups, counts)
    return groups


def refuse_running_totals(table: pd.DataFrame, groups: Groups, names: Sequence[Hashable]) -> None:
    """Keep a subject's counters, read again and again, from being taken for so many sessions."""
    if any(map(named_rate, names)):
        return
    subjects = groups.codes * len(table) + Groups.of(table, present(table, *_SUBJECT_LABELS)).codes
    if np.unique(subjects, return_counts=True)[1].max(initial=0) < FEWEST_RISING[len(names)]:
        return
    counts = pd.DataFrame({k: numbers(table, name) for k, name in enumerate(names)}).dropna()
    keys = subjects[counts.index]
    falls = ((counts.groupby(keys).diff() < 0) | (counts % 1 != 0)).any(axis=1).groupby(keys)
    first, last, sizes = counts.groupby(keys).first(), counts.groupby(keys).last(), falls.size()
    grew = ((last > first) | (last == 0)).sum(axis=1) >= max(len(names) - 1, 2)  # one counter may stand still
    grew &= (last > first).sum(axis=1) > 1
    if (rising := grew & ~falls.any() & (sizes >= FEWEST_RISING[len(names)])).any():
        raise ValueError(
            f"The counts never fall over {sizes[rising].max():,} rows, so they are running totals. Give each session's "
            "own counts: subtract from each row the one before, or keep only a session's last row."
        )


def refuse_blocks(table: pd.DataFrame, groups: Groups) -> None:
    """Keep a steady-state fit from taking the blocks of one session for so many conditions.

    Its estimates would be biased, because a short block has few reinforcers and often none on one side.
    """
    numbering = present(table, "bin", "Step")
    if numbering:
        block_column, blocks = numbering[0], pd.Series(column(table, numbering[0]).array)
    elif len(present(table, "Rep", "Sch")) == 2:  # pyetbd's sheet, in which every row is a bin
        block_column, blocks = "Sch", pd.Series(range(len(table)))
    else:
        return
    labels = present(table, *_SUBJECT_LABELS, "phase", *PART_LABELS)
    if blocks.groupby([groups.codes, Groups.of(table, labels).codes]).nunique().max() > 1:
        keys = present(table, "experiment", "Rep", "Sch") if "Sch" in labels else ["AgentID", "schedule"]
        keys += present(table, "phase", "component", "link", "tick_seconds")
        raise ValueError(
            "Several rows are blocks or bins of one session, and a fit needs one row for each condition. "
            f"Sum them first, as in table.groupby({keys})[{list(filter(is_count, table))}].sum(), or use a "
            f"model's totals(). To fit the rows as they are, drop the column {block_column!r}."
        )
