"""A cohort: organisms that emit and learn together, whether they are compiled or run in Python.

A `by_kind` is a tuple of `OfKind`s, one for each compiled kind that takes part. When not all organisms have the
same options, `offers` has several tables of them, and each subject's `offer` says which is its own. A loop that
passes None for them is compiled without the test.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from .arrays import record
from .compile.kernels import SETTINGS, Array, Record, entry, kernel
from .compile.scalars import rarely
from .contract import Consequence, State, Subject, add_chances, emit, learn, weigh
from .state import SubjectArrays

if TYPE_CHECKING:
    from .subjects import Subjects

NO_OFFERS = np.zeros((0, 0, 0), np.bool_)  # all have the same options
TRIAL = record(
    stimulus=np.int64,
    behavior=np.int64,
    magnitude=np.float64,
    punishment=np.float64,
    next_stimulus=np.int64,
    terminal=np.bool_,
    new_link=np.bool_,
)


class OfKind(NamedTuple):
    state: State
    numbers: Array


ByKind = tuple[OfKind, ...]
_Trial = namedtuple("_Trial", TRIAL.names)  # type: ignore[misc, arg-type]


class Cohort:
    """Some of the subjects, who take their ticks together. Stimuli, behaviors and consequences are in `arrays.now`.

    Attributes
    ----------
    numbers
        The members.
    of_kind, kinds
        The numbers of the compiled members by their kind's state, and the types of those states.
    in_python
        The members that run in Python.
    """

    def __init__(self, subjects: "Subjects", numbers: Array) -> None:
        self.subjects, self.numbers = subjects, numbers
        parts = subjects.by_kind_state(numbers)
        self.of_kind = {kind_state: part for kind_state, part in parts.items() if kind_state is not None}
        self.kinds: tuple[type, ...] = tuple(type(kind_state.arrays) for kind_state in self.of_kind)
        self._python_numbers = parts.get(None, numbers[:0])
        self.in_python: list[Subject] = [subjects.everyone_ever[k] for k in self._python_numbers.tolist()]
        self._with_phenotypes = [member for member in self.in_python if hasattr(type(member), "emitted")]

    @cached_property
    def by_kind(self) -> ByKind:
        """The compiled members, as kernels take them. It holds until someone joins or the schedule changes."""
        return tuple(OfKind(kind_state.arrays, numbers) for kind_state, numbers in self.of_kind.items())

    @cached_property
    def kinds_apart(self) -> list["Cohort"]:
        """A cohort for each compiled kind."""
        parts = self.of_kind.values()
        return [Cohort(self.subjects, numbers) for numbers in parts] if len(parts) > 1 else [self]

    def emit(self, offers: Array = NO_OFFERS) -> None:
        """Have every member behave under its next stimulus.

        Each member's own table of `offers` is written over the subjects' in its turn.
        """
        # Python agents go first, so that they see nobody's new behavior, and a fault in one costs no other a draw.
        if self.in_python:
            self.emit_in_python(offers)
        self._each_kind(emit_kind, offers)

    def learn(self, recall: bool = False, offers: Array = NO_OFFERS) -> None:
        """Have every member learn from its consequence.

        With `recall`, the stimulus in the arrays may not be the one under which the member last behaved.
        """
        self._each_kind(learn_kind, offers)
        if self.in_python:
            self.learn_in_python(recall, offers)

    def weigh(self, trials: Array, chances: Array) -> None:
        """Have every member live through someone else's trials, each a TRIAL, and say what it would have done.

        A member's chance of each behavior, before it learns from trial t, is added to `chances[t, behavior + 1]`.
        """
        subjects, in_python = self.subjects, self._python_numbers.tolist()
        options = subjects.arrays.options
        for kind_state, numbers in self.of_kind.items():
            state = kind_state.arrays
            for number in numbers.tolist():
                row = subjects.arrays.now["row"].item(number)
                kind = type(subjects.everyone_ever[number])
                stated = states_chances(kind)
                always_emit = not (kind_state.emit_only_draws or "_replays_without_emit" in vars(kind))
                if stated and not kind_state.can_weigh(row):
                    in_python.append(number)
                else:
                    entry(weigh_trials, state.__class__)(
                        state, row, options, trials, chances, stated, always_emit
                    )
        listed = list(map(_Trial._make, trials.tolist())) if in_python else []
        for number in in_python:
            stated = states_chances(type(subjects.everyone_ever[number]))
            weigh_trials(InPython(subjects), number, options, listed, chances, stated, True)  # type: ignore[arg-type]

    def _each_kind(self, action: Callable[..., None], offers: Array) -> None:
        arrays = self.subjects.arrays
        for kind_state, numbers in self.of_kind.items():
            state = kind_state.arrays  # an arrival during the tick can have moved them
            entry(action, state.__class__)(
                state, numbers, 0, len(numbers), arrays.now, arrays.options, offers
            )

    def emit_in_python(self, offers: Array) -> None:
        """The part of `emit` for the members that run in Python."""
        subjects, numbers, restricted = self.subjects, self._python_numbers, offers.size > 0
        for member in self.in_python:  # its own emit may never call the compiled one
            member.meet_stimulus(member.stimulus)
        now = subjects.arrays.now
        stimuli = now["stimulus"][numbers] = now["next_stimulus"][numbers]
        behaviors = []
        for member, stimulus in zip(self.in_python, stimuli.tolist(), strict=True):
            if restricted:
                show_offers(
                    subjects.arrays.options, offers, now["offer"].item(member.subject_index), stimulus
                )
            behaviors.append(subjects.checked_behavior(member, member.emit(stimulus), stimulus))
        now = subjects.arrays.now  # the calls may have added subjects
        now["behavior"][numbers] = behaviors
        for member in self._with_phenotypes:
            now["phenotype"][member.subject_index] = member.emitted  # type: ignore[attr-defined]

    def learn_in_python(self, recall: bool, offers: Array) -> None:
        """The same part of `learn`."""
        (now, options, *_), restricted = self.subjects.arrays, offers.size > 0
        if recall:
            for member in self.in_python:
                member.meet_stimulus(now["stimulus"].item(member.subject_index))
        fields = [now[name][self._python_numbers].tolist() for name in Consequence._fields]
        for member, consequence in zip(self.in_python, map(Consequence, *fields), strict=True):
            if restricted:
                offer = now["offer"].item(member.subject_index)
                show_offers(options, offers, offer, now["stimulus"].item(member.subject_index))
                show_offers(options, offers, offer, consequence.next_stimulus)
            member.learn(consequence)


class InPython:
    """Stands in for a kind's state, so that a kernel that is left uncompiled drives organisms by their methods.

    An organism's row is its number.
    """

    def __init__(self, subjects: "Subjects") -> None:
        self.subjects = subjects

    def emit(self, number: int, stimulus: int) -> int:
        subjects = self.subjects
        organism = subjects.everyone_ever[number]
        subjects.arrays.now["next_stimulus"][number] = stimulus
        organism.meet_stimulus(stimulus)
        return subjects.checked_behavior(organism, organism.emit(stimulus), stimulus)

    def learn(self, number: int, consequence: Consequence) -> None:
        subjects = self.subjects
        now = subjects.arrays.now
        now["behavior"][number], now["next_stimulus"][number] = (
            consequence.behavior,
            consequence.next_stimulus,
        )
        subjects.everyone_ever[number].learn(consequence)

    def add_chances(self, number: int, stimulus: int, chances: Array) -> None:
        subjects = self.subjects
        subjects.arrays.now["next_stimulus"][number] = stimulus
        shares = np.asarray(subjects.everyone_ever[number].probabilities(stimulus), float)
        chances += max(1 - shares.sum(), 0), *shares


def states_chances(kind: type) -> bool:
    """Whether the kind has a `probabilities` that speaks for its `emit`."""
    owner = next(base for base in kind.__mro__ if {"emit", "probabilities"} & vars(base).keys())
    return "probabilities" in vars(owner)


class Cohorts(dict[bytes, "Cohort"]):
    """Cohorts by their members. Making a small one takes longer than its turn, so the first ones are kept."""

    def __init__(self, subjects: "Subjects") -> None:
        self.subjects, self._room = subjects, 4 * len(subjects.present) + 1000

    def of(self, numbers: Array) -> "Cohort":
        """The cohort of these subjects."""
        key = numbers.tobytes()
        cohort = self.get(key)
        if cohort is None:
            cohort = Cohort(self.subjects, numbers)
            if self._room > 0:
                self[key] = cohort
                self._room -= len(numbers)
        return cohort


@kernel
def emit_kind(
    state: State, numbers: Array, first: int, last: int, now: Array, options: Array, offers: Array | None
) -> None:
    """Have the subjects in `numbers[first:last]` behave, each under its next stimulus."""
    for k in range(first, min(last, numbers.size)):
        subject = now[numbers[k]]
        subject.stimulus = subject.next_stimulus
        own = options
        if offers is not None and rarely(offers.size > 0):
            own = offers[subject.offer]
            show_offers(options, offers, subject.offer, subject.stimulus)
        subject.behavior = emit(state, subject.row, own, subject.stimulus)
        note_phenotype(state.rows[subject.row], subject)


@kernel
def learn_kind(
    state: State, numbers: Array, first: int, last: int, now: Array, options: Array, offers: Array | None
) -> None:
    """Have the subjects in `numbers[first:last]` learn from their consequences."""
    for k in range(first, min(last, numbers.size)):
        s = now[numbers[k]]
        consequence = Consequence(
            s.behavior, s.magnitude, s.punishment, s.next_stimulus, s.terminal, s.new_link, s.observed
        )
        own = options
        if offers is not None and rarely(offers.size > 0):
            own = offers[s.offer]
            show_offers(options, offers, s.offer, s.stimulus)
            show_offers(options, offers, s.offer, s.next_stimulus)
        learn(state, s.row, own, s.stimulus, consequence)


def weigh_trials(
    state: State, i: int, options: Array, trials: Array, chances: Array, stated: bool, always_emit: bool
) -> None:
    """Take agent i through the trials, and add its chances before trial t to `chances[t, behavior + 1]`.

    Unless its chances are `stated`, its own response gets the whole chance.
    """
    for t in range(len(trials)):
        trial = trials[t]
        stimulus, following = trial.stimulus, trial.next_stimulus
        if stated:
            add_chances(state, i, options, stimulus, chances[t])
        # A consequence, or a change of stimulus, may act on the form of what was emitted.
        if always_emit or trial.magnitude or trial.punishment or following != stimulus:
            behavior = emit(state, i, options, stimulus)
            if not stated:
                chances[t, behavior + 1] += 1
        consequence = Consequence(
            trial.behavior,
            trial.magnitude,
            trial.punishment,
            following,
            trial.terminal,
            trial.new_link,
            False,
        )
        learn(state, i, options, stimulus, consequence)


def add_chances_by_weight(state: Any, i: int, options: Array, stimulus: int, chances: Array) -> None:
    """The contract's `add_chances`, for a kind that has `weigh`."""
    weigh(state, i, options, stimulus)
    total = 0.0
    for weight in state.weights:
        total += weight
    for k in range(state.weights.size):
        chances[k] += state.weights[k] / total


