"""Global sensitivity: how much of an outcome's variance each parameter accounts for."""

import math

import mesa
import pandas as pd
from scipy import stats

from operantlab.batch import Design, sweep
from operantlab.models import Chamber


def sobol_indices(model, distributions, fixed, measure, n, repetitions=1):
    """First-order and total indices of the measure's `outcome`, from n * (parameters + 2) conditions."""

    def outcomes(points):
        design = Design(pd.DataFrame(points.T, columns=list(distributions)), fixed)
        runs = sweep(model, design, repetitions, seed=1, measure=measure)
        return runs.outcome.to_numpy().reshape(len(design), -1).mean(axis=1)

    result = stats.sobol_indices(func=outcomes, n=n, dists=list(distributions.values()), rng=1)
    return pd.DataFrame({"first": result.first_order, "total": result.total_order}, index=list(distributions))


class Ishigami(mesa.Model):
    """The usual test function. Its indices are 0.314, 0.442, 0 (first) and 0.558, 0.442, 0.244 (total)."""

    def __init__(self, x, y, z, rng=None):
        super().__init__(rng=rng)
        self.value = math.sin(x) + 7 * math.sin(y) ** 2 + 0.1 * z**4 * math.sin(x)
        self.running = False


def ishigami(n):
    distributions = dict.fromkeys("xyz", stats.uniform(-math.pi, 2 * math.pi))
    return sobol_indices(Ishigami, distributions, {}, lambda model: {"outcome": model.value}, n)


def preference(n):
    """Which of a Q-learner's parameters decide its preference for the richer lever?"""

    def measure(model):
        left, right = model.totals()[["B1", "B2"]].sum()
        return {"outcome": left / (left + right)}

    distributions = {
        "alpha": stats.uniform(0.02, 0.18),
        "gamma": stats.uniform(0, 0.95),
        "tau": stats.loguniform(0.1, 1),
    }
    session = {"schedule": "conc RI 30 RI 60", "agent": "q", "n": 20, "ticks": 3600, "warmup": 1800}
    return sobol_indices(Chamber, distributions, session, measure, n)


if __name__ == "__main__":
    print(ishigami(1024).round(3), preference(256).round(3), sep="\n\n")
