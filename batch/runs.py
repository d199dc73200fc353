"""What a worker does: build models, run them to their end, and make one table of what they report."""

import copy
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import mesa
import numpy as np
import pandas as pd

from .. import engine
from ..engine.mesa_internals import forget, last_collection
from ..engine.seeds import is_distribution
from ..models import OperantModel
from .designs import Condition
from .labels import Named, describe, label

DEFAULT_STEPS = 1000  # for a model that is not an OperantModel, as in mesa.batch_run
SEED_NAMES = ("rng", "seed")
REPORTED_AS_GIVEN = (
    "seed",
    "tick_seconds",
)  # so that a parameter and a result of this name need only one column

ModelClass: TypeAlias = Callable[..., mesa.Model]  # or any function that builds a model
Measure: TypeAlias = Callable[[Any], pd.DataFrame | pd.Series | Mapping[str, Any]]  # takes the finished model
Rows: TypeAlias = list[dict[str, Any]] | pd.DataFrame


class Run(NamedTuple):
    """One model to build and run. Its number is its place in the sweep's table."""

    number: int
    condition: Condition
    repetition: int
    seed: int


class Failure(NamedTuple):
    """A run that raised an exception."""

    parameters: str
    repetition: int
    seed: int
    error: str
    traceback: str

    def __str__(self) -> str:
        return f"{self.parameters} (repetition {self.repetition}, seed {self.seed}): {self.error}"


class Batch(NamedTuple):
    """What came of some runs: the numbers of those that finished, their counts of rows, and the rows."""

    numbers: np.ndarray
    lengths: np.ndarray
    table: pd.DataFrame
    failures: list[Failure]
    seconds: float

    @property
    def attempted(self) -> int:
        return len(self.numbers) + len(self.failures)


@dataclass(frozen=True, eq=False)
class Runner:
    """Builds and runs the models of a sweep. It holds all that the runs have in common."""

    model: ModelClass
    measure: Measure | None
    objects: list[object]  # the levels that are not plain values
    max_steps: int | None
    seed_name: str | None
    scenario: type | None  # for a model that takes its parameters and seed as one of Mesa's scenarios
    arguments: frozenset[str]  # the parameters that such a model takes beside it
    text_columns: frozenset[str]
    engine_version: int = field(default_factory=lambda: engine.RULES_VERSION)

    @contextmanager
    def built(self, condition: Condition, seed: int) -> Iterator[mesa.Model]:
        """A model before its first step. It has its own copy of every object that it is given."""
        keywords = {name: self._copy_of(level) for name, level in condition.items()}
        if seed_name := next((name for name in SEED_NAMES if name in keywords), self.seed_name):
            keywords[seed_name] = seed
        if self.scenario:
            inside = {name: keywords.pop(name) for name in list(keywords) if name not in self.arguments}
            keywords["scenario"] = self.scenario(**inside)
        model = self.model(**keywords)
        try:
            yield model
        finally:
            forget(model)

    def observe(self, model: mesa.Model) -> Rows:
        """Run a model to its end, and take its rows."""
        steps = 0
        if not isinstance(model, OperantModel) or self.max_steps is not None:
            while steps < (self.max_steps or DEFAULT_STEPS) and model.running:
                model.step()
                steps += 1
        elif self.measure not in (None, OperantModel.totals, OperantModel.sessions):
            model.run_model()  # block by block, since a measure can read the blocks
        else:
            OperantModel.finish(model)
        if self.measure:
            return measured_rows(self.measure(model))
        return last_rows(model, None if isinstance(model, OperantModel) else steps)

    def perform(self, runs: list[Run], seconds: float) -> Batch:
        """Do the runs in order, and leave the rest undone once the time is used up."""
        if self.engine_version != engine.RULES_VERSION:
            raise ValueError(
                f"A worker has version {engine.RULES_VERSION} of the rules and the sweep has {self.engine_version}. "
                "Install the same operantlab everywhere."
            )
        start = time.perf_counter()
        finished, results, failures = [], [], []
        for run in runs:
            try:
                with self.built(run.condition, run.seed) as model:
                    results.append(self.observe(model))
                finished.append(run)
            except (Exception, SystemExit) as error:
                message, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
                failures.append(Failure(describe(run.condition), run.repetition, run.seed, message, trace))
            if time.perf_counter() - start > seconds:
                break
        elapsed = time.perf_counter() - start
        numbers = np.array([run.number for run in finished], dtype=np.int64)
        lengths = np.array([len(rows) for rows in results], dtype=np.int64)
        table = side_by_side(list(map(self._settings, finished, results)), results)
        return Batch(numbers, lengths, table, failures, elapsed)

    def _copy_of(self, level: object) -> object:
        if not isinstance(level, Named):
            return level
        value = self.objects[level.place]
        if not is_distribution(value):  # no run changes one, and copying it takes longer than a short run
            # SciPy draws from NumPy's global generator, and copies of that would all draw the same.
            shared = np.random.random.__self__  # type: ignore[attr-defined]
            with suppress(TypeError):  # such as an open file, which all runs can only share
                return copy.deepcopy(value, {id(shared): shared})
        return value

    def _settings(self, run: Run, rows: Rows) -> dict[str, Any]:
        """The cells in front of a run's rows."""
        if not len(rows):
            return {"repetition": run.repetition, "seed": run.seed}
        reported = rows[0] if isinstance(rows, list) else rows.columns
        cells = {}
        for name, level in run.condition.items():
            cell = label(level)
            if name in self.text_columns and cell is not None:
                cell = str(cell)
            cells[f"{name}_parameter" if name in reported and name not in REPORTED_AS_GIVEN else name] = cell
        return cells | {"repetition": run.repetition, "seed": run.seed if self.seed_name else None}


