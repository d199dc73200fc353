"""The figure of observed against simulated behavior."""

import itertools
import math
from collections.abc import Hashable

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...analysis.colors import GROUPS
from ...analysis.figures.axes import GUIDE, INK, MARKERS, labeled, literal
from .conditions import seconds_to_respond
from .held_out import BASELINES
from .sessions import MEASURES
from .subjects import OBSERVED, subjects_of, title

MOST_PANELS = 60
SHARE = "R1 / (R1 + R2)"
PANEL = (3.1, 2.7)


def plot_comparison(
    conditions: pd.DataFrame, ranking: pd.DataFrame, by: list[Hashable], measures: list[str]
) -> Figure:
    """A row for each subject: each measure over reinforcement, and then the ranking.

    The subject is drawn as points, and each agent as a line in a band of sessions.
    """
    subjects = list(subjects_of(conditions, by))
    panels = sum(rows[name].notna().any() for _, rows in subjects for name in measures)
    if panels > MOST_PANELS:
        raise ValueError(f"The figure would have {panels} panels and the limit is {MOST_PANELS}.")
    rankings = {} if ranking.empty else {title(key): rows for key, rows in subjects_of(ranking, by)}
    agents = conditions["agent"][conditions["agent"] != OBSERVED].unique()
    colors = dict(zip(agents, itertools.cycle(GROUPS)))
    each = len(measures) + bool(rankings)
    abreast = min(len(subjects), max(4 // each, 1))
    across, down = each * abreast, math.ceil(len(subjects) / abreast)
    figure, grid = plt.subplots(
        down,
        across,
        figsize=(PANEL[0] * across + 0.4, PANEL[1] * down + 0.4),
        layout="constrained",
        squeeze=False,
    )
    for axes, (key, rows) in zip(grid.reshape(-1, each), subjects, strict=False):
        for ax, name in zip(axes, measures, strict=False):
            if rows[name].notna().any():
                _panel(ax, rows, name, colors)
        if title(key) in rankings:
            _ranking_panel(axes[-1], rankings[title(key)], colors)
        for ax in axes:
            ax.set_title(literal(title(key)) if key else "", fontsize="medium")
    for ax in grid.flat:
        if not ax.has_data():
            ax.remove()
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure


def _ranking_panel(ax: Axes, ranked: pd.DataFrame, colors: dict[str, str]) -> None:
    """The best at the top. A whisker is the standard error of the distance from the best.

    The solid part of a bar is the loss on the measure that the baseline predicts.
    """
    lawful = next(name for name, law in BASELINES.items() if law in set(ranked["predictor"]))
    total, part = ranked["held_out_loss"], ranked[f"{lawful}_loss"]
    labeled(ax, f"Held-out loss (solid: {lawful})" if (part < total).any() else "Held-out loss", "")
    fills = [colors.get(name, "0.7") for name in ranked["predictor"]]
    ax.barh(ranked["rank"], total, 0.6, color=fills, alpha=0.35, xerr=ranked["se"], ecolor=INK)
    ax.barh(ranked["rank"], part, 0.6, color=fills)
    ax.set_yticks(ranked["rank"], map(literal, ranked["predictor"]))
    ax.locator_params(axis="x", nbins=3)
    ax.set_xlim(left=0)
    ax.invert_yaxis()


def _panel(ax: Axes, rows: pd.DataFrame, name: str, colors: dict[str, str]) -> None:
    choice = "R2" in rows
    course = "session" in rows and rows["session"].gt(0).all() and rows["schedule"].nunique() == 1
    if course and not rows.duplicated(["agent", "session"]).any():
        across, x = "Session", rows["session"]
        ax.locator_params(axis="x", integer=True)
    elif choice:
        across, x = SHARE, rows["R1"] / (rows["R1"] + rows["R2"])
    else:
        across, x = "Reinforcers per hour", 3600 * rows["R1"] / seconds_to_respond(rows)
    labeled(ax, across, MEASURES[name].label)
    rows = rows.assign(x=x)
    for k, (agent, own) in enumerate(rows.groupby("agent", sort=False)):
        own = own.sort_values("x")
        if agent == OBSERVED:
            ax.plot(own["x"], own[name], "o", color=INK, markersize=5, label=agent, zorder=3)
            continue
        color, marker = colors[str(agent)], MARKERS[k % len(MARKERS)]
        ax.plot(own["x"], own[name], color=color, marker=marker, markersize=3.5, label=literal(agent))
        ax.fill_between(own["x"], own[f"{name}_low"], own[f"{name}_high"], color=color, alpha=0.15, lw=0)
    ax.set_ylim(0, 1 if name == "preference" else 1.15 * ax.get_ylim()[1])
    ax.set_xlim(0, 1 if across == SHARE else None)
    if name == "preference" and across == SHARE:
        ax.axline((0, 0), slope=1, **GUIDE)
