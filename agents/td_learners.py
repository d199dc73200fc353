"""Temporal-difference learning: Q-learning, SARSA, eligibility traces and Dyna-Q (Sutton & Barto, 2018).

They are one algorithm with different defaults. The classes come first, and then the kernels that do their work.
Action 0 is other behavior and action k + 1 is alternative k, so a table can grow with the alternatives.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..engine import contract
from ..engine.arrays import record, zeros
from ..engine.cohort import add_chances_by_weight
from ..engine.compile.kernels import Array, Record, implements, kernel
from ..engine.compile.random import below, uniform
from ..engine.compile.scalars import decay, either, rarely
from ..engine.contract import OTHER, Consequence
from ..engine.parameters import Choice, Flag, Integer, Not, Number, Parameter
from .chooser import Chooser
from .compiled import CompiledOrganism
from .habits import PULLS, TRACES, HabitualChooser, HasHabits, note_choice, tilt
from .initial_values import ZERO, starting_table
from .starting_values import Numbers

POLICIES = ("auto", "softmax", "epsilon_greedy")
SOFTMAX, EPSILON_GREEDY = 1, 2
USUAL_TAU = 0.1  # also of a softmax that is asked for without a temperature
UPDATES = ("q", "sarsa")
Q, SARSA = range(2)
AUTO, ALWAYS = range(2)

TINY = 1e-200  # smaller values count as 0: processors are slow with the very smallest
OUTCOME = record(reward=np.float64, next_stimulus=np.int32, terminal=np.bool_, known=np.bool_)


class TDState(NamedTuple):
    rows: Array  # [agent]: parameters, the random stream and SARSA's unfinished step
    values: Array  # [table, stimulus, action]
    traces: Array  # [agent, stimulus, action]
    outcomes: Array  # [agent, stimulus, action]: Dyna's model of what the action leads to
    tried: Array  # [agent, k, (stimulus, action)]: the pairs that the model knows
    choices: Array  # [agent, action, trace]: the memory of its own choices
    weights: Array  # [action]


class Temperature(Number):
    """A number above 0, or None, which compiled code sees as 0."""

    def __init__(self, meaning: str, **options: Any) -> None:
        super().__init__(USUAL_TAU, 0, 10**12, meaning, exclude=0, **options)
        self.expected += ", or None"

    def check(self, value: Any, name: str | None = None) -> float | None:
        return None if value is None else super().check(value, name)

    def encode(self, value: float | None) -> float:
        return value or 0.0

    def decode(self, stored: float) -> float | None:
        return stored or None


def temperature_of(learner: Any) -> float:
    """The temperature of a learner's softmax before any fading, or 0 if it explores by epsilon."""
    if learner.policy == "epsilon_greedy":
        return 0.0
    return learner.tau or (USUAL_TAU if learner.policy == "softmax" else 0.0)


class Epsilon(Number):
    """A parameter that acts wherever choice is not by softmax. Either `policy` or `tau` can make that so."""

    def unmet_needs(self, owner: Any) -> dict[str, Any]:
        return {"policy": "epsilon_greedy"} if temperature_of(owner) else {}


