"""Choosing parents: at random, or by fitness after a reinforcer. The two of a pair are different members."""

import math

from ...engine.compiling import Array, Record, kernel, rare
from ...engine.lanes import LANES, Lanes, load, pick, scale, spread, store
from ...engine.random import random_lanes, uniform
from .state import CIRCULAR, EDGES, FATHERS, FITNESS, LINEAR, MOTHERS, SHARES, UNIFORM, ETBDState

WHEEL = 65534  # the roulette wheel's circumference; it fits a lane and leaves 65535 for padding
DOMINANCE = (
    1023  # no member gets more of the wheel than this many times all others, so they keep their places
)


@kernel
def choose_random_parents(state: ETBDState, row: Record) -> None:
    size = row.population_size
    for k in range(0, size, LANES):
        father = scale(random_lanes(row), size)
        mother = scale(random_lanes(row), size - 1)
        store(state.brood[FATHERS], k, father)
        store(state.brood[MOTHERS], k, mother + (1 & (mother >= father)))


@rare
def choose_fit_parents(state: ETBDState, row: Record, population: Array, target: int, mean: float) -> bool:
    """Draw parents by their distance from the target. Return False if fewer than two are in the FDF's range.

    The paper draws fitness values until some member has one. This samples the same distribution directly.
    """
    size, edges, shares = row.population_size, state.brood[EDGES], state.brood[SHARES]
    measure_fitness(state.brood[FITNESS], row, population, target)
    share_out_chances(state, row, mean)
    wheel = lay_out_wheel(row, state.chances, edges, shares)
    if wheel == 0:
        return False
    fathers, mothers = state.brood[FATHERS], state.brood[MOTHERS]
    for k in range(0, size, LANES):
        store(fathers, k, member_at(edges, scale(random_lanes(row), wheel)))
    for k in range(0, size, LANES):
        share = pick(shares, load(fathers, k))
        point = scale(random_lanes(row), wheel - share)  # on the wheel without the father's share
        store(
            mothers, k, member_at(edges, point + (share & (point >= pick(edges, load(fathers, k)) - share)))
        )
    return True


@kernel
def measure_fitness(fitness: Array, row: Record, population: Array, target: int) -> None:
    """Fitness is the distance from the target phenotype, so smaller is fitter."""
    top = (1 << row.bits) - 1
    for k in range(0, row.population_size, LANES):
        phenotype = load(population, k)
        up, down = (phenotype - target) & top, (target - phenotype) & top
        go_up = up < down if row.landscape == CIRCULAR else phenotype >= target
        store(fitness, k, down ^ ((up ^ down) & go_up))


@kernel
def survival(fdf: int, x: float) -> float:
    """The chance that a draw from the fitness density function exceeds x times its mean."""
    if fdf == LINEAR:
        return max(1 - x * (1 / 3), 0.0) ** 2
    if fdf == UNIFORM:
        return max(1 - x / 2, 0.0)
    return math.exp(-x)


@kernel
def share_out_chances(state: ETBDState, row: Record, mean: float) -> None:
    """The chance that a draw rounds to a fitness value is shared by the members that have that value."""
    size, fdf, fitness, holders, chances = (
        row.population_size,
        row.fdf,
        state.brood[FITNESS],
        state.holders,
        state.chances,
    )
    unit = 1 / mean
    for k in range(size):
        holders[fitness[k]] += 1
    for k in range(size):
        chances[k] = holders[fitness[k]]
    for k in range(size):
        holders[fitness[k]] = 0
    for k in range(size):
        low, high = max(fitness[k] - 0.5, 0.0), fitness[k] + 0.5
        chances[k] = (survival(fdf, low * unit) - survival(fdf, high * unit)) / chances[k]


@kernel
def lay_out_wheel(row: Record, chances: Array, edges: Array, shares: Array) -> int:
    """Give each member its share of a roulette wheel. Return the circumference, or 0 if there is no pair."""
    size, largest, rest = row.population_size, 0.0, 0.0
    for k in range(size):
        rest += min(largest, chances[k])
        largest = max(largest, chances[k])
    if rest < 1e-300:
        return 0
    largest = min(largest, DOMINANCE * rest)
    stretch = WHEEL / (largest + rest)
    position, edge = uniform(row), 0  # the random start makes the rounding of every share unbiased
    for k in range(0, edges.size, LANES):
        store(edges, k, 65535)
    for k in range(size):
        position += min(chances[k], largest) * stretch
        shares[k] = int(position) - edge
        edges[k] = edge = int(position)
    return edge


@kernel
def member_at(edges: Array, point: Lanes) -> Lanes:
    """The members whose shares hold these points of the wheel, by binary search."""
    member, step = spread(0), edges.size >> 1
    while step:
        member = member + (step & (pick(edges, member + (step - 1)) <= point))
        step >>= 1
    return member
