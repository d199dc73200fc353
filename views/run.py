"""A model as the lab plays it: with the keywords that built it, every change since, and those to come."""

import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import mesa
import pandas as pd

from ..agents.settings import split_role
from ..engine.parameters import HasParameters, parameters_of
from ..models import Chamber, OperantModel, Pacer
from .collected import take_step
from .endings import ENDLESS, end_with_schedule
from .fingerprints import fingerprint
from .history import Sampled, Series, history_of
from .internals import copy_without_events, forget_events, tick_seconds
from .side_by_side import chambers_of

FRAME = 0.02  # seconds of simulation between two pictures
MOST_EVENTS = 1_000_000  # rows of the event log that are kept
MOST_LOGGED_TICKS = 100_000
MOST_TICKS = 10**9  # of a run that is repeated
MOST_STEPS = 500  # of one length, in an endless run


Event = dict[str, Any]  # a row of a model's events


class Change(NamedTuple):
    """A parameter's new value, which applies after this tick. The charts get a mark with the label.

    One without a label is no setting but an act, such as a reinforcer that the user gave by hand.
    """

    tick: int
    name: str
    value: object
    label: str = ""


class Made(NamedTuple):
    """A keyword's value that is made anew for each model, and the Python that makes it in a script."""

    make: Callable[[], object]
    python: str


