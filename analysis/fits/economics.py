"""Behavioral economics: how consumption falls with price, and how value falls with delay."""

import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..columns import Names, counts, duration_column, in_seconds, positive, rates
from ..groups import Groups
from ..pooling import conditions_by, is_count
from .least_squares import Curve, fit_curves

UNEQUAL = 1.1  # the ratio of two sessions' lengths beyond which their counts do not compare


def log_demand(price: np.ndarray, q0: float, alpha: float, k: float) -> np.ndarray:
    """Log10 consumption at each price, by Hursh and Silberberg's (2008) equation."""
    return np.log10(q0) + k * np.expm1(-alpha * q0 * price)


def fit_demand(
    table: pd.DataFrame,
    by: Names = None,
    price: Hashable = "price",
    consumption: Hashable = "R1",
    *,
    k: float | None = None,
    exponentiated: bool = False,
    per: float | None = None,
) -> pd.DataFrame:
    """Fit exponential demand, ``log Q = log q0 + k (exp(-alpha q0 C) - 1)``, by least squares on log10 Q.

    Parameters
    ----------
    table
        One row per price. A row with no consumption has no logarithm, and is left out and counted.
    by
        Columns or index levels whose groups are fitted apart.
    price, consumption
        The columns of C, such as the ratio requirement, and of Q.
    k
        The range of consumption in log10 units, which all groups share so that their alphas compare.
        By default it is the range of the whole table's means at each price, plus 0.5, as in the R package
        beezdemand. Zeros count toward a mean, and a mean of zero is left out.
    exponentiated
        Fit Q itself and keep the zeros, as Koffarnus, Franck, Stein and Bickel (2015) do.
    per
        Turn consumption into a rate per this many seconds, as `fit_hyperbola` does. By default it stays
        in the table's own unit, on which ``q0``, ``alpha`` and ``o_max`` depend.

    Returns
    -------
    DataFrame
        One row per group: ``q0`` (consumption at no cost), ``alpha`` (how fast it falls), their standard
        errors, ``k``, ``p_max`` (the price at which spending peaks), ``o_max`` (that spending), and the
        other columns of `fit_hyperbola`. With a `k` under 1.18 spending has no peak, and those two are NaN.
    """
    from scipy.special import lambertw

    if k is not None and not 0 < k < np.inf:
        raise ValueError(f"k must be a positive number of log units, such as 2, or None; got {k!r}.")
    prices, consumed, groups = counts(table, price), rates(table, consumption, per), conditions_by(table, by)
    logs = np.log10(positive(consumed))
    if per is None and is_count(consumption):
        _warn_of_unequal_sessions(table, consumption)
    means = pd.Series(consumed).groupby(prices).mean()
    span = k or np.log10(means[means > 0].max() / means[means > 0].min()) + 0.5

    def curve(x: np.ndarray, q0: float, alpha: float) -> np.ndarray:
        return 10 ** log_demand(x, q0, alpha, span) if exponentiated else log_demand(x, q0, alpha, span)

    def start(x: np.ndarray, y: np.ndarray) -> list[float] | str:
        if not np.ptp(x) or not np.ptp(y):
            return "no variation in price or in consumption"
        most = y.max() if exponentiated else 10 ** y.max()
        return [most, 1 / (most * span * x.max())]

    fits = fit_curves(groups, prices, consumed if exponentiated else logs, curve, ["q0", "alpha"], start)
    # Spending peaks where the elasticity, -k ln(10) u exp(-u) with u = alpha q0 C, is -1.
    u = -lambertw(-1 / (span * np.log(10))).real if span * np.log(10) >= np.e else np.nan
    p_max = u / (fits["alpha"] * fits["q0"])
    o_max = p_max * 10 ** log_demand(p_max, fits["q0"], fits["alpha"], span)
    for name, values in {"k": span, "p_max": p_max, "o_max": o_max}.items():
        fits.insert(fits.columns.get_loc("q0_se"), name, values)
    return fits


def _warn_of_unequal_sessions(table: pd.DataFrame, consumption: Hashable) -> None:
    duration = duration_column(table)
    if duration is None:
        return
    seconds = pd.Series(in_seconds(table, counts(table, duration)))
    if seconds.max() > UNEQUAL * seconds.min():
        warnings.warn(
            f"The rows last from {seconds.min():g} to {seconds.max():g} seconds, but {consumption} is fitted as it "
            f"stands. Pass per=3600 to fit it per hour, or drop the column {duration!r} if the counts compare.",
            stacklevel=3,
        )


# Delay discounting

DISCOUNTING: dict[str, tuple[Curve, list[str]]] = {
    "hyperbolic": (lambda delay, k: 1 / (1 + k * delay), ["k"]),
    "exponential": (lambda delay, k: np.exp(-k * delay), ["k"]),
    "hyperboloid": (lambda delay, k, s: np.exp(-s * np.log1p(k * delay)), ["k", "s"]),
}


def fit_discounting(
    table: pd.DataFrame,
    by: Names = None,
    delay: Hashable = "delay",
    value: Hashable = "value",
    *,
    amount: float = 1,
    equation: str = "hyperbolic",
) -> pd.DataFrame:
    """Fit a discounting function to indifference points, by least squares on ``V / A``.

    Parameters
    ----------
    table
        One row per delay.
    by
        Columns or index levels whose groups are fitted apart.
    delay, value
        The columns of the delay D, and of V, the immediate amount that is chosen as often as the delayed one.
    amount
        The delayed amount A. Leave it at 1 if the values are proportions of it.
    equation
        ``"hyperbolic"`` for ``1 / (1 + k D)``, ``"exponential"`` for ``exp(-k D)``, or ``"hyperboloid"``
        for ``1 / (1 + k D) ** s``.

    Returns
    -------
    DataFrame
        One row per group: ``k`` (and ``s``), the other columns of `fit_hyperbola`, and ``auc``. That is the
        area under the observed points (Myerson et al., 2001), from 1 for no discounting toward 0. It takes the
        value at no delay to be A, unless the table gives it.
    """
    if equation not in DISCOUNTING:
        raise ValueError(f"equation must be one of {', '.join(DISCOUNTING)}; got {equation!r}.")
    if not 0 < amount < np.inf:
        raise ValueError(f"amount must be the positive size of the delayed reinforcer; got {amount!r}.")
    delays, values, groups = counts(table, delay), counts(table, value) / amount, Groups.of(table, by)
    if (values > 1.5).any():  # Noise takes a measured point a little over the amount, but not so far.
        raise ValueError(
            f"Column {value!r} reaches {np.nanmax(values) * amount:g}, but the delayed amount is {amount:g}. "
            "Give its size with amount=."
        )
    fits = fit_curves(groups, delays, values, *DISCOUNTING[equation], _first_estimates)
    areas = [_area(delays[rows], values[rows]) for rows in groups.rows()]
    fits.insert(fits.columns.get_loc("k_se"), "auc", areas)
    return fits


def _first_estimates(delays: np.ndarray, values: np.ndarray) -> list[float] | str:
    delayed = delays > 0
    if not (values[delayed] < 1).any():
        return "no discounting: value does not fall at any delay"
    halfway = np.abs(values[delayed] - 0.5).argmin()
    return [1 / delays[delayed][halfway], 1]


def _area(delays: np.ndarray, values: np.ndarray) -> float:
    points = pd.Series(values).groupby(delays).mean().dropna().combine_first(pd.Series({0.0: 1.0}))
    return np.trapezoid(points, points.index) / points.index[-1] if len(points) > 1 else np.nan
