"""Model recovery: when one law made the data, how often do AIC and BIC pick it?"""

import mesa
import numpy as np
import pandas as pd
from scipy import stats

from operantlab.batch import sweep

LOG_REINFORCERS = np.log10([1 / 9, 1 / 5, 1 / 3, 1 / 2, 1, 2, 3, 5, 9])
POINTS, NOISE = len(LOG_REINFORCERS), 0.1
LAWS = {"strict": (1.0, 0.0), "generalized": (0.85, 0.03)}  # sensitivity and log bias
PENALTIES = {"AIC": 2, "BIC": np.log(POINTS)}  # for each free parameter


class Subject(mesa.Model):
    """Log response ratios that follow a matching law, with noise. `sweep` runs any Mesa model."""

    def __init__(self, law, rng=None):
        super().__init__(rng=rng)
        a, log_b = LAWS[law]
        self.log_responses = self.rng.normal(a * LOG_REINFORCERS + log_b, NOISE)
        self.running = False


def winners(subject):
    """Fit both laws by least squares, and name the one that each criterion prefers."""
    x, y = LOG_REINFORCERS, subject.log_responses
    fits = {"strict": (y - x, 0), "generalized": (y - np.polyval(np.polyfit(x, y, 1), x), 2)}

    def score(law, penalty):
        residuals, free = fits[law]
        return POINTS * np.log(np.mean(residuals**2)) + penalty * free

    return {name: min(fits, key=lambda law: score(law, penalty)) for name, penalty in PENALTIES.items()}


def confusion(repetitions):
    """For each criterion, the shares of subjects of each true law (rows) given to each law (columns)."""
    runs = sweep(Subject, {"law": list(LAWS)}, repetitions, seed=1, measure=winners)
    return {name: pd.crosstab(runs.law, runs[name], normalize="index") for name in PENALTIES}


def known_share(law, criterion):
    """How often the generalized law wins. The laws are nested, so a criterion is an F test in disguise."""
    a, log_b = LAWS[law]
    departure = np.sum(((a - 1) * LOG_REINFORCERS + log_b) ** 2) / NOISE**2
    threshold = np.expm1(2 * PENALTIES[criterion] / POINTS) * (POINTS - 2) / 2
    return 1 - stats.ncf.cdf(threshold, 2, POINTS - 2, departure)


if __name__ == "__main__":
    for criterion, matrix in confusion(2000).items():
        known = [known_share(law, criterion) for law in matrix.index]
        print(matrix.assign(known_generalized=known).round(3), end="\n\n")
