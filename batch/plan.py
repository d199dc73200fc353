"""The runs of a sweep: their conditions, seeds and order."""

import inspect
import secrets
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .designs import MAX_RUNS, Design, Parameters, whole_number
from .labels import describe, label
from .runs import SEED_NAMES, Procedure, Run


def seeds(seed: int, repetitions: int | Iterable[int]) -> list[int]:
    """The seeds that a sweep gives to its repetitions, the same in every condition.

    Parameters
    ----------
    seed
        The sweep's seed.
    repetitions
        How many, or which (from 0).
    """
    numbers = np.array(list(repetitions) if isinstance(repetitions, Iterable) else range(repetitions))
    mixed = numbers.astype(np.uint32)
    # Every operation is one-to-one, so no two repetitions share a seed, as they would among 100,000
    # random draws. The multipliers are MurmurHash3's. A spreadsheet keeps all the digits of 32 bits.
    for key in np.random.SeedSequence(seed).generate_state(2):
        mixed = mixed + key
        mixed = (mixed ^ mixed >> 16) * np.uint32(0x85EBCA6B)
        mixed = (mixed ^ mixed >> 13) * np.uint32(0xC2B2AE35)
    return (mixed ^ mixed >> 16).tolist()


class Plan:
    """Runs numbered condition by condition, and within a condition by repetition. See `sweep`."""

    def __init__(
        self,
        model: Callable[..., Any],
        parameters: Parameters,
        repetitions: int = 1,
        seed: int | None = None,
        measure: Callable[[Any], Any] | None = None,
        max_steps: int | None = None,
    ) -> None:
        if not callable(model):
            raise TypeError(f"The model must be a class, such as Chamber, not {model!r}.")
        if measure is not None and not callable(measure):
            raise TypeError(f"measure must be a function of the finished model, not {measure!r}.")
        self.design = Design(parameters)
        self.repetitions = whole_number("repetitions", repetitions, 1)
        self.seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, 0)
        self.size = len(self.design) * self.repetitions
        if self.size > MAX_RUNS:
            raise ValueError(f"The sweep has {self.size:,} runs and the limit is {MAX_RUNS:,}. Split it up.")
        if "repetition" in self.design.names:
            raise ValueError("The table needs the name 'repetition' for itself. Did you mean repetitions=?")
        for name, value in self.design.settings():
            if name in SEED_NAMES:
                whole_number(name, value, 0)
                if repetitions > 1:
                    raise ValueError(
                        f"With {name} among the parameters, all {repetitions} repetitions would be the same. "
                        "Remove it and give the sweep a seed."
                    )
        scenario = _scenario_type(model, self.design.names)
        self.procedure = Procedure(
            model,
            measure,
            None if max_steps is None else whole_number("max_steps", max_steps, 1),
            "rng" if scenario else _seed_name(model),
            scenario,
            frozenset(inspect.signature(model).parameters),
            frozenset(name for name, value in self.design.settings() if isinstance(label(value), str)),
        )

    def ingredients(self) -> list[Any]:
        """The model, the measure and every level."""
        return [self.procedure.model, self.procedure.measure, *(value for _, value in self.design.settings())]

    def runs(self, numbers: np.ndarray) -> list[Run]:
        """The runs that have these numbers."""
        places, repetitions = (part.tolist() for part in np.divmod(numbers, self.repetitions))
        conditions = {place: self.design[place] for place in set(places)}
        drawn = seeds(self.seed, repetitions)
        runs = []
        for number, place, repetition, seed in zip(numbers.tolist(), places, repetitions, drawn, strict=True):
            condition = conditions[place]
            given = [int(condition[name]) for name in SEED_NAMES if name in condition]
            runs.append(Run(number, condition, repetition, given[0] if given else seed))
        return runs

    def validate(self, cancelled: Callable[[], bool] = lambda: False) -> None:
        """Build a model in every condition, so that a mistake shows before anything has run."""
        (seed,) = seeds(self.seed, 1)
        # Levels that differ only in their seed are one condition.
        factors = [
            f[:1] if all(set(level) <= set(SEED_NAMES) for level in f) else f for f in self.design.factors
        ]
        for condition in Design(*factors):
            if cancelled():
                return
            try:
                with self.procedure.built(Run(0, condition, 0, seed)) as model:
                    collects = hasattr(model, "datacollector")
            except Exception as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"Nothing was run. In the condition {describe(condition)}: {error}") from error
            if self.procedure.measure is None and not collects:
                raise TypeError(
                    f"{type(model).__name__} has no datacollector. Give it one, or give the sweep a measure."
                )


def _scenario_type(model: Callable[..., Any], names: list[str]) -> type | None:
    """The scenario class of a model that can get its seed only through one, as Mesa 3.5 has it."""
    accepted = inspect.signature(model).parameters
    if "scenario" not in accepted or "scenario" in names or accepted["scenario"].default is not None:
        return None
    if any(name in SEED_NAMES or p.default is p.empty for name, p in accepted.items()):
        return None
    scenario = model().scenario
    known = [*(name for name in accepted if name != "scenario"), *dict(scenario)]
    if unknown := [name for name in names if name not in known]:  # a scenario would accept any name
        raise TypeError(f"{label(model)} has no parameter {unknown[0]!r}. It has {', '.join(known)}.")
    return type(scenario)


def _seed_name(model: Callable[..., Any]) -> str | None:
    accepted = inspect.signature(model).parameters
    for name in SEED_NAMES:
        if name in accepted:
            return name
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        return "rng"
    warnings.warn(
        f"{label(model)} takes neither rng nor seed, so its runs cannot be repeated exactly.", stacklevel=4
    )
    return None
