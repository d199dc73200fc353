"""What a Mesa model's reporters have collected, and the step after which each collection describes the model.

Mesa keeps no step with a model reporter's values. It also counts a step before taking it, so what a model collects at
the start of its fifth step is filed under 5, although it is the model after 4.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import is_
from random import Random
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import mesa
import numpy as np
import pandas as pd

from ..engine.mesa_internals import agent_reports, last_filed, mesas_steps, type_reports
from ..models import OperantModel
from . import internals


class AgentReports(NamedTuple):
    """The reporters of one class of agent, or of all. `read(k)` gives their values at the k-th of the `moments`."""

    kind: type | None
    moments: Sequence[float]
    read: Callable[[int], Mapping[str, Iterable[object]]]


@dataclass
class _Notes:
    taken: int  # steps so far. Many older models also add to Mesa's own count
    steps: list[float]  # of each collection
    filed: dict[float | None, float] = field(
        default_factory=dict
    )  # the step for each key of the agents' records
    early: bool = False  # whether the last collection came before its step's work


_NOTES: WeakKeyDictionary[mesa.DataCollector, _Notes] = WeakKeyDictionary()


def collector_of(model: mesa.Model) -> mesa.DataCollector | None:
    """The model's DataCollector, under whichever name it has it."""
    own = [getattr(model, "datacollector", None), *vars(model).values()]
    return next((value for value in own if isinstance(value, mesa.DataCollector)), None)


def model_reports(model: mesa.Model) -> dict[str, list[Any]]:
    """The values of each model reporter."""
    return getattr(collector_of(model), "model_vars", {})


def _collections(model: mesa.Model) -> int:
    return max(map(len, model_reports(model).values()), default=0)


def take_step(model: mesa.Model) -> None:
    """Take a step of a plain Mesa model, and note what it collects before and after it has changed."""
    if (collector := collector_of(model)) is None:
        model.step()
        return
    if collector not in _NOTES:
        _NOTES[collector] = _Notes(model.steps, [model.steps] * _collections(model))
    notes, start, collect = _NOTES[collector], _State(model), collector.collect
    made: list[tuple[bool, float | None]] = []

    def noting(*args: Any, **kwargs: Any) -> None:
        unchanged = start.still_holds()
        collect(*args, **kwargs)
        made.append((unchanged, last_filed(collector)))

    collector.collect = noting
    try:
        model.step()
    finally:
        collector.collect = collect
    notes.taken += 1
    for unchanged, key in made:
        if not (
            unchanged and start.still_holds()
        ):  # a step that changes nothing is taken to be like the last
            notes.early = unchanged
        notes.filed[key] = step = notes.taken - 1 if notes.early else notes.taken
        notes.steps.append(step)


def steps_taken(model: mesa.Model) -> int:
    """How many steps a plain Mesa model has taken."""
    collector = collector_of(model)
    return _NOTES[collector].taken if collector in _NOTES else model.steps


class _State:
    """The attributes of a model and its agents, and its random numbers, without calling any code of the user's."""

    def __init__(self, model: mesa.Model) -> None:
        self.model = model
        self.objects, self.contents = self._read()

    def still_holds(self) -> bool:
        objects, contents = self._read()
        return contents == self.contents and all(map(is_, objects, self.objects))

    def _read(self) -> tuple[list[object], list[object]]:
        model = self.model
        objects = [value for name, value in vars(model).items() if name not in ("steps", "time", "_time")]
        objects += [value for agent in model.agents for value in vars(agent).values()]
        arrays = [value.tobytes() for value in objects if type(value) is np.ndarray]
        states: list[object] = [value.getstate() for value in vars(model).values() if type(value) is Random]
        states += [
            str(own.bit_generator.state) for own in vars(model).values() if type(own) is np.random.Generator
        ]
        return objects, [len(objects), states, arrays]


def collection_moments(model: mesa.Model) -> Sequence[float] | None:
    """The tick or step of each of the model reporters' values. None if nobody has noted them."""
    count, collector = _collections(model), collector_of(model)
    noted: Sequence[float]
    if isinstance(model, OperantModel):
        noted = internals.collection_ticks(model)
    elif collector in _NOTES:
        noted = _NOTES[collector].steps
    else:
        noted = mesas_steps(collector) if model.steps else [0] * count
    return noted[len(noted) - count :] if len(noted) >= count else None


def reporters_table(model: mesa.Model) -> pd.DataFrame:
    """A row for each collection of a plain model's reporters, with its `Step` unless a reporter has that name."""
    steps = collection_moments(model)
    return pd.DataFrame(({} if steps is None else {"Step": steps}) | model_reports(model))


def reports_of_agents(model: mesa.Model) -> list[AgentReports]:
    """What was collected from all agents, and from those of each class that has `agenttype_reporters`."""
    if (collector := collector_of(model)) is None:
        return []
    by_step = type_reports(collector)
    if isinstance(model, OperantModel):
        ticks = internals.ticks_of_steps(model)
        found = [AgentReports(None, *internals.organism_reports(model))]
        if type(collector) is mesa.DataCollector:  # the user's own has replaced the model's
            by_step[None] = agent_reports(collector)
        return found + [
            AgentReports(kind, [ticks.get(step, np.nan) for step in steps], read)
            for kind, (steps, read) in by_step.items()
        ]
    filed = _NOTES[collector].filed if collector in _NOTES else {}
    return [
        AgentReports(kind, [filed.get(step, step) for step in steps], read)
        for kind, (steps, read) in {None: agent_reports(collector), **by_step}.items()
    ]
