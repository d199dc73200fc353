"""One tick of a social model: members take their turns, the rule says what each gets, and all learn.

`Rounds.play` runs it. What each member did and got is kept in `Decisions`, and the kernel `settle` adds it to the
subjects' fresh counts, from where the records take it.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...agents.organism import Organism
from ...engine.cohort import NO_OFFERS, Cohort
from ...engine.compile.kernels import Array, entry
from ...engine.state import (
    Log,
)
from ..records import Records
from .contingency import Contingencies
from .decisions import (
    ACTED,
    ACTS,
    BEHAVIOR,
    DID,
    DONE,
    FIELDS,
    GIVEN,
    LARGEST,
    NO_FAULT,
    OFFER,
    PUNISHMENT,
    REINFORCEMENT,
    STIMULUS,
    TERMINAL,
    UNDER,
    WAITING,
    Decisions,
    all_behave,
    all_learn,
    end_trials,
    first_fault,
    judge_once,
    live,
    note,
    settle,
)
from .foresight import Foresight
from .members import ABSENT, Members
from .neighborhood import Neighborhood
from .observation import Observation, learn_by_watching
from .roles import NumberedRole, RuleError, one_each

if TYPE_CHECKING:
    from .group import Group
    from .model import SocialModel


class Outcome(NamedTuple):
    """What each organism gets. Each field is one value for all, or an array with a value for each.

    Attributes
    ----------
    reinforcement, punishment
        Magnitudes, with 0 or False for none. A reinforcement below 0 is a punisher of that size.
    stimulus
        The stimulus of the next tick, by name or number. By default it stays as it is.
    behavior
        The behavior that took effect, by name or number, if not the one emitted. It is counted and credited.
    terminal
        Whether this tick ended a trial, so that a learner does not look beyond it.
    """

    reinforcement: Any = None
    punishment: Any = None
    stimulus: Any = None
    behavior: Any = None
    terminal: Any = None


class Rounds:
    """Runs the rounds of a model. A simultaneous rule is a round with one turn, in which everyone acts.

    Attributes
    ----------
    decisions
        First those of each member in its own role, and then those of each role that another's members play.
    this_turn
        What has been worked out for the whole group since anyone last acted.
    playing
        Whether the user's code is at work on a round. Until it ends, the members stay the same.
    alone
        Who sits this round out. Each entry has the decision, the members' indices, and the pairing that left them so.
    """

    decisions: list[Decisions]
    everyone: Array

    def __init__(self, model: "SocialModel", members: Members, records: Records, takes_turns: bool) -> None:
        self.model, self.members, self.subjects = model, members, members.subjects
        self.records, self.clock = records, records.clock
        self.this_turn: dict[Any, Array] = {}
        self.roles = list(members.repertoire.roles.values())
        self.neighborhood, self.contingencies = (
            Neighborhood(model, members, self.this_turn),
            Contingencies(members, self.clock),
        )
        self.tally = np.zeros((2, len(self.roles), len(members.repertoire.behaviors)))
        self.alone: dict[object, tuple[int, Array, object]] = {}
        self.takes_turns = takes_turns
        self._foresight = Foresight(self.subjects, 1 + self.roles[-1].decision)
        self._options, self._offers = (
            members.repertoire.options.copy(),
            NO_OFFERS,
        )  # the usual, and this round's
        self.playing = False
        # Observation has its own stream, so that a weight of 0 changes no other draw.
        self.attention = self.subjects.seeds.generator("observation")
        self.observations: list[Observation] = []
        self._turns: list[Cohort] = []
        self._unanswered: Cohort | None = None  # who behaved before a rule that failed
        self._at_once: Cohort | None = None  # who behaved in one call
        self._progress = np.zeros(3, np.int64)
        self._line_up()

    def catch_up(self) -> None:
        """Take in arrivals and departures. Newcomers without a cell get one."""
        if self.members.is_stale:
            born = np.arange(self.members.admitted, len(self.subjects.everyone_ever))
            known = np.concatenate([self.members.numbers, born])
            newcomers, self._turns = self.members.catch_up(), []
            self._unanswered = self._at_once = None
            for number in known[self.members.indices(known) == ABSENT].tolist():
                self.subjects.let_go(number)
            self._line_up()
            self.neighborhood.settle_in(newcomers)

    def take_turn(
        self, nth: int, indices: Array, stimuli: Array | None, offered: Array | None = None
    ) -> None:
        """Have these members make their nth decision, under these stimuli or else the ones that they have.

        `offered` has a row for each, which marks the behaviors that it can choose from.
        """
        if not self.playing:
            raise RuleError("organisms can emit only in a round.")
        subjects, decisions, whole = self.subjects, self.decisions[nth], indices is self.everyone
        if self._turns and np.count_nonzero(decisions.acts[DID][indices]):
            done = decisions.acts[DID][indices]
            raise RuleError(
                f"agent {self.members.agents[indices[done.argmax()]].unique_id} has had its turn. "
                "For a second decision in a round, declare a Role that is played_by the first."
            )
        numbers = decisions.numbers if whole else decisions.numbers[indices]
        if nth:
            own_stimuli = subjects.arrays.now["next_stimulus"][numbers]
        if stimuli is not None:
            subjects.arrays.now["next_stimulus"][numbers] = stimuli
        if offered is not None:
            decisions.acts[OFFER, indices] = self._tables_for(
                offered, self.roles[decisions.roles[indices[0]]]
            )
        if self._offers.size:
            subjects.arrays.now["offer"][numbers] = decisions.acts[OFFER, indices]
        if not self.members.is_stale:
            acting = subjects.everyone if whole else subjects.cohorts.of(numbers)
        else:  # whoever has just been removed takes no turn
            alive = np.array([number in subjects.present for number in numbers.tolist()], bool)
            indices, acting = indices[alive], subjects.cohorts.of(numbers[alive])
        if self.takes_turns and self._foresight.is_needed:
            self._foresight.begin_turn(nth, acting.numbers, self._offers)
        if (
            acting is not self._unanswered
            or stimuli is not None
            or len(self.decisions) > 1
            or self._offers.size
        ):
            acting.emit(self._offers)
        self._restore_options()
        entry(note)(subjects.arrays.now, decisions, indices, stimuli is not None)
        self._turns.append(acting)
        self.this_turn.clear()
        if nth:
            subjects.arrays.now["next_stimulus"][numbers] = own_stimuli
        self.contingencies.check_answers()

    def all_take_turn(self) -> None:
        """The one turn of a simultaneous round. Where all are compiled, it takes one call, and so does its end."""
        everyone = self.subjects.everyone
        if (
            everyone.in_python
            or self._unanswered
            or self._turns
            or not everyone.kinds
            or self.members.is_stale
            or self.takes_turns
        ):
            return self.take_turn(0, self.everyone, None)
        entry(all_behave, *everyone.kinds)(everyone.by_kind, self.subjects.arrays, self.decisions[0])
        self._turns, self._at_once = [everyone], everyone
        self.this_turn.clear()
        return None

    def play(self, round_: Callable[["Group"], Any], group: "Group", tick: int, stop: int) -> None:
        """Run one round. If it fails, nothing is counted or learned."""
        subjects, first, further = self.subjects, self.decisions[0], self.decisions[1:]
        self._turns, self.observations, self.playing, self._at_once = [], [], True, None
        for decisions in self.decisions:
            decisions.acts.fill(0)
        self.contingencies.this_tick.clear()
        self.alone.clear()
        self._offers = NO_OFFERS
        try:
            self._write_down(round_(group))
            for nth, indices, _ in self.alone.values():
                self.decisions[nth].acts[:, indices] = 0
            if self.contingencies.running:
                self.contingencies.run_unasked(tick)
            log = self.records.log_for(self._logged, tick, stop)
            everyone = self._at_once
            if everyone and not (further or self.observations or self.alone or self.members.is_stale):
                self._progress[DONE], self._progress[WAITING] = tick - 1, True
                return self._end(entry(all_learn, *everyone.kinds), everyone.by_kind, log=log)
            for decisions in further:
                self._check(entry(first_fault)(decisions), decisions)
            self._check(entry(settle)(subjects.arrays, first, 0, tick, log), first)
        except BaseException:
            self._unanswered = self._turns[0] if self._turns and self.clock.tick < tick else None
            raise
        finally:
            self.playing = False
        self.clock.tick, self._unanswered = tick, None
        self.this_turn.clear()
        return self._learn(tick, log)

    def rule_for_each(
        self, rule_for: Callable[[Organism, "Group"], Any], part: "Group", group: "Group"
    ) -> Outcome:
        """The outcome for a part of the group, from a rule for one agent at a time."""
        outcomes = []
        try:
            for agent in part:
                self.contingencies.caller = agent
                outcomes.append(rule_for(agent, group))
        finally:
            self.contingencies.caller = None
        return gather(outcomes, part)

    def can_run_compiled(self) -> bool:
        """Whether ticks need no Python, if the rule needs none."""
        everyone = self.subjects.everyone
        return bool(everyone.kinds) and not (
            everyone.in_python or self._unanswered or self.contingencies.running
        )

    def run_compiled(self, state: Any, stop: int) -> None:
        """Run rounds through tick `stop` without leaving compiled code, under the rule that has this state."""
        everyone, tick = self.subjects.everyone, self.clock.tick
        self._progress[:] = tick, stop, False
        log = self.records.log_for(self._logged, tick + 1, stop)
        self._end(entry(live, state.__class__, *everyone.kinds), everyone.by_kind, state, log=log)

    def judge(self, state: Any) -> Array:
        """Apply a compiled rule to the behavior of this round. Return the fields of its outcome."""
        decisions = self.decisions[0]._replace(
            acts=self.decisions[0].acts.copy(), values=np.zeros_like(self.decisions[0].values)
        )
        entry(judge_once, state.__class__)(state, decisions, self.clock.tick + 1)
        return decisions.values

    def _tables_for(self, offered: Array, role: NumberedRole) -> Array:
        """Add this round's tables of options for these rows of marks, and return the table of each."""
        rows, which = np.unique(offered, axis=0, return_inverse=True)
        if not (role.may_idle or rows.any(axis=1).all()):
            raise RuleError("an organism is offered nothing. Leave it out of the turn with who=.")
        tables = np.repeat(self._options[None], len(rows), axis=0)
        tables[:, role.first_stimulus : role.first_stimulus + len(role.stimuli), 1 : rows.shape[1] + 1] = (
            rows[:, None]
        )
        self._offers = np.concatenate([self._offers if self._offers.size else self._options[None], tables])
        return len(self._offers) - len(rows) + which.ravel()

    def _restore_options(self) -> None:
        if self._offers.size:
            self.subjects.arrays.options[:] = self._options

    def _line_up(self) -> None:
        members, size = self.members, len(self.members.numbers)
        self.this_turn.clear()
        self.everyone = np.arange(size, dtype=np.int64)
        self.decisions = [
            Decisions(
                members.numbers,
                np.full(size, role.number, np.int64) if role.decision else members.roles,
                members.column(("acts", role.decision), 0, np.int64, (len(ACTS),)),
                np.zeros((len(FIELDS), size)),
                members.repertoire.codes,
                self.tally,
            )
            for role in self.roles
            if role.decision or not role.number
        ]
        self._logged = np.tile(members.numbers, len(self.decisions))

    def _write_down(self, outcome: Any) -> None:
        if outcome is None:
            raise RuleError("it returned nothing. Return each organism's reinforcement, or an Outcome.")
        if isinstance(outcome, dict) and self.roles[0].name:
            roles = self.members.repertoire.roles
            for name, values in outcome.items():
                if name not in roles:
                    raise RuleError(f"there is no role {name!r}. The roles are: {', '.join(roles)}.")
                write_down(
                    values,
                    self.decisions[roles[name].decision],
                    self.members.span_of(roles[name]),
                    roles[name],
                )
        elif len(self.decisions) > 1:
            raise RuleError(
                "organisms decide in several roles. Return {role: payoffs}, for each decision its own."
            )
        else:
            write_down(
                outcome,
                self.decisions[0],
                self.members.span_of(None),
                self.roles[0] if len(self.roles) == 1 else None,
            )

    def _check(self, fault: int, decisions: Decisions) -> None:
        if fault != NO_FAULT:
            raise complaint(fault, decisions, self.members.agents, self.roles)

    def _end(self, call: Callable[..., int], *arguments: Any, log: Log) -> None:
        """Call compiled code that ends rounds, and follow its progress also if it fails."""
        subjects, decisions, progress = self.subjects, self.decisions[0], self._progress
        try:
            self._check(call(*arguments, subjects.arrays, decisions, progress, log), decisions)
        finally:
            self.clock.tick, _, waiting = progress.tolist()
            self._unanswered = subjects.everyone if waiting else None
            self.this_turn.clear()

    def _learn(self, tick: int, log: Log) -> None:
        subjects, foresees = self.subjects, self.takes_turns and self._foresight.is_needed
        only_turn = len(self._turns) == len(self.decisions) == 1 and not (self.alone or foresees)
        for nth, decisions in enumerate(self.decisions):
            (acted,) = decisions.acts[DID].nonzero()
            numbers, now = decisions.numbers[acted], subjects.arrays.now
            # An organism stays under the stimulus of its own role.
            own = {field: now[field][numbers] for field in ("next_stimulus", "behavior") if nth}
            if nth:
                now["next_stimulus"][numbers] = decisions.acts[UNDER][acted]
                entry(settle)(subjects.arrays, decisions, nth, tick, log)
            at_once = self._foresight.hold(nth, numbers) if foresees else numbers
            if self.takes_turns:
                entry(end_trials)(now, decisions, nth)
            learners = self._turns[0] if only_turn else subjects.cohorts.of(at_once)
            learners.learn(len(self.decisions) > 1, self._offers)
            self._restore_options()
            for observation in self.observations:
                if observation.nth == nth:
                    did, under = decisions.acts[DID], decisions.acts[UNDER]
                    learn_by_watching(observation, did >= ACTED, np.where(did, under, -1), self.members)
            for field, values in own.items():
                subjects.arrays.now[field][numbers] = values
        if foresees:
            self._foresight.end_round(self._offers)
            self._restore_options()


