"""The probability of a rare event, with an exact interval."""

from scipy import stats

from operantlab.batch import sweep
from operantlab.models import Chamber


def probability(happened):
    """The share of runs in which the event happened, and its Clopper-Pearson 95% interval."""
    test = stats.binomtest(int(happened.sum()), len(happened))
    return test.statistic, test.proportion_ci()


def dry_spell(repetitions):
    """No reinforcer in 40 responses on RR 10. Whatever the learner chooses, the answer is 0.9 ** 40."""
    runs = sweep(Chamber, {"schedule": "conc RR 10 RR 10", "agent": "q", "ticks": 40}, repetitions, seed=1)
    return probability(runs.R1 + runs.R2 == 0)


def lock_in(repetitions):
    """A Q-learner at a low temperature spends the second half of a session almost wholly on one lever."""
    session = {"schedule": "conc RI 30 RI 60", "agent": "q", "tau": 0.05, "ticks": 3600, "warmup": 1800}
    runs = sweep(Chamber, session, repetitions, seed=1)
    return probability(~(runs.B1 / (runs.B1 + runs.B2)).between(0.05, 0.95))


if __name__ == "__main__":
    print(f"Known answer: {0.9**40:.4f}")
    for event in (dry_spell, lock_in):
        share, (low, high) = event(10_000)
        print(f"{event.__name__}: {share:.4f} (95% interval {low:.4f} to {high:.4f})")
