"""A bootstrap interval for any statistic of the runs."""

import numpy as np
from scipy import stats

from operantlab.batch import sweep
from operantlab.models import Chamber


def reinforcers(repetitions):
    """Mean reinforcers in 100 responses on RR 10. They are binomial, with mean 10 and SD 3."""
    runs = sweep(Chamber, {"schedule": "conc RR 10 RR 10", "agent": "q", "ticks": 100}, repetitions, seed=1)
    return stats.bootstrap([runs.R1 + runs.R2], np.mean, rng=1)


def response_ratio(repetitions):
    """The median response ratio on conc RI 30 RI 60, for which there is no formula."""
    session = {"schedule": "conc RI 30 RI 60", "agent": "q", "ticks": 3600, "warmup": 1800}
    runs = sweep(Chamber, session, repetitions, seed=1)
    return stats.bootstrap([runs.B1 / runs.B2], np.median, method="percentile", rng=1)


if __name__ == "__main__":
    print(f"Known answer: mean 10, standard error {3 / 400**0.5:.3f}")
    for statistic in (reinforcers, response_ratio):
        result = statistic(400)
        low, high = result.confidence_interval
        print(f"{statistic.__name__}: {low:.3f} to {high:.3f}, standard error {result.standard_error:.3f}")
