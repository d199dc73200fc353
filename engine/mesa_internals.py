"""All that operantlab uses of Mesa's private parts, and the differences between Mesa's versions."""

import copy
import copyreg
import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import mesa
import numpy as np
import pandas as pd
from mesa.discrete_space import DiscreteSpace
from mesa.discrete_space.grid import Grid, pickle_gridcell

from .compile.random import NEVER
from .state import Clock

# When each collection of agents was made, and what reads the k-th one's values.
Reports = tuple[Sequence[float], Callable[[int], Mapping[str, Iterable[object]]]]

# Keywords that SolaraViz passes to any model that takes **kwargs.
VIEWER_KEYWORDS = ("scenario",)
HAS_EVENTS = hasattr(mesa.Model, "schedule_event")  # from Mesa 3.5
# What Mesa assigns to on any model.
TAKEN = frozenset(("time", "steps", "seed", "rng", "random", "running", "scenario", "agents", "step"))
_UNCHANGING = (int, float, str, np.number, np.bool_, type(None))


class Model(mesa.Model):
    """A Mesa model that gives `batch_run` its seed and its last step, and numbers its agents, in every version.

    From Mesa 3.5, its `time` and its scheduled events count ticks, however many of them a step has.
    """

    is_taking_steps = False  # whether `run_model` is at work
    _event_list: Any = ()

    def __init__(self, rng: int) -> None:
        self._clock = Clock()
        super().__init__(rng=rng)
        if HAS_EVENTS:
            self._event_list.clear()  # of Mesa's own event, which takes a step in each unit of time

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Show `seed` in the signature of an `__init__` that passes it on among its `**kwargs`.

        From Mesa 3.4, batch_run writes its seed, or None, to `seed` if it finds that name, and otherwise over `rng`.
        """
        super().__init_subclass__(**kwargs)
        _, *arguments = inspect.signature(cls.__init__).parameters.values()
        passes_on = arguments and arguments[-1].kind is arguments[-1].VAR_KEYWORD
        if passes_on and "seed" not in (argument.name for argument in arguments):
            arguments.insert(-1, inspect.Parameter("seed", inspect.Parameter.KEYWORD_ONLY, default=None))
        cls.__signature__ = inspect.Signature(arguments)

    def register_agent(self, agent: mesa.Agent) -> None:
        # Mesa 3.3 counts agents in a table on the Agent class, which restarts at 1 in a copied model.
        if forget(self):
            agent.unique_id = self._last_agent_id = getattr(self, "_last_agent_id", 0) + 1
        super().register_agent(agent)

    def next_event(self) -> int:
        """The tick after which the next scheduled event is due."""
        return math.ceil(min(self._event_list.peek_ahead()[0].time, NEVER)) if self._event_list else NEVER

    def run_events(self) -> bool:
        """Run the events that are due. Return whether any of them stopped the model."""
        if not self._event_list:
            return False
        was_running = self.running
        while self.next_event() <= self._clock.tick:
            self._event_list.pop_event().execute()
        return was_running and not self.running

    def _run_until(self, tick: int) -> None:
        """Take steps through this tick."""
        raise NotImplementedError

    if HAS_EVENTS:
        # Assigning it only tells Mesa's observers.
        time = property(lambda self: float(self._clock.tick), vars(mesa.Model)["time"].__set__)

        def _advance_time(self, until: float) -> None:
            """What `run_for` and `run_until` call."""
            self._run_until(int(min(until, NEVER)))

        def _wrapped_step(self, *args: Any, **kwargs: Any) -> None:
            self._do_step(*args, **kwargs)
            self.time = self.time
            self.run_events()

    else:

        def _wrapped_step(self, *args: Any, **kwargs: Any) -> None:
            """Here batch_run reports the step before the last, so a model that stops lists its last step twice."""
            super()._wrapped_step(*args, **kwargs)
            if (
                not self.running
                and not self.is_taking_steps
                and isinstance(self.datacollector, LazyCollector)
            ):
                self.steps += 1
                self.datacollector.repeat_last(self.steps)


def forget(model: Any) -> bool:
    """Take a model out of the table in which Mesa 3.3 would keep it for ever. Return whether it was there."""
    return isinstance(model, mesa.Model) and getattr(mesa.Agent, "_ids", {}).pop(model, None) is not None


def file_by_step(collector: mesa.DataCollector, model: mesa.Model) -> None:
    """From Mesa 3.5 a collection is filed under the model's time. File the last one under its step instead."""
    if not HAS_EVENTS or model.time == model.steps or isinstance(collector, LazyCollector):
        return
    time, step = model.time, float(model.steps)

    def moved(rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        return [(step, *row[1:]) for row in rows]

    collector._collection_steps[-1] = step
    if collector.agent_reporters:
        collector._agent_records[step] = moved(collector._agent_records.pop(time))
    if collector.agenttype_reporters:
        by_type = collector._agenttype_records.pop(time)
        collector._agenttype_records[step] = {kind: moved(rows) for kind, rows in by_type.items()}


def mend_copy(space: DiscreteSpace) -> None:
    """Repair what copying or unpickling does to a Mesa grid."""
    cells = vars(space).get("_cells", {}).values()  # none yet, if the copying began at the space
    # A deep copy gives agents that share a cell duplicates of it, which have no neighbors.
    for cell in cells:
        for agent in cell.agents:
            agent._mesa_cell = cell
    # Mesa 3.3 gives each restored cell a class of its own, which cannot be pickled again.
    if cells and isinstance(space, Grid) and space.cell_klass not in copyreg.dispatch_table:
        copyreg.pickle(space.cell_klass, pickle_gridcell)
        for cell in cells:
            cell.__class__ = space.cell_klass


def last_collection(collector: mesa.DataCollector) -> tuple[Any, list[dict[str, Any]]]:
    """The step of any collector's last collection, or None if it has no agent reporters, and its agents' rows.

    Like `batch_run`, this reads the records, because the collector's tables hold every step.
    """
    step = max(collector._agent_records or collector._agenttype_records, default=None)
    groups = [(collector._agent_records.get(step, []), collector.agent_reporters)]
    for kind, records in collector._agenttype_records.get(step, {}).items():
        groups.append((records, collector.agenttype_reporters[kind]))
    return step, [
        dict(zip(("AgentID", *names), record[1:], strict=False))
        for records, names in groups
        for record in records
    ]


def snapshot(value: Any) -> Any:
    """A reported value as it is now, safe from later changes."""
    return value if isinstance(value, _UNCHANGING) else copy.deepcopy(value)


class Attribute(NamedTuple):
    """An agent reporter that, unlike Mesa's, can be pickled. In a model of several kinds, only some need have it."""

    name: str

    def __call__(self, agent: Any) -> Any:
        try:
            return getattr(agent, self.name)
        except AttributeError:
            samples = (next(iter(agents), None) for agents in agent.model.agents_by_type.values())
            if any(hasattr(sample, self.name) for sample in samples):
                return None
            raise


class LazyCollector(mesa.DataCollector):
    """A DataCollector whose subclass records the agents in its own way, and makes their rows when asked.

    Attributes
    ----------
    own_reporters
        The agent reporters that were added, as functions of an agent.
    """

    def __init__(self, model: mesa.Model, **reporters: Any) -> None:
        super().__init__(**reporters)
        self.model = model
        self.own_reporters: dict[str, Any] = {}
        self._agent_records = _AgentRecords(self)

    def collect(self, model: mesa.Model) -> None:
        """As Mesa's, but a collection is always filed under its step, and `record_step` takes the agents."""
        if not self._validated:
            for name, reporter in self.model_reporters.items():
                self._validate_model_reporter(name, reporter, model)
        values = {name: self.report(name, model) for name in self.model_reporters}  # any of which may fail
        for name, value in values.items():
            self.model_vars[name].append(value)
        step = float(model.steps) if HAS_EVENTS else model.steps
        mesas_steps(self).append(float(step))
        self._agent_records.by_step[model.steps] = self.record_step(model.steps)
        if self.agenttype_reporters:
            self._agenttype_records[step] = {
                kind: self._rows_of(kind, step) for kind in self.agenttype_reporters
            }

    def built_in_columns(self) -> list[str]:
        """The columns that every agent's row has without a reporter."""
        raise NotImplementedError

    def record_step(self, step: Any) -> int:
        """Note what the agents' rows will need, and return the number of that record."""
        raise NotImplementedError

    def agent_columns(self, records: list[int]) -> dict[str, Any]:
        """AgentID and all other columns of these records. The column `record` is each row's place in that list."""
        raise NotImplementedError

    def add_reporters(self, model: Mapping[str, Any], agent: Mapping[str, Any]) -> None:
        """Add model and agent reporters after collecting has begun."""
        calls = max(map(len, self.model_vars.values()), default=0)
        for name, reporter in model.items():
            collected = self.model_vars.get(name, [None] * calls)
            self._new_model_reporter(name, reporter)
            self.model_vars[name] = collected
        for name, reporter in agent.items():
            self._new_agent_reporter(name, _picklable(reporter))
            self.own_reporters[name] = self.agent_reporters[name]

    def add_types_and_tables(self, agenttype: Mapping[type, Any], tables: Mapping[str, Any]) -> None:
        """Add what Mesa's constructor takes as `agenttype_reporters` and `tables`."""
        for kind, reporters in agenttype.items():
            for name, reporter in reporters.items():
                self._new_agenttype_reporter(kind, name, _picklable(reporter))
        for name, columns in tables.items():
            self._new_table(name, columns)

    def report(self, name: str, model: mesa.Model) -> Any:
        """What a model reporter says now, in any of the forms that Mesa's `collect` takes."""
        reporter = self.model_reporters[name]
        if isinstance(reporter, str):
            value = getattr(model, reporter, None)
        elif inspect.isfunction(reporter) or isinstance(reporter, partial):
            value = reporter(model)
        elif isinstance(reporter, list):
            value = reporter[0](*reporter[1])
        else:
            value = reporter()
        return snapshot(value)

    def collected_steps(self) -> dict[float, int]:
        """For each step that was collected, what `record_step` last returned."""
        return self._agent_records.by_step

    def last_collected(self) -> int:
        """What `record_step` returned for the latest step."""
        return next(reversed(self._agent_records.by_step.values()))

    def repeat_last(self, step: int) -> None:
        """List the last collection again under another step, without calling any reporter."""
        for values in self.model_vars.values():
            values.append(values[-1])
        mesas_steps(self).append(step)
        for records in filter(None, (self._agent_records.by_step, self._agenttype_records)):
            records[step] = records[max(records)]

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        """One row for each organism and step, with counts that add up from the end of the warm-up."""
        return pd.DataFrame(self._agent_records.columns(list(self._agent_records))).set_index(
            ["Step", "AgentID"]
        )

    def _rows_of(self, agent_type: Any, step: float) -> list[tuple[Any, ...]]:
        """The rows of a class and of its subclasses. Mesa's versions differ in whether they have those."""
        if mesa.Agent not in getattr(agent_type, "__mro__", ()):
            raise ValueError(f"agenttype_reporters needs a class of agent, not {agent_type!r}.")
        reporters = self.agenttype_reporters[agent_type].values()
        return [
            (step, agent.unique_id, *(snapshot(report(agent)) for report in reporters))
            for agent in self.model.agents
            if isinstance(agent, agent_type)
        ]


def _picklable(reporter: Any) -> Any:
    return Attribute(reporter) if isinstance(reporter, str) else reporter


class _AgentRecords(Mapping[float, list[tuple[Any, ...]]]):
    """Mesa's rows by step, which `batch_run` reads."""

    def __init__(self, collector: LazyCollector) -> None:
        self.collector = collector
        self.by_step: dict[float, int] = {}
        self._name_columns([])

    def __getitem__(self, step: float) -> list[tuple[Any, ...]]:
        columns = self.columns([step]).values()
        return list(zip(*(c.tolist() if isinstance(c, np.ndarray) else c for c in columns), strict=True))

    def __iter__(self) -> Iterator[float]:
        return iter(self.by_step)

    def __len__(self) -> int:
        return len(self.by_step)

    def columns(self, steps: list[float]) -> dict[str, Any]:
        columns = self.collector.agent_columns([self.by_step[step] for step in steps])
        self._name_columns(self.collector.built_in_columns())
        names = ["AgentID", *self.collector.agent_reporters]
        return {"Step": np.array(steps)[columns["record"]], **{name: columns[name] for name in names}}

    def _name_columns(self, built_in: list[str]) -> None:
        """Mesa takes the names of a row's values from `agent_reporters`, after it has asked for the rows."""
        self.collector.agent_reporters.clear()
        self.collector.agent_reporters.update({name: attrgetter(name) for name in ("kind", *built_in)})
        self.collector.agent_reporters.update(self.collector.own_reporters)


def property_layers(space: Any) -> dict[str, Any]:
    """The arrays of a grid's layers by name, without the one in which Mesa marks empty cells."""
    layers = getattr(space, "_mesa_property_layers", None) or getattr(space, "properties", {})
    return {name: layer.data for name, layer in layers.items() if name != "empty"}


def agent_reports(collector: mesa.DataCollector) -> Reports:
    """The step of each of a plain collector's collections of agents, and what reads the values in one of them."""
    steps, names = list(collector._agent_records), list(collector.agent_reporters)

    def read(place: int) -> dict[str, list[Any]]:
        rows = collector._agent_records[steps[place]]
        return {name: [row[k] for row in rows] for k, name in enumerate(names, 2)}

    return steps, read


def mesas_steps(collector: mesa.DataCollector) -> list[float]:
    """The steps under which Mesa has filed a collector's collections. Mesa 3.3 keeps none."""
    return getattr(collector, "_collection_steps", [])


def last_filed(collector: mesa.DataCollector) -> float | None:
    """The step or time under which Mesa filed the last collection of agents, if there is any."""
    return next(reversed(collector._agent_records or collector._agenttype_records), None)


def type_reports(collector: mesa.DataCollector) -> dict[type | None, Reports]:
    """The collections of each class that has `agenttype_reporters`, by step."""
    records = collector._agenttype_records
    steps = list(records)

    def values(kind: type, k: int) -> dict[str, Iterable[object]]:
        rows, names = records[steps[k]].get(kind, ()), collector.agenttype_reporters[kind]
        return {name: [row[place] for row in rows] for place, name in enumerate(names, 2)}

    return {kind: (steps, partial(values, kind)) for kind in collector.agenttype_reporters}


def node_positions(space: object) -> list[Sequence[float]] | None:
    """Where each cell of a network or Voronoi grid lies, if all have a position. Networks have them from Mesa 3.5."""
    if hasattr(space, "centroids_coordinates"):
        return list(space.centroids_coordinates)
    positions = [getattr(cell, "_position", None) for cell in getattr(space, "all_cells", ())]
    known = [position for position in positions if position is not None]
    return known if known and len(known) == len(positions) else None
