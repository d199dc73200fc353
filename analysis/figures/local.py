"""Figures of the fine structure of an event log: bouts, preference pulses and response trees."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..colors import OTHER
from ..columns import Names, time_unit
from ..events import fit_bouts, log_survivor, preference_pulses, response_tree
from ..groups import Groups
from .axes import (
    DASHES,
    GUIDE,
    alternative_colors,
    alternative_names,
    group_names,
    labeled,
    legend,
    prefixed,
    round_ticks,
    square,
    styled,
)

PREFERENCE = "log₁₀(B1 / B2)"


def plot_log_survivor(events: pd.DataFrame, by: Names = None, *, ax: Axes | None = None) -> Axes:
    """Plot each group's log survivor function, with the fit of `fit_bouts` dashed. Bouts give a broken stick.

    The parameters are those of `log_survivor`; `ax` is where to draw, by default a new figure.
    """
    survivors, fits = log_survivor(events, by), fit_bouts(events, by)
    groups, fits = Groups.of(survivors, by), fits[fits["times"] > 0]
    ax = labeled(
        ax, f"Interresponse time ({time_unit(events)})", "Proportion at least this long", square(len(groups))
    )
    for (rows, name, color, _), (_, fit) in zip(styled(groups), fits.iterrows(), strict=False):
        irt, surviving = survivors[["irt", "surviving"]].to_numpy()[rows].T
        ax.plot(irt, surviving, ".", color=color, markersize=4, label=name)
        waits, pauses = np.linspace(0, irt[-1] - fit["shortest"], 500), 1 / fit["bout_length"]
        within, between = np.exp(-fit["within_rate"] * waits), np.exp(-fit["initiation_rate"] * waits)
        curve = (1 - fit["strays"] / fit["times"]) * ((1 - pauses) * within + pauses * between)
        ax.plot(fit["shortest"] + waits, curve, "--", color=color, linewidth=1)
    ax.set(yscale="log", xlim=(0, None), ylim=(0.5 * survivors["surviving"].to_numpy().min(initial=0.1), 1.2))
    return legend(ax, groups)


def plot_preference_pulses(
    events: pd.DataFrame,
    by: Names = None,
    *,
    length: int = 20,
    width: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot preference after a reinforcer from each alternative.

    The parameters are those of `preference_pulses`; `ax` is where to draw, by default a new figure.
    """
    pulses, names = preference_pulses(events, by, length=length, width=width), alternative_names(events)
    groups, colors = Groups.of(pulses, by), alternative_colors(events)
    times = "Seconds" if time_unit(events) == "s" else "Ticks"
    ax = labeled(ax, f"{times if width else 'Responses'} since the reinforcer", PREFERENCE)
    for rows, name, dashes in zip(groups.rows(), group_names(groups), cycle(DASHES)):
        for source, pulse in pulses.iloc[rows].groupby("source"):
            color, label = colors(source), prefixed(name, f"{names(source)} paid")
            ax.plot(
                pulse["after"], pulse["log_ratio"], marker="o", ms=3.5, ls=dashes, color=color, label=label
            )
    ax.axhline(0, **GUIDE)
    ax.xaxis.set_major_locator(round_ticks(integer=width is None))
    return legend(ax, groups)


def plot_response_tree(
    events: pd.DataFrame,
    by: Names = None,
    *,
    depth: int = 3,
    from_start: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot preference after each sequence of reinforcers. A branch has the color of the alternative that paid.

    The parameters are those of `response_tree`; `ax` is where to draw, by default a new figure.
    """
    trees, names = response_tree(events, by, depth=depth, from_start=from_start), alternative_names(events)
    groups, colors = Groups.of(trees, by), alternative_colors(events)
    ax = labeled(ax, "Successive reinforcers", PREFERENCE, square(2 * len(groups)))
    for rows, name, dashes in zip(groups.rows(), group_names(groups), cycle(DASHES)):
        tree = trees.iloc[rows].set_index("sequence")["log_ratio"]
        for sequence, preference in tree.drop("", errors="ignore").items():
            *earlier, last = sequence.split()
            source, before = int(last) - 1, tree.get(" ".join(earlier), np.nan)
            paid = f"{names(source)} paid" if source >= 0 else "Free"
            x, y = [len(earlier), len(earlier) + 1], [before, preference]
            color, label = colors(source), None if earlier else prefixed(name, paid)
            ax.plot(x, y, marker="o", ms=4, markevery=[1], ls=dashes, lw=1.1, color=color, label=label)
        ax.plot(0, tree.get("", np.nan), "o", color=OTHER, markersize=4)
    ax.axhline(0, **GUIDE)
    ax.set_xticks(range(depth + 1))
    return legend(ax, groups)
