"""The evolutionary theory of behavior dynamics, after McDowell, Caron, Kulubekova & Berg (2008).

`emit` and `learn` are the whole method, and the sections after them give its details. How parents are drawn,
recombined and mutated is in `reproduction`.
"""

import math

from ...engine import contract
from ...engine.cohort import add_chances_by_weight
from ...engine.compile.kernels import Array, Record, deferred, implements, kernel
from ...engine.compile.random import below, start_wide_stream
from ...engine.compile.scalars import decay
from ...engine.contract import OTHER, Consequence
from .reproduction import choose_fit_parents, choose_random_parents, force_mutation, mutate, recombine
from .state import ALWAYS, HIGH, LINKS, LOW, MIDPOINT, ETBDState

LONGEST_WAIT = 1000  # generations that one trial waits for a target behavior
TINY = 1e-200  # smaller values count as 0: processors are slow with the very smallest


@implements(contract.emit, ETBDState)
def emit(state: ETBDState, i: int, options: Array, stimulus: int) -> int:
    """Emit one of organism i's potential behaviors, drawn uniformly."""
    behavior = draw_behavior(state, i, options, stimulus)
    if not options[stimulus, 0] and not state.rows[i].may_idle and behavior == OTHER:
        return wait_for_target(state, i, options, stimulus)
    return behavior


@implements(contract.learn, ETBDState)
def learn(state: ETBDState, i: int, options: Array, stimulus: int, consequence: Consequence) -> None:
    """Replace organism i's behaviors with their offspring."""
    row, magnitude = state.rows[i], consequence.magnitude
    context = context_of(row, stimulus)
    state.stimuli[i, context].unfaded += 1
    if len(options) > 1:
        magnitude += conditioned_reinforcer(row, state.stimuli[i], stimulus, consequence)
        learn_value(row, state.stimuli[i], stimulus, consequence)
    if magnitude > 0:
        select(state, i, context, consequence.behavior, magnitude)
    else:
        choose_random_parents(state, i)
    recombine(state, i, state.populations[i, context])
    mutate(state, i, state.populations[i, context])
    if consequence.punishment > 0:
        punish(state, i, context, consequence.behavior, consequence.punishment)
    if row.sharing_width and row.stimulus_control:
        share_members(state, i, stimulus)


@implements(contract.weigh, ETBDState)
def weigh(state: ETBDState, i: int, options: Array, stimulus: int) -> None:
    """The chance of emitting a class is its share of the population.

    For an organism that may not idle, the shares among target behaviors stand in for the outcome of its wait.
    """
    row, weights = state.rows[i], state.weights
    for k in range(weights.size):
        weights[k] = 0.0
    for member in state.populations[i, context_of(row, stimulus), : row.population_size]:
        weights[class_of(state, i, options, stimulus, member) + 1] += 1
    if not (row.may_idle or options[stimulus, 0]) and offers_any(options[stimulus]):
        if weights[0] == row.population_size:
            for k in range(1, weights.size):
                weights[k] = options[stimulus, k]
        weights[0] = 0.0


implements(contract.add_chances, ETBDState)(add_chances_by_weight)


# Emission


@kernel
def context_of(row: Record, stimulus: int) -> int:
    """Which of an organism's populations a stimulus calls on."""
    return stimulus if row.stimulus_control else 0


@kernel
def draw_behavior(state: ETBDState, i: int, options: Array, stimulus: int) -> int:
    row = state.rows[i]
    row.emitted = state.populations[i, context_of(row, stimulus), below(row, row.population_size)]
    return class_of(state, i, options, stimulus, row.emitted)


@deferred
def wait_for_target(state: ETBDState, i: int, options: Array, stimulus: int) -> int:
    """Go through unreinforced generations until a target behavior is emitted. If none is, take one at random."""
    row, behavior = state.rows[i], OTHER
    if not offers_any(options[stimulus]):
        return OTHER
    for _ in range(LONGEST_WAIT):
        choose_random_parents(state, i)
        recombine(state, i, state.populations[i, context_of(row, stimulus)])
        mutate(state, i, state.populations[i, context_of(row, stimulus)])
        behavior = draw_behavior(state, i, options, stimulus)
        if behavior != OTHER:
            return behavior
    while behavior == OTHER or not options[stimulus, behavior + 1]:
        behavior = below(row, options.shape[1] - 1)
    return behavior


@kernel
def offers_any(offered: Array) -> bool:
    for k in range(1, offered.size):  # noqa: SIM110, since a kernel cannot run a generator
        if offered[k]:
            return True
    return False


@kernel
def class_of(state: ETBDState, i: int, options: Array, stimulus: int, phenotype: int) -> int:
    """The alternative on offer whose target class holds the phenotype, or OTHER."""
    behavior = OTHER
    for k in range(state.classes.shape[1]):
        low, high, offered = state.classes[i, k, LOW], state.classes[i, k, HIGH], options[stimulus, k + 1]
        if offered and low <= phenotype <= high:
            behavior = k
    return behavior


# Reinforcement