def last_rows(model: mesa.Model, steps: int | None = None) -> Rows:
    """What a model collected last: a row for each agent, or one row if it reports only on itself.

    Given the `steps` that it took, the rows have a column for the step of that collection.
    """
    step, agents = last_collection(model.datacollector)
    shared = {} if steps is None else {"Step": steps if step is None else step}
    shared |= {name: values[-1] for name, values in model.datacollector.model_vars.items() if values}
    return [shared | row for row in agents] or [shared]


def measured_rows(result: object) -> Rows:
    """The rows that a measure's result stands for."""
    if isinstance(result, pd.Series):
        result = result.to_dict()
    if isinstance(result, Mapping):
        if not any(isinstance(value, list | np.ndarray | pd.Series) for value in result.values()):
            return [dict(result)]
        result = pd.DataFrame(result)
    if not isinstance(result, pd.DataFrame):
        raise TypeError(f"measure must return a DataFrame or a dictionary, not {type(result).__name__}.")
    if not result.columns.is_unique:
        raise ValueError(f"measure returned two columns of one name: {list(result.columns)}.")
    return with_labels(result)


def with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its row labels as columns, if it has any, as it does after `groupby` or `describe`."""
    if not any(name is not None for name in table.index.names) and table.index.dtype.kind in "iu":
        return table
    taken = [name for name in table.index.names if name in table]  # as in a count of the grouping column
    return table.rename(columns={name: f"{name}_result" for name in taken}).reset_index()


def side_by_side(settings: list[dict[str, Any]], results: list[Rows]) -> pd.DataFrame:
    """The rows of several runs, each headed by the settings of its run."""
    lengths = [len(rows) for rows in results]
    if not any(lengths):
        return pd.DataFrame()
    if all(isinstance(rows, list) for rows in results):
        right = pd.DataFrame([row for rows in results for row in rows])
    else:
        right = pd.concat([pd.DataFrame(rows) for rows in results if len(rows)], ignore_index=True)
    left = pd.DataFrame(settings).take(np.repeat(np.arange(len(results)), lengths)).reset_index(drop=True)
    for name in [name for name in right if name in left]:
        reported = right.pop(name)
        if name in ("repetition", "seed"):
            right[f"{name}_result"] = reported
        else:  # a parameter of some runs and a result of others
            left[name] = left[name].combine_first(reported)
    return pd.concat([left, right], axis=1)


def join(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """One table from several, with column types that do not depend on how the runs were divided."""
    filled = [table for table in tables if len(table)]
    table = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    for name in table.columns[table.dtypes == np.dtype(object)]:
        table[name] = pd.Series(table[name].tolist())
    return table


def parameters_first(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The table with the design's columns in front, also those that only later conditions have."""
    moved = (f"{name}_parameter" if f"{name}_parameter" in table else name for name in names)
    front = [name for name in dict.fromkeys([*moved, "repetition", "seed"]) if name in table]
    return table[front + [name for name in table if name not in front]]
