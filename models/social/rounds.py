"""One tick of a social model: members take their turns, the rule says what each gets, and all learn.

`Rounds.play` runs it. What each member did and got is kept in `Decisions`, and the kernel `settle` adds it to the
subjects' fresh counts, from where the records take it.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...agents.organism import Organism
from ...engine.cohort import NO_OFFERS
from ...engine.compile.kernels import Array, entry
from ..records import Records
from .contingency import Contingencies
from .decisions import (
    ACTED,
    ACTS,
    BEHAVIOR,
    DID,
    FIELDS,
    GIVEN,
    LARGEST,
    NO_FAULT,
    OFFER,
    PUNISHMENT,
    RECENT,
    REINFORCEMENT,
    STIMULUS,
    TERMINAL,
    UNDER,
    Decisions,
    first_fault,
    judge_once,
    live,
)
from .foresight import Foresight
from .members import ABSENT, Members
from .neighborhood import Neighborhood
from .observation import Observation, learn_by_watching
from .roles import NumberedRole, RuleError, one_each
from .turns import (
    ACTING,
    BEGIN,
    CUE,
    EMIT,
    EMITTED,
    END_TRIALS,
    LEARN,
    LEARNING,
    NOTE,
    RETURN,
    SETTLE,
    SETTLED,
    SOME,
    WHEN,
    WHOLE_TURN,
    Slate,
    Turns,
)

if TYPE_CHECKING:
    from .group import Group
    from .model import SocialModel

ONLY_REINFORCEMENT = 1 << REINFORCEMENT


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


class Part:
    """The members of one role, or all members, and their places in the arrays of a round."""

    def __init__(self, decisions: Decisions, slate: Slate, span: slice, role: NumberedRole) -> None:
        self.decisions, self.slate, self.span, self.role = decisions, slate, span, role
        self.nth, self.behaviors, self.stimuli = role.decision, role.behaviors, role.stimuli
        self.first, self.last, self.size = span.start, span.stop, span.stop - span.start
        self.did, self.given = decisions.acts[DID, span], decisions.acts[GIVEN, span]
        self.paid, self.shown = decisions.values[REINFORCEMENT, span], slate.shown[span]
        self.acting, self.emitted = slate.marks[ACTING, span], slate.notes[EMITTED, span]
        self._single: dict[int, Part] = {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Part, (self.decisions, self.slate, self.span, self.role)  # a copy of a view would be no view

    def only(self, k: int) -> "Part":
        """The part that has just the kth of these members."""
        if k not in self._single:
            span = slice(self.first + k, self.first + k + 1)
            self._single[k] = Part(self.decisions, self.slate, span, self.role)
        return self._single[k]

    def write_down(self, outcome: Any) -> None:
        """Put what a rule returned for these members in its place."""
        if outcome is not None and not isinstance(outcome, Outcome):
            self.paid[...] = one_each(outcome, self.size, "reinforcement")
            self.given.fill(ONLY_REINFORCEMENT)
        else:
            write_down(outcome or Outcome(), self.decisions, self.span, self.role)


class Rounds:
    """Runs the rounds of a model. A simultaneous rule is a round with one turn, in which everyone acts.

    Attributes
    ----------
    decisions
        First those of each member in its own role, and then those of each role that another's members play.
    parts
        One for each role, and last one for everyone.
    this_turn
        What has been worked out for the whole group since anyone last acted.
    playing
        Whether the user's code is at work on a round. Until it ends, the members stay the same.
    alone
        Who sits this round out. Each entry has the decision, the members' indices, and the pairing that left them so.
    """

    decisions: list[Decisions]
    parts: list[Part]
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
        self.takes_turns, self._learning = takes_turns, END_TRIALS | LEARN if takes_turns else LEARN
        self.turns = Turns(members)
        self._foresight, self._options = Foresight(self.turns), members.repertoire.options.copy()
        self.playing = False
        # Observation has its own stream, so that a weight of 0 changes no other draw.
        self.attention = self.subjects.seeds.generator("observation")
        self.observations: list[Observation] = []
        self._together = False  # whether the last turn was given to everyone
        self._unanswered: Array | None = None  # the members who behaved before a rule that failed
        self._progress = np.zeros(3, np.int64)
        self._line_up()

    def catch_up(self) -> None:
        """Take in arrivals and departures. Newcomers without a cell get one."""
        if self.members.is_stale:
            born = np.arange(self.members.admitted, len(self.subjects.everyone_ever))
            known = np.concatenate([self.members.numbers, born])
            newcomers, self._unanswered = self.members.catch_up(), None
            for number in known[self.members.indices(known) == ABSENT].tolist():
                self.subjects.let_go(number)
            self._line_up()
            self.neighborhood.settle_in(newcomers)

    def take_turn(self, part: Part, stimulus: Any, who: Array | None, offered: Array | None) -> Array:
        """Have these members decide, or those of them who are marked, under a stimulus or else the ones they have.

        `offered` has a row for each, which marks the behaviors that it can choose from. The result is `part.emitted`.
        """
        turns, steps = self.turns, WHOLE_TURN
        if stimulus is not None or part.nth:
            stimulus = one_each(0 if stimulus is None else stimulus, part.size, "stimulus", part.stimuli)
            if not stimulus.ndim:
                part.stimuli.check(stimulus.item())
            part.shown[...] = stimulus
            steps |= CUE
        if not self.playing:
            raise RuleError("organisms can emit only in a round.")
        if who is not None:
            part.acting[...] = who
            steps |= SOME
        turn = turns.current(part.nth)
        if turns.in_steps or offered is not None or self._unanswered is not None:
            fault = self._take_turn_in_steps(part, steps, offered)
        else:
            fault = turns.take_turn(turn, steps, part.first, part.last)
        if fault != NO_FAULT:
            if stimulus is not None and stimulus.ndim:
                part.stimuli.check(stimulus.item(fault - part.first))
            raise RuleError(
                f"agent {self.members.agents[fault].unique_id} has had its turn. "
                "For a second decision in a round, declare a Role that is played_by the first."
            )
        if self.this_turn:
            self.this_turn.clear()
        if self.contingencies.this_tick:
            self.contingencies.check_answers()
        return part.emitted

    def all_take_turn(self) -> None:
        """The one turn of a simultaneous round."""
        self.take_turn(self.parts[-1], None, None, None)

    def play(self, round_: Callable[["Group"], Any], group: "Group", tick: int, stop: int) -> None:
        """Run one round. If it fails, nothing is counted or learned."""
        turns, contingencies = self.turns, self.contingencies
        for acts in self._acts:
            acts.fill(0)
        if contingencies.this_tick or self.alone or self.observations or turns.offers is not NO_OFFERS:
            contingencies.this_tick.clear()
            self.alone, self.observations = {}, []
            turns.use(NO_OFFERS, turns.log)
        self.playing = True
        try:
            self._write_down(round_(group))
            if self.alone:
                for nth, indices, _ in self.alone.values():
                    self.decisions[nth].acts[:, indices] = 0
            if contingencies.running:
                contingencies.run_unasked(tick)
            if self.records.events:
                turns.use(turns.offers, self.records.log_for(self._logged, tick, stop))
            if self._further:
                for decisions in self._further:
                    self._check(entry(first_fault)(decisions), decisions)
            foresees = self.takes_turns and (turns.lessons_wait or self.subjects.foresighted is not None)
            turn, steps = turns.current(0), SETTLE if foresees else SETTLE | self._learning
            fault = turns.end_round(turn, steps, 0, turns.size, tick)
            if fault != NO_FAULT:
                self._check(fault, turn.decisions)
        except BaseException:
            self._note_failure(tick)
            raise
        finally:
            self.playing = False
            self.this_turn.clear()
        self.clock.tick, self._unanswered = tick, None
        if foresees or turns.in_steps or self._further or self.observations:
            self._finish_round(tick, foresees)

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

    def percent(self, span: int, behavior: str, role: str | None) -> float:
        """A behavior's percent of the OVERALL or RECENT decisions in the roles that have it."""
        repertoire = self.members.repertoire
        first, *others = repertoire.roles_with(behavior, role)
        counts = self.tally[span, first]
        for number in others:
            counts = counts + self.tally[span, number]
        total = np.add.reduce(counts).item()
        if not total or not (span == RECENT or self.subjects.counting):
            return np.nan
        return 100 * counts.item(repertoire.behaviors[behavior] + 1) / total

    def can_run_compiled(self) -> bool:
        """Whether ticks need no Python, if the rule needs none."""
        everyone = self.subjects.everyone
        return bool(everyone.kinds) and not (
            everyone.in_python or self._unanswered is not None or self.contingencies.running
        )

    def run_compiled(self, state: Any, stop: int) -> None:
        """Run rounds through tick `stop` without leaving compiled code, under the rule that has this state."""
        everyone, tick, decisions = self.subjects.everyone, self.clock.tick, self.decisions[0]
        self._progress[:] = tick, stop, False
        log = self.records.log_for(self._logged, tick + 1, stop)
        run = entry(live, state.__class__, *everyone.kinds)
        try:
            fault = run(everyone.by_kind, state, self.subjects.arrays, decisions, self._progress, log)
            self._check(fault, decisions)
        finally:
            self.clock.tick, _, waiting = self._progress.tolist()
            self._unanswered = self.everyone if waiting else None
            self.this_turn.clear()

    def judge(self, state: Any) -> Array:
        """Apply a compiled rule to the behavior of this round. Return the fields of its outcome."""
        decisions = self.decisions[0]._replace(
            acts=self.decisions[0].acts.copy(), values=np.zeros_like(self.decisions[0].values)
        )
        entry(judge_once, state.__class__)(state, decisions, self.clock.tick + 1)
        return decisions.values

    def _take_turn_in_steps(self, part: Part, steps: int, offered: Array | None) -> int:
        """Begin a turn, do what Python must do once the stimuli are shown, and take the remaining steps."""
        turns, nth, first, last = self.turns, part.nth, part.first, part.last
        if self.members.is_stale:  # whoever has just been removed takes no turn
            numbers, present = self.members.numbers[part.span].tolist(), self.subjects.present
            alive = np.array([number in present for number in numbers], bool)
            part.acting[...] = alive & part.acting if steps & SOME else alive
            steps |= SOME
        if offered is not None:
            self._offer(part, offered, part.acting if steps & SOME else slice(None))
        turn, self._together = turns.current(nth), part is self.parts[-1] and not steps & SOME
        fault = turns.take_turn(turn, steps & ~(EMIT | NOTE), first, last)
        if fault != NO_FAULT:
            return fault
        if turns.lessons_wait:
            self._foresight.begin_turn(nth, first, last, self._together)
        if (
            self._unanswered is not None
            and not (steps & CUE or self._further or turns.offers.size)
            and np.array_equal(self._unanswered, first + np.flatnonzero(part.acting))
        ):
            steps &= ~EMIT  # their behavior still waits for its consequence
        elif turns.in_python:
            turns.cohort(nth, ACTING, first, last, self._together).emit_in_python(turns.offers)
        turn = turns.current(nth)
        turns.take_turn(turn, steps & ~BEGIN, first, last)
        self._restore_options()
        return NO_FAULT

    def _note_failure(self, tick: int) -> None:
        """Let those who had the first turn keep their behavior, unless it was the learning that failed."""
        when, self._unanswered = self.turns.slates[0].notes[WHEN], None
        acted = self.decisions[0].acts[DID] > 0
        if self.turns.progress[SETTLED] == tick:
            self.clock.tick = tick
        elif acted.any():
            self._unanswered = np.flatnonzero(when == when[acted].min())

    def _finish_round(self, tick: int, foresees: bool) -> None:
        """All that is left once the first decision is settled."""
        turns = self.turns
        by_number = self._together and not (self._further or self.alone or foresees)
        for nth, decisions in enumerate(self.decisions):
            if nth:
                turn = turns.current(nth)
                turns.end_round(turn, SETTLE if foresees else SETTLE | self._learning, 0, turns.size, tick)
            if foresees:
                self._foresight.hold(nth)
                turn = turns.current(nth)
                turns.end_round(turn, self._learning, 0, turns.size, tick)
            if turns.in_python:
                learners = turns.cohort(nth, LEARNING, 0, turns.size, by_number)
                learners.learn_in_python(bool(self._further), turns.offers)
            self._restore_options()
            for observation in self.observations:
                if observation.nth == nth:
                    did, under = decisions.acts[DID], decisions.acts[UNDER]
                    learn_by_watching(observation, did >= ACTED, np.where(did, under, -1), turns)
            if nth:
                turn = turns.current(nth)
                turns.end_round(turn, RETURN, 0, turns.size, tick)
        if foresees:
            self._foresight.end_round()
            self._restore_options()

    def _offer(self, part: Part, offered: Array, who: Array | slice) -> None:
        """Add this round's tables of options for these rows of marks, and give each who acts its own."""
        turns, role, (rows, which) = (
            self.turns,
            part.role,
            np.unique(offered[who], axis=0, return_inverse=True),
        )
        if not len(rows):
            return
        if not (role.may_idle or rows.any(axis=1).all()):
            raise RuleError("an organism is offered nothing. Leave it out of the turn with who=.")
        tables = np.repeat(self._options[None], len(rows), axis=0)
        tables[:, role.first_stimulus : role.first_stimulus + len(role.stimuli), 1 : rows.shape[1] + 1] = (
            rows[:, None]
        )
        offers = np.concatenate([turns.offers if turns.offers.size else self._options[None], tables])
        part.decisions.acts[OFFER, part.span][who] = len(offers) - len(rows) + which.ravel()
        turns.use(offers, turns.log)

    def _restore_options(self) -> None:
        if self.turns.offers.size:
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
        self._acts, self._further = [decisions.acts for decisions in self.decisions], self.decisions[1:]
        self.turns.line_up(self.decisions)
        spans = [*((role, members.span_of(role)) for role in self.roles), (self.roles[0], slice(0, size))]
        self.parts = [
            Part(self.decisions[role.decision], self.turns.slates[role.decision], span, role)
            for role, span in spans
        ]
        self._named_parts = {part.role.name: part for part in self.parts[:-1] if part.role.name}

    def _write_down(self, outcome: Any) -> None:
        if outcome is None:
            raise RuleError("it returned nothing. Return each organism's reinforcement, or an Outcome.")
        parts = self._named_parts
        if parts and isinstance(outcome, dict):
            for name, values in outcome.items():
                if name not in parts:
                    raise RuleError(f"there is no role {name!r}. The roles are: {', '.join(parts)}.")
                parts[name].write_down(values)
        elif self._further:
            raise RuleError(
                "organisms decide in several roles. Return {role: payoffs}, for each decision its own."
            )
        elif len(self.roles) > 1 and isinstance(outcome, Outcome):
            write_down(outcome, self.decisions[0], self.parts[-1].span, None)
        else:
            self.parts[-1].write_down(outcome)

    def _check(self, fault: int, decisions: Decisions) -> None:
        if fault != NO_FAULT:
            raise complaint(fault, decisions, self.members.agents, self.roles)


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


def write_down(outcome: Outcome, decisions: Decisions, span: slice, role: NumberedRole | None) -> None:
    """Put what a rule returned for a role in its place. With no `role`, it is for several roles at once."""
    given, size = 0, span.stop - span.start
    for field, values in enumerate(outcome):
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
