"""A schedule at work on a model's subjects."""

import copy
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.arrays import check_size, grown, zeros
from ..engine.cohort import NO_OFFERS, ByKind, Cohort, emit_all, learn_all
from ..engine.compile.jit import ClassSource, Twin
from ..engine.compile.kernels import Array, entry
from ..engine.compile.random import STREAM
from ..engine.contract import Subject
from ..engine.seeds import restart
from ..engine.state import NEW_SUBJECT, NO_LOG, Log, SubjectArrays
from .base import Schedule
from .machine import answer, end_phases, is_partner, switch_on
from .motivation import Motives
from .program import Own, Program
from .simple import OWN_ANSWER
from .tables import COPY, DELAYED, NONE, PLACE, REQUIREMENT, TIMER, Machine, Notes

NO_ORDER = np.zeros(0, np.int64)
_CONTAINERS = list | dict | set | deque | np.ndarray


def live(
    by_kind: ByKind,
    machine: Machine,
    offers: Array | None,
    arrays: SubjectArrays,
    numbers: Array,
    order: Array,
    width: int,
    stop: int,
    heeds_alarm: bool,
    log: Log,
) -> None:
    """Run compiled organisms through tick `stop`, `width` of them at a time.

    A few at a time stay in the processor's cache and hide each other's waits. Organisms that interact must all
    go together. So must all if the model `heeds_alarm`, since everyone then stops when anyone's session ends.
    """
    for first in range(0, numbers.size, width):
        last = min(first + width, numbers.size)
        some = numbers[first:last]
        for tick in range(arrays.now[numbers[first]].tick + 1, stop + 1):
            if heeds_alarm and machine.alarm[0]:
                return
            emit_all(by_kind, arrays, offers, first, last)
            answer(machine, arrays, some, order, tick, log)
            learn_all(by_kind, arrays, offers, first, last)


