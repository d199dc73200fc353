"""Schedules that change with the organism's own behavior. Each is written as a user would write one."""

from typing import Any, ClassVar, Self

import numpy as np

from ..engine.compile.jit import jit
from ..engine.contract import OTHER
from ..engine.parameters import Integer, Number, Parameter, parameters_of
from .base import MOST_ALTERNATIVES, Schedule, Ticks, Word
from .names import checked_name
from .notation import is_written, written
from .simple import PROBABILITY, Simple
from .times import Time, in_seconds

_LONGEST = 10**6


class _Reinforcer(Parameter):
    expected = "a name"

    def check(self, value: Any, name: str | None = None) -> str | None:
        return None if value is None else checked_name(value, "a reinforcer")


_GIVES = _Reinforcer(None, "The name of the reinforcer, so that it can satiate")


def _magnitude(default: float, meaning: str) -> Number:
    return Number(default, 0, 10**6, meaning, exclude=0)


class _InNotation(Schedule):
    """Gives each parameter a word in the notation. With `_takes`, the first one follows the symbol instead."""

    holds_through_cod = False  # each judges the very response that it reinforces

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        usual = {word.keyword: text for text, word in Simple._words.items()}
        declared = list(parameters_of(cls).items())
        cls._words = {}
        for name, parameter in declared if cls._takes == "nothing" else declared[1:]:
            takes = "time" if isinstance(parameter, Time) else "number"
            cls._words[usual.get(name, name)] = Word(name, "name" if name == "gives" else takes)

    @property
    def _probability(self: Any) -> float:
        return self.probability

    def __str__(self) -> str:
        if not is_written(type(self)):  # a user's subclass, which the notation would not read back
            return super().__str__()
        if self._takes == "nothing":
            return self._spelled()
        first, *_ = parameters_of(type(self))
        return self._spelled(getattr(self, first))

    def _as_part(self) -> str:
        return f"({self})"

    def in_ticks(self, tick_seconds: float) -> Self:
        """It keeps its times in seconds, as a user's schedule does. They are checked here."""
        declared = parameters_of(type(self))
        values = {name: getattr(self, name) for name in declared}
        for name, time in declared.items():
            if isinstance(time, Time):
                time.in_ticks(values[name], tick_seconds, f"the {name} of {self.symbol}")
        in_ticks = {name: in_seconds(v, tick_seconds) for name, v in values.items() if isinstance(v, Ticks)}
        return type(self)(**values | in_ticks) if in_ticks else self


