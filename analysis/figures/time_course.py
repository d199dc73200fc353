"""Figures of behavior as it changes over a session."""

import math
from collections.abc import Hashable, Sequence
from itertools import cycle
from typing import Literal

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.path import Path
from scipy.special import stdtrit

from ..colors import alternative_color
from ..columns import Names, counts, holds_dates, listed, moments, share, time_unit
from ..events import Records
from ..groups import Groups
from ..pooling import observations, pooled
from .axes import (
    DASHES,
    GUIDE,
    alternative_colors,
    alternative_names,
    labeled,
    legend,
    prefixed,
    round_ticks,
    show_dates,
    styled,
)

PIP = Path([(0, 0), (1, -1)])


def plot_cumulative_record(
    events: pd.DataFrame, by: Names = None, *, reset: int | None = None, ax: Axes | None = None
) -> Axes:
    """Plot each alternative's cumulative responses, with a pip at each of its reinforcers.

    Parameters
    ----------
    events
        An event log with ``tick``, ``behavior`` and ``reinforcers``. A pip goes on the line of the
        ``source``, if the log gives one, else of the behavior; one that has neither goes on the time axis.
    by
        Columns that separate records; ``AgentID`` always does, if present. Records are drawn over each other,
        and those of each group in `by` have a line and a legend entry of their own.
    reset
        The pen returns to the baseline after this many responses, as on a paper recorder.
    ax
        Where to draw; by default a new figure.
    """
    if reset is not None and not reset >= 1:
        raise ValueError(f"reset must be 1 response or more, or None; got {reset!r}.")
    records = Records(events, by)
    time, behavior = records.seconds, records.behavior
    reinforced = counts(events, "reinforcers") > 0
    source, names, colors = records.sources(), alternative_names(events), alternative_colors(events)
    source = np.where(source >= 0, source, behavior)
    ax = labeled(ax, f"Time ({time_unit(events)})", "Cumulative responses")

    alternatives = np.union1d(behavior[behavior >= 0], source[reinforced])
    named, labels = Groups.of(events, by), set[str]()
    styles = [(name, color, dashes) for (_, name, color, _), dashes in zip(styled(named), cycle(DASHES))]
    for rows in records.groups.rows() if len(events) else []:
        name, own_color, dashes = styles[named.codes[rows[0]]]
        apart = bool(name) and len(named) > 1
        for alternative in alternatives:
            color = own_color if apart and (alternatives >= 0).sum() == 1 else colors(alternative)
            times = time[rows[behavior[rows] == alternative]] if alternative >= 0 else time[:0]
            heights = np.arange(len(times) + 1) % (reset or len(times) + 1)
            if alternative >= 0:
                label = prefixed(name, names(alternative)) if apart else names(alternative)
                pen = np.r_[time[rows[0]], times, time[rows[-1]]], np.r_[heights, heights[-1]]
                (line,) = ax.plot(*pen, drawstyle="steps-post", color=color, linewidth=1.1)
                line.set(linestyle=dashes if apart else "-", label=None if label in labels else label)
                labels.add(label)
            paid = time[rows[reinforced[rows] & (source[rows] == alternative)]]
            pips = heights[np.searchsorted(times, paid, side="right")]
            ax.plot(paid, pips, linestyle="", marker=PIP, markersize=9, markeredgewidth=0.8, color=color)
    ax.margins(x=0.01, y=0.03)
    ax.yaxis.set_major_locator(round_ticks())
    return legend(ax, named if len(named) > 1 else None, loc="upper left")


