"""A turn is one compiled call, and so is the end of a round.

Each call takes some `steps`, as a rule all of them. Where Python has work in between, for organisms that are not
compiled or that look ahead, the same steps are asked for in several calls.
"""

from typing import NamedTuple

import numpy as np

from ...engine.cohort import NO_OFFERS, ByKind, Cohort, OfKind, emit_member, learn_member
from ...engine.compile.kernels import Array, entry, kernel
from ...engine.contract import OTHER
from ...engine.kind_state import KindState
from ...engine.state import NO_LOG, Log, SubjectArrays
from .decisions import DID, NO_FAULT, OFFER, UNDER, Decisions, end_trials, note, settle
from .members import ABSENT, Members
from .roles import FIRST_STIMULUS, STIMULI

# The steps of a turn. With SOME only those who are marked as ACTING take it, and with CUE they are shown stimuli.
SOME, CUE, BEGIN, EMIT, NOTE = (1 << k for k in range(5))
WHOLE_TURN = BEGIN | EMIT | NOTE
# The steps of a round's end. After a decision in a further role, RETURN puts the members back in their own.
SETTLE, END_TRIALS, LEARN, RETURN = (1 << k for k in range(4))
ACTING, LEARNING = MARKS = range(2)
# WHEN is TURNS at the member's last turn. The last two are kept while it decides in a further role.
EMITTED, WHEN, OWN_STIMULUS, OWN_BEHAVIOR = NOTES = range(4)
TURNS, SETTLED = range(2)  # a count that rises with each turn, and the last tick that was counted


class Slate(NamedTuple):
    """What Python and the kernels tell each other about one decision of each member."""

    marks: Array  # [ACTING or LEARNING, member]
    shown: Array  # [member]: the role's own stimulus, as yet unchecked
    notes: Array  # [EMITTED ... OWN_BEHAVIOR, member]
    progress: Array  # [TURNS or SETTLED], for all decisions together


class Turn(NamedTuple):
    """All that the kernels need for the nth decision."""

    by_kind: ByKind  # with a number for each member, which is ABSENT for one of another kind
    arrays: SubjectArrays
    decisions: Decisions
    slate: Slate
    nth: int
    offers: Array
    log: Log


def take_turn(turn: Turn, steps: int, first: int, last: int) -> int:
    """Have the members from `first` to `last` behave. Return the fault that `begin` finds, if any."""
    now, decisions, acting, notes = (
        turn.arrays.now,
        turn.decisions,
        turn.slate.marks[ACTING],
        turn.slate.notes,
    )
    if steps & BEGIN:
        fault = begin(turn, steps, first, last)
        if fault != NO_FAULT:
            return fault
    for k in range(first, last):
        if steps & EMIT and acting[k]:
            emit_member(turn.by_kind, turn.arrays, turn.offers, k, k + 1)
    turn.slate.progress[TURNS] += 1
    for k in range(first, last if steps & NOTE else first):
        notes[EMITTED, k] = OTHER
        if acting[k]:
            subject = now[decisions.numbers[k]]
            note(now, decisions, range(k, k + 1), steps & CUE > 0)
            notes[EMITTED, k], notes[WHEN, k] = subject.behavior, turn.slate.progress[TURNS]
            if turn.nth:
                subject.next_stimulus = notes[OWN_STIMULUS, k]
    return NO_FAULT


@kernel
def begin(turn: Turn, steps: int, first: int, last: int) -> int:
    """Show those who act their stimuli and offers, or change nothing and return one who cannot take this turn."""
    decisions, acting, shown = turn.decisions, turn.slate.marks[ACTING], turn.slate.shown
    for k in range(first, last):
        if not steps & SOME:
            acting[k] = True
        if acting[k]:
            stimuli = decisions.codes[decisions.roles[k], STIMULI]
            if decisions.acts[DID, k] or (
                steps & CUE and not (0 <= shown[k] < stimuli and shown[k] == int(shown[k]))
            ):
                return k
    for k in range(first, last):
        if acting[k]:
            subject = turn.arrays.now[decisions.numbers[k]]
            turn.slate.notes[OWN_STIMULUS, k] = subject.next_stimulus
            if steps & CUE:
                subject.next_stimulus = decisions.codes[decisions.roles[k], FIRST_STIMULUS] + int(shown[k])
            if turn.offers.size:
                subject.offer = decisions.acts[OFFER, k]
    return NO_FAULT


def end_round(turn: Turn, steps: int, first: int, last: int, tick: int) -> int:
    """Count a decision, and have those from `first` to `last` learn. Return the fault that `settle` finds, if any."""
    now, decisions, notes = turn.arrays.now, turn.decisions, turn.slate.notes
    learning = turn.slate.marks[LEARNING]
    if steps & SETTLE:
        for k in range(first, last):
            learning[k] = decisions.acts[DID, k] > 0
            if turn.nth and learning[k]:
                subject = now[decisions.numbers[k]]
                notes[OWN_STIMULUS, k], notes[OWN_BEHAVIOR, k] = subject.next_stimulus, subject.behavior
                subject.next_stimulus = decisions.acts[UNDER, k]
        fault = settle(turn.arrays, decisions, turn.nth, tick, turn.log)
        if fault != NO_FAULT:
            return fault
        turn.slate.progress[SETTLED] = tick
    if steps & END_TRIALS:
        end_trials(now, decisions, turn.nth)
    for k in range(first, last):
        if steps & LEARN and learning[k]:
            learn_member(turn.by_kind, turn.arrays, turn.offers, k, k + 1)
    for k in range(first, last if steps & RETURN else first):
        if decisions.acts[DID, k]:
            subject = now[decisions.numbers[k]]
            subject.next_stimulus, subject.behavior = notes[OWN_STIMULUS, k], notes[OWN_BEHAVIOR, k]
    return NO_FAULT


