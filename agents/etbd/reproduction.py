"""One generation: parents are chosen, their bits are recombined, and some of the children mutate.

Each step works on 32 members at once, as lanes. Lanes cannot branch, so a condition on members is a mask: a
comparison gives all ones where it holds, and `&` keeps those members.
"""

import math

import numpy as np
from scipy.special import ndtri

from ...engine.compile.kernels import Array, Record, deferred, kernel
from ...engine.compile.lanes import (
    LANES,
    Lanes,
    lane_numbers,
    largest_of,
    load,
    real,
    running_sum,
    scale,
    spread,
    store,
    sum_of,
    whole,
)
from ...engine.compile.random import GOLDEN, below, next_word, randomize
from ...engine.compile.scalars import decay
from ...engine.compile.tables import SMALL, as_table, bit, pick, search
from .state import (
    BIT_FLIP,
    CHILDREN,
    CIRCULAR,
    CLONING,
    CROSSOVER,
    EDGES,
    EXPONENTIAL,
    FATHERS,
    FITNESS,
    GAUSSIAN,
    GRAY,
    LINEAR,
    MASKS,
    MOTHERS,
    PER_BIT,
    RANDOM_PHENOTYPE,
    ROLLS,
    SHARES,
    UNIFORM,
    ETBDState,
)

PLACES = 65_000  # the most that rounding can make the wheel; past the last member, the edges are 65,535
# No member gets more of the wheel than this many times all others, so that they keep their places on it.
DOMINANCE = 1023
NORMAL_QUANTILES = ndtri((np.arange(2**13) + 0.5) / 2**13).astype(np.float32)


# Choosing parents: at random, or by fitness after a reinforcer. The two of a pair are different members


@kernel
def choose_random_parents(state: ETBDState, i: int) -> None:
    """Any member is the father, and the mother lies any number of places further round the population."""
    size, fathers, mothers = state.rows[i].population_size, state.work[FATHERS], state.work[MOTHERS]
    randomize(state.streams[i], fathers, size)
    if size > SMALL:
        randomize(state.streams[i], mothers, size)
    for k in range(0, size, LANES):
        roll = load(fathers, k)
        father = scale(roll, size)
        # In a small population, what the father leaves of his roll is enough for the mother.
        mother = father + 1 + scale(load(mothers, k) if size > SMALL else roll * size, size - 1)
        store(fathers, k, father)
        store(mothers, k, min(mother, mother - size))


@kernel
def choose_fit_parents(state: ETBDState, i: int, population: Array, target: int, mean: float) -> None:
    """Draw parents by their distance from the target, through a fitness density function (FDF) with this mean.

    The paper draws fitness values until some member has one. This samples the same distribution directly.
    """
    row, fitness = state.rows[i], state.work[FITNESS]
    mean = min(max(mean, 1e-6), 1e9)  # beyond these, the FDF is as good as a point, or as flat
    # The exponential has no end, but 40 means hold all save 4e-18 of it.
    reach = mean * (3 if row.fdf == LINEAR else 2 if row.fdf == UNIFORM else 40)
    values = min(int(reach) + 2, state.holders.size)  # no later fitness value has a chance
    measure_fitness(row, population, target, fitness)
    count_holders(row.population_size, values, fitness, state.holders)
    chances_of_values(row, mean, reach, fitness, state.chances)
    share_among_holders(row.population_size, values, fitness, state.holders, state.chances)
    if lay_out_wheel(state, i):
        draw_pairs(state, i)
    else:
        choose_two_fittest(state, i)


@kernel
def measure_fitness(row: Record, population: Array, target: int, fitness: Array) -> None:
    """Fitness is the distance from the target phenotype, so smaller is fitter."""
    top = (1 << row.bits) - 1
    for k in range(0, row.population_size, LANES):
        phenotype = load(population, k)
        if row.landscape == CIRCULAR:
            store(fitness, k, min((phenotype - target) & top, (target - phenotype) & top))
        else:
            store(fitness, k, max(phenotype, target) - min(phenotype, target))


@kernel
def chances_of_values(row: Record, mean: float, reach: float, fitness: Array, chances: Array) -> None:
    """The relative chance that a draw from the FDF, which ends at `reach`, rounds to each member's fitness."""
    if row.fdf == EXPONENTIAL:
        half, full = -math.expm1(-0.5 / mean), -math.expm1(-1 / mean)
        for k in range(row.population_size):
            near = max(fitness[k] - 0.5, 0.0)
            chances[k] = decay(near * (-1 / mean)) * (full if fitness[k] else half) if near < reach else 0.0
        return
    for k in range(0, row.population_size, LANES):
        value = real(load(fitness, k))
        low, high = min(max(value, 0.5) - 0.5, reach), min(value + 0.5, reach)
        if row.fdf == LINEAR:
            store(chances, k, (high - low) * ((reach - low) + (reach - high)))
        else:
            store(chances, k, high - low)


