"""The look that all figures share. Nothing here changes matplotlib's global settings."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from ..colors import GROUPS, OTHER, alternative_color, colors_for
from ..groups import Groups

INK, GRAY = "#222222", "#555555"
MARKERS = "os^DvPX*"
DASHES = ("-", "--", "-.", ":")
GUIDE: dict[str, Any] = {"color": OTHER, "linestyle": "--", "linewidth": 0.8, "zorder": 0}
SQUARE, WIDE = (4.2, 4.0), (6.5, 3.6)
LEGEND_INSIDE = 3  # A longer legend would cover the data.


def labeled(ax: Axes | None, x: object, y: object, size: tuple[float, float] = WIDE) -> Axes:
    """The given axes, or those of a new figure, with labels and no box."""
    if ax is None:
        _, ax = plt.subplots(figsize=size, layout="constrained")
    ax.set(xlabel=literal(x), ylabel=literal(y))
    sns.despine(ax=ax)
    return ax


def show_dates(ax: Axes) -> None:
    """Write the days on the x axis as dates."""
    locator = AutoDateLocator(minticks=3, maxticks=9)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def round_ticks(integer: bool = True) -> MaxNLocator:
    """Marks for an axis at multiples of 1, 2 or 5."""
    return MaxNLocator("auto", integer=integer, steps=[1, 2, 5, 10])


def literal(text: object) -> str:
    """A user's label, kept from being read as mathematics, or left out of a legend for starting with _."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def prefixed(group: str, label: str) -> str:
    """A label, after the name of its group if that has one."""
    return f"{group}: {label}" if group else label


def label_text(value: object) -> str:
    """A label from a table, which may be empty. A column with empty cells turns phase 2 into 2.0."""
    if pd.isna(value):
        return ""
    return literal(int(value) if isinstance(value, float) and value % 1 == 0 else value)


def group_names(groups: Groups, empty: str = "(none)") -> list[str]:
    """A label for each group, with names in place of numbers where the table has them."""
    labels = groups.keys.astype(object).map(label_text)
    return [
        ", ".join(row.get(f"{key}_name") or row[key] or empty for key in _unnamed_keys(groups))
        for _, row in labels.iterrows()
    ]


def _unnamed_keys(groups: Groups) -> list[Hashable]:
    """The columns that make the groups, less those that only name another."""
    return [key for key in groups.keys if key not in [f"{other}_name" for other in groups.keys]]


def alternative_names(events: pd.DataFrame) -> Callable[[int], str]:
    """What to call each alternative of a log, counted from 0."""
    names = events.groupby("behavior")["behavior_name"].first() if "behavior_name" in events else {}
    return lambda alternative: label_text(names.get(alternative)) or f"Alternative {alternative + 1}"


def alternative_colors(events: pd.DataFrame) -> Callable[[int], str]:
    """The color of each alternative of a log, which follows its name as it does in the lab."""
    name = alternative_names(events)
    count = int(events["behavior"].max()) + 1 if "behavior_name" in events and len(events) else 0
    colors = dict(enumerate(colors_for([name(k) for k in range(count)])))
    return lambda alternative: colors.get(alternative) or alternative_color(alternative)


def styled(groups: Groups) -> Iterator[tuple[np.ndarray, str, str, str]]:
    """Each group's rows, name, color and marker. Too many groups to tell apart are drawn alike, unnamed."""
    for group, (rows, name) in enumerate(zip(groups.rows(), group_names(groups), strict=True)):
        if len(groups) == 1:
            yield rows, name, INK, "o"
        elif len(groups) <= len(GROUPS):
            yield rows, name, GROUPS[group], MARKERS[group]
        else:
            yield rows, "", GRAY, "o"


def points(ax: Axes, x: np.ndarray, y: np.ndarray, color: str, marker: str = "o", label: str = "") -> None:
    """Draw observations, smaller and fainter when there are many."""
    size, alpha = (30, 0.9) if len(x) <= 40 else (14, 0.5)
    if np.isfinite(x + y).any():
        sns.scatterplot(
            x=x, y=y, ax=ax, color=color, marker=marker, s=size, alpha=alpha, label=label, legend=False
        )


def square(groups: int) -> tuple[float, float]:
    """The size of a figure with square axes, and room beside them if the legend is long."""
    return (6.2, SQUARE[1]) if LEGEND_INSIDE < groups <= len(GROUPS) else SQUARE


def legend(ax: Axes, groups: Groups | None = None, **place: Any) -> Axes:
    """Add a legend if anything has a label, titled by the columns that make the groups."""
    entries = len(ax.get_legend_handles_labels()[0])
    if entries:
        if entries > LEGEND_INSIDE:
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        title = literal(", ".join(map(str, _unnamed_keys(groups)))) if groups else None
        ax.legend(
            title=title, frameon=False, fontsize="small", title_fontsize="small", alignment="left", **place
        )
    return ax
