"""The best point of a unit cube, and how far each coordinate can move before the fit is clearly worse."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.stats import chi2, qmc

from .space import Space

Deviance = Callable[[np.ndarray], float]  # -2 log likelihood, up to a constant

CONFIDENCE = 0.95
RISE = float(chi2.ppf(CONFIDENCE, 1))
STARTS = 3
WIDEST = 1 / 3  # share of its range that the interval of an identified parameter may cover


def scatter(dimensions: int, count: int, seed: int = 0) -> np.ndarray:
    """Points spread evenly over the cube."""
    return qmc.Sobol(dimensions, rng=seed).random_base2((count - 1).bit_length())[:count]


def best_point(deviance: Deviance, dimensions: int) -> np.ndarray:
    """The lowest point, by descent from the most promising of many."""
    if not dimensions:
        return np.empty(0)
    starts = sorted(scatter(dimensions, 32 * dimensions), key=deviance)[:STARTS]
    _, best = min((_descend(deviance, start) for start in starts), key=lambda found: found[0])
    return best.round(9)  # SLSQP stops a hair short of an edge


def estimates(space: Space, deviance: Deviance, best: np.ndarray, rise: float = RISE) -> pd.DataFrame:
    """Each free parameter with its profile interval: the values at which the others can still keep the fit."""
    limit = deviance(best) + rise
    lows, highs = (
        np.array([_reach(deviance, best, k, edge, limit) for k in range(len(best))]) for edge in (0, 1)
    )
    identified = highs - lows <= WIDEST
    notes = np.select(
        [~identified, (lows == 0) | (highs == 1)],
        ["the data cannot identify it", "the interval reaches the end of the range searched"],
        "",
    )
    columns = {"estimate": best, "low": lows, "high": highs}
    return pd.DataFrame(
        {
            "agent": space.kind.kind,
            "parameter": list(space.ranges),
            **{name: list(space.at(point).values()) for name, point in columns.items()},
            "identified": identified,
            "note": notes,
        }
    )


def _descend(deviance: Deviance, start: np.ndarray) -> tuple[float, np.ndarray]:
    if not len(start):
        return deviance(start), start
    found = optimize.minimize(
        deviance, start, method="SLSQP", bounds=[(0, 1)] * len(start), options={"ftol": 1e-4}
    )
    # On a rough surface the descent can end above where it began.
    return min((float(found.fun), found.x), (deviance(start), start), key=lambda pair: pair[0])


def _reach(deviance: Deviance, best: np.ndarray, k: int, edge: int, limit: float) -> float:
    """Walk coordinate k toward an edge, refitting the others, to where the deviance passes the limit."""
    inside, others, step = float(best[k]), np.delete(best, k), 0.02

    def refit(value: float) -> tuple[float, np.ndarray]:
        return _descend(lambda rest: deviance(np.insert(rest, k, value)), others)

    while inside != edge:
        trial = float(np.clip(inside + step * (2 * edge - 1), 0, 1))
        lowest, refitted = refit(trial)
        if lowest > limit:
            return optimize.brentq(lambda value: refit(value)[0] - limit, inside, trial, xtol=2e-4)
        inside, others, step = trial, refitted, min(2 * step, 0.1)
    return inside