@kernel
def count_holders(size: int, values: int, fitness: Array, holders: Array) -> None:
    """Count the members that have each of the first so many fitness values."""
    for value in range(0, values, LANES):
        store(holders, value, 0)
    for k in range(size):
        holders[fitness[k]] += 1


@kernel
def share_among_holders(size: int, values: int, fitness: Array, holders: Array, chances: Array) -> None:
    """Divide the chance of a fitness value among the members that have it. Lanes past the last member get none."""
    counts = as_table(holders, values)
    for k in range(0, size, LANES):
        chance = load(chances, k) / real(max(pick(counts, min(load(fitness, k), values - 1)), 1))
        store(chances, k, chance if k + LANES <= size else chance * real(1 & (lane_numbers() < size - k)))


@deferred
def choose_two_fittest(state: ETBDState, i: int) -> None:
    """With fewer than two members in the FDF's range, the two fittest are every child's parents, in either order."""
    size, fitness = state.rows[i].population_size, state.work[FITNESS]
    best, second = (0, 1) if fitness[0] <= fitness[1] else (1, 0)
    for k in range(2, size):
        if fitness[k] < fitness[second]:
            best, second = (k, best) if fitness[k] < fitness[best] else (best, k)
    randomize(state.streams[i], state.work[FATHERS], size)
    for k in range(0, size, LANES):
        swap = (best ^ second) & (load(state.work[FATHERS], k) < 32768)
        store(state.work[FATHERS], k, best ^ swap)
        store(state.work[MOTHERS], k, second ^ swap)
        store(state.work[SHARES], k, 0)
    state.work[SHARES, best] = state.work[SHARES, second] = 1


# The roulette wheel, of about 65,000 places, on which members are drawn in proportion to their chances


@kernel
def lay_out_wheel(state: ETBDState, i: int) -> bool:
    """Give each member its share of the wheel. Return False if fewer than two have any chance."""
    size, edges = state.rows[i].population_size, state.work[EDGES]
    total = limit_dominance(state.chances, size)
    if total == 0:
        return False
    # A random fraction is added to each share before it is rounded down, which makes it exact on average.
    fractions = real(lane_numbers() * GOLDEN + below(state.rows[i], 65536)) * 2.0**-16
    stretch, edge = (PLACES - size) / total, 0
    for k in range(0, size, LANES):
        share = whole(load(state.chances, k) * stretch + fractions)
        store(state.work[SHARES], k, share)
        store(edges, k, running_sum(share) + edge)
        edge = edges[k + LANES - 1]
    return True


@kernel
def limit_dominance(chances: Array, size: int) -> float:
    """Lower a chance that dwarfs all others. Return the sum of the chances."""
    sums = peaks = real(spread(0))
    for k in range(0, size, LANES):
        sums, peaks = sums + load(chances, k), max(peaks, load(chances, k))
    total, largest = sum_of(sums), largest_of(peaks)
    if largest < DOMINANCE * (total - largest):
        return total
    rest, dominant = 0.0, 0
    for k in range(size):
        if chances[k] < largest:
            rest += chances[k]
        else:
            dominant = k
    chances[dominant] = min(largest, DOMINANCE * rest)
    return rest + chances[dominant]


@kernel
def draw_pairs(state: ETBDState, i: int) -> None:
    """Spin the wheel for each father, and again without his share for the mother."""
    size, fathers, mothers = state.rows[i].population_size, state.work[FATHERS], state.work[MOTHERS]
    randomize(state.streams[i], fathers, size)
    randomize(state.streams[i], mothers, size)
    edges, places = as_table(state.work[EDGES], size), state.work[EDGES, size - 1]
    for k in range(0, size, LANES):
        father, start, end = search(edges, scale(load(fathers, k), places))
        point = scale(load(mothers, k), places - (end - start))
        store(fathers, k, father)
        store(mothers, k, point + ((end - start) & (point >= start)))
    for k in range(0, size, LANES):
        store(mothers, k, search(edges, load(mothers, k))[0])


# Recombination


@kernel
def recombine(state: ETBDState, i: int, population: Array) -> None:
    """Build each child from its father's bits where a random mask is 1, and from its mother's elsewhere."""
    row, work = state.rows[i], state.work
    size, masks = row.population_size, work[MASKS]
    randomize(state.streams[i], masks, size)
    if row.recombination == CROSSOVER:
        for k in range(0, size, LANES):
            store(masks, k, bit(1 + scale(load(masks, k), row.bits - 1)) - 1)
    elif row.recombination == CLONING:
        for k in range(0, size, LANES):
            store(masks, k, 65535)
    recode(row, population, True)
    genes = as_table(population, size)
    for k in range(0, size, LANES):
        father, mother = pick(genes, load(work[FATHERS], k)), pick(genes, load(work[MOTHERS], k))
        store(work[CHILDREN], k, mother ^ ((father ^ mother) & load(masks, k)))