class Apparatus:
    """The running state of a schedule: one copy for each number, or one that all numbers share."""

    machine: Machine

    def __init__(self, shared: bool, tick_seconds: float = 1) -> None:
        self.shared = shared
        self.numbers = 0
        self.own = OwnCopies((), tick_seconds)
        self.motives = Motives(tick_seconds)
        self.motivation: str | None = None
        self._delayed = np.zeros((0, 1, 0, 2), DELAYED)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.own.connect(self.machine, range(len(self.own.running)))

    def load(self, program: Program, segments: Sequence[int], arrays: SubjectArrays, tick: int) -> None:
        """Start a program after this tick. `segments` says where each link is counted.

        The random streams go on, and delayed consequences that were already earned still arrive. If one
        plain conc replaces another, an alternative whose schedule stays the same goes on where it was.
        """
        if program.yoked and self.shared:
            raise ValueError("a yoked schedule gives each pair its own chambers, so it cannot be shared.")
        if program.shocks and self.shared:
            raise ValueError(
                "escape and avoidance cannot be shared, because each shock would reach one organism."
            )
        links = program.links.copy()
        links["segment"] = segments
        requirements = program.requirements.copy()
        requirements["named"] = np.array([*map(self.motives.kind, program.reinforcers)])[
            requirements["named"]
        ]
        count = len(self.machine.copies) if self.numbers else 0
        unsignalled = program.requirements["delay"][program.requirements["delay_row"] == NONE]
        length = max(int(unsignalled.max(initial=0)) + 1, self._delayed.shape[1])
        behaviors = max(arrays.options.shape[1], program.options.shape[1])
        delayed = zeros((self.numbers, length, behaviors if length > 1 else 0, 2), DELAYED)
        arrivals = tick + np.arange(self._delayed.shape[1])
        delayed[:, arrivals % length, : self._delayed.shape[2]] = self._delayed[:, arrivals % len(arrivals)]
        machine = Machine(
            requirements,
            program.members,
            links,
            program.components,
            program.phases,
            zeros((count,), COPY),
            zeros((count, len(program.requirements)), TIMER),
            zeros((count, behaviors), np.int64),
            zeros((count, len(program.components)), PLACE),
            grown(self.machine.choices if count else zeros((0, 0), np.int64), 0, program.offers.shape[1]),
            self.motives.update(self.motivation, self.numbers, tick),
            delayed,
            _offers_for(program, arrays.options),
            np.zeros(1, np.bool_),
            _notes_for(count, program),
        )
        if count:
            machine.copies["stream"] = self.machine.copies["stream"]
        old = self.machine if count else machine
        own = self.own.for_program(program.own)
        own.start(machine, tick)  # which can fail, and so comes before any change
        self.machine, self.own, self._delayed = machine, own, delayed
        self._switch_on(arrays, 0, 0, tick)
        if count:
            _carry_over(old, machine)

    def motivate(self, motivation: str | None, tick: int) -> None:
        """Let named reinforcers have this worth after this tick."""
        self.motivation = motivation
        self.machine = self.machine._replace(motives=self.motives.update(motivation, self.numbers, tick))

    def check_room(self, numbers: int) -> None:
        """Refuse this many numbers now, rather than after their organisms have been created."""
        check_size((numbers, *self._delayed.shape[1:]), DELAYED)
        check_size((1 if self.shared else numbers, len(self.machine.requirements)), TIMER)

    def admit(self, streams: Sequence[Array], arrays: SubjectArrays, tick: int) -> None:
        """Take the next numbers, whose copies start after this tick with these random streams."""
        old, first_number, numbers = self.machine, self.numbers, self.numbers + len(streams)
        first, count = len(old.copies), 1 if self.shared else numbers
        self._delayed = grown(old.delayed, numbers)
        copies = {
            name: grown(getattr(old, name), count) for name in ("copies", "timers", "quiet_until", "places")
        }
        notes = old.notes._replace(
            sources=grown(old.notes.sources, count), values=grown(old.notes.values, count)
        )
        self.machine = old._replace(
            **copies, notes=notes, choices=grown(old.choices, numbers), delayed=self._delayed
        )
        self.machine.copies["stream"][first:] = np.reshape(streams[: count - first], (-1, *STREAM.shape))
        arrays.now["copy"][first_number:numbers] = 0 if self.shared else np.arange(first_number, numbers)
        arrays.now["tick"][first_number:numbers] = tick
        self.numbers = numbers
        self.motivate(self.motivation, tick)
        self.own.start(self.machine, tick)
        self._switch_on(arrays, first, first_number, tick)

    def start_again(self, number: int, stream: Array, arrays: SubjectArrays, tick: int) -> None:
        """Hand a number on to a newcomer, whose copy starts after this tick with this random stream."""
        machine, subject = self.machine, arrays.now[number]
        machine.choices[number] = machine.delayed[number] = 0
        subject["copy"], subject["tick"] = 0 if self.shared else number, tick
        if not self.shared:
            for rows in (machine.copies, machine.timers, machine.quiet_until, machine.places):
                rows[number] = 0
            machine.copies["stream"][number] = stream
            self.own.start_again(machine, number, tick)
            entry(switch_on)(machine, number, number + 1, tick)

    def reseed(self, streams: Mapping[int, Array]) -> None:
        """Give these copies other random streams. A wait that has already been drawn stays."""
        for c, stream in streams.items():
            self.machine.copies["stream"][c] = stream
            for own, schedule in zip(
                self.own.listed, self.own.running[c] if self.own.listed else (), strict=True
            ):
                vars(schedule)["_entropy"] = entropy = _entropy_of(self.machine, c, own.row)
                restart(schedule.rng, entropy)

    def answer(self, arrays: SubjectArrays, numbers: Array, tick: int, log: Log = NO_LOG) -> None:
        """Give these subjects the consequences of the behaviors that the arrays hold for this tick."""
        entry(answer)(self.machine, arrays, numbers, self._order(numbers), tick, log)

    def run(
        self, cohort: Cohort, arrays: SubjectArrays, width: int, stop: int, heeds_alarm: bool, log: Log
    ) -> None:
        """Run a cohort of compiled organisms through tick `stop`."""
        order, offers = self._order(cohort.numbers), self.machine.offers if self.machine.offers.size else None
        entry(live, offers is None, *cohort.kinds)(
            cohort.by_kind, self.machine, offers, arrays, cohort.numbers, order, width, stop, heeds_alarm, log
        )

    def copies_of(self, arrays: SubjectArrays, numbers: Array, field: str) -> Array:
        """One field of the copy that each of these subjects is on."""
        return self.machine.copies[field][arrays.now["copy"][numbers]]

    def ended(self, arrays: SubjectArrays, numbers: Array) -> tuple[Array, Array]:
        """Those of these subjects who have ended a session or phase since the last call, and in which phase."""
        ended = self.copies_of(arrays, numbers, "ended")
        self.machine.copies["ended"], self.machine.alarm[0] = 0, False
        return numbers[ended > 0], ended[ended > 0] - 1

    def begin_session(self, arrays: SubjectArrays, numbers: Array, seconds: float, tick: int) -> None:
        """Let so much time pass for these subjects, and leave them nothing of the session before.

        The machine has already started its own timers afresh.
        """
        machine, now = self.machine, arrays.now
        machine.choices[numbers] = machine.delayed[numbers] = now["waiting"][numbers] = 0
        for name in ("last_target", "changed_over"):
            now[name][numbers] = NEW_SUBJECT[name]
        now["next_stimulus"][numbers] = self.copies_of(arrays, numbers, "stimulus")
        self.motives.let_time_pass(numbers, seconds)
        if self.own.listed:
            for c in np.unique(now["copy"][numbers]).tolist():
                if machine.copies["session"][c] > 1:
                    self.own.start_session(machine, c, tick)

    def end_phase(self, arrays: SubjectArrays, ready: Array, numbers: Array, tick: int) -> None:
        """End the phase of those subjects who are ready, among `numbers`.

        A shared schedule waits until all are, and a yoked partner goes when its master does.
        """
        machine, copy_of = self.machine, arrays.now["copy"]
        copies = np.setdiff1d(copy_of[ready], copy_of[np.setdiff1d(numbers, ready)])
        yoked = machine.links["yoked"][machine.copies["link"][copies]]
        partners = copies[yoked & ~is_partner(copies) & (copies + 1 < len(machine.copies))] + 1
        copies = np.union1d(copies[~(yoked & is_partner(copies))], partners)
        if copies.size:
            entry(end_phases)(machine, copies, tick)
            moved = numbers[np.isin(copy_of[numbers], copies)]
            arrays.now["next_stimulus"][moved] = self.copies_of(arrays, moved, "stimulus")
            arrays.now["offer"][moved] = self.copies_of(arrays, moved, "offer")
            self.ended(arrays, moved)

    def _order(self, numbers: Array) -> Array:
        return np.zeros_like(numbers) if self.shared else NO_ORDER

    def _switch_on(self, arrays: SubjectArrays, first_copy: int, first_number: int, tick: int) -> None:
        if self.numbers:
            copies, subjects = self.machine.copies, arrays.now[first_number : self.numbers]
            entry(switch_on)(self.machine, first_copy, len(copies), tick)
            subjects["next_stimulus"] = copies["stimulus"][subjects["copy"]]
            for name in ("segment", "offer"):
                subjects[name] = copies[name][subjects["copy"]]