def exchange(now: Array, numbers: Array, lessons: Array, count: int) -> None:
    """Swap what the first of these subjects have just done and got with their lessons, each of which is a SUBJECT."""
    for k in range(count):
        a, b = now[numbers[k]], lessons[k]
        a.stimulus, b.stimulus = b.stimulus, a.stimulus
        a.offer, b.offer = b.offer, a.offer
        a.behavior, b.behavior = b.behavior, a.behavior
        a.magnitude, b.magnitude = b.magnitude, a.magnitude
        a.punishment, b.punishment = b.punishment, a.punishment
        a.next_stimulus, b.next_stimulus = b.next_stimulus, a.next_stimulus
        a.terminal, b.terminal = b.terminal, a.terminal
        a.new_link, b.new_link = b.new_link, a.new_link
        a.observed, b.observed = b.observed, a.observed


class Turns:
    """The members' arrays as the kernels take them, and the compiled calls for their kinds.

    Attributes
    ----------
    offers, log
        This round's tables of options, and where its events go.
    in_python, lessons_wait
        Whether any member runs in Python, and whether any has ever looked ahead.
    in_steps
        Whether Python has work within a turn.
    """

    def __init__(self, members: Members) -> None:
        self.members, self.subjects = members, members.subjects
        self.offers, self.log, self.lessons_wait = NO_OFFERS, NO_LOG, False
        self.progress = np.zeros(2, np.int64)
        self._states: list[tuple[KindState, object]] = []
        self.line_up([])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"take_turn": None, "end_round": None, "_version": None}

    def line_up(self, decisions: list[Decisions]) -> None:
        """Take the decisions of new members."""
        size = len(self.members.numbers)
        self.decisions, self.size = decisions, size
        self.slates = [
            Slate(
                np.zeros((len(MARKS), size), np.bool_),
                np.zeros(size),
                np.zeros((len(NOTES), size), np.int64),
                self.progress,
            )
            for _ in decisions
        ]
        self._version: int | None = None

    def use(self, offers: Array, log: Log) -> None:
        """Take these offers and this log."""
        if offers is not self.offers or log.events is not self.log.events:
            self.offers, self.log, self._version = offers, log, None

    def let_lessons_wait(self) -> None:
        """From now on, a turn can complete a lesson."""
        if not self.lessons_wait:
            self.lessons_wait, self._version = True, None

    def current(self, nth: int) -> Turn:
        """The arrays of the nth decision. Ask again after any code of the user's, since a birth can move them."""
        if self._version != self.subjects.version or self._arrays is not self.subjects.arrays:
            self._gather()
        for kind_state, arrays in self._states:
            if kind_state.arrays is not arrays:  # also a birth that is refused can move them
                self._gather()
        return self._turns[nth]

    def cohort(self, nth: int, mark: int, first: int, last: int, by_number: bool) -> Cohort:
        """Those from `first` to `last` who have this mark, in the order of the members or of their numbers."""
        numbers = self.members.numbers[first:last][self.slates[nth].marks[mark, first:last]]
        return self.subjects.cohorts.of(np.sort(numbers) if by_number else numbers)

    def teach(
        self, numbers: Array, lessons: Array, count: int, span: slice, offers: Array, by_number: bool = False
    ) -> None:
        """Have the first `count` of these subjects learn a lesson each. Their present tick stays as it is.

        Within the span, they must be the ones who are marked as LEARNING on the first slate.
        """
        turn, swap = self.current(0), entry(exchange)
        if offers is not turn.offers:
            turn = turn._replace(offers=offers)
        swap(self.subjects.arrays.now, numbers, lessons, count)
        try:
            self.end_round(turn, LEARN, span.start, span.stop, 0)
            if self.in_python:
                self.cohort(0, LEARNING, span.start, span.stop, by_number).learn_in_python(True, offers)
        finally:
            swap(self.subjects.arrays.now, numbers, lessons, count)

    def _gather(self) -> None:
        subjects, members = self.subjects, self.members
        found = subjects.by_kind_state(members.numbers)
        parts, self.in_python = {state: part for state, part in found.items() if state}, None in found
        self.in_steps = self.in_python or self.lessons_wait or members.is_stale or self.offers.size > 0
        # Kinds that have died out stay, so that nothing is compiled anew.
        self._states = [(kind_state, kind_state.arrays) for kind_state in dict(self._states) | parts]
        by_kind = []
        for kind_state, _ in self._states:
            numbers, own = members.numbers, parts.get(kind_state, members.numbers[:0])
            if len(own) < len(numbers):
                numbers = np.full(len(numbers), ABSENT)
                numbers[members.indices(own)] = own
            by_kind.append(OfKind(kind_state.arrays, numbers))
        kinds = [type(part.state) for part in by_kind]
        self.take_turn, self.end_round = entry(take_turn, *kinds), entry(end_round, *kinds)
        self._arrays, self._version = subjects.arrays, subjects.version
        self._turns = [
            Turn(tuple(by_kind), subjects.arrays, decisions, slate, nth, self.offers, self.log)
            for nth, (decisions, slate) in enumerate(zip(self.decisions, self.slates, strict=True))
        ]
