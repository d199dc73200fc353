"""The matching law: its generalized form for two alternatives, Herrnstein's hyperbola for one, and changeovers."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..columns import Names, Per, comparable, listed, rates, share
from ..groups import Groups
from ..pooling import conditions_by
from .least_squares import FEWEST_CONDITIONS, bootstrap_intervals, fit_curves, goodness, notes, regress


def fit_matching(
    table: pd.DataFrame,
    by: Names = None,
    responses: Names = ("B1", "B2"),
    reinforcers: Names = ("R1", "R2"),
    *,
    magnitudes: Names = None,
    bootstrap: int = 0,
    confidence: float = 0.95,
    rng: int | np.random.Generator | None = 0,
) -> pd.DataFrame:
    """Fit the generalized matching law, ``log(B1/B2) = a log(R1/R2) + log b``, by least squares.

    Logarithms are to base 10. A condition with a zero or missing count is left out and counted.

    Parameters
    ----------
    table
        One row per condition, with responses and obtained reinforcers as counts or rates. The blocks or
        bins of one session are refused: sum them first.
    by
        Columns or index levels whose groups are fitted apart, such as the subject.
    responses, reinforcers
        The columns of the two alternatives.
    magnitudes
        The two columns of reinforcer magnitude. They add the term ``a_magnitude log(M1/M2)``.
    bootstrap
        Resamples of each group's conditions for intervals; 0 for none.
    confidence
        The intervals' nominal coverage.
    rng
        Seed or generator of the resamples.

    Returns
    -------
    DataFrame
        One row per group: the `by` columns, ``a``, ``b``, ``log_b``, ``pvaf``, ``conditions`` (rows used),
        ``dropped``, ``a_se``, ``log_b_se``, ``aic``, ``bic``, ``rss``, ``tss`` and ``note``, which says why
        a value is missing and is otherwise empty. `magnitudes` adds ``a_magnitude`` and its error;
        `bootstrap` adds ``a_low``, ``a_high`` and the like for every parameter.
    """
    everything, y, predictors, usable = _variables(table, by, responses, reinforcers, magnitudes)
    groups, xs, ys = everything.take(usable), [x[usable] for x in predictors.values()], y[usable]
    fit = regress(groups, xs, ys)
    quality = goodness(groups, ys, fit.residuals, parameters=len(xs) + 1)

    names, conditions = ["log_b", *predictors], groups.sizes
    results = {
        **dict(zip(predictors, fit.coefficients.T[1:], strict=True)),
        "b": _antilog(fit.coefficients[:, 0]),
        "log_b": fit.coefficients[:, 0],
        "pvaf": quality["pvaf"],
        "conditions": conditions,
        "dropped": everything.sizes - conditions,
        **{f"{name}_se": fit.errors[:, names.index(name)] for name in [*predictors, "log_b"]},
    }
    if bootstrap:
        limits = bootstrap_intervals(groups, xs, ys, fit, bootstrap, confidence, rng)
        bounds = dict(zip(names, limits.transpose(2, 0, 1), strict=True))
        for name, (low, high) in (bounds | {"b": _antilog(bounds["log_b"])}).items():
            results |= {f"{name}_low": low, f"{name}_high": high}

    needed = len(names) + 1
    few, exclusive = conditions < needed, everything.take(np.isinf(y)).sizes
    flat = "reinforcer ratios" if magnitudes is None else "reinforcer or magnitude ratios, each on its own"
    reasons = {
        "exclusive preference: too few conditions have responses on both alternatives": (
            few & (conditions + exclusive >= needed) | (conditions == 0) & (exclusive > 0)
        ),
        f"too few conditions: needs {needed} with no zero or missing count": few,
        f"no variation in the {flat}": ~fit.fitted,
        "no variation in the response ratios, so pvaf is undefined": np.isnan(quality["pvaf"]),
    }
    if bootstrap:
        reasons[f"too few conditions for an interval: needs {FEWEST_CONDITIONS}"] = (
            conditions < FEWEST_CONDITIONS
        )
    return groups.table(results | quality | {"note": notes(reasons)})


def matching_residuals(
    table: pd.DataFrame,
    by: Names = None,
    responses: Names = ("B1", "B2"),
    reinforcers: Names = ("R1", "R2"),
    *,
    magnitudes: Names = None,
) -> pd.DataFrame:
    """The conditions that `fit_matching` uses, each with its distance from the fitted line.

    The parameters are those of `fit_matching`.

    Returns
    -------
    DataFrame
        The table's usable rows with ``log_reinforcer_ratio``, ``log_response_ratio``, ``predicted``,
        ``residual`` and ``standardized`` (the residual over the fit's residual standard deviation).
        The last three are NaN in a group that cannot be fitted.
    """
    everything, y, predictors, usable = _variables(table, by, responses, reinforcers, magnitudes)
    groups, y = everything.take(usable), y[usable]
    residuals = regress(groups, [x[usable] for x in predictors.values()], y).residuals
    with np.errstate(divide="ignore", invalid="ignore"):
        deviation = np.sqrt(groups.sum(residuals**2) / (groups.sizes - len(predictors) - 1))
        standardized = residuals / deviation[groups.codes]
    return table[usable].assign(
        log_reinforcer_ratio=predictors["a"][usable],
        log_response_ratio=y,
        predicted=y - residuals,
        residual=residuals,
        standardized=standardized,
    )


def _variables(
    table: pd.DataFrame, by: Names, responses: Names, reinforcers: Names, magnitudes: Names
) -> tuple[Groups, np.ndarray, dict[str, np.ndarray], np.ndarray]:
    """The groups, the log response ratio, the log ratio that each exponent multiplies, and the rows where all exist."""
    y = log_ratio(table, responses, "responses")
    predictors = {"a": log_ratio(table, reinforcers, "reinforcers")}
    if magnitudes is not None:
        predictors["a_magnitude"] = log_ratio(table, magnitudes, "magnitudes")
    groups = conditions_by(table, by, listed(responses) + listed(reinforcers))
    return groups, y, predictors, np.all([np.isfinite(x) for x in (y, *predictors.values())], axis=0)


def log_ratio(table: pd.DataFrame, names: Names, argument: str) -> np.ndarray:
    """The logarithm of one count over another: not finite where either is zero or missing."""
    first, second = comparable(table, names, argument)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = first / second
        return np.log10(ratio, out=ratio)


def _antilog(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 10**values


# Herrnstein's hyperbola for responding on a single schedule

# An r_e this many times beyond the reinforcement rates that were observed is not pinned down by them.
MOST_EXTRAPOLATION = 1000


def hyperbola(reinforcement: np.ndarray, k: float, r_e: float, a: float = 1.0) -> np.ndarray:
    """The response rate ``k R^a / (R^a + r_e^a)`` at each reinforcement rate R."""
    with np.errstate(divide="ignore", over="ignore"):
        return k / (1 + (r_e / np.asarray(reinforcement, dtype=float)) ** a)


def fit_hyperbola(
    table: pd.DataFrame,
    by: Names = None,
    responses: Hashable = "B1",
    reinforcers: Hashable = "R1",
    *,
    exponentiated: bool = False,
    per: Per = "auto",
) -> pd.DataFrame:
    """Fit Herrnstein's hyperbola, ``B = k R / (R + r_e)``, by least squares on the response rates.

    Parameters
    ----------
    table
        One row per condition. Zeros are used; a row with a missing value is left out and counted.
    by
        Columns or index levels whose groups are fitted apart.
    responses, reinforcers
        The columns of responses and of obtained reinforcers.
    exponentiated
        Fit ``B = k R^a / (R^a + r_e^a)``. One schedule cannot tell bias from ``r_e``, which absorbs it.
    per
        The seconds in the unit of both rates. By default a column that is named as a rate, such as
        ``B1_per_min`` or ``pecks/hr``, keeps its unit, and counts become rates per 500 seconds by the table's
        ``ticks``. Counts stay as they are without that column, and everything does with None.

    Returns
    -------
    DataFrame
        One row per group: ``k``, ``r_e``, ``a`` if exponentiated, their standard errors (``k_se`` ...),
        ``pvaf``, ``aic``, ``bic``, ``rss``, ``tss``, ``conditions``, ``dropped`` and ``note``.
    """
    x, y = rates(table, reinforcers, per), rates(table, responses, per)
    groups = conditions_by(table, by, (responses, reinforcers))
    names = ["k", "r_e", "a"] if exponentiated else ["k", "r_e"]

    def start(x: np.ndarray, y: np.ndarray) -> list[float] | str:
        if len(np.unique(x[x > 0])) < len(names):
            return f"no variation in the reinforcement rates: needs {len(names)} different rates above zero"
        if np.ptp(y) <= 1e-10 * y.max():
            return "no variation in the response rates"
        return [y.max(), np.median(x[x > 0]), 1]

    return fit_curves(groups, x, y, hyperbola, names, start, _undetermined_r_e)


def _undetermined_r_e(x: np.ndarray, estimates: np.ndarray) -> str:
    if estimates[1] > MOST_EXTRAPOLATION * x.max():
        return "responding does not level off, so k and r_e cannot be told apart: add richer schedules"
    if estimates[1] < x[x > 0].min() / MOST_EXTRAPOLATION:
        return "responding does not rise with reinforcement: add leaner schedules"
    return ""


# How the rate of changing over depends on the division of reinforcement


def changeover_profile(
    table: pd.DataFrame,
    by: Names = None,
    changeovers: Hashable = "changeovers",
    reinforcers: Names = ("R1", "R2"),
    *,
    per: Per = "auto",
) -> pd.DataFrame:
    """Fit a quadratic of the changeover rate on ``R1 / (R1 + R2)``, as McDowell et al. (2008) do.

    Parameters
    ----------
    table
        One row per condition and repetition. A row with no reinforcer is left out and counted.
    by
        Columns or index levels whose groups are fitted apart. Rows within a group are pooled.
    changeovers, reinforcers
        The column of changeovers, and the two of obtained reinforcers.
    per
        The seconds in the unit of the changeover rate, as for `fit_hyperbola`.

    Returns
    -------
    DataFrame
        One row per group: ``co_max`` (the height of the vertex), ``delta_co`` (that less the rate at a
        proportion of 0), ``vertex`` (the proportion there), the coefficients ``intercept``, ``linear`` and
        ``quadratic``, ``pvaf``, ``conditions``, ``dropped`` and ``note``, which also warns of a vertex
        that is no peak.
    """
    x, y = share(table, reinforcers, "reinforcers"), rates(table, changeovers, per)
    usable, everything = np.isfinite(x + y), conditions_by(table, by, [changeovers, *listed(reinforcers)])
    groups, x, y = everything.take(usable), x[usable], y[usable]
    fit = regress(groups, [x, x**2], y)
    intercept, linear, quadratic = fit.coefficients.T
    straight = np.abs(quadratic) <= 1e-10 * groups.mean(y)
    vertex = -linear / (2 * np.where(straight, np.nan, quadratic))
    rise = linear * vertex / 2
    reasons = {
        "too few conditions: needs 4 with a reinforcer and no missing count": groups.sizes < 4,
        "no variation in the reinforcer proportions: needs 3 different ones": ~fit.fitted,
        "the profile is a straight line, which has no vertex": straight,
        "the profile opens upward, so co_max is its lowest point": quadratic > 0,
        "the vertex lies outside the proportions 0 to 1": (vertex < 0) | (vertex > 1),
    }
    return groups.table(
        {
            "co_max": intercept + rise,
            "delta_co": rise,
            "vertex": vertex,
            "intercept": intercept,
            "linear": linear,
            "quadratic": quadratic,
            "pvaf": goodness(groups, y, fit.residuals, parameters=3)["pvaf"],
            "conditions": groups.sizes,
            "dropped": everything.sizes - groups.sizes,
            "note": notes(reasons),
        }
    )