@kernel
def credited(state: ETBDState, i: int, behavior: int) -> tuple[int, int]:
    """The phenotypes that a consequence acts on: a target class, or the emitted one if it was extraneous."""
    if behavior == OTHER:
        return state.rows[i].emitted, state.rows[i].emitted
    return state.classes[i, behavior, LOW], state.classes[i, behavior, HIGH]


@deferred
def select(state: ETBDState, i: int, context: int, behavior: int, magnitude: float) -> None:
    """Choose parents near the reinforced behavior. A larger reinforcer selects more sharply."""
    row = state.rows[i]
    remember_reinforcer(state, i, context, behavior)
    low, high = credited(state, i, behavior)
    from_midpoint = row.fitness_from == MIDPOINT or not low <= row.emitted <= high
    target = (low + high) // 2 if from_midpoint else row.emitted
    choose_fit_parents(state, i, state.populations[i, context], target, row.fdf_mean / magnitude)


# Punishment, in our reading of the abstract of McDowell & Klapes (2019)


@deferred
def punish(state: ETBDState, i: int, context: int, behavior: int, magnitude: float) -> None:
    """Force mutation on the punished class. A punisher of magnitude g is as hard to withstand as g punishers."""
    low, high = credited(state, i, behavior)
    spared = protection(state, i, context, behavior) ** magnitude
    force_mutation(state, i, state.populations[i, context], low, high, 1 - spared)


@kernel
def protection(state: ETBDState, i: int, context: int, behavior: int) -> float:
    """The behavior's recent rate of reinforcement, over the sum of all such rates and a background rate."""
    fade_rates(state, i, context)
    rates, total = state.recent_rates[i, context], state.rows[i].punishment_background
    for rate in rates:
        total += rate
    return rates[behavior + 1] / total


@kernel
def remember_reinforcer(state: ETBDState, i: int, context: int, behavior: int) -> None:
    fade_rates(state, i, context)
    state.recent_rates[i, context, behavior + 1] += 1 / state.rows[i].punishment_memory


@kernel
def fade_rates(state: ETBDState, i: int, context: int) -> None:
    """Recent rates fade with every tick, but that is worked out only when they are needed."""
    rates, stimulus = state.recent_rates[i, context], state.stimuli[i, context]
    kept = decay(-stimulus.unfaded / state.rows[i].punishment_memory)
    stimulus.unfaded = 0
    for k in range(rates.size):
        rates[k] = rates[k] * kept if rates[k] > 1e-100 else 0.0


# Conditioned reinforcement, which is our addition: a change to a better stimulus is a reinforcer


@kernel
def conditioned_reinforcer(row: Record, stimuli: Array, stimulus: int, consequence: Consequence) -> float:
    """The gain in value from this stimulus to the next, where that reinforces, and otherwise 0."""
    where = row.conditioned_reinforcement
    if consequence.terminal or not (where == ALWAYS or (where == LINKS and consequence.new_link)):
        return 0.0
    return max(stimuli[consequence.next_stimulus].value - stimuli[stimulus].value, 0.0)


@kernel
def learn_value(row: Record, stimuli: Array, stimulus: int, consequence: Consequence) -> None:
    """Move the stimulus's value toward what followed it, by temporal differences (Sutton & Barto, 2018)."""
    future = 0.0 if consequence.terminal else stimuli[consequence.next_stimulus].value
    followed = consequence.magnitude - consequence.punishment + row.value_discount * future
    value = stimuli[stimulus].value + row.value_rate * (followed - stimuli[stimulus].value)
    stimuli[stimulus].value = value if abs(value) > TINY else 0.0


# Generalization, which is our addition: the populations of near stimuli have members in common


@deferred
def share_members(state: ETBDState, i: int, stimulus: int) -> None:
    """Give every other stimulus that has a position the members that it has in common with this one."""
    row, stimuli = state.rows[i], state.stimuli[i]
    for other in range(stimuli.size):
        distance = (stimuli[other].position - stimuli[stimulus].position) / row.sharing_width
        if other != stimulus and not math.isnan(distance):
            for member in range(round(row.population_size * math.exp(-0.5 * distance**2))):
                state.populations[i, other, member] = state.populations[i, stimulus, member]


# The first population


def populate(state: ETBDState, i: int, options: Array, shaped: Array) -> None:
    """Give organism i a first population for each stimulus that has none."""
    if not state.rows[i].populated:
        start_wide_stream(state.rows[i], state.streams[i])
    for stimulus in range(state.rows[i].populated, len(options)):
        draw_population(state, i, options, stimulus, shaped[stimulus])
    state.rows[i].populated = len(options)


@kernel
def draw_population(state: ETBDState, i: int, options: Array, stimulus: int, shaped: bool) -> None:
    """A shaped population comes equally from the classes on offer, and any other from all phenotypes."""
    row, alternatives, k = state.rows[i], options.shape[1] - 1, -1
    for member in range(row.population_size):
        low, high = 0, (1 << row.bits) - 1
        if shaped:
            for _ in range(alternatives):
                k = (k + 1) % alternatives
                if options[stimulus, k + 1]:
                    low, high = state.classes[i, k, LOW], state.classes[i, k, HIGH]
                    break
        state.populations[i, stimulus, member] = low + below(row, high - low + 1)