# Mutation


@kernel
def mutate(state: ETBDState, i: int, population: Array) -> None:
    """Flip one bit in some of the children, who then are the population."""
    row = state.rows[i]
    if row.mutation != BIT_FLIP:
        mutate_by_variant(state, i, population)
        return
    limit, offset = roll_for_all(state, i, row.mutation_rate)
    for k in range(0, row.population_size, LANES):
        flips = one_bit(row, load(state.work[ROLLS], k), limit, offset)
        store(population, k, load(state.work[CHILDREN], k) ^ flips)
    recode(row, population, False)


@deferred
def mutate_by_variant(state: ETBDState, i: int, population: Array) -> None:
    """The mutation methods of the later literature."""
    row, rolls = state.rows[i], state.work[ROLLS]
    size, top = row.population_size, (1 << row.bits) - 1
    if row.mutation == RANDOM_PHENOTYPE:
        randomize(state.streams[i], population, size)
    else:
        for k in range(0, size, LANES):
            store(population, k, load(state.work[CHILDREN], k))
    for place in range(row.bits if row.mutation == PER_BIT else 1):
        limit = roll_for_all(state, i, row.mutation_rate)[0]
        for k in range(0, size, LANES):
            chosen = succeeds(load(rolls, k), limit)
            if row.mutation == PER_BIT:
                store(population, k, load(population, k) ^ ((1 << place) & chosen))
            elif row.mutation == RANDOM_PHENOTYPE:
                store(population, k, load(state.work[CHILDREN], k) ^ (load(population, k) & top & chosen))
            else:
                store(rolls, k, 1 & chosen)
    recode(row, population, False)
    if row.mutation == GAUSSIAN:
        take_gaussian_steps(row, population, rolls)


@kernel
def take_gaussian_steps(row: Record, population: Array, chosen: Array) -> None:
    """Move each member for which `chosen` is 1 by a normal draw: round the circle, or as far as the edge."""
    mutants, top = 0, (1 << row.bits) - 1
    # List the chosen members first. An `if` here is mispredicted so often that a tick takes 1.7 times as long.
    for k in range(row.population_size):
        is_chosen, chosen[mutants] = chosen[k], k
        mutants += is_chosen
    for k in chosen[:mutants]:
        moved = population[k] + round(row.mutation_sd * NORMAL_QUANTILES[below(row, NORMAL_QUANTILES.size)])
        population[k] = moved & top if row.landscape == CIRCULAR else min(max(moved, 0), top)


@kernel
def force_mutation(
    state: ETBDState, i: int, population: Array, low: int, high: int, probability: float
) -> None:
    """Flip one bit, with this probability, in each member from `low` to `high`."""
    row = state.rows[i]
    limit, offset = roll_for_all(state, i, probability)
    for k in range(0, row.population_size, LANES):
        members = load(population, k)
        flips = one_bit(row, load(state.work[ROLLS], k), limit, offset) & (members >= low) & (members <= high)
        store(population, k, phenotype(row, genotype(row, members) ^ flips))


@kernel
def genotype(row: Record, phenotypes: Lanes) -> Lanes:
    return phenotypes ^ (phenotypes >> 1) if row.encoding == GRAY else phenotypes


@kernel
def phenotype(row: Record, genes: Lanes) -> Lanes:
    if row.encoding == GRAY:
        for shift in (1, 2, 4, 8):
            genes = genes ^ (genes >> shift)
    return genes


@kernel
def recode(row: Record, population: Array, to_genes: bool) -> None:
    """Turn phenotypes into genotypes, or back. Only in Gray code do they differ."""
    if row.encoding == GRAY:
        for k in range(0, row.population_size, LANES):
            members = load(population, k)
            store(population, k, genotype(row, members) if to_genes else phenotype(row, members))


@kernel
def roll_for_all(state: ETBDState, i: int, probability: float) -> tuple[int, int]:
    """Give each member a random roll. Return how many of its 65,536 values succeed, and a random offset.

    A probability such as 1e-5 is no whole number of values, so that number is rounded up or down at random. This
    makes every probability exact on average.
    """
    randomize(state.streams[i], state.work[ROLLS], state.rows[i].population_size)
    chance = int(np.int64(next_word(state.rows[i])))
    return (int(probability * 2**48) + (chance & 0xFFFFFFFF)) >> 32, chance >> 48


@kernel
def succeeds(rolls: Lanes, limit: int) -> Lanes:
    return (rolls <= limit - 1) & (-1 if limit > 0 else 0)


@kernel
def one_bit(row: Record, rolls: Lanes, limit: int, offset: int) -> Lanes:
    """One uniformly chosen bit for each roll that succeeds. The roll also picks it, scattered from the offset."""
    return bit(scale(rolls * GOLDEN + offset, row.bits)) & succeeds(rolls, limit)
