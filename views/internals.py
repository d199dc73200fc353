"""What the lab reads straight from a model's records and arrays, because a table on every frame would be too slow."""

import copy
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..agents import Organism
from ..engine.compile.kernels import Array
from ..engine.mesa_internals import Reports
from ..engine.state import EVENT
from ..engine.subjects import Subjects
from ..models import Chamber, OperantModel
from ..models.base import records_of
from ..models.chamber import apparatus_of
from ..models.events import EventLog
from ..models.social.neighborhood import Place
from ..models.social.roles import roles_of
from ..schedules.program import FEEDER

RAW_EVENT = np.dtype(f"V{EVENT.itemsize}")  # NumPy joins records field by field, and plain bytes at once

# When agent reporters were collected, and a function that gives the values of the k-th collection.


class EventRows(NamedTuple):
    """The events after tick `before`, with the tick and the subject of each.

    An organism that plays two roles has two events on a tick, and `is_first` marks one of them.
    """

    before: int
    ticks: Array
    numbers: Array
    is_first: Array
    events: Array


def is_logged(model: OperantModel) -> bool:
    """Whether the model was built with `events=True`."""
    return records_of(model).events is not None


def _log_of(model: OperantModel) -> EventLog:
    log = records_of(model).events
    if log is None:
        raise ValueError("This model keeps no event log. Build it with events=True.")
    return log


def events_since(model: OperantModel, since: int) -> EventRows:
    """The events after tick `since`, as far as the log still has them."""
    log, now, has_roles = _log_of(model), model.tick, bool(roles_of(model))
    new = list(
        takewhile(lambda stretch: stretch.start + len(stretch.events) > since, reversed(log.stretches))
    )
    parts = [[np.zeros(0, dtype) for dtype in (np.int64, np.int64, bool, RAW_EVENT)]]
    for events, start, numbers in reversed(new):
        repeated = pd.Index(numbers).duplicated() if has_roles else np.zeros(len(numbers), bool)
        first = max(since - start, 0)
        part = events[first : max(now - start, 0)]
        ticks = np.arange(len(part)).repeat(part.shape[1]) + (start + first + 1)
        parts.append(
            [ticks, np.tile(numbers, len(part)), np.tile(~repeated, len(part)), part.view(RAW_EVENT).ravel()]
        )
    ticks, numbers, is_first, raw = map(np.concatenate, zip(*parts, strict=True))
    before = max(since, min(new[-1].start if new else now, now - 1))
    return EventRows(before, ticks, numbers, is_first, raw.view(EVENT))


def forget_events(model: OperantModel, before: int, most: int) -> int:
    """Drop the events before a tick, and the oldest beyond so many. Gives the last tick that was dropped, or 0."""
    return _log_of(model).trim(before, most)


def copy_without_events(model: OperantModel) -> OperantModel:
    """A copy of the model, with an empty log."""
    return copy.deepcopy(model, {id(_log_of(model).stretches): []})


def phases_at(
    model: OperantModel, ticks: Array, segments: Array
) -> tuple[Array, Callable[[int], str | None]]:
    """The number of the phase of each of these events, and a function that gives the name of the k-th one's."""
    labels = records_of(model).labels
    segments = labels.segments_at(ticks, segments)
    return labels.values("phase")[segments], lambda k: labels.segments[segments[k]].phase_name


def everyone_ever(model: OperantModel) -> list[Organism]:
    """All organisms that have been in the model, by their numbers."""
    return Subjects.of(model).everyone_ever


def offers(model: OperantModel) -> Array:
    """Whether each alternative is on offer under each stimulus. Those of earlier schedules keep their columns.

    A lever counts if any phase of the present schedule has it.
    """
    return _offers_by_levers(model).any(axis=0)


def had_choice(model: OperantModel, segments: Array, stimuli: Array) -> tuple[Array, Array]:
    """Whether several alternatives were on offer in each of these events of the present schedule, and in its phase."""
    several = _offers_by_levers(model).sum(axis=2) > 1
    levers = np.zeros(len(segments), np.int64)
    if len(several) > 1 and isinstance(model, Chamber):
        levers = apparatus_of(model).machine.links["offer"].take(segments, mode="clip")
    return several[levers, stimuli.clip(max=several.shape[1] - 1)], several.any(axis=1)[levers]


def _offers_by_levers(model: OperantModel) -> Array:
    subjects = Subjects.of(model)
    tables = subjects.offers if subjects.offers.size else subjects.arrays.options[None]
    return tables[..., 1:]


def at_feeder(model: OperantModel, stimuli: Array) -> Array:
    """Whether each of these stimuli is that of eating a reinforcer."""
    return np.isin(
        stimuli, [k for k, name in enumerate(records_of(model).labels.stimuli) if name == FEEDER.name]
    )


def tick_seconds(model: OperantModel) -> float:
    """The length of a tick, which is 1 in a model that gives it none."""
    return Subjects.of(model).tick_seconds


def has_sessions(model: OperantModel) -> bool:
    """Whether any organism has finished a session."""
    return bool(Subjects.of(model).arrays.now["sessions"].any())


def reinforcers_waiting(model: Chamber) -> Array:
    """Whether each of the first organism's interval schedules will hold a reinforcer on the next tick."""
    return apparatus_of(model).machine.timers["due"][0] <= model.tick + 1


def collection_ticks(model: OperantModel) -> list[int]:
    """The tick of each collection of the model's reporters, even if a user's collector has replaced its own."""
    return records_of(model).model_vars["tick"]


def ticks_of_steps(model: OperantModel) -> dict[float, int]:
    """The tick at which each step was collected."""
    records = records_of(model)
    return {step: records.moments[k].tick for step, k in records.collected_steps().items()}


def organism_reports(model: OperantModel) -> Reports:
    """The collections of agent reporters, by tick. Each has only the organisms that were present then."""
    records = records_of(model)
    # A cell's coordinates and a node's name are no measures.
    places = {name for name, reporter in records.own_reporters.items() if isinstance(reporter, Place)}
    steps = dict.fromkeys(records.collected_steps().values()) if records.own_reporters.keys() - places else {}
    moments = [records.moments[k] for k in steps]

    def values(k: int) -> dict[str, Iterable[object]]:
        present, reports = moments[k].present.tolist(), moments[k].of_agents
        return {name: map(own.get, present) for name, own in reports.items() if name not in places}

    return [moment.tick for moment in moments], values


def newcomers(model: OperantModel) -> int:
    """How many organisms have arrived since the run began, and have yet to live through a tick."""
    subjects = Subjects.of(model)
    return int(np.count_nonzero(subjects.arrays.now["tick"][subjects.numbers] == 0)) if model.tick else 0