def _entropy_of(machine: Machine, c: int, *further: int) -> list[int]:
    return [*np.frombuffer(machine.copies["stream"][c].tobytes(), np.uint32).tolist(), *further]


def _offers_for(program: Program, known: Array) -> Array:
    """The program's tables of options, as wide as those that a model knows, or none if all phases share one."""
    if len(program.offers) == 1:
        return NO_OFFERS
    return grown(program.offers, 0, 0, known.shape[1]).copy()


def _notes_for(copies: int, program: Program) -> Notes:
    """Room for what the schedules record. A program with one link is never left, and needs none."""
    columns = len(columns_of(program.own)) if len(program.links) > 1 else 0
    shapes = (copies, columns, 2), (copies, len(program.links), columns), (1,)
    return Notes(*(zeros(shape, np.int64) for shape in shapes))


def _carry_over(old: Machine, new: Machine) -> None:
    """Keep the timers of the alternatives that a change from one concurrent schedule to another leaves alone."""
    if any(len(m.links) > 1 or m.links["width"][0] < 2 or m.links["yoked"][0] for m in (old, new)):
        return
    if np.array_equal(old.requirements, new.requirements) and np.array_equal(old.links, new.links):
        return  # the same schedule again starts over
    compared = [name for name in REQUIREMENT.names or () if name != "successor"]
    for alternative in range(new.links["width"][0]):
        before, after = (np.flatnonzero(m.requirements["alternative"] == alternative) for m in (old, new))
        same = np.array_equal(old.requirements[before][compared], new.requirements[after][compared])
        if same and OWN_ANSWER not in new.requirements["waits_for"][after]:
            new.timers[:, after] = old.timers[:, before]
    new.quiet_until[:] = 0


