"""What every schedule is: an immutable value with a text form, which unfolds into links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ..engine.parameters import Integer, Number

MOST_TICKS = 10**12
MOST_PARTS = 1000
MOST_SIMPLE = 10_000

MAGNITUDE = Number(1, 0, 10**6, "Size of a reinforcer or punisher", exclude=0)
DURATION = Integer(None, 1, MOST_TICKS, "A number of ticks, responses or reinforcers")

FREE, AT_RANDOM = -1, -2  # a link's guide, where it is not an alternative


class Schedule:
    """What follows behavior. `str(schedule)` is its notation, and `parse` reads that back."""

    symbol: ClassVar[str]
    _size = 1  # the simple schedules in it

    def links(self) -> list["Link"]:
        """The states that the schedule can be in, starting with the first."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self}>"

    def _as_part(self) -> str:
        """The notation inside another schedule's."""
        return f"({self})"

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _checked_parts(self, parts: Sequence[Any], allowed: Any, fix: str) -> tuple[Any, ...]:
        """The parts as schedules, if each can be nested in this one."""
        schedules = tuple(map(as_schedule, parts))
        for part in schedules:
            if not isinstance(part, allowed):
                raise ValueError(f"{part.symbol} inside {self.symbol} is not supported. {fix}".strip())
        if not 2 <= len(schedules) <= MOST_PARTS:
            raise ValueError(
                f"{self.symbol} needs from 2 to {MOST_PARTS:,} schedules, not {len(schedules)}. "
                "Parentheses show where a nested schedule ends."
            )
        self._set_size(sum(part._size for part in schedules), "simple schedules")
        return schedules

    def _set_size(self, size: int, unit: str) -> None:
        if size > MOST_SIMPLE:
            raise ValueError(f"{self.symbol} can hold at most {MOST_SIMPLE:,} {unit} in all, not {size:,}.")
        self._set(_size=size)


@dataclass(frozen=True)
class Outlet:
    """A schedule at work on one alternative, and what meeting it does besides."""

    alternative: int
    schedule: Schedule  # simple or tandem, perhaps punished
    then: int | None = None  # the link that it leads to
    conditioned: float | None = (
        None  # if given, an uncounted reinforcer of this magnitude replaces the real one
    )
    terminal: bool = False


@dataclass(frozen=True)
class Link:
    """One state of a schedule, which has its own stimulus."""

    outlets: tuple[Outlet, ...]
    cod: int = 0
    signal_cod: bool = False
    dependent: bool = False
    guide: int = FREE  # the alternative that any target response is turned into
    other: bool | None = (
        None  # whether other behavior is an action; by default, where there is one alternative
    )


def as_schedule(value: Any) -> Schedule:
    """A schedule, from itself or its notation."""
    from .notation import parse
    from .simple import CRF, EXT

    if isinstance(value, Schedule):
        return value
    if isinstance(value, str):
        return parse(value)
    if value is EXT or value is CRF:
        return value()
    raise TypeError(
        f"a schedule must be text such as 'conc RI 30 RI 60' or an object such as RI(30), not {value!r}."
    )


def spell(number: float) -> str:
    """The shortest text that reads back as the number."""
    return repr(number).removesuffix(".0")
