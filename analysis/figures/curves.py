"""Figures of steady-state data with their fitted equations."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..colors import GROUPS
from ..columns import Names, Per, counts, numbers, pair, rate_unit, rates, share
from ..fits.economics import DISCOUNTING, fit_demand, fit_discounting, log_demand
from ..fits.least_squares import Curve
from ..fits.matching import changeover_profile, fit_hyperbola, fit_matching, hyperbola, log_ratio
from ..groups import Groups
from .axes import GRAY, GUIDE, INK, SQUARE, labeled, legend, points, prefixed, square, styled


class _Equation(NamedTuple):
    """A curve, the columns of a fit that are its parameters, and the format of each column in the legend."""

    curve: Curve
    parameters: list[str]
    shown: dict[str, str]


def plot_matching(
    table: pd.DataFrame,
    by: Names = None,
    responses: Names = ("B1", "B2"),
    reinforcers: Names = ("R1", "R2"),
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot log response ratios on log reinforcer ratios, with each group's fit and strict matching dashed.

    The parameters are those of `fit_matching`; `ax` is where to draw, by default a new figure.
    """
    fits = fit_matching(table, by, responses, reinforcers)
    x, y = log_ratio(table, reinforcers, "reinforcers"), log_ratio(table, responses, "responses")
    usable = np.isfinite(x) & np.isfinite(y)
    x, y = np.where(usable, x, np.nan), np.where(usable, y, np.nan)
    x_label, y_label = (
        "log₁₀({} / {})".format(*pair(names, "columns")) for names in (reinforcers, responses)
    )
    ax = labeled(ax, x_label, y_label, square(len(fits)))
    line = _Equation(
        lambda x, a, log_b: a * x + log_b, ["a", "log_b"], {"a": "a = {:.2f}", "b": "b = {:.2f}"}
    )
    _draw(ax, Groups.of(table, by), x, y, fits, line, "upper left")
    reach = 1.1 * np.abs([x[usable], y[usable]]).max(initial=0.1)
    ax.axline((0, 0), slope=1, **GUIDE)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    ax.locator_params(nbins=6)
    return ax


def plot_hyperbola(
    table: pd.DataFrame,
    by: Names = None,
    responses: Hashable = "B1",
    reinforcers: Hashable = "R1",
    *,
    exponentiated: bool = False,
    per: Per = "auto",
    ax: Axes | None = None,
) -> Axes:
    """Plot response rate on reinforcement rate, with each group's hyperbola.

    The parameters are those of `fit_hyperbola`; `ax` is where to draw, by default a new figure.
    """
    fits = fit_hyperbola(table, by, responses, reinforcers, exponentiated=exponentiated, per=per)
    x, y = rates(table, reinforcers, per), rates(table, responses, per)
    labels = _rate("Reinforcers", table, reinforcers, per), _rate("Responses", table, responses, per)
    ax = labeled(ax, *labels, square(len(fits)))
    shown = {"k": "k = {:.4g}", "r_e": "$r_e$ = {:.3g}"}
    if exponentiated:
        shown["a"] = "a = {:.2f}"
    equation = _Equation(hyperbola, list(shown), shown)
    _draw(ax, Groups.of(table, by), x, y, fits, equation, "lower right", span=(0, None))
    ax.set(xlim=(0, None), ylim=(0, None))
    return ax


def plot_changeover_profile(
    table: pd.DataFrame,
    by: Names = None,
    changeovers: Hashable = "changeovers",
    reinforcers: Names = ("R1", "R2"),
    *,
    per: Per = "auto",
    ax: Axes | None = None,
) -> Axes:
    """Plot changeover rate on the first alternative's share of reinforcers, with each group's quadratic.

    The parameters are those of `changeover_profile`; `ax` is where to draw, by default a new figure.
    """
    fits = changeover_profile(table, by, changeovers, reinforcers, per=per)
    x, y = share(table, reinforcers, "reinforcers"), rates(table, changeovers, per)
    x_label = "Proportion of reinforcers from alternative 1"
    ax = labeled(ax, x_label, _rate("Changeovers", table, changeovers, per), square(len(fits)))
    shown = {"co_max": r"CO$_\mathrm{{max}}$ = {:.3g}", "delta_co": "ΔCO = {:.3g}"}
    quadratic = _Equation(
        lambda x, a, b, c: a + b * x + c * x**2, ["intercept", "linear", "quadratic"], shown
    )
    _draw(ax, Groups.of(table, by), x, y, fits, quadratic, "best", span=(0, 1))
    ax.set(xlim=(0, 1), ylim=(0, None))
    return ax