class OwnCopies:
    """The running copies of the schedules that have an `answer`: one set for each copy of the whole schedule."""

    def __init__(self, listed: tuple[Own, ...], tick_seconds: float) -> None:
        self.tick_seconds = tick_seconds
        self._noted: dict[
            tuple[int, int, str], object
        ] = {}  # by copy, link and column, where Python notes it
        self._carried: dict[tuple[object, ...], np.ndarray] = {}
        # These are kept alive here, since the machine has only their addresses.
        self._calls: dict[object, Callable[..., object]] = {}
        self.listed, self.columns = listed, columns_of(listed)
        self.running: list[list[Any]] = []  # [copy][place in listed]: instances of users' classes
        sources = {
            kind: ClassSource(kind)
            for kind in {type(own.schedule) for own in listed}
            if hasattr(kind, "_jit")
        }
        self.sources = {kind: each for kind, each in sources.items() if kind._compiles(each)}

    def for_program(self, listed: tuple[Own, ...]) -> "OwnCopies":
        """The copies for the model's next schedule, which take over what is carried."""
        successor = OwnCopies(listed, self.tick_seconds)
        successor._carried = dict(self._carried)
        return successor

    def start(self, machine: Machine, tick: int) -> None:
        """Give each copy of the machine that has none yet its own schedules."""
        first = len(self.running)
        if self.listed:
            self.running += [self._copies_for(machine, c, tick) for c in range(first, len(machine.copies))]
        self.connect(machine, range(first, len(self.running)))

    def start_again(self, machine: Machine, c: int, tick: int) -> None:
        """Give a copy of the machine new schedules, which carry nothing over."""
        if self.listed:
            self._carried = {key: value for key, value in self._carried.items() if key[0] != c}
            self.running[c] = self._copies_for(machine, c, tick)
            self.connect(machine, [c])

    def start_session(self, machine: Machine, c: int, tick: int) -> None:
        """Give a copy of the machine new schedules for its present phase. What they carry goes on."""
        phase = machine.phases[machine.copies["phase"][c]]
        first, last = machine.components[phase["first"]], machine.components[phase["last"] - 1]
        for k, own in enumerate(self.listed):
            if first["first_requirement"] <= own.row < last["last_requirement"]:
                self.running[c][k] = self._copy_of(own, machine, c, tick, self.running[c][k])
        self.connect(machine, [c])

    def recorded(self, machine: Machine, c: int, column: str, link: int | None) -> Any:
        """The value of a column: now, or when this link was last left."""
        k, name = self.columns[column]
        schedule = self.running[c][k]
        if link is None:
            value = getattr(schedule, name)
            return value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
        place = list(self.columns).index(column)
        if machine.notes.sources[c, place, 0]:
            return schedule._twin.number_from(name, machine.notes.values[c, link, place])
        return self._noted.get((c, link, column))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_calls": {}}

    def connect(self, machine: Machine, copies: Iterable[int]) -> None:
        """Write the addresses of these copies' schedules, which are new in a copied or unpickled model."""
        self._machine, notes = machine, machine.notes
        for c in copies:
            for own, schedule in zip(self.listed, self.running[c], strict=True):
                if schedule._twin:
                    machine.timers["twin"][c, own.row] = schedule._twin.address
                else:
                    call = self._calls[c, own.row] = schedule._answer_in_python
                    machine.timers["callback"][c, own.row] = id(call)
            for place, (k, name) in enumerate(self.columns.values() if notes.sources.size else ()):
                twin = self.running[c][k]._twin
                offset = twin.offset_of(name) if twin else None
                notes.sources[c, place] = (0, 0) if offset is None else (twin.address, offset)
                if offset is None:
                    notes.in_python[0] = id(self._calls.setdefault("note", self._note))

    def _note(self, c: int, link: int) -> tuple[float, float]:
        """The machine calls this when it leaves a link, for the columns that it cannot read for itself."""
        for place, column in enumerate(self.columns):
            if not self._machine.notes.sources[c, place, 0]:
                self._noted[c, link, column] = copy.deepcopy(self.recorded(self._machine, c, column, None))
        return 0.0, 0.0

    def _copies_for(self, machine: Machine, c: int, tick: int) -> list[Schedule]:
        return [self._copy_of(own, machine, c, tick) for own in self.listed]

    def _copy_of(
        self, own: Own, machine: Machine, c: int, tick: int, before: Schedule | None = None
    ) -> Schedule:
        schedule, kind = copy.deepcopy(own.schedule), type(own.schedule)
        state = vars(schedule)
        state.update(_entropy=_entropy_of(machine, c, own.row, tick), tick_seconds=float(self.tick_seconds))
        if before is not None:
            state.update({name: getattr(before, name) for name in kind._goes_on})
        for name in {name for base in kind.__mro__ for name in vars(base) if not name.startswith("__")}:
            if (
                name not in state
                and name not in ("_words", "_times")
                and isinstance(getattr(kind, name), _CONTAINERS)
            ):
                state[name] = copy.deepcopy(getattr(kind, name))
        for name in kind.carried:
            start = state.get(name)
            if not isinstance(start, np.ndarray):
                raise TypeError(
                    f"{kind.__name__}.{name} is carried, so it must be a NumPy array, not {start!r}."
                )
            state[name] = self._carried.setdefault((c, kind, own.alternative, name, start.shape), start)
        state["_shared_arrays"] = tuple((name, state[name]) for name in kind.carried)
        if kind in self.sources:
            Twin.of(schedule, self.sources[kind])
        return schedule


