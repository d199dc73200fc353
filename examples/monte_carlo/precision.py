"""Repetitions until a mean is known to a wanted precision."""

import math
import tempfile

from scipy import stats

from operantlab.batch import sweep
from operantlab.models import Chamber


def until_precise(condition, outcome, half_width, repetitions=100, most=100_000):
    """Add repetitions until the 95% interval of the mean outcome is no wider than wanted.

    The folder keeps the earlier runs, so each round computes only the new ones. Starting with 100 guards
    against stopping on a small sample whose spread happens to be low.
    """
    with tempfile.TemporaryDirectory() as folder:
        while True:
            values = outcome(sweep(Chamber, condition, repetitions, seed=1, out=folder, progress=False))
            reached = stats.t.ppf(0.975, len(values) - 1) * values.sem()
            if reached <= half_width or repetitions >= most:
                return values.mean(), reached, repetitions
            # The error falls with the square root of the number of runs.
            repetitions = min(math.ceil(repetitions * min((reached / half_width) ** 2, 3)), most)


def reinforcers(half_width):
    """Reinforcers in 100 responses on RR 10 have SD 3, so about (1.96 * 3 / half_width) ** 2 runs do."""
    condition = {"schedule": "conc RR 10 RR 10", "agent": "q", "ticks": 100}
    return until_precise(condition, lambda runs: runs.R1 + runs.R2, half_width)


def preference(half_width):
    """The share of responses on the richer side of conc RI 30 RI 60."""
    condition = {"schedule": "conc RI 30 RI 60", "agent": "q", "ticks": 3600, "warmup": 1800}
    return until_precise(condition, lambda runs: runs.B1 / (runs.B1 + runs.B2), half_width)


if __name__ == "__main__":
    print(f"Known answer: mean 10 after about {(1.96 * 3 / 0.1) ** 2:.0f} runs")
    print("reinforcers: {:.3f} +/- {:.3f} after {} runs".format(*reinforcers(0.1)))
    print("preference: {:.3f} +/- {:.3f} after {} runs".format(*preference(0.002)))