def plot_acquisition(
    table: pd.DataFrame,
    by: Names = None,
    *,
    x: Hashable = "tick",
    y: Names = None,
    band: Literal["mean", "subjects"] | None = "mean",
    ax: Axes | None = None,
) -> Axes:
    """Plot the mean course of a measure over the rows that share each `x`, with a band.

    Parameters
    ----------
    table
        One row per subject and block, such as a model's ``blocks()``. The rows of one subject's block, one
        for each component, are first pooled: counts are added up, and rates are weighted by their ``ticks``.
    by
        Columns whose groups get a curve each, such as ``"kind"``.
    x
        The column of time.
    y
        The measure, by default the preference ``B1 / (B1 + B2)``. Several columns are taken to be one per
        alternative, in order, and get the alternatives' colors.
    band
        ``"mean"`` for the 95% t interval of the mean, ``"subjects"`` for the middle 95% of rows, or None.
    ax
        Where to draw; by default a new figure.
    """
    if band not in ("mean", "subjects", None):
        raise ValueError(f"band must be 'mean', 'subjects' or None; got {band!r}.")
    groups = Groups.of(table, by)
    observed = observations(table, groups, x)
    measures = {str(name): pooled(table, name, observed) for name in listed(y) or ("B1", "B2")}
    if not listed(y):
        measures = {"B1 / (B1 + B2)": share(pd.DataFrame(measures), ("B1", "B2"), "responses")}
    time, groups = observed.keys["x"].to_numpy(), Groups(observed.keys["group"].to_numpy(), groups.keys)
    ax = labeled(ax, f"Time ({time_unit(table)})" if x == "tick" else x, ", ".join(measures))

    for (rows, name, color, _), dashes in zip(styled(groups), cycle(DASHES)):
        for alternative, (measure, values) in enumerate(measures.items()):
            label = name
            if len(measures) > 1:
                color, label = alternative_color(alternative), prefixed(name, measure)
            each = pd.Series(values[rows]).groupby(time[rows])
            mean = each.mean()
            ax.plot(mean.index, mean, color=color, linestyle=dashes, linewidth=1.4, label=label)
            if band == "mean":
                half = each.sem() * stdtrit(each.count() - 1, 0.975)
                low, high = mean - half, mean + half
            elif band == "subjects":
                low, high = each.quantile(0.025), each.quantile(0.975)
            if band:
                ax.fill_between(mean.index, low, high, color=color, alpha=0.2, linewidth=0)
    if y is None:
        ax.axhline(0.5, **GUIDE)
        ax.set_ylim(0, 1)
    if holds_dates(table, x):
        show_dates(ax)
    ax.margins(x=0.01)
    return legend(ax, groups)


def plot_phenotypes(
    table: pd.DataFrame,
    classes: Sequence[tuple[int, int]] = (),
    *,
    phenotypes: int | None = None,
    bins: int = 128,
    ax: Axes | None = None,
) -> Axes:
    """Plot how an ETBD population is spread over the phenotypes as time passes.

    Parameters
    ----------
    table
        One row per member of the population and moment, with ``tick`` and ``phenotype``.
    classes
        The lowest and highest phenotype of each target class, marked in its alternative's color.
    phenotypes
        How many phenotypes there are; by default the smallest power of two that holds them all.
    bins
        The number of bands into which the phenotypes are divided, up to 4,096.
    ax
        Where to draw; by default a new figure.
    """
    time, phenotype = moments(table, "tick"), counts(table, "phenotype")
    known = np.isfinite(time + phenotype)
    if not known.any():
        raise ValueError("The table has no row with a tick and a phenotype. Record the population first.")
    if bins not in range(1, 4097):
        raise ValueError(f"bins must be a whole number from 1 to 4,096; got {bins!r}.")
    highest = int(max(phenotype[known].max(), np.max(classes, initial=0)))
    phenotypes = 2 ** highest.bit_length() if phenotypes is None else phenotypes
    if phenotypes <= highest:
        raise ValueError(f"phenotypes={phenotypes} is too few for phenotype {highest}. Pass 2 ** bits.")

    # Each moment gets a column, or shares one with its neighbors if there are more than can be seen.
    seen = np.unique(time[known])
    starts = seen[:: math.ceil(len(seen) / 1000)]
    times = np.r_[starts, seen[-1] + (seen[-1] - seen[-2] if len(seen) > 1 else 1)]
    bands = np.linspace(0, phenotypes, min(bins, phenotypes) + 1)
    members, _, _ = np.histogram2d(phenotype[known], time[known], [bands, times])

    ax = labeled(ax, f"Time ({time_unit(table)})", "Phenotype")
    shades = sns.color_palette("Greys", as_cmap=True)
    shares = members / members.sum(axis=0)
    mesh = ax.pcolormesh(times, bands, shares, cmap=shades, norm=PowerNorm(0.5, vmin=0), rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label="Proportion of the population")
    for alternative, (low, high) in enumerate(classes):
        color = alternative_color(alternative)
        ax.axhspan(low, high + 1, color=color, alpha=0.12, linewidth=0)
        ax.axhspan(low, high + 1, 1, 1.02, color=color, linewidth=0, clip_on=False)
    return ax