def columns_of(listed: tuple[Own, ...]) -> dict[str, tuple[int, str]]:
    """For each recorded column, the place of its schedule in the list and the attribute.

    Where several schedules record the same name, their columns are numbered in the order of writing.
    """
    found: dict[object, tuple[int, str]] = {}
    for k, (_, alternative, schedule) in enumerate(listed):
        for name in schedule.recorded:
            found.setdefault(
                (name, type(schedule), alternative) if name in schedule.carried else (name, k), (k, name)
            )
    totals, seen, columns = Counter(name for _, name in found.values()), Counter[str](), {}
    for k, name in found.values():
        seen[name] += 1
        columns[f"{name}_{seen[name]}" if totals[name] > 1 else name] = k, name
    return columns


@dataclass(frozen=True, eq=False)
class Recorded:
    """An agent reporter that reads one of those columns from the organism's own copy."""

    apparatus: Apparatus
    column: str

    def __call__(self, organism: Subject) -> Any:
        return self.of(organism.subject_index, None)

    def of(self, number: int, link: int | None) -> Any:
        """A subject's value: now, or when it last left this link."""
        own, c = self.apparatus.own, 0 if self.apparatus.shared else number
        if self.column not in own.columns or c >= len(own.running):
            return None
        return own.recorded(self.apparatus.machine, c, self.column, link)