class QLearner(HasHabits, CompiledOrganism):
    """A tabular Q-learner, which chooses by softmax if it has a temperature, and is otherwise epsilon-greedy.

    Stimuli are its states, the alternatives are its actions, and its reward is the reinforcer's magnitude
    less the punisher's. A change of `initial_values` reaches the values that are still at their start.
    """

    kind = "q"
    State = TDState
    _OWN_FIELDS = ("stream", "table", "unfinished", "habitual")

    other_behavior, background = Chooser.other_behavior, Chooser.background
    alpha = Number(0.1, 0, 1, "Learning rate")
    gamma = Number(0.95, 0, 1, "Discount factor per tick", exclude=1, slider=(0, 0.99, 0.01))
    tau = Temperature(
        "Softmax temperature", unit="reward", slider=(0.01, 1, 0.01), needs={"policy": ("auto", "softmax")}
    )
    policy = Choice(POLICIES, "How values become choices; auto: by softmax, unless tau is None")
    epsilon = Epsilon(0.1, 0, 1, "Chance of a random action, where choice is not by softmax")
    exploration_decay = Number(
        0, 0, 1, "Epsilon and tau fade by exp(-decay * decisions so far)", slider=(0, 0.01, 0.0001)
    )
    initial_values = Numbers(
        "0", "The values before any learning, by alternative or by stimulus and alternative"
    )
    update = Choice(UPDATES, "Value the next state by its best action, or by the one taken")
    trace_decay = Number(0, 0, 1, "Lambda of the eligibility traces; 0 is none")
    planning_steps = Integer(0, 0, 10_000, "Remembered steps rehearsed each tick (Dyna-Q)", slider=(0, 50, 1))
    model_rate = Number(
        1,
        0,
        1,
        "How far a remembered reward moves to the latest one (Dyna-Q)",
        exclude=0,
        needs={"planning_steps": Not(0)},
    )
    shared_table = Flag(False, "Use one table with all the model's learners that have this set", fixed=True)
    side_bias, choice_stickiness = HabitualChooser.side_bias, HabitualChooser.choice_stickiness
    choice_win_stay, choice_recency = HabitualChooser.choice_win_stay, HabitualChooser.choice_recency
    choice_habit, choice_memory = HabitualChooser.choice_habit, HabitualChooser.choice_memory

    @property
    def q_values(self) -> Array:
        """The value of each alternative, with shape (stimuli, alternatives). Assign to replace them."""
        return self._snapshot(self._table[:, 1:])

    @q_values.setter
    def q_values(self, values: ArrayLike) -> None:
        table, values = self._table[:, 1:], np.asarray(values, float)
        if values.shape not in ((), table.shape[1:], table.shape) or not (abs(values) <= 1e12).all():
            raise ValueError(
                f"q_values must be finite numbers, up to 1e12 in size, with shape {table.shape}."
            )
        table[:] = values

    @property
    def other_values(self) -> Array:
        """The value of other behavior under each stimulus."""
        return self._snapshot(self._table[:, 0])

    @property
    def interacts(self) -> bool:
        return self.shared_table

    @property
    def tick_cost(self) -> float:
        return 1 + self.planning_steps / 4 + (self.kind_state.options.size / 20 if self.trace_decay else 0)

    @property
    def _table(self) -> Array:
        state = self._state
        return state.values[state.rows["table"][self._row]]

    @staticmethod
    def _allocate(rows: int, options: Array) -> TDState:
        shape = (rows, *options.shape)
        return TDState(
            rows=zeros((rows,), QLearner.Row),
            values=zeros(shape, float),
            traces=zeros(shape, float),
            outcomes=zeros(shape, OUTCOME),
            tried=zeros((rows, options.size, 2), np.int32),
            choices=zeros((rows, options.shape[1], TRACES), float),
            weights=np.zeros(options.shape[1]),
        )

    def check_options(self, options: Array) -> None:
        if self.initial_values not in ZERO:
            self._start(self.initial_values, options)

    def meet_options(self) -> None:
        super().meet_options()
        self._note_habits()
        if self.shared_table:  # all sharers use the table of the first, and it starts only once
            notes = self.kind_state.notes
            self._state.rows["table"][self._row] = notes.setdefault("shared table", self._row)
        else:
            notes = self.__dict__
            self._state.rows["table"][self._row] = self._row
        stimuli, actions = notes.get("_started", (0, 0))
        table = self._table
        notes["_started"] = table.shape
        if self.initial_values not in ZERO and (stimuli, actions) != table.shape:
            start = self._start(self.initial_values, self.kind_state.options)
            table[stimuli:], table[:, actions:] = start[stimuli:], start[:, actions:]

    def _start(self, initial_values: str | None, options: Array) -> Array:
        # A chamber's next schedule or a brain's next trial can bring more options. A social model has them all.
        return starting_table(initial_values, options, complete=self._subjects.neighborhood is not None)

    def _check_change(self, parameter: Parameter, value: Any) -> None:
        super()._check_change(parameter, value)
        if parameter.name == "initial_values":
            self._start(value, self.kind_state.options)

    def _store(self, parameter: Parameter, value: Any) -> None:
        if parameter.name == "initial_values":
            old, new = (self._start(v, self.kind_state.options) for v in (self.initial_values, value))
            np.copyto(self._table, new, where=self._table == old)
        super()._store(parameter, value)
        self._note_habits()

    def _note_habits(self) -> None:
        """Spare each tick the look at all the parameters of habit."""
        rows, i = self._state.rows, self._row
        rows["habitual"][i] = any(rows[name].item(i) for name in PULLS) and not self._redefined_habits()

    def _part(self, name: str) -> Array:
        return self._table if name == "values" else super()._part(name)

    def _copy_learning(self, parent: CompiledOrganism) -> None:
        super()._copy_learning(parent)
        self._part("traces")[:] = 0  # what a child gets is no consequence of what its parent did


QLearner.Row = QLearner._row_type(
    table=np.int64,
    decisions=np.int64,
    pairs_tried=np.int64,
    unfinished=np.bool_,
    habitual=np.bool_,
    last_stimulus=np.int64,
    last_action=np.int64,
    last_reward=np.float64,
)


class SarsaLearner(QLearner):
    """SARSA, the on-policy learner: it values what it will really do next, exploration included."""

    kind = "sarsa"
    update = QLearner.update.with_default("sarsa")