@kernel
def show_offers(options: Array, offers: Array, offer: int, stimulus: int) -> None:
    """Put one organism's options under a stimulus where its own methods look for them."""
    for k in range(options.shape[1]):
        options[stimulus, k] = offers[offer, stimulus, k]


def note_phenotype(row: Record, subject: Record) -> None:
    """Tell the environment the form of the behavior, if this kind keeps one in its row as `emitted`."""
    subject.phenotype = row.emitted


@overload(note_phenotype, jit_options={"forceinline": True, **SETTINGS}, strict=False)
def _note_phenotype(row: types.Record, subject: types.Record) -> Callable[[Record, Record], None]:
    return note_phenotype if "emitted" in row.fields else lambda row, subject: None


def _for_each_kind(
    action: Callable[..., None],
) -> Callable[[ByKind, SubjectArrays, Array | None, int, int], None]:
    """The action for `numbers[first:last]` of each kind. Kinds differ in type, so the loop is a recursion."""

    def each(by_kind: ByKind, arrays: SubjectArrays, offers: Array | None, first: int, last: int) -> None:
        raise NotImplementedError("only compiled code can call this")

    def none(by_kind: ByKind, arrays: SubjectArrays, offers: Array | None, first: int, last: int) -> None:
        pass

    def only(by_kind: ByKind, arrays: SubjectArrays, offers: Array | None, first: int, last: int) -> None:
        action(by_kind[0].state, by_kind[0].numbers, first, last, arrays.now, arrays.options, offers)

    def several(by_kind: ByKind, arrays: SubjectArrays, offers: Array | None, first: int, last: int) -> None:
        action(by_kind[0].state, by_kind[0].numbers, first, last, arrays.now, arrays.options, offers)
        each(by_kind[1:], arrays, offers, first, last)

    overload(each, jit_options={"forceinline": True, **SETTINGS}, strict=False)(
        lambda by_kind, *_: (none, only, several)[min(len(by_kind), 2)]
    )
    return each


def _if_of_kind(action: Callable[..., None]) -> Callable[..., None]:
    """The action for a single member, whose number is below 0 in the `numbers` of every kind but its own."""

    def act(
        state: State, numbers: Array, k: int, end: int, now: Array, options: Array, offers: Array
    ) -> None:
        if numbers[k] >= 0:
            action(state, numbers, k, end, now, options, offers)

    return kernel(act)


emit_all, emit_member = _for_each_kind(emit_kind), _for_each_kind(_if_of_kind(emit_kind))
learn_all, learn_member = _for_each_kind(learn_kind), _for_each_kind(_if_of_kind(learn_kind))


# The contract's operations as entries, for an organism whose own method is called from Python.


def emit_one(state: State, i: int, options: Array, stimulus: int) -> int:
    return emit(state, i, options, stimulus)


def learn_one(state: State, i: int, options: Array, stimulus: int, consequence: Consequence) -> None:
    learn(state, i, options, stimulus, consequence)


def weigh_one(state: State, i: int, options: Array, stimulus: int) -> None:
    weigh(state, i, options, stimulus)
