"""Calibration: the parameters at which an agent's simulated behavior is nearest to a subject's.

Simulated counts are noisy, which misleads an optimizer. So sweeps sample the parameters, a smooth surface is
laid through the results, and the optimizer works on that.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, optimize
from scipy.spatial.distance import cdist
from scipy.special import digamma
from scipy.stats import f as f_distribution

from ...analysis.columns import Names, rate_columns
from ..designs import whole_number
from .comparison import ORGANISMS, WARMUP, Comparison, Found, compare
from .held_out import held_out
from .sessions import Sessions, measured
from .space import CONFIDENCE, Agents, Free, Space, best_point, estimates, sobol_points, spaces_of
from .subjects import with_names

TICKS_PER_CANDIDATE = 100_000
FINALISTS = 10

# Natural logarithms of (start, lowest, highest).
LENGTH = np.log([0.5, 0.05, 100])
NOISE = np.log([0.05, 1e-6, 100])


def calibrate(
    table: pd.DataFrame,
    agent: Agents = "etbd+q",
    by: Names = None,
    *,
    free: Free = None,
    measures: str | Iterable[str] | None = None,
    schedule: str | None = None,
    ticks: int | None = None,
    tick_seconds: float | None = None,
    warmup: int = WARMUP,
    candidates: int = 128,
    seed: int | None = None,
    workers: int | None = None,
    progress: bool = False,
    **fixed: Any,
) -> Comparison:
    """Search agents' parameters so that their behavior on each subject's schedules matches the subject's.

    The agents are then ranked, beside the matching law, on conditions that they were not fitted to.

    Parameters
    ----------
    table
        One row per session or condition, with B1, B2, R1 and R2 (or only B1 and R1), and if they are known
        `schedule`, `ticks` and `changeovers`. Rows may also be the parts of a session, as in `totals()` and
        `blocks()`. Each `phase` and `component` of the schedule is then a condition, in which the links and
        blocks that the table has are added up. Agents are counted in the same links. If the schedule has a set
        number of sessions and the table has a column `session`, each session is a condition. Rates go in columns
        such as `B1_per_min`. Means over sessions need a column `sessions` that says over how many.
    agent
        A name, names joined by "+", or an `Organism` class. Each kind is calibrated apart.
    by
        The columns that tell subjects apart.
    free
        The parameters to search: names, or a dictionary of `(low, high)`. By default the agent's main ones,
        with its side bias.
    measures
        What to match: "preference", "changeovers" or "rate". By default preference, with changeovers in the
        rows that have them; on a single schedule, rate.
    schedule
        The column of schedules, if it is not called `schedule`. With none, RI schedules with no changeover
        delay are estimated from the obtained reinforcers, and a subject's rows are pooled into at most 9
        conditions in order of their share of reinforcers.
    ticks
        The length of a session in seconds, in place of a `ticks` column. With neither, an hour.
    tick_seconds
        The length of an agent's tick, in which it can respond once. By default the shortest in the table's
        column `tick_seconds`, or 1. The agents' parameters are per tick, so the estimates hold for this length.
    warmup
        Ticks that an agent spends on each schedule before counting starts. A schedule in phases has none.
    candidates
        How many sets of values are simulated for each subject and agent.
    seed, workers
        As for `sweep`.
    progress
        Whether to show a bar.
    **fixed
        Values of parameters that are not searched.

    Notes
    -----
    The method is our own. Half the candidates are a Sobol sample of the ranges, in logarithms where a range is
    tenfold or more. A Gaussian process smooths each measure's mean and variance, and the other half are run
    where that surface fits best. The estimate maximizes the likelihood of the subject's measures, taken as
    normal about the surface on an arcsine scale, or a square-root scale for rate. Where the misfit exceeds
    the simulated noise, the misfit is the variance. Twenty new organisms in each condition then give the
    figure and the agent's matching fit.

    For the ranking, each condition is left out in turn, or every tenth where there are more than ten. The
    parameters are estimated from the rest, on the same surface, which then predicts the condition. The loss is
    the sum of the squared errors of preference, or on one key of rate, and of the other measures that were
    matched. Preference varies far more between sessions than changeovers do, so each measure counts in inverse
    proportion to its noise. That is taken to be the least mean squared error that any of the agents has on it, and
    the sum is given in the units of the first measure.

    The baseline is the generalized matching law, or Herrnstein's hyperbola, fitted to the same conditions. It is
    given the reinforcers that the subject obtained in the condition that it predicts, and an agent must earn its
    own. On the measures that it does not predict it takes the best agent's loss, so that those two differ only
    in what both predict.
    """
    two_keys = "B2" in with_names(table, ["B2"], None) or "B2" in rate_columns(table)
    spaces = spaces_of(agent, free, fixed, habits="counts" if two_keys else None)
    if not any(space.ranges for space in spaces):
        raise ValueError("There is no parameter to search. Name one with free, or use compare_agents.")
    return compare(
        table,
        spaces,
        by,
        schedule=schedule,
        ticks=ticks,
        tick_seconds=tick_seconds,
        warmup=warmup,
        seed=seed,
        measures=measures,
        workers=workers,
        search=partial(_search, candidates=whole_number("candidates", candidates, 32, 1024)),
        progress=progress,
    )


def _search(sessions: Sessions, space: Space, seed: int, candidates: int) -> Found:
    """Simulate candidates all over the ranges, then as many where the fit is promising, and estimate."""
    names, taken, dimensions = sessions.measures, list(sessions.observed), len(space.ranges)
    observed = sessions.observed[names].to_numpy()
    n = int(np.clip(round(TICKS_PER_CANDIDATE / sessions.lengths["ticks"].sum()), 2, 50))

    def simulate(points: np.ndarray, stage: int, n: int = n) -> np.ndarray:
        organisms = sessions.run(space, [space.at(point) for point in points], n, seed + stage)
        return measured(organisms, taken).reshape(len(points), len(observed), n, len(taken))

    repeats, known = sessions.repeats, np.count_nonzero(sessions.repeats)
    points = sobol_points(dimensions, candidates // 2, seed)
    results = simulate(points, 1)
    many = sobol_points(dimensions, 8 * len(points), seed + 1)
    promising = many[np.argsort(Behavior(points, results).deviances(many, observed, repeats))[: len(points)]]
    points, results = np.vstack([points, promising]), np.vstack([results, simulate(promising, 2)])
    behavior = Behavior(points, results)

    def deviance(point: np.ndarray, repeats: np.ndarray = repeats) -> float:
        return float(behavior.deviances(point[None], observed, repeats)[0])

    def predict(fitted: np.ndarray) -> np.ndarray:
        point = best_point(partial(deviance, repeats=repeats * fitted[:, None]), dimensions)
        return np.column_stack([mean(point[None])[0][0] for mean in behavior.means])

    best = best_point(deviance, dimensions)
    if len(names) == 1 and dimensions > 1:
        # One measure leaves a ridge of equal fits, whose lowest point may be an error of the surface.
        finalists = np.vstack(
            [best, points[np.argsort(behavior.deviances(points, observed, repeats))[:FINALISTS]]]
        )
        errors = simulate(finalists, 3, ORGANISMS // 2)[..., :1].mean(axis=2) - observed
        best = finalists[np.nansum(errors**2, axis=(1, 2)).argmin()]
    # With few conditions and a variance that is itself estimated, the limit comes from F, not chi-square.
    spare = max(known - dimensions, 1)
    rise = known * np.log1p(f_distribution.ppf(CONFIDENCE, 1, spare) / spare)
    return Found(estimates(space, deviance, best, rise), partial(held_out, predict, len(observed)))


class Behavior:
    """An agent's measures in each condition, and their variance, as smooth functions of its parameters.

    `results` has the shape (points, conditions, organisms, measures).
    """

    def __init__(self, points: np.ndarray, results: np.ndarray) -> None:
        _, conditions, organisms, _ = results.shape
        half = conditions * (organisms - 1) / 2  # a log variance is too low by log(half) - digamma(half)
        log_noise = np.log(results.var(axis=2, ddof=1).mean(axis=1) + 1e-6) + np.log(half) - digamma(half)
        self._noises = Surface(points, log_noise, np.ones(len(points)))
        smoothed = np.exp(self._noises(points)[0])
        self.means = [Surface(points, results[..., k].mean(axis=2), own) for k, own in enumerate(smoothed.T)]

    def deviances(self, at: np.ndarray, observed: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        """-2 log likelihood of the first measures at these points, taking them to be normal about simulated ones.

        A measure's variance is that of the simulated sessions, or its misfit where that is larger: a poor model
        gets wide intervals. A measure counts only in the conditions in which it has `repeats`.
        """
        known, matched = repeats > 0, observed.shape[1]
        expected, surface_variances = (
            np.stack(part, axis=-1) for part in zip(*(mean(at) for mean in self.means[:matched]), strict=True)
        )
        squares = (expected - observed) ** 2
        noises = np.exp(self._noises(at)[0])[:, None, :matched]
        variances = noises / np.maximum(repeats, 1) + surface_variances[:, None]
        excess = (squares - variances).sum(axis=1, keepdims=True, where=known)
        variances += np.maximum(excess / np.maximum(known.sum(axis=0), 1), 0)
        return (squares / variances + np.log(variances)).sum(axis=(1, 2), where=known)


class Surface:
    """Values with shape (points, outputs) as a function of points of the unit cube.

    Each coordinate gets the length scale that makes the values likeliest, so the surface is flat along a
    parameter that does nothing. `noise` is in proportion to the variance of each point's values.
    """

    def __init__(self, points: np.ndarray, values: np.ndarray, noise: np.ndarray) -> None:
        self._points, self._noise = points, noise / np.median(noise)
        self._center = np.average(values, axis=0, weights=1 / noise)
        self._values = values - self._center
        limits = np.array([LENGTH] * points.shape[1] + [NOISE])
        found = optimize.minimize(
            self._fit, limits[:, 0], method="SLSQP", bounds=limits[:, 1:], options={"ftol": 1e-3}
        )
        self._fit(found.x)
        self._inverse = linalg.cho_solve(self._factor, np.eye(len(points)))

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The outputs at these points, and the variance of the surface itself at each."""
        nearness = self._correlations(points)
        unexplained = np.maximum(1 - ((nearness @ self._inverse) * nearness).sum(axis=1), 0)
        return self._center + nearness @ self._weights, self._variance * unexplained

    def _correlations(self, points: np.ndarray) -> np.ndarray:
        """Matérn's, of order 3/2, which allows sharp bends such as a learner's locking in."""
        distances = cdist(points / self._lengths, self._points / self._lengths)
        return (1 + distances) * np.exp(-distances)

    def _fit(self, logs: np.ndarray) -> float:
        """Take these log length scales and log noise, and return the deviance of the values per point."""
        self._lengths = np.exp(logs[:-1])
        covariance = self._correlations(self._points) + np.diag(np.exp(logs[-1]) * self._noise + 1e-9)
        self._factor = linalg.cho_factor(covariance)
        self._weights = linalg.cho_solve(self._factor, self._values)
        self._variance = (self._weights * self._values).mean() + 1e-30
        return np.log(self._variance) + 2 * np.log(np.diag(self._factor[0])).mean()