class DynaQLearner(QLearner):
    """Dyna-Q, a model-based learner: it remembers where each action led, and rehearses that every tick."""

    kind = "dyna"
    planning_steps = QLearner.planning_steps.with_default(10)


@implements(contract.emit, TDState)
def emit(state: TDState, i: int, options: Array, stimulus: int) -> int:
    """Draw a behavior in proportion to its weight."""
    total = weigh(state, i, options, stimulus)
    point, passed, behavior = uniform(state.rows[i]) * total, 0.0, OTHER
    if rarely(total <= 0):
        return OTHER
    for action in range(state.weights.size - 1):
        passed += state.weights[action]
        if passed <= point:
            behavior += 1
    return behavior


@implements(contract.learn, TDState)
def learn(state: TDState, i: int, options: Array, stimulus: int, consequence: Consequence) -> None:
    """Q(s, a) += alpha * (r + gamma * value of what follows - Q(s, a))."""
    row = state.rows[i]
    action, reward = consequence.behavior + 1, reward_of(row, consequence)
    if not consequence.observed:
        row.decisions += 1
    if rarely(row.habitual) and available(row, options, stimulus, action):
        note_choice(row, state.choices[i], consequence)
    if rarely(consequence.observed):  # it breaks neither the traces nor SARSA's unfinished step
        learn_one_step(state, row, options, stimulus, action, reward, consequence)
    elif row.update == SARSA:
        learn_on_policy(state, i, stimulus, action, reward, consequence.terminal)
    else:
        row.unfinished = False
        # As in Watkins's Q(lambda), credit does not pass back through an exploratory action.
        if rarely(row.trace_decay > 0) and state.values[row.table, stimulus, action] < best_value(
            state, row, options, stimulus
        ):
            fade_traces(state.traces[i], 0.0)
        future = 0.0 if consequence.terminal else best_value(state, row, options, consequence.next_stimulus)
        move_toward(state, i, stimulus, action, reward + row.gamma * future)
    if rarely(row.trace_decay > 0) and consequence.terminal and not consequence.observed:
        fade_traces(state.traces[i], 0.0)
    if rarely(row.planning_steps > 0):
        remember(state, i, stimulus, action, reward, consequence)
        plan(state, i, options)


@implements(contract.weigh, TDState)
@kernel
def weigh(state: TDState, i: int, options: Array, stimulus: int) -> float:
    """Turn the values under the stimulus into weights, by the learner's policy. Return their sum."""
    row = state.rows[i]
    fading = decay(-row.exploration_decay * row.decisions) if rarely(row.exploration_decay > 0) else 1.0
    if row.policy != EPSILON_GREEDY and (row.tau > 0 or row.policy == SOFTMAX):
        tau = row.tau if row.tau > 0 else USUAL_TAU
        total = weigh_by_softmax(state, row, options, stimulus, tau * fading)
    else:
        total = weigh_greedily(state, row, options, stimulus, row.epsilon * fading)
    if rarely(row.habitual):
        return tilt(row, state.choices[i], state.weights, 1)
    return total


implements(contract.add_chances, TDState)(add_chances_by_weight)


@kernel
def available(row: Record, options: Array, stimulus: int, action: int) -> bool:
    if action:
        return options[stimulus, action]
    if options[stimulus, 0] and row.other_behavior != ALWAYS:  # in a blackout there is nothing else to do
        return row.other_behavior == AUTO or not options[stimulus, 1:].any()
    return row.other_behavior == ALWAYS


@kernel
def reward_of(row: Record, consequence: Consequence) -> float:
    """Reinforcement less punishment, with the background reinforcement of other behavior."""
    reward = consequence.magnitude - consequence.punishment
    if consequence.behavior == OTHER and uniform(row) < row.background:
        reward += 1
    return reward


@kernel
def survey(state: TDState, row: Record, options: Array, stimulus: int) -> tuple[float, int, int]:
    """The best value on offer, how many actions have it, and how many are on offer."""
    values = state.values[row.table, stimulus]
    best, tied, actions = (values[0], 1, 1) if available(row, options, stimulus, 0) else (-math.inf, 0, 0)
    for action in range(1, values.size):
        if options[stimulus, action]:
            tied = either(values[action] > best, 1, either(values[action] < best, tied, tied + 1))
            best, actions = max(best, values[action]), actions + 1
    return best if best > -math.inf else 0.0, tied, actions


@kernel
def best_value(state: TDState, row: Record, options: Array, stimulus: int) -> float:
    return survey(state, row, options, stimulus)[0]


@kernel
def nudge(values: Array, stimulus: int, action: int, change: float) -> None:
    value = values[stimulus, action] + change
    values[stimulus, action] = value if abs(value) > TINY else 0.0


