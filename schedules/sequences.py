"""Schedules that take turns: the components of a session, and the phases of an organism's life."""

from dataclasses import dataclass
from typing import Any

from .base import DURATION, Schedule, as_schedule
from .compound import FLAG

COMPONENT_TICKS = 60


def _length(ticks: int | None, reinforcers: int | None) -> str:
    """A length in words. With both, whichever comes first."""
    limits = {"ticks": ticks, "reinforcers": reinforcers}
    return " or ".join(f"{count} {unit}" for unit, count in limits.items() if count)


@dataclass(frozen=True, repr=False)
class Phase(Schedule):
    """A schedule that ends after so many ticks or reinforcers, whichever comes first."""

    schedule: Schedule
    ticks: int | None = None
    reinforcers: int | None = None
    symbol = "a phase"

    def __post_init__(self) -> None:
        self._set(
            schedule=as_schedule(self.schedule),
            ticks=DURATION.check(self.ticks, "a phase's ticks"),
            reinforcers=DURATION.check(self.reinforcers, "a phase's reinforcers"),
        )
        self._set(_size=self.schedule._size)
        if isinstance(self.schedule, Phase | Phases):
            raise ValueError("phases inside a phase are not supported. List them one after another.")
        if not (self.ticks or self.reinforcers):
            raise ValueError(
                "a Phase needs ticks= or reinforcers=. A last phase with no end is a plain schedule."
            )

    def __str__(self) -> str:
        return f"{self.schedule} for {_length(self.ticks, self.reinforcers)}"


@dataclass(frozen=True, repr=False, init=False)
class Phases(Schedule):
    """Phases in order, within one organism's life.

    Each but the last is a `Phase`. If the last one ends before the session does, extinction follows.
    """

    parts: tuple[Schedule, ...]
    symbol = "phases"

    def __init__(self, *parts: Any) -> None:
        self._set(parts=self._checked_parts(parts, Schedule, ""))
        for k, part in enumerate(self.parts, 1):
            if isinstance(part, Phases):
                raise ValueError("phases inside phases are not supported. List them one after another.")
            if k < len(self.parts) and not isinstance(part, Phase):
                raise ValueError(f"phase {k} never ends. Give it a length, as in '{part} for 1000 ticks'.")

    def __str__(self) -> str:
        return " then ".join(map(str, self.parts))


@dataclass(frozen=True, repr=False, init=False)
class Components(Schedule):
    """Components that take turns. Each one's timers and counts pause while it is off.

    Parameters
    ----------
    *parts
        The components. One that is a `Phase` has its own length.
    ticks, reinforcers
        The length of a component, whichever comes first; 60 ticks if neither is given.
    shuffled
        Whether each round takes the components in a new random order.
    """

    parts: tuple[Schedule, ...]
    ticks: int | None
    reinforcers: int | None
    shuffled: bool

    def __init__(
        self, *parts: Any, ticks: int | None = None, reinforcers: int | None = None, shuffled: bool = False
    ) -> None:
        self._set(
            parts=self._checked_parts(parts, Schedule, ""),
            ticks=DURATION.check(
                COMPONENT_TICKS if ticks is reinforcers is None else ticks, "a component's ticks"
            ),
            reinforcers=DURATION.check(reinforcers, "a component's reinforcers"),
            shuffled=FLAG.check(shuffled, "shuffled"),
        )
        for component in self.components():
            if isinstance(component.schedule, Components):
                raise ValueError(
                    f"{component.schedule.symbol} inside {self.symbol} is not supported. List all components in one."
                )

    def components(self) -> list[Phase]:
        """Each component with its length."""
        if any(isinstance(part, Phases) for part in self.parts):
            raise ValueError(f"phases inside {self.symbol} are not supported. Put the phases outside it.")
        return [p if isinstance(p, Phase) else Phase(p, self.ticks, self.reinforcers) for p in self.parts]

    def __str__(self) -> str:
        words = [self.symbol, *(part._as_part() for part in self.parts)]
        if (self.ticks, self.reinforcers) != (COMPONENT_TICKS, None):
            words += ["every", _length(self.ticks, self.reinforcers)]
        return " ".join(words + ["shuffled"] * self.shuffled)


class Multiple(Components):
    """Components that take turns, each under its own stimulus. See `Components` for the options."""

    symbol = "mult"


class Mixed(Components):
    """Components that take turns with nothing to tell them apart. See `Components` for the options."""

    symbol = "mix"