class MesaRun:
    """Any Mesa model, played step by step. Here a tick is one step.

    Attributes
    ----------
    changes, planned
        The changes that have been made, and those that the run will make when it reaches their ticks.
    latest
        The last value of each setting that has been changed.
    may_start_itself
        Whether a page that plays by itself has yet to do so with this run.
    at_start
        The values that the page's parameters had before the first tick, as far as the model holds them.
    pace
        How many ticks fit into one frame.
    """

    unit = "step"

    def __init__(self, model_class: type[mesa.Model], keywords: dict[str, Any]) -> None:
        self.keywords, self.changes = keywords, list[Change]()
        self.planned, self.latest, self.may_start_itself = deque[Change](), dict[str, Any](), True
        made = {name: value.make() for name, value in keywords.items() if isinstance(value, Made)}
        self.model: mesa.Model = model_class(**keywords | made)
        self.at_start: dict[str, Any] = {}
        self.pace, self._steps = 1, 0

    @property
    def tick(self) -> int:
        """How far the run is."""
        return self._steps

    @property
    def finished(self) -> bool:
        """Whether the model has stopped."""
        return not self.model.running

    def clock(self) -> str:
        """How far the run is, in words."""
        return f"{self.unit.capitalize()} {self.tick:,}"

    def advance(self, ticks: int) -> None:
        """Run this many ticks, or until the model stops."""
        stop = self._steps + ticks
        while self._steps < stop and not self.finished:
            take_step(self.model)
            self._steps += 1

    def play(self, count: int, advance: Callable[[int], object] | None = None) -> None:
        """Move on by as much of `count` as fits into one frame: ticks, or whatever `advance` counts."""
        count, began = min(count, self.pace), time.perf_counter()
        (advance or self.advance)(count)
        fitting = int(count * FRAME / max(time.perf_counter() - began, 1e-6))
        if count == self.pace or fitting < count:
            self.pace = max(min(fitting, 4 * self.pace, MOST_LOGGED_TICKS), self.pace // 2, 1)

    def warm_up(self) -> None:
        """Have Numba compile all that playing will need. This uses up the run's first tick."""
        self.advance(1)

    def owner(self, name: str) -> HasParameters | None:
        """The model or organism that holds a parameter's present value, or None if only the lab knows it."""
        return None

    def set(self, name: str, value: object, label: str = "") -> None:
        """Change a parameter from the next tick. The charts get a mark with the label.

        Planned settings still come. Planned acts do not: they answered behavior that may now never occur.
        """
        self._make(Change(self.tick, name, value, label))
        self.planned = deque(change for change in self.planned if change.label)

    def plan(self, changes: Iterable[Change]) -> None:
        """Make each of these changes, which are in order, when the run reaches its tick."""
        self.planned = deque(changes)
        self._make_due()

    def _make_due(self) -> None:
        while self.planned and self.planned[0].tick <= self.tick:
            self._make(self.planned.popleft())

    def _make(self, change: Change) -> None:
        raise ValueError(f"{change.name} can be given only when this model is built.")


class OperantRun(MesaRun):
    """One of operantlab's models, played tick by tick through its own steps, with its event log on.

    Attributes
    ----------
    forgotten
        The last tick whose events have been dropped from the log.
    calls
        All that has been done to the model, which a script must repeat. The lab adds some to the user's changes.
        One without a name stands for `end_with_schedule`.
    ends_from
        A schedule that begins before this tick does not end the run. In version 0.2 of the lab, none did.
    """

    unit = "tick"

    def __init__(self, model_class: type[OperantModel], keywords: dict[str, Any], ends_from: int = 0) -> None:
        super().__init__(model_class, keywords | {"events": True})
        self.history, self._pacer = history_of(self.model), Pacer(self.model)
        self.pace, self.forgotten = 16, 0
        self.endless, self.ends_from = self.model.ticks == ENDLESS, ends_from
        self.calls: list[Change] = []
        self._schedules: dict[int, str] = {}  # by the tick after which each began
        self._begin_schedule()
        # Histories are kept for as long as their models, so they must not keep those alive.
        recall = weakref.WeakMethod(self._recall)
        self.history.samples.recall = lambda new: (method := recall()) and method(new)

    @property
    def tick(self) -> int:
        return self.model.tick

    @property
    def finished(self) -> bool:
        return self._pacer.finished

    def clock(self) -> str:
        words, length = super().clock(), tick_seconds(self.model)
        if length != 1:
            words += f" ({int(round(self.tick * length, 6)):,} s)"
        if self.model.has_ended and not self.model.finished:
            words += ", no reinforcer came"
        return words

    def warm_up(self) -> None:
        super().warm_up()
        for organism in {type(organism): organism for organism in self.model.organisms}.values():
            if hasattr(organism, "probabilities"):
                organism.probabilities()

    def owner(self, name: str) -> HasParameters | None:
        model = self.model
        if name == "schedule" and hasattr(model, name):
            return model if len(chambers_of(model)) == 1 else None
        if name in parameters_of(type(model)):
            return model
        role, name = split_role(name)
        kinds = [kind for kind in model.agents_by_type if name in parameters_of(kind)]
        holders = (organism for kind in kinds for organism in model.agents_by_type[kind])
        return next((organism for organism in holders if not role or organism.role == role), None)

    def with_schedules(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of the model's tables, with the schedule of each row's phase if the user has changed that."""
        if len(self._schedules) < 2 or "phase" not in table:
            return table
        begun = {phase: tick for phases in self.history.phases for phase, (tick, _) in phases.items()}
        names = pd.Series(self._schedules).asof(list(begun.values()))
        return table.assign(schedule=table["phase"].map(dict(zip(begun, names, strict=True))))

    def copy_model(self) -> OperantModel:
        """A copy of the model, with an empty log. It will do just what the model is about to do."""
        return copy_without_events(self.model)

    def ahead(self) -> Iterator[tuple[Any, Event]]:
        """For each coming tick of a model with one organism: a copy of that organism after it, and its event."""
        model = self.copy_model()
        while True:
            model.advance(1)
            yield model.organisms[0], model.events(clear=True).to_dict("records")[0]

    def advance(self, ticks: int) -> None:
        model, stop = self.model, self.tick + ticks
        while self.tick < stop and not self.finished:
            # The collector keeps every step, so an endless run takes ever longer ones.
            longer = MOST_STEPS * model.block if self.endless else ENDLESS
            if self.tick == longer:
                self._call(Change(self.tick, "block", 2 * model.block))
                continue
            planned = self.planned[0].tick if self.planned else stop
            try:
                self._go_to(min(stop, longer, planned, self.tick + self._most_at_once()), stop)
            finally:
                for logged in chambers_of(model):
                    history_of(logged)  # it reads the events before they are dropped
                    dropped = forget_events(logged, self.tick - MOST_LOGGED_TICKS, MOST_EVENTS)
                    self.forgotten = max(dropped, self.forgotten)
            self._make_due()

    def _make(self, change: Change) -> None:
        self._call(change)
        self.changes.append(change)
        if change.name == "schedule":
            self._begin_schedule()
        if change.label:
            self.latest[change.name] = change.value
            self.history.mark(self.tick, change.name, change.label)

    def _call(self, change: Change) -> None:
        self.model.set(**{change.name: change.value})
        self.calls.append(change)

    def _begin_schedule(self) -> None:
        if isinstance(self.model, Chamber):
            self._schedules[self.tick] = str(self.model.schedule)
        if self.endless and self.tick >= self.ends_from and end_with_schedule(self.model):
            self.calls.append(Change(self.tick, "", None))

    def _recall(self, new: Sampled) -> None:
        """Take samples of the past, from a second run that repeats this one."""
        if not self.tick:
            return
        twin = OperantRun(type(self.model), self.keywords, self.ends_from)
        twin.history.samples.series, twin.history.samples.every = new, self.history.samples.every
        twin.history.samples.take(twin.model)
        twin.plan(self.changes)
        twin.advance(self.tick)
        if fingerprint(twin.model) != fingerprint(self.model):  # its seed does not decide everything
            new |= {key: Series() for key in new}

    def _go_to(self, stop: int, seen_at: int) -> None:
        samples = self.history.samples
        for pause in samples.due(self.tick, stop, seen_at):
            self._pacer.advance(max(pause - self.tick, 0))
            samples.take(self.model)
        self._pacer.advance(max(stop - self.tick, 0))

    def _most_at_once(self) -> int:
        return max(min(MOST_LOGGED_TICKS, MOST_EVENTS // max(len(self.model.agents), 1)) // 4, 1)


def run_of(model_class: type[mesa.Model], keywords: dict[str, Any], ends_from: int = 0) -> MesaRun:
    """A new run of either kind of model."""
    if issubclass(model_class, OperantModel):
        return OperantRun(model_class, keywords, ends_from)
    return MesaRun(model_class, keywords)
