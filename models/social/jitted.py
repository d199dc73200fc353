"""A `rule_for` under `@jit`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...engine.compile.jit import ClassSource, Operations, Twin
from ...engine.compile.jit.fields import word_of
from ...engine.compile.jit.group import (
    ASKED,
    BEHAVIOR_WORDS,
    CALLER,
    NAMED,
    STIMULUS_WORDS,
    TEXTS,
    WORD_ROWS,
    Floats,
    GroupArrays,
    Wholes,
    compiled_outcome,
    fields_of,
    group_of,
)
from ...engine.compile.jit.rehearsal import is_due
from ...engine.compile.kernels import Array, implements
from .contingency import asked_twice
from .decisions import ACTED, BEHAVIOR, DID, FIELDS, GIVEN, STIMULUS, UNDER, Decisions, judge
from .group import Group
from .jit_group import UnknownName, agent_record
from .neighborhood import Links, sum_neighbors
from .roles import RuleError
from .rounds import Outcome, Rounds, write_down

MOST_SCHEDULES = 16
MOST_REHEARSED = 20_000  # organisms. For more, one tick in Python would take too long
_EVERY_FIELD = 2 ** len(FIELDS) - 1
OPERATIONS = Operations(
    provides=("rng", "tick", "ticks", "warmup", "n"),
    stand_ins={Outcome: compiled_outcome},
    describe=agent_record,
)


@OPERATIONS.add
def rule_for_all(self: Any, arrays: GroupArrays, acts: Wholes, values: Floats, tick: int) -> None:
    self.tick, group = tick - 1, group_of(self, arrays, acts.shape[1])
    for k in range(len(group)):
        group.agents[k].behavior, group.agents[k].stimulus = acts[DID, k] - ACTED, acts[UNDER, k]
    for k in range(len(group)):
        arrays.words[CALLER, 0] = k
        fields = fields_of(self.rule_for(group.agents[k], group))
        values[0, k], values[1, k], values[2, k], values[3, k], values[4, k] = fields


class JitState(NamedTuple):
    address: int  # of the model's twin
    arrays: GroupArrays
    links: Links
    places: Array  # empty if the rule asks for no neighbors
    behaviors: int


@implements(judge, JitState)
def judge_each(state: JitState, decisions: Decisions, tick: int) -> None:
    acts, values, words, sums = decisions.acts, decisions.values, state.arrays.words, state.arrays.sums
    for row in range(state.behaviors + 2 if state.places.size else 0):
        for k in range(acts.shape[1]):
            sums[row, k] = row > state.behaviors or acts[DID, k] == row + 1
        sum_neighbors(state.links, state.places, sums[row])
    for row in range(words.shape[1]):
        words[ASKED, row] = 0
    rule_for_all(state.address, state.arrays, acts, values, tick)
    for k in range(acts.shape[1]):
        acts[GIVEN, k] = _EVERY_FIELD
        for field in (STIMULUS, BEHAVIOR):
            if math.isnan(values[field, k]):
                values[field, k] = acts[UNDER, k] if field == STIMULUS else acts[DID, k] - ACTED
            elif values[field, k] < NAMED / 2:
                named = words[STIMULUS_WORDS if field == STIMULUS else BEHAVIOR_WORDS]
                place = 0
                while NAMED + named[place] % 2**40 != values[field, k]:
                    place += 1
                    if place == len(named):
                        raise UnknownName(
                            "the Outcome names a stimulus or behavior that the model does not have."
                        )
                values[field, k] = place - (field == BEHAVIOR)


class JittedRule:
    """Runs a model's compiled `rule_for`, with a record for each agent that holds its traits meanwhile."""

    def __init__(self, model: Any, rounds: Rounds, group: Group) -> None:
        self.model, self.rounds, self.group, self.source = model, rounds, group, ClassSource(type(model))
        self.uses_schedules = "on_schedule" in self.source.names
        self._compiles, self._version = type(model)._compiles(self.source), -1
        self._rehearsed_from = 0  # the tick after which the rehearsal goes on

    def applies(self) -> bool:
        """Whether the rule is still the compiled one."""
        model = self.model
        is_ours = self._compiles and self.source.methods.keys().isdisjoint(vars(model))
        return is_ours and (model._twin or Twin.of(model, self.source)) is not None

    @property
    def runs_alone(self) -> bool:
        """Whether whole ticks need no Python, which runs the schedules and leaves an odd one out."""
        is_odd = "fixed_pairs" in self.source.names and len(self.rounds.subjects.present) % 2
        return not (self.uses_schedules or is_odd)

    def run(self, stop: int) -> None:
        """Run whole ticks in compiled code, or one tick that is rehearsed."""
        if self._is_rehearsed():
            return self.rounds.play(self._round, self.group, self.rounds.clock.tick + 1, stop)
        if self.model._twin.rehearsal:
            stop = min(stop, self._rehearsed_from)
        return self._with_state(lambda state: self.rounds.run_compiled(state, stop))

    def outcome(self) -> Outcome:
        """What the rule gives in the present round."""
        if "fixed_pairs" in self.source.names:
            self.group.fixed_pairs()
        return Outcome(*(self._rehearse() if self._is_rehearsed() else self._with_state(self.rounds.judge)))

    def _round(self, _: Group) -> Outcome:
        self.rounds.all_take_turn()
        return self.outcome()

    def _is_rehearsed(self) -> bool:
        twin = self.model._twin
        if not is_due(self.source) or len(self.group) > MOST_REHEARSED:
            twin.rehearsal = None
        return bool(twin.rehearsal) and self.rounds.clock.tick >= self._rehearsed_from

    def _rehearse(self) -> Array:
        """The fields of the compiled outcome, once the rule has given the same, and the same traits, in Python."""
        twin, traits = self.model._twin, self.rounds.members.traits
        before = {name: values.copy() for name, values in traits.items()}
        twin.take_back()
        plain = twin.rehearsal.perform(twin, self._in_python)
        after = {name: values.copy() for name, values in traits.items()}
        for name, values in before.items():
            traits[name][:] = values
        compiled = self._with_state(self.rounds.judge)
        results = {f"the trait {name}": (after[name], traits[name]) for name in traits}
        if plain.tobytes() != compiled.tobytes():
            results |= {
                f"the {name}": (a, b) for name, a, b in zip(Outcome._fields, plain, compiled, strict=True)
            }
        self._rehearsed_from = self.rounds.clock.tick + 1 + twin.rehearsal.compare(twin, results)
        return compiled

    def _in_python(self, understudy: Any) -> Array:
        rounds, real = self.rounds, self.rounds.decisions[0]
        understudy.tick, decisions = (
            rounds.clock.tick,
            real._replace(acts=real.acts.copy(), values=np.zeros_like(real.values)),
        )
        decisions.values[STIMULUS], decisions.values[BEHAVIOR] = real.acts[UNDER], real.acts[DID] - ACTED
        outcome = rounds.rule_for_each(understudy.rule_for, self.group, self.group)
        write_down(outcome, decisions, slice(0, len(self.group)), rounds.roles[0])
        return decisions.values

    def _with_state(self, action: Callable[[JitState], Any]) -> Any:
        model, rounds = self.model, self.rounds
        members, twin = rounds.members, model._twin
        twin.take_back()
        if self._version != members.version:
            self._line_up()
        places = rounds.neighborhood.places() if "neighbors" in self.source.names else members.numbers[:0]
        for name, values in members.traits.items():
            self._agents[name] = values
        ask = self._ask
        arrays = GroupArrays(self._agents.ctypes.data, id(ask), self._words, self._sums)
        try:
            return action(
                JitState(twin.address, arrays, rounds.neighborhood.links, places, len(model.behaviors))
            )
        finally:
            del ask  # it had to stay alive until now
            for name, values in members.traits.items():
                values[:] = self._agents[name]

    def _line_up(self) -> None:
        model, members, size = self.model, self.rounds.members, len(self.group)
        self._version, self._agents = members.version, np.zeros(size, agent_record(type(model)))
        self._agents["_index"] = range(size)
        if "unique_id" in self.source.names:
            self._agents["unique_id"] = [agent.unique_id for agent in members.agents]
        if "fixed_pairs" in self.source.names:
            self._agents["_partner"] = self.group.fixed_pairs()
        behaviors, stimuli = (
            [*map(word_of, names)] for names in ((model.other, *model.behaviors), model.stimuli)
        )
        rows = len(behaviors) + 1
        if self.uses_schedules:
            rows += MOST_SCHEDULES
        self._words = np.full((len(WORD_ROWS), max(rows, len(stimuli))), -1, np.int64)
        self._sums = np.zeros((rows, size))
        self._words[BEHAVIOR_WORDS, : len(behaviors) + 1] = [*behaviors, 0]
        self._words[STIMULUS_WORDS, : len(stimuli)] = stimuli

    def _ask(self, key: int, schedule: int, behavior: int, name: int, shared: int) -> tuple[float, float]:
        """Run a schedule for the whole group, unless it has run. Say which row of the sums has its magnitudes."""
        model, asked = self.model, self._words[ASKED].tolist()
        own = (
            getattr(model, name)
            for name in self.source.names
            if name in vars(model) or name in model._twin.state
        )
        texts = {word_of(text): text for text in own if isinstance(text, str)}
        text, response, label = (TEXTS.get(k) or texts.get(k, "") for k in (schedule, behavior, name))
        if key in asked:
            raise asked_twice(text)
        row = len(model.behaviors) + 2 + np.count_nonzero(asked)
        if row == len(self._sums):
            raise RuleError(f"a compiled rule can use at most {MOST_SCHEDULES} schedules.")
        self._sums[row] = self.rounds.contingencies.ask_once(
            self.group, None, text, response, label, bool(shared)
        )
        self._words[ASKED, row] = key
        return float(row), 0.0
