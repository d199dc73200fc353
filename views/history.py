"""What charts draw from: a model's event log summed over time, and samples of what is inside its organisms."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..agents import Organism
from ..engine.arrays import grown
from ..engine.compile.kernels import Array
from ..models import OperantModel, SocialModel
from ..models.social.roles import roles_of
from . import internals
from .internals import EventRows, everyone_ever, offers
from .names import group_of

Sums = dict[str, Array]  # each of shape (bins, columns, values)
MOST_BINS = 512
MOST_CELLS = 150_000  # ticks times columns
FEWEST_TICKS, MOST_TICKS = 3_000, 30_000

SAMPLE_EVERY = 20  # ticks
SAMPLES = 150
MOST_ALIKE = 40  # organisms that are sampled because a chart shows one of their class
MOST_SERIES = 100  # those last asked for

Measure = Callable[[Any], Array]

MOST_FOLLOWED = 100  # organisms that have a column of their own
MOST_STIMULI = 10  # the later ones are summed with the last of these
MOST_MARKS = 200


class Bins:
    """Sums over stretches of `width` ticks. The first begins after tick `start`; the last ends at `end`."""

    def __init__(self) -> None:
        self.start, self.end, self.width = 0, 0, 1
        self._room: Sums = {}
        self._first = 0  # where the first bin is in the room

    def __len__(self) -> int:
        return -(-(self.end - self.start) // self.width)

    def __getitem__(self, name: str) -> Array:
        return self._room[name][self._first : self._first + len(self)]

    def edges(self) -> Array:
        """The tick after which the first bin begins, and then the last tick of each."""
        return np.minimum(self.start + self.width * np.arange(len(self) + 1), self.end)

    def widen(self, name: str, columns: int, values: int) -> None:
        """Make room for so many columns and values."""
        size = max(map(len, self._room.values()), default=0)
        self._room[name] = grown(self._room.get(name, np.zeros((0, 0, 0))), size, columns, values)

    def shape(self, name: str) -> tuple[int, ...]:
        """The columns and values that there is room for."""
        return self._room[name].shape[1:]

    def clear(self, column: int) -> None:
        """Free a column for someone else."""
        for room in self._room.values():
            room[:, column] = 0

    def _move(self, kept: Sums, size: int) -> None:
        self._room, self._first = {name: grown(sums, size) for name, sums in kept.items()}, 0


class RecentBins(Bins):
    """A bin for each of the last ticks."""

    def add(self, new: Sums, end: int) -> None:
        """Take the sums of each tick up to `end`."""
        ticks, columns, _ = next(iter(new.values())).shape
        most = min(max(MOST_CELLS // max(columns, 1), FEWEST_TICKS), MOST_TICKS)
        ticks = min(ticks, most)
        dropped = max(end - most - self.start, 0)
        self._first, self.start = self._first + dropped, self.start + dropped
        self.end = max(self.end, self.start)
        size = end - self.start
        if self._first + size > len(next(iter(self._room.values()))):
            # With room to spare, old ticks are moved once in a while and not on every frame.
            self._move({name: self[name] for name in self._room}, size + size // 4 + 64)
        self.end = end
        for name, sums in new.items():
            self[name][-ticks:] = sums[-ticks:]


class WholeBins(Bins):
    """Bins for all ticks. When they become too many, each two are joined."""

    def add(self, new: Sums, end: int) -> None:
        """Take the sums of each tick up to `end`."""
        if not self.end:
            self._move(self._room, MOST_BINS)
        while end > MOST_BINS * self.width:
            self._move({name: room[::2] + room[1::2] for name, room in self._room.items()}, MOST_BINS)
            self.width *= 2
        before = end - len(next(iter(new.values())))
        first = before // self.width
        cuts = np.maximum(np.arange(first * self.width, end, self.width) - before, 0)
        self.end = end
        for name, sums in new.items():
            self[name][first:] += np.add.reduceat(sums, cuts)


class Series:
    """The last samples of one measure, and ever fewer of those before."""

    def __init__(self) -> None:
        self.recent: deque[tuple[int, Array]] = deque(maxlen=SAMPLES + 1)
        self.whole: list[tuple[int, Array]] = []

    def add(self, tick: int, value: Array) -> None:
        """Take a sample."""
        self.recent.append((tick, value))
        if not self.whole or tick - self.whole[-1][0] >= (tick - self.whole[0][0]) / SAMPLES:
            self.whole.append((tick, value))
        if len(self.whole) > 2 * SAMPLES:
            stretch = (tick - self.whole[0][0]) / SAMPLES
            self.whole = list({at // stretch: (at, kept) for at, kept in self.whole[::-1]}.values())[::-1]


Sampled = dict[tuple[int, Measure], Series]


class Samples:
    """The measures that charts have asked for.

    Attributes
    ----------
    every
        The number of ticks between two samples.
    series
        The samples, by the organism's number and the measure.
    recall
        Fills new series with what they would hold if they had been asked for at the start. Only a run can do that.
    """

    def __init__(self) -> None:
        self.every = SAMPLE_EVERY
        self.series: Sampled = {}
        self.recall: Callable[[Sampled], object] = lambda new: None

    def of(
        self, organism: Organism, measure: Measure, whole: bool, every: int = SAMPLE_EVERY
    ) -> tuple[Array, Array]:
        """The ticks and values of a measure of the organism, up to now.

        Asking starts the sampling, also of the others of its class, since the user may watch one of them next.
        """
        self.every, key = every, (organism.subject_index, measure)
        if key not in self.series:
            alike = [other for other in organism.model.organisms if type(other) is type(organism)]
            keys = [*((other.subject_index, measure) for other in alike[:MOST_ALIKE]), key]
            new = {key: Series() for key in keys if key not in self.series}
            self.recall(new)
            self.series |= new
        series = self.series.pop(key)
        self.series = dict([*self.series.items(), (key, series)][-MOST_SERIES:])
        tick, now = organism.model.tick, measure(organism)
        self.take(organism.model, every)
        samples = series.whole if whole else series.recent
        fitting = [sample for sample in samples if sample[1].shape == now.shape and sample[0] < tick]
        ticks, values = zip(*fitting, (tick, now), strict=True)
        return np.array(ticks), np.array(values)

    def due(self, tick: int, stop: int, seen_at: int) -> list[int]:
        """The ticks at which a run from `tick` to `stop` should pause for samples, if it is next drawn at `seen_at`.

        Only the last ones will be shown singly. Before those, a chart of the whole run needs far fewer.
        """

        def multiples(stride: int, after: int, last: int) -> range:
            return range(after - after % stride + stride, last + 1, stride)

        if not self.series:
            return []
        close = min(max(seen_at - (SAMPLES + 1) * self.every, tick), stop)
        wide = self.every * max(seen_at // (SAMPLES * self.every), 1)
        return [*multiples(wide, tick, close), *multiples(self.every, close, stop)]

    def take(self, model: OperantModel, after: int = 1) -> None:
        """Take every measure that a chart has asked for, and that has not been taken for so many ticks."""
        everyone, tick = everyone_ever(model), model.tick
        for (number, measure), series in self.series.items():
            is_due = not series.recent or tick - series.recent[-1][0] >= after
            if is_due and number < len(everyone) and everyone[number] in model.agents:
                series.add(tick, measure(everyone[number]))


class Mark(NamedTuple):
    """A change that applied after this tick."""

    tick: int
    name: str
    label: str


class RunHistory:
    """The sums of a model's events. They have a column for each group, and for each organism that is followed.

    Attributes
    ----------
    recent, whole
        Bins of these sums: "behavior", the ticks of other behavior and then of each alternative; "chosen",
        those on which several alternatives were on offer; "paid", the reinforced ones; "paid_in_choice", those of
        them in a phase that has a choice; "stimulus", the ticks under
        each stimulus; "magnitude", the reinforcement under each; "punishment"; "eating", the ticks at the feeder;
        and "present", the ticks lived, with or without a turn.
    groups, followed
        The column of each kind or role by its name, and of each organism by its number.
    phases
        For each column, the tick after which each phase began, and its name.
    shows_whole
        Whether charts show the whole run, or the recent past.
    marks, changed
        The changes that the user made, and all the ticks that had one.
    logged, turnover, has_sessions
        Whether the model logs its events, whether anyone has come or gone, and whether a session has ended.
    """

    def __init__(self, model: OperantModel) -> None:
        self.recent, self.whole, self.samples = RecentBins(), WholeBins(), Samples()
        self.groups: dict[str, int] = {}
        self.followed: dict[int, int] = {}
        self.phases: list[dict[int, tuple[int, str | None]]] = []
        self.marks: list[Mark] = []
        self.changed: set[int] = set()
        self.shows_whole, self.logged = isinstance(model, SocialModel), internals.is_logged(model)
        self.turnover = self.has_sessions = False
        self._group_columns = np.zeros(0, np.int64)  # by subject
        self._seen: tuple[object, ...] = ()

    def read(self, model: OperantModel) -> None:
        """Take in what is new in the model's log, and leave the log as it is."""
        now = model.tick, len(everyone_ever(model)), len(model.agents), offers(model).shape
        if self._seen == now:
            return
        self._seen, self.has_sessions = now, internals.has_sessions(model)
        self._admit(model)
        if self.logged and model.tick != self.recent.end:
            self._add(model, internals.events_since(model, self.recent.end))

    def columns(self, who: Organism | str | None) -> list[int]:
        """The columns that add up to an organism, to a group, or to everyone."""
        if who is None:
            return list(self.groups.values())
        if isinstance(who, str):
            return [self.groups[who]]
        if (number := who.subject_index) not in self.followed:
            self._follow(number, list(self.followed)[-1:])
        return [self.followed[number]]

    def column(self, organism: Organism) -> int | None:
        """An organism's own column, if it is followed."""
        return self.followed.get(organism.subject_index)

    def watchable(self, model: OperantModel) -> list[Organism]:
        """The organisms that are present and followed, in order of arrival."""
        everyone = everyone_ever(model)
        return [everyone[number] for number in sorted(self.followed) if everyone[number] in model.agents]

    def present(self, model: OperantModel) -> dict[str, int]:
        """How many each group has now."""
        numbers = [organism.subject_index for organism in model.organisms]
        counts = np.bincount(self._group_columns[numbers], minlength=len(self.phases))
        return {group: int(counts[column]) for group, column in self.groups.items()}

    def mark(self, tick: int, name: str, label: str) -> None:
        """Note a change. It replaces an earlier one of that parameter at the same tick."""
        self.changed.add(tick)
        others = [mark for mark in self.marks[-MOST_MARKS:] if (mark.tick, mark.name) != (tick, name)]
        self.marks = [*others, Mark(tick, name, label)]

    def _admit(self, model: OperantModel) -> None:
        """Give newcomers their group, and columns of their own as long as there are any that the living do not use."""
        everyone, present = everyone_ever(model), model.organisms
        founders = len(self._group_columns) or len(everyone)
        self.turnover |= not founders == len(present) == len(everyone)
        if newcomers := everyone[len(self._group_columns) :]:
            columns = [self._column_of(group_of(organism, model)) for organism in newcomers]
            self._group_columns = np.append(self._group_columns, columns)
            gone = [number for number in self.followed if everyone[number] not in model.agents]
            numbers = [organism.subject_index for organism in present]
            for number in reversed(numbers) if len(newcomers) < len(present) else self._mixed(numbers):
                if not gone and len(self.followed) >= MOST_FOLLOWED:
                    break
                if number not in self.followed:
                    self._follow(number, gone)
        if roles_of(model):  # a role can change
            for organism in present:
                self._group_columns[organism.subject_index] = self._column_of(group_of(organism))
        stimuli, alternatives = offers(model).shape
        stimuli = min(stimuli, MOST_STIMULI)
        behaviors = 1 + max(alternatives, len(model.behaviors))  # other behavior, and those of all roles
        values = {
            "behavior": behaviors,
            "chosen": behaviors,
            "paid": behaviors,
            "paid_in_choice": behaviors,
            "stimulus": stimuli,
            "magnitude": stimuli,
            "punishment": 1,
            "eating": 1,
            "present": 1,
        }
        for bins in (self.recent, self.whole):
            for name, count in values.items():
                bins.widen(name, len(self.phases), count)

    def _mixed(self, present: list[int]) -> list[int]:
        """The organisms present, taken from each group in turn, so that every group has some that are followed."""
        numbers = np.array(present, np.int64)
        groups, ranks = self._group_columns[numbers], np.zeros(len(numbers))
        for column in self.groups.values():
            ranks[groups == column] = np.arange(np.count_nonzero(groups == column))
        return numbers[ranks.argsort(kind="stable")].tolist()

    def _follow(self, number: int, spare: list[int]) -> None:
        """Give an organism the column of one of the spare ones, or else a new one."""
        if not spare:
            self.followed[number] = self._new_column()
            return
        self.followed[number] = column = self.followed.pop(spare.pop())
        self.phases[column] = {}
        if column < self.recent.shape("paid")[0]:
            self.recent.clear(column)
            self.whole.clear(column)

    def _column_of(self, group: str) -> int:
        if group not in self.groups:
            self.groups[group] = self._new_column()
        return self.groups[group]

    def _new_column(self) -> int:
        self.phases.append({})
        return len(self.phases) - 1

    def _add(self, model: OperantModel, new: EventRows) -> None:
        before, ticks, numbers, is_first, events = new
        own = np.full(len(self._group_columns), -1)
        own[list(self.followed)] = list(self.followed.values())
        # Each event counts for its group and, if it is followed, for its organism.
        followed = np.flatnonzero(own[numbers] >= 0)
        rows = np.concatenate([np.arange(len(numbers)), followed])
        columns = np.concatenate([self._group_columns[numbers], own[numbers[followed]]])
        cells = (ticks[rows] - before - 1) * len(self.phases) + columns

        def summed(name: str, value: Array | int, weights: Array | None = None) -> Array:
            shape = (model.tick - before, len(self.phases), self.recent.shape(name)[1])
            return np.bincount(cells * shape[2] + value, weights, np.prod(shape)).reshape(shape)

        sums = {"present": summed("present", 0, is_first[rows])}
        acted = events["written"][rows]
        rows, columns, cells = rows[acted], columns[acted], cells[acted]
        behavior, source = events["behavior"][rows], events["source"][rows]
        free, in_choice = internals.had_choice(model, events["segment"][rows], events["stimulus"][rows])
        stimulus = np.minimum(events["stimulus"][rows], MOST_STIMULI - 1)
        credited, reinforced = np.where(source >= 0, source, behavior) + 1, events["reinforcers"][rows] > 0
        sums |= {
            "behavior": summed("behavior", behavior + 1),
            "chosen": summed("behavior", behavior + 1, free),
            "paid": summed("paid", credited, reinforced),
            "paid_in_choice": summed("paid", credited, reinforced & in_choice),
            "stimulus": summed("stimulus", stimulus),
            "magnitude": summed("magnitude", stimulus, events["magnitude"][rows]),
            "punishment": summed("punishment", 0, events["punishment"][rows]),
            "eating": summed("eating", 0, internals.at_feeder(model, events["stimulus"][rows])),
        }
        self.recent.add(sums, model.tick)
        self.whole.add(sums, model.tick)
        self._note_phases(model, ticks[rows], columns, events["segment"][rows])

    def _note_phases(self, model: OperantModel, ticks: Array, columns: Array, segments: Array) -> None:
        phases, name_of = internals.phases_at(model, ticks, segments)
        latest = np.array([next(reversed(begun), 0) for begun in self.phases], np.int64)
        new = np.flatnonzero(phases > latest[columns])
        _, firsts = np.unique(phases[new] * len(latest) + columns[new], return_index=True)
        for k in new[firsts].tolist():
            self.phases[columns[k]][int(phases[k])] = int(ticks[k]) - 1, name_of(k)


_HISTORIES: WeakKeyDictionary[OperantModel, RunHistory] = WeakKeyDictionary()


def history_of(model: OperantModel) -> RunHistory:
    """The model's history, brought up to date."""
    if model not in _HISTORIES:
        _HISTORIES[model] = RunHistory(model)
    _HISTORIES[model].read(model)
    return _HISTORIES[model]