@kernel
def move_toward(state: TDState, i: int, stimulus: int, action: int, target: float) -> None:
    """Move a value by alpha times its prediction error, and recent ones by as much as is left of their traces."""
    row = state.rows[i]
    values = state.values[row.table]
    change = row.alpha * (target - values[stimulus, action])
    if rarely(row.trace_decay > 0):
        spread_credit(values, state.traces[i], stimulus, action, change, row.gamma * row.trace_decay)
    else:
        nudge(values, stimulus, action, change)


@kernel
def spread_credit(
    values: Array, traces: Array, stimulus: int, action: int, change: float, fading: float
) -> None:
    traces[stimulus, action] = 1.0  # a replacing trace
    for s in range(traces.shape[0]):
        for a in range(traces.shape[1]):
            nudge(values, s, a, change * traces[s, a])
    fade_traces(traces, fading)


@kernel
def fade_traces(traces: Array, factor: float) -> None:
    for s in range(traces.shape[0]):
        for a in range(traces.shape[1]):
            traces[s, a] = traces[s, a] * factor if traces[s, a] > 1e-20 else 0.0


@kernel
def weigh_by_softmax(state: TDState, row: Record, options: Array, stimulus: int, tau: float) -> float:
    """Each action in proportion to exp(value / tau)."""
    values, best = state.values[row.table, stimulus], best_value(state, row, options, stimulus)
    sharpness = 1 / max(tau, TINY)

    def weight_of(action: int) -> float:
        # Measured from the best value, no exponent is positive, so none overflows at any temperature.
        return (
            decay((values[action] - best) * sharpness) if available(row, options, stimulus, action) else 0.0
        )

    state.weights[0] = total = weight_of(0)  # apart, so that the loop need not look out for other behavior
    for action in range(1, values.size):
        state.weights[action] = weight_of(action)
        total += state.weights[action]
    return total


@kernel
def weigh_greedily(state: TDState, row: Record, options: Array, stimulus: int, epsilon: float) -> float:
    """Any action with probability epsilon, and otherwise one of the best."""
    values, (best, tied, actions) = state.values[row.table, stimulus], survey(state, row, options, stimulus)

    def weight_of(action: int) -> float:
        chance = epsilon / actions + (1 - epsilon) / tied * (
            values[action] == best
        )  # a branch would be slower
        return chance if available(row, options, stimulus, action) else 0.0

    state.weights[0] = total = weight_of(0)
    for action in range(1, values.size):
        state.weights[action] = weight_of(action)
        total += state.weights[action]
    return total


@kernel
def learn_on_policy(
    state: TDState, i: int, stimulus: int, action: int, reward: float, terminal: bool
) -> None:
    """SARSA values a step by the action that really came next, so it finishes each step one tick later."""
    row = state.rows[i]
    if row.unfinished:
        future = state.values[row.table, stimulus, action]
        move_toward(state, i, row.last_stimulus, row.last_action, row.last_reward + row.gamma * future)
    if terminal:
        move_toward(state, i, stimulus, action, reward)
    row.unfinished = not terminal
    row.last_stimulus, row.last_action, row.last_reward = stimulus, action, reward


@kernel
def remember(
    state: TDState, i: int, stimulus: int, action: int, reward: float, consequence: Consequence
) -> None:
    row, outcome = state.rows[i], state.outcomes[i, stimulus, action]
    if not outcome.known:
        outcome.known, outcome.reward = True, reward
        state.tried[i, row.pairs_tried, 0], state.tried[i, row.pairs_tried, 1] = stimulus, action
        row.pairs_tried += 1
    outcome.reward += row.model_rate * (reward - outcome.reward)
    outcome.next_stimulus, outcome.terminal = consequence.next_stimulus, consequence.terminal


@kernel
def plan(state: TDState, i: int, options: Array) -> None:
    """Dyna-Q: rehearse remembered steps, drawn at random, as if they had just happened."""
    row = state.rows[i]
    for _ in range(row.planning_steps):
        k = below(row, row.pairs_tried)
        stimulus, action = int(state.tried[i, k, 0]), int(state.tried[i, k, 1])
        outcome = state.outcomes[i, stimulus, action]
        learn_one_step(state, row, options, stimulus, action, outcome.reward, outcome)


@kernel
def learn_one_step(
    state: TDState, row: Record, options: Array, stimulus: int, action: int, reward: float, sequel: Record
) -> None:
    """The Q-learning update alone, for a step that is remembered or watched. `sequel` says where it led."""
    values = state.values[row.table]
    future = 0.0 if sequel.terminal else best_value(state, row, options, int(sequel.next_stimulus))
    nudge(values, stimulus, action, row.alpha * (reward + row.gamma * future - values[stimulus, action]))
