"""Organisms with `@jit`, as kernels see them: whatever their classes, they are one kind, a list of addresses."""

from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from ..engine import contract
from ..engine.arrays import record, zeros
from ..engine.compile.jit import ClassSource, Compilable, Operations, Twin
from ..engine.compile.kernels import Array, implements
from ..engine.compile.scalars import rarely
from ..engine.contract import OTHER, Consequence
from ..engine.kind_state import KindState
from ..engine.subjects import Subjects

OPERATIONS = Operations(
    provides=(
        "rng",
        "offered",
        "_options",
        "stimulus",
        "behavior",
        "antecedent",
        "tick_seconds",
        "emit",
        "learn",
    ),
    whole=("emit",),
)
ROW = record(address=np.int64)


class NoSuchBehavior(ValueError):
    """What `emit` returned, and the number of alternatives."""

    def __str__(self) -> str:
        return (
            f"emit returned {self.args[0]}. It must return an alternative from 0 to {self.args[1] - 1}, "
            "or -1 for other behavior."
        )


@OPERATIONS.add
def emit_at(self: Any, stimulus: int) -> int:
    self.antecedent = self.stimulus = stimulus
    behavior, alternatives = self.emit(stimulus), self._options.shape[1] - 1
    if not OTHER <= behavior < alternatives:
        raise NoSuchBehavior(behavior, alternatives)
    return behavior


@partial(OPERATIONS.add, ends_tick=True)
def learn_at(self: Any, stimulus: int, consequence: Consequence) -> None:
    self.antecedent, self.behavior, self.stimulus = stimulus, consequence.behavior, consequence.next_stimulus
    self.learn(consequence)


@OPERATIONS.add_optional
def probabilities_at(self: Any, stimulus: int, weights: Array) -> None:
    """Add the chance of each behavior to `weights[behavior + 1]`."""
    self.stimulus = stimulus
    shares, rest = self.probabilities(stimulus), 1.0
    if len(shares) != len(weights) - 1:
        raise ValueError("probabilities must return one number for each alternative.")
    for k in range(len(shares)):
        weights[k + 1] += shares[k]
        rest -= shares[k]
    weights[0] += max(rest, 0.0)


class TwinState(NamedTuple):
    rows: Array  # [agent]: the twin's address


@implements(contract.emit, TwinState)
def emit(state: TwinState, i: int, options: Array, stimulus: int) -> int:
    behavior = emit_at(state.rows[i].address, stimulus)
    return OTHER if rarely(not options[stimulus, behavior + 1]) else behavior


@implements(contract.learn, TwinState)
def learn(state: TwinState, i: int, options: Array, stimulus: int, consequence: Consequence) -> None:
    learn_at(state.rows[i].address, stimulus, consequence)


@implements(contract.add_chances, TwinState)
def add_chances(state: TwinState, i: int, options: Array, stimulus: int, chances: Array) -> None:
    probabilities_at(state.rows[i].address, stimulus, chances)


def _allocate(rows: int, options: Array) -> TwinState:
    return TwinState(zeros((rows,), ROW))


class Twins(KindState):
    """The twins of a model's organisms, and the methods that each class had when the model first used it."""

    emit_only_draws = False

    def __init__(self, options: Array) -> None:
        super().__init__(_allocate, options, {})
        self.twins: dict[int, Twin] = {}  # by row
        self._sources: dict[type, ClassSource | None] = {}

    @classmethod
    def of(cls, subjects: Subjects) -> "Twins":
        """The twins among these subjects."""
        if TwinState not in subjects.kind_states:
            subjects.kind_states[TwinState] = cls(subjects.arrays.options)
        return cast(Twins, subjects.kind_states[TwinState])

    def source_of(self, kind: type[Compilable]) -> ClassSource | None:
        """What to compile for a class, or None if it runs in Python."""
        if kind not in self._sources:
            source = ClassSource(kind)
            self._sources[kind] = source if kind._compiles(source) else None
        known = self._sources[kind]
        return None if known is None or known.has_failed else known

    @property
    def sources(self) -> list[ClassSource]:
        """All that has been compiled for the model's organisms."""
        return [source for source in self._sources.values() if source and source.instances]

    def admit(self, twin: Twin) -> int:
        """Give a twin the next row."""
        row = self.add()
        self.arrays.rows[row] = twin.address
        self.twins[row] = twin
        vars(self).pop("share_tables", None)
        return row

    def can_weigh(self, row: int) -> bool:
        return self.twins[row].can(probabilities_at)

    def release(self, row: int) -> None:
        super().release(row)
        del self.twins[row]

    @cached_property
    def share_tables(self) -> bool:
        """Whether two organisms were given the same array, and so must take their ticks together."""
        owners = [{id(t if t.base is None else t.base) for t in twin.tables} for twin in self.twins.values()]
        return len(set().union(*owners)) < sum(map(len, owners))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.arrays.rows["address"][list(self.twins)] = [twin.address for twin in self.twins.values()]
