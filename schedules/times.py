"""Times in a schedule. They are in seconds unless they say ticks, and become ticks when a model takes the schedule."""

import math
from typing import Any

from ..engine.parameters import Number
from .base import MOST_TICKS, NotInTicks, Ticks, spell, whole_ticks
from .notation import read_time


class Time(Number):
    """A time: a number of seconds, text such as "5 min" or "30 ticks", or `Ticks`.

    A `mean` can have a fraction of a tick. Any other time must be whole ticks by the time that it runs.
    """

    dtype = None  # compiled code holds whole seconds as whole numbers
    noun = "a time in seconds"

    def __init__(
        self,
        default: float | None,
        meaning: str,
        *,
        zero: bool = False,
        most: int = MOST_TICKS,
        mean: bool = False,
    ) -> None:
        self.is_mean = mean
        super().__init__(default, 0, most, meaning, unit="s", exclude=None if zero else 0)

    def check(self, value: Any, name: str | None = None) -> Any:
        time = read_time(value) if isinstance(value, str) else value
        number = super().check(time, name)
        if number is None:
            return None
        if not isinstance(time, Ticks):
            return int(number) if number.is_integer() else number
        if 0 < number < 1 or not (self.is_mean or number.is_integer()):
            raise ValueError(f"{name or self.name} cannot be {spell(time)}, because a tick has no parts.")
        return time

    def in_ticks(self, time: float | None, tick_seconds: float, name: str) -> Any:
        """The time as a plain number of ticks."""
        if not time:
            return time if time is None else 0
        exact = float(time) if isinstance(time, Ticks) else time / tick_seconds
        if math.isclose(exact, round(exact), rel_tol=1e-12, abs_tol=1e-9):
            exact = float(round(exact))
        ticks = exact if self.is_mean and not exact.is_integer() else int(whole_ticks(exact))
        if ticks < 1:
            problem = "is less than a tick" if exact < 1 else "is no whole number of ticks"
            raise NotInTicks(f"{name}, {spell(time)} s, {problem} of {spell(tick_seconds)} s.")
        if ticks > self.high:
            raise ValueError(f"{name} would be {ticks:,} ticks, and the limit is {self.high:,}.")
        return ticks


DURATION = Time(None, "A length of time")
PAUSE = Time(0, "A length of time, or none", zero=True)


def in_seconds(time: float, tick_seconds: float) -> float:
    """A time as a plain number of seconds."""
    return time * tick_seconds if isinstance(time, Ticks) else time
