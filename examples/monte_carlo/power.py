"""The power of a planned two-group experiment: simulate it many times and count significant results."""

from scipy import stats

from operantlab.batch import sweep
from operantlab.models import Chamber


def power(control, treatment, outcome, subjects, experiments):
    """The share of experiments in which a t test gives p < .05. One run is one group of subjects."""
    groups = []
    # One seed would put the same individuals in both groups, which is a within-subject design.
    for seed, condition in enumerate([control, treatment]):
        runs = sweep(Chamber, {**condition, "n": subjects}, experiments, seed)
        groups.append(outcome(runs).to_numpy().reshape(experiments, subjects))
    return (stats.ttest_ind(*groups, axis=1).pvalue < 0.05).mean()


def richer_ratio(subjects, experiments):
    """Reinforcers in 400 responses on RR 10 and on RR 8: binomial, so the power is known."""
    groups = [{"schedule": f"conc RR {n} RR {n}", "agent": "q", "ticks": 400} for n in (10, 8)]
    return power(*groups, lambda runs: runs.R1 + runs.R2, subjects, experiments)


def known_power(subjects):
    """The textbook answer for `richer_ratio`, from the noncentral t distribution."""
    lean, rich = stats.binom(400, 1 / 10), stats.binom(400, 1 / 8)
    shift = (rich.mean() - lean.mean()) / ((rich.var() + lean.var()) / subjects) ** 0.5
    freedom = 2 * subjects - 2
    return stats.nct.sf(stats.t.ppf(0.975, freedom), freedom, shift)


def warmer_choice(subjects, experiments):
    """Does a higher temperature weaken the preference for the richer lever?"""
    session = {"schedule": "conc RI 30 RI 60", "agent": "q", "ticks": 3600, "warmup": 1800}
    groups = [{**session, "tau": tau} for tau in (0.1, 0.2)]
    return power(*groups, lambda runs: runs.B1 / (runs.B1 + runs.B2), subjects, experiments)


if __name__ == "__main__":
    for n in (4, 6, 10):
        print(f"{n} a group, RR 10 against RR 8: {richer_ratio(n, 500):.2f} (known: {known_power(n):.2f})")
        print(f"{n} a group, tau 0.1 against 0.2: {warmer_choice(n, 500):.2f}")
