"""What a worker does: run models to their end and turn them into rows."""

import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import mesa
import numpy as np
import pandas as pd

from .. import engine
from ..models import OperantModel
from .designs import Condition
from .labels import describe, label

FOREIGN_STEPS = 1000  # as in mesa.batch_run
SEED_NAMES = ("rng", "seed")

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


@dataclass(frozen=True)
class Procedure:
    """All that the runs of a sweep have in common."""

    model: Callable[..., Any]
    measure: Callable[[Any], Any] | None
    max_steps: int | None
    seed_name: str | None
    scenario: type | None  # for a model that takes its parameters and seed as one of Mesa's scenarios
    arguments: frozenset[str]  # the parameters that such a model takes beside it
    text_columns: frozenset[str]
    rules: int = field(default_factory=lambda: engine.RULES_VERSION)

    @contextmanager
    def built(self, run: Run) -> Iterator[Any]:
        """The run's model, before its first step."""
        keywords = run.condition
        if self.seed_name and not any(name in keywords for name in SEED_NAMES):
            keywords = keywords | {self.seed_name: run.seed}
        if self.scenario:
            inside = {name: value for name, value in keywords.items() if name not in self.arguments}
            beside = {name: value for name, value in keywords.items() if name in self.arguments}
            keywords = beside | {"scenario": self.scenario(**inside)}
        model = self.model(**keywords)
        try:
            yield model
        finally:
            if isinstance(model, mesa.Model):  # Mesa 3.3 would keep every model that ever had an agent
                getattr(mesa.Agent, "_ids", {}).pop(model, None)

    def perform(self, runs: list[Run], seconds: float) -> Batch:
        """Do the runs in order, and leave the rest undone once the time is used up."""
        if self.rules != engine.RULES_VERSION:
            raise ValueError(
                f"A worker has version {engine.RULES_VERSION} of the rules and the sweep has {self.rules}. "
                "Install the same operantlab everywhere."
            )
        start = time.perf_counter()
        finished, results, failures = [], [], []
        for run in runs:
            try:
                with self.built(run) as model:
                    results.append(self._observe(model))
                finished.append(run)
            except (Exception, SystemExit) as error:
                message, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
                failures.append(Failure(describe(run.condition), run.repetition, run.seed, message, trace))
            if time.perf_counter() - start > seconds:
                break
        elapsed = time.perf_counter() - start
        numbers = np.array([run.number for run in finished], dtype=np.int64)
        lengths = np.array([len(rows) for rows in results], dtype=np.int64)
        return Batch(numbers, lengths, self._tabulate(finished, results, lengths), failures, elapsed)

    def _observe(self, model: Any) -> Rows:
        ours = isinstance(model, OperantModel)
        if ours and self.max_steps is None:
            if self.measure is None:
                model.finish()  # the same totals, without collecting after every block
            else:
                model.run_model()
        else:
            for _ in range(self.max_steps or FOREIGN_STEPS):
                if not model.running:
                    break
                model.step()
        return _as_rows(self.measure(model)) if self.measure else _last_rows(model, with_step=not ours)

    def _tabulate(self, runs: list[Run], results: list[Rows], lengths: np.ndarray) -> pd.DataFrame:
        if not lengths.any():
            return pd.DataFrame()
        heads, condition, cells = [], None, {}
        for run, rows in zip(runs, results, strict=True):
            if run.condition is not condition and len(rows):
                condition = run.condition
                cells = self._cells(condition, rows[0] if isinstance(rows, list) else rows.columns)
            heads.append({**cells, "repetition": run.repetition, "seed": run.seed})
        if all(isinstance(rows, list) for rows in results):
            measured = pd.DataFrame([row for rows in results for row in rows])
        else:
            frames = [pd.DataFrame(rows) if isinstance(rows, list) else rows for rows in results]
            measured = pd.concat([frame for frame in frames if len(frame)], ignore_index=True)
        settings = pd.DataFrame(heads).take(np.repeat(np.arange(len(runs)), lengths)).reset_index(drop=True)
        for name in [name for name in measured if name in settings]:
            reported = measured.pop(name)
            if name in ("repetition", "seed"):
                measured[f"{name}_result"] = reported
            else:  # a parameter of some runs and a result of others
                settings[name] = settings[name].combine_first(reported)
        return pd.concat([settings, measured], axis=1)

    def _cells(self, condition: Condition, reported: Any) -> dict[str, Any]:
        cells = {}
        for name, value in condition.items():
            cell = label(value)
            if name in self.text_columns and cell is not None:
                cell = str(cell)
            cells[f"{name}_parameter" if name in reported and name != "seed" else name] = cell
        return cells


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


def _last_rows(model: Any, with_step: bool) -> Rows:
    """The last collection. Like `batch_run`, this reads the records, as the tables hold every step."""
    collector = model.datacollector
    step = max(collector._agent_records or collector._agenttype_records, default=model.steps)
    shared = {"Step": step} if with_step else {}
    shared |= {name: values[-1] for name, values in collector.model_vars.items() if values}
    groups = [(collector.agent_reporters, collector._agent_records.get(step, []))]
    for kind, records in collector._agenttype_records.get(step, {}).items():
        groups.append((collector.agenttype_reporters[kind], records))
    rows = [
        {**shared, **dict(zip(("AgentID", *names), record[1:], strict=False))}
        for names, records in groups
        for record in records
    ]
    return rows or [shared]


def _as_rows(result: Any) -> Rows:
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
    labeled = any(result.index.names) or result.index.dtype.kind not in "iu"  # as by groupby or describe
    return result.reset_index() if labeled else result
