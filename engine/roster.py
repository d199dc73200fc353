"""A model's organisms: their seats, their compiled state, and the groups in which they run."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import grown
from .cast import Part, emit_part, learn_part
from .cohort import Cohort
from .compiling import Array, entry
from .contract import OTHER, Consequence
from .seeds import Seeds
from .stage import NEW_SUBJECT, Stage, empty_stage

PYTHON_COST = 200


def options_for(alternatives: int, stimuli: int = 1, other: bool = False) -> Array:
    """Options that offer every alternative under every stimulus.

    `other` says whether agents that choose among actions have other behavior as one of them.
    """
    options = np.ones((stimuli, alternatives + 1), np.bool_)
    options[:, 0] = other
    return options


class Group:
    """Organisms that take their ticks together: compiled ones by kind, and those written in Python."""

    def __init__(self, roster: "Roster", members: list[Any]) -> None:
        self.roster, self.members = roster, members
        self.seats = np.array([member.seat for member in members], np.int64)
        self.scripted = [member for member in members if not member.compiled]
        by_cohort: dict[Cohort, list[int]] = {}
        for member in members:
            if member.compiled:
                by_cohort.setdefault(member.cohort, []).append(member.seat)
        self.cast = tuple(
            Part(cohort.state, np.array(seats, np.int64)) for cohort, seats in by_cohort.items()
        )
        self.kinds: tuple[Any, ...] = tuple(type(part.state) for part in self.cast)
        self._overriding = [member for member in self.scripted if hasattr(member, "_meet")]
        self._scripted_seats = np.array([member.seat for member in self.scripted], np.int64)

    def emit(self) -> None:
        """Have every member behave. The behaviors are left in the stage's subjects."""
        # Python agents go first, so that they see nobody's new behavior, and a fault in one costs no other a draw.
        if self.scripted:
            roster, seats = self.roster, self._scripted_seats
            for member in self._overriding:  # its own emit may never call the compiled one
                member._meet(member.stimulus)
            subjects = roster.stage.subjects
            stimuli = subjects["stimulus"][seats] = subjects["next_stimulus"][seats]
            roster.stage.subjects["behavior"][seats] = [  # looked up after the calls, which may add seats
                roster.checked_behavior(member, member.emit(stimulus), stimulus)
                for member, stimulus in zip(self.scripted, stimuli.tolist(), strict=True)
            ]
        self._each_part(emit_part)

    def learn(self) -> None:
        """Have every member learn from the consequence in its subject."""
        self._each_part(learn_part)
        if self.scripted:
            subjects = self.roster.stage.subjects
            fields = [subjects[name][self._scripted_seats].tolist() for name in Consequence._fields]
            for member, consequence in zip(self.scripted, map(Consequence, *fields), strict=True):
                member.learn(consequence)

    def _each_part(self, action: Callable[..., None]) -> None:
        # An arrival or a new schedule during the tick can have moved the arrays that this group holds.
        group = self if self.roster.everyone is self else Group(self.roster, self.members)
        for part, kind in zip(group.cast, group.kinds, strict=True):
            entry(action, kind)(part, self.roster.stage, 0, len(part.seats))