def plot_demand(
    table: pd.DataFrame,
    by: Names = None,
    price: Hashable = "price",
    consumption: Hashable = "R1",
    *,
    k: float | None = None,
    exponentiated: bool = False,
    per: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot consumption on price, with each group's demand curve.

    The points are those that were fitted. The axes are logarithmic, but one that has a zero starts with a
    short linear stretch.

    The parameters are those of `fit_demand`; `ax` is where to draw, by default a new figure.
    """
    fits = fit_demand(table, by, price, consumption, k=k, exponentiated=exponentiated, per=per)
    x, y = counts(table, price), rates(table, consumption, per)
    x, y = np.where(np.isfinite(x + y) & ((y > 0) | exponentiated), [x, y], np.nan)
    unit = rate_unit(table, consumption, per)
    ax = labeled(ax, "Price", f"Consumption {unit}" if unit else "Consumption", square(len(fits)))
    shown = {"q0": "$Q_0$ = {:.3g}", "alpha": "α = {:.2g}"}
    demand = _Equation(lambda x, *fit: 10 ** log_demand(x, *fit), ["q0", "alpha", "k"], shown)
    _draw(ax, Groups.of(table, by), x, y, fits, demand, "lower left")
    for values, set_scale in ((x, ax.set_xscale), (y, ax.set_yscale)):
        if (values == 0).any() and (values > 0).any():
            set_scale("symlog", linthresh=10 ** np.floor(np.log10(values[values > 0].min())), linscale=0.4)
        else:
            set_scale("log")
    return ax


def plot_discounting(
    table: pd.DataFrame,
    by: Names = None,
    delay: Hashable = "delay",
    value: Hashable = "value",
    *,
    amount: float = 1,
    equation: str = "hyperbolic",
    ax: Axes | None = None,
) -> Axes:
    """Plot indifference points on delay, with each group's discounting function.

    The parameters are those of `fit_discounting`; `ax` is where to draw, by default a new figure.
    """
    fits = fit_discounting(table, by, delay, value, amount=amount, equation=equation)
    x, y = counts(table, delay), counts(table, value) / amount
    ax = labeled(ax, "Delay", "Proportion of the delayed amount", square(len(fits)))
    curve, names = DISCOUNTING[equation]
    discounting = _Equation(curve, names, {name: f"{name} = {{:.3g}}" for name in names})
    _draw(ax, Groups.of(table, by), x, y, fits, discounting, "upper right", span=(0, None))
    ax.set_ylim(bottom=0)
    return ax


def plot_residuals(residuals: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the standardized residuals from `matching_residuals` on the predicted values, all fits pooled."""
    x, y = numbers(residuals, "predicted"), numbers(residuals, "standardized")
    ax = labeled(ax, "Predicted log response ratio", "Standardized residual", SQUARE)
    points(ax, x, y, INK)
    ax.axhline(0, **GUIDE)
    return ax


def _rate(what: str, table: pd.DataFrame, name: Hashable, per: Per) -> str:
    return f"{what} {rate_unit(table, name, per) or '(rate)'}"


def _draw(
    ax: Axes,
    groups: Groups,
    x: np.ndarray,
    y: np.ndarray,
    fits: pd.DataFrame,
    equation: _Equation,
    loc: str,
    span: tuple[float | None, float | None] = (None, None),
) -> None:
    """Draw each group's points and its curve, over `span` or else the data, with estimates in the legend."""
    estimates, parameters = fits[list(equation.shown)].to_numpy(), fits[equation.parameters].to_numpy()
    for group, (rows, name, color, marker) in enumerate(styled(groups)):
        fitted, in_legend = np.isfinite(estimates[group]).all(), name or len(groups) == 1
        if in_legend:
            caption = ", ".join(map(str.format, equation.shown.values(), estimates[group]))
            points(ax, x[rows], y[rows], color, marker, prefixed(name, caption if fitted else "no fit"))
        if fitted:
            low = np.nanmin(x[rows]) if span[0] is None else span[0]
            high = np.nanmax(x[rows]) if span[1] is None else span[1]
            grid = low + (high - low) * np.linspace(0, 1, 200) ** 3  # dense where curves are steep
            ax.plot(
                grid,
                equation.curve(grid, *parameters[group]),
                color=color,
                linewidth=1.2 if in_legend else 0.4,
            )
    if len(groups) > len(GROUPS):
        points(ax, x, y, GRAY)
    if len(ax.get_legend_handles_labels()[0]) == 1:  # A lone legend marker would pass for an observation.
        legend(ax, groups, loc=loc, markerscale=0, handlelength=0)
    else:
        legend(ax, groups, loc=loc)