def gather(outcomes: Sequence[Any], group: "Group") -> Outcome:
    """One outcome for a group from one for each of its organisms."""
    columns: list[Any] = [[0] * len(outcomes), None, None, None, None]
    for k, outcome in enumerate(outcomes):
        for field, value in enumerate(outcome if isinstance(outcome, Outcome) else (outcome,)):
            if value is not None:
                if columns[field] is None:
                    columns[field] = _unchanged(field, group)
                columns[field][k] = value
    return Outcome(*columns)


def _unchanged(field: int, group: "Group") -> list[int]:
    """What a field of an Outcome is for those organisms whose own Outcome leaves it out."""
    if field == STIMULUS:
        return group.stimulus.tolist()
    if field == BEHAVIOR:
        return group.behavior.tolist()
    return [0] * len(group)


def write_down(outcome: Any, decisions: Decisions, span: slice, role: NumberedRole | None) -> None:
    """Put what a rule returned for a role in its place. With no `role`, it is for several roles at once."""
    given, size = 0, span.stop - span.start
    if not isinstance(outcome, Outcome) and outcome is not None:
        decisions.values[REINFORCEMENT, span] = one_each(outcome, size, "reinforcement")
        decisions.acts[GIVEN, span] = 1 << REINFORCEMENT
        return
    for field, values in enumerate(outcome or ()):
        if values is None:
            continue
        if field in (STIMULUS, BEHAVIOR):
            if role is None:
                raise RuleError("each role has its own stimuli and behaviors. Return {role: Outcome(...)}.")
            if field == STIMULUS and role.decision:
                raise RuleError(f"{role.name} sees a stimulus only when you pass one to its emit.")
            values = (role.stimuli if field == STIMULUS else role.behaviors).numbers(values)
        decisions.values[field, span] = one_each(values, size, Outcome._fields[field])
        given |= 1 << field
    decisions.acts[GIVEN, span] = given


def complaint(
    fault: int, decisions: Decisions, agents: Sequence[Organism], roles: Sequence[NumberedRole]
) -> RuleError:
    """The error for the impossible value at this flat index."""
    field, k = divmod(fault, len(agents))
    role, value = roles[decisions.roles[k]], decisions.values[field, k]
    found = f"{Outcome._fields[field]} is {value:g} for agent {agents[k].unique_id}"
    if role.name:
        found += f" as {role.name}"
    if field <= PUNISHMENT and not decisions.acts[DID, k]:
        return RuleError(
            f"{found}, who had no turn. A payoff needs a decision to be credited to, so call emit for it or give it 0."
        )
    expected = {
        PUNISHMENT: f"from 0 to {LARGEST:g}.",
        STIMULUS: role.stimuli.expected,
        BEHAVIOR: role.behaviors.expected,
        TERMINAL: "True or False.",
    }
    return RuleError(f"{found}. It must be {expected.get(field, f'from {-LARGEST:g} to {LARGEST:g}.')}")