class Roster:
    """Everything that a model's organisms keep in arrays.

    Attributes
    ----------
    stage
        The subjects' current tick, the options and the counts.
    seated
        Every organism that ever joined, by seat. A seat is never reused, so records stay unambiguous.
    defaults, suited
        Parameter values for organisms that are created without their own: the user's, and the model's.
    suited_to
        The classes of organism that the model's values are meant for.
    tick
        Ticks completed so far.
    moves
        Changes of cell so far, by which a model sees that its neighborhoods are out of date.
    """

    def __init__(self, seeds: Seeds, options: Array) -> None:
        self.seeds = seeds
        self.stage = empty_stage(options)
        self.seated: list[Any] = []
        self.present: dict[int, Any] = {}
        self.cohorts: dict[type, Cohort] = {}
        self.defaults: dict[str, Any] = {}
        self.suited: dict[str, Any] = {}
        self.suited_to: tuple[type, ...] = (object,)
        self.ordinals: Counter[str] = Counter()
        self.tick = self.moves = 0

    @classmethod
    def of(cls, model: Any) -> "Roster":
        """The model's roster. A Mesa model that has none gets one with two alternatives and one stimulus."""
        if not hasattr(model, "roster"):
            model.roster = cls(Seeds(int(model.rng.integers(2**48)), ""), options_for(2))
        return model.roster

    def join(self, organism: Any, row: int) -> int:
        """Seat an organism whose compiled state, if it has any, is in this row."""
        seat = len(self.seated)
        if seat == len(self.stage.subjects):
            self.reserve(2 * seat or 1)
        subjects = self.stage.subjects
        subjects[seat] = NEW_SUBJECT
        subjects["row"][seat] = row
        self.seated.append(organism)
        self.present[seat] = organism
        self.regroup()
        return seat

    def leave(self, seat: int) -> None:
        """Take an organism out of all further ticks."""
        self.present.pop(seat, None)
        self.regroup()

    def reserve(self, seats: int, cells: int = 1) -> None:
        """Make room for this many seats and cells."""
        subjects, options, counts = self.stage
        self.stage = Stage(grown(subjects, seats), options, grown(counts, seats, cells, options.shape[1]))

    def check_offer(self, options: Array) -> Array:
        """Raise if an organism could not behave under these options. Return them padded to the known ones."""
        if options is not self.stage.options:
            options = grown(options, *self.stage.options.shape).copy()
            options[:, 0] |= ~options.any(axis=1)  # under any stimulus there is something to do
            for organism in self.present.values():
                organism._check_options(options)
        return options

    def offer(self, options: Array) -> None:
        """Change what is on offer. Stimuli and alternatives that were known stay known, with their history."""
        if options is self.stage.options:
            return
        options = self.check_offer(options)
        if np.array_equal(options, self.stage.options):
            return
        states = [cohort.resized(len(cohort.state.rows), options) for cohort in self.cohorts.values()]
        counts = grown(self.stage.counts, 0, 0, options.shape[1])
        self.stage = Stage(self.stage.subjects, options, counts)
        for cohort, state in zip(self.cohorts.values(), states, strict=True):
            cohort.state, cohort.options = state, options
        for organism in self.present.values():
            organism._meet_options()
        self.regroup()

    def checked_behavior(self, organism: Any, behavior: Any, stimulus: int) -> int:
        """What a Python agent emitted, made safe. An alternative that is not on offer is other behavior."""
        options = self.stage.options
        if (
            not isinstance(behavior, int | np.integer | np.bool_)
            or not OTHER <= behavior < options.shape[1] - 1
        ):
            raise ValueError(
                f"{type(organism).__name__}.emit returned {behavior!r} on tick {self.tick + 1}. It must return "
                f"an alternative from 0 to {options.shape[1] - 2}, or -1 for other behavior."
            )
        return int(behavior) if options[stimulus, behavior + 1] else OTHER

    def regroup(self) -> None:
        """Forget the groups, because their members or arrays have changed."""
        for name in ("everyone", "independent_groups", "steppers", "cost", "interacts"):
            vars(self).pop(name, None)

    @cached_property
    def everyone(self) -> Group:
        """All organisms as one group."""
        return Group(self, list(self.present.values()))

    @cached_property
    def independent_groups(self) -> list[Group]:
        """A group for each kind, where all organisms are compiled."""
        groups: dict[Cohort, list[Any]] = {}
        for member in self.present.values():
            groups.setdefault(member.cohort, []).append(member)
        return [Group(self, members) for members in groups.values()]

    @cached_property
    def steppers(self) -> list[Any]:
        """The organisms that have a `step` of their own."""
        return [member for member in self.present.values() if member.has_step]

    @cached_property
    def interacts(self) -> bool:
        """Whether any organisms share state, so that all must take each tick together."""
        return any(member.interacts for member in self.present.values())

    @cached_property
    def cost(self) -> float:
        """Roughly what one tick of all organisms costs, where one ETBD organism's costs 1."""
        return sum(member._cost if member.compiled else PYTHON_COST for member in self.present.values())