@written()
@jit
class Lag(_InNotation):
    """A response, or a sequence of them, is reinforced if it differs from each of the last n."""

    symbol, _takes = "lag", "number"
    n = Integer(1, 1, 1000, "Earlier responses or sequences that this one must differ from")
    alternatives = Integer(2, 2, MOST_ALTERNATIVES, "Alternatives on offer")
    sequence = Integer(1, 1, 50, "Responses in one sequence")
    magnitude = _magnitude(1, "Size of the reinforcer")
    probability, gives = PROBABILITY, _GIVES

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        possible = self.alternatives**self.sequence
        if not self.n < possible < 2**63:
            raise ValueError(
                f"lag {self.n} needs from {self.n + 1} to 2^63 different responses or sequences, not {possible:,}. "
                "Change alternatives or sequence."
            )
        self.earlier = np.full(self.n, -1)
        self.responses = self.pattern = 0

    def answer(self, behavior: int) -> float:
        if behavior == OTHER:
            return 0.0
        self.pattern = self.pattern * self.alternatives + behavior
        self.responses += 1
        if self.responses % self.sequence:
            return 0.0
        novel = self.pattern not in self.earlier
        self.earlier[self.responses // self.sequence % self.n] = self.pattern
        self.pattern = 0
        return self.magnitude if novel else 0.0


@written()
@jit
class Percentile(_InNotation):
    """Shaping: a response is reinforced if it does better than so many percent of the recent ones.

    The graded response is ETBD's phenotype or, if `alternatives` is given, the number of the alternative, from 1.
    Ties are broken at random, so an organism that does not change is reinforced for 100 - `percent` percent of its
    responses. The records get `criterion`, the value that a response has to beat.
    """

    symbol, _takes = "percentile", "number"
    percent = Number(50, 0, 100, "Share of the recent responses to be bettered", exclude=100)
    window = Integer(19, 1, 10_000, "Recent responses that count")
    alternatives = Integer(0, 0, MOST_ALTERNATIVES, "Alternatives in order, or 0 to grade the phenotype")
    toward = Integer(None, 0, 2**16, "The goal, where nearer is better; by default higher is better")
    magnitude = _magnitude(1, "Size of the reinforcer")
    probability, gives = PROBABILITY, _GIVES
    recorded: ClassVar = ("criterion",)
    _goes_on: ClassVar = ("distances", "responses")

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        if self.alternatives == 1 or (
            self.alternatives and self.toward not in (None, *range(1, self.alternatives + 1))
        ):
            raise ValueError(
                "percentile needs two or more alternatives, and toward must be one of them, from 1."
            )
        self.goal = 2**16 if self.toward is None else self.toward
        self.distances, self.responses = np.zeros(self.window, np.int64), 0

    def answer(self, behavior: int) -> float:
        if self.alternatives and behavior == OTHER:
            return 0.0
        if not self.alternatives and self.phenotype < 0:
            raise ValueError(
                "this agent has no phenotype. Grade alternatives, as in 'percentile 50 alternatives 8'."
            )
        distance = abs(self.goal - (behavior + 1 if self.alternatives else self.phenotype))
        known, bettered, tied = min(self.responses, self.window), 0, 0
        for earlier in self.distances[:known]:
            bettered += distance < earlier
            tied += distance == earlier
        self.distances[self.responses % self.window] = distance
        self.responses += 1
        rank = (bettered + self.rng.random() * (tied + 1)) / (known + 1)
        return self.magnitude if rank >= self.percent / 100 else 0.0

    @property
    def criterion(self) -> float | None:
        """The value to beat or, with `toward`, the distance from the goal to get within."""
        if not self.responses:
            return None
        ordered = np.sort(self.distances[: self.responses])  # np.percentile would take as long as 2,000 ticks
        rank = (1 - self.percent / 100) * (len(ordered) - 1)
        distance = float(np.interp(rank, np.arange(len(ordered)), ordered))
        return self.goal - distance if self.toward is None else distance


@written()
@jit
class AdjustingDelay(_InNotation):
    """Alternative 1 gives a small reinforcer after a standard delay, and 2 a large one after a delay that adjusts.

    After each two free choices, that delay rises by a step if both were of 2, and falls if both were of 1. The
    delays are signalled. The records get `adjusted_delay`.
    """

    symbol, alternatives = "adjusting delay", 2
    small = _magnitude(1, "Magnitude on alternative 1")
    large = _magnitude(3, "Magnitude on alternative 2")
    standard = Time(0, "Delay on alternative 1", zero=True, most=_LONGEST)
    start = Time(0, "First delay on alternative 2", zero=True, most=_LONGEST)
    step = Time(1, "Size of an adjustment", most=_LONGEST)
    probability, gives = PROBABILITY, _GIVES
    recorded: ClassVar = ("adjusted_delay",)
    _goes_on: ClassVar = recorded

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        self.delay, self.adjusted_delay, self.first_choice = 0, self.start, OTHER

    def answer(self, behavior: int) -> float:
        if behavior == OTHER:
            return 0.0
        self.delay = self.adjusted_delay if behavior else self.standard
        if not self.forced:
            if behavior == self.first_choice:
                self.adjusted_delay = max(self.adjusted_delay + (self.step if behavior else -self.step), 0)
            self.first_choice = behavior if self.first_choice == OTHER else OTHER
        return self.large if behavior else self.small


@written()
@jit
class AdjustingAmount(_InNotation):
    """Alternative 1 gives at once an amount that adjusts, and 2 a large reinforcer after a signalled delay.

    Each free choice of 1 lowers the amount by a share of itself, and each of 2 undoes one such step. The amount
    stays from a thousandth of the large reinforcer to twice it. The records get `adjusted_amount`.
    """

    symbol, alternatives = "adjusting amount", 2
    large = Number(3, 0.001, 10**5, "Magnitude on alternative 2")
    standard = Time(10, "Delay on alternative 2", zero=True, most=_LONGEST)
    start = Number(
        None, 0, 10**6, "First magnitude on alternative 1; by default half the large one", exclude=0
    )
    step = Number(0.1, 0, 0.99, "Share by which the amount falls", exclude=0)
    probability, gives = PROBABILITY, _GIVES
    recorded: ClassVar = ("adjusted_amount",)
    _goes_on: ClassVar = recorded

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        self.delay, self.adjusted_amount = 0, self.start or self.large / 2

    def answer(self, behavior: int) -> float:
        if behavior == OTHER:
            return 0.0
        self.delay = self.standard if behavior else 0
        amount = self.adjusted_amount
        if not self.forced:
            adjusted = amount / (1 - self.step) if behavior else amount * (1 - self.step)
            self.adjusted_amount = min(max(adjusted, self.large / 1000), 2 * self.large)
        return self.large if behavior else amount


@written()
@jit
class Patch(_InNotation):
    """A depleting patch. It pays with a probability that recovers with time and falls with each response.

    That probability is the record `patch_value`. An alternative is one patch, so its value carries over from one
    session, phase, component or schedule to the next.
    """

    symbol, _takes = "patch", "number"
    recovery = Number(0.05, 0, 1, "Gain in value in each second, before the response")
    depletion = Number(0.12, 0, 1, "Loss of value after each response, paid or not")
    start = Number(0.7, 0, 1, "Value when the organism first meets the patch")
    bonus = Number(0, 0, 1, "Added to the chance of paying, but not to the value")
    magnitude = _magnitude(1, "Size of the reinforcer")
    probability, gives = PROBABILITY, _GIVES
    recorded: ClassVar = ("patch_value",)
    carried: ClassVar = ("patch_value",)

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(*values, **named)
        self.patch_value = np.array([float(self.start)])

    def answer(self, behavior: int) -> float:
        value = self.patch_value[0] = min(self.patch_value[0] + self.recovery * self.tick_seconds, 1.0)
        if behavior == OTHER:
            return 0.0
        self.patch_value[0] = max(value - self.depletion, 0.0)
        return self.magnitude if self.rng.random() < value + self.bonus else 0.0
