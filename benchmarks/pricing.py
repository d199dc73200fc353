"""The pricing game under @jit, at the default block, beside a Numba loop that is written for it alone."""

import math
from collections.abc import Iterator
from functools import partial

import numba
import numpy as np
from measure import Job, Result, peak, side_by_side

from operantlab.batch.studies.calvano import GAINS, GAMMA, LEVELS, PROFITS, Pricing

ALPHA, DECAY = (Pricing.agent_defaults[name] for name in ("alpha", "exploration_decay"))


@numba.njit(inline="always")
def best_of(values):
    price, best = 0, values[0]
    for other in range(1, LEVELS):
        if values[other] > best:
            price, best = other, values[other]
    return price, best


@numba.njit
def play_pairs(values, gains, rounds, rng):
    """Run one pair after another, so that its tables stay in the cache. It counts nothing but each firm's gain."""
    prices, fading = np.zeros(2, np.int64), math.exp(-DECAY)
    for pair in range(len(values)):
        tables, gain, stimuli, epsilon = values[pair], gains[pair], np.zeros(2, np.int64), 1.0
        for _ in range(rounds):
            for firm in range(2):
                chance = rng.random()
                if chance < epsilon:
                    prices[firm] = int(chance / epsilon * LEVELS)
                else:
                    prices[firm] = best_of(tables[firm, stimuli[firm]])[0]
            for firm in range(2):
                own, rival, stimulus = prices[firm], prices[1 - firm], stimuli[firm]
                stimuli[firm] = own * LEVELS + rival
                target = PROFITS[own, rival] + GAMMA * best_of(tables[firm, stimuli[firm]])[1]
                tables[firm, stimulus, own] += ALPHA * (target - tables[firm, stimulus, own])
                gain[firm] += (GAINS[own, rival] - gain[firm]) / 1000
            epsilon *= fading


def by_hand(firms, rounds):
    values = np.tile(Pricing.agent_defaults["initial_values"], (firms // 2, 2, LEVELS**2, 1))
    gains = np.full((firms // 2, 2), GAINS.mean())
    play_pairs(values, gains, rounds, np.random.default_rng(1))
    return gains.mean()


def ours(firms, rounds):
    model = Pricing(n=firms, ticks=rounds, rng=1)
    model.run_model()
    return model.group.gain.mean()


def cases(sizes=((2, 200_000), (2, 2_000_000), (100, 200_000))) -> Iterator[Result]:
    """Both sides include building the model."""
    by_hand(2, 1)  # compiles it
    for firms, rounds in sizes:
        model, loop = (Job(partial(run, firms, rounds), firms * rounds) for run in (ours, by_hand))
        case, baseline = (
            f"{firms} firms, {rounds:,} rounds",
            f"A Numba loop, in {peak(loop.run) / 1e6:.1f} MB",
        )
        yield side_by_side(case, model, baseline, loop, "firm's round", "within 3×; goal 1.5×", seconds=2.0)
