"""Chambers that run tick for tick beside each other.

The scripts that users save import the model from this module, so it keeps its path.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import pandas as pd

from ..models import Chamber, OperantModel, Pacer
from ..schedules import Schedule
from ..schedules.names import NAME


def schedules_in(text: str) -> list[str]:
    """The schedules of a text such as "FR 20 | FI 30". A bar within a quoted name divides nothing."""
    bars = [found.start() for found in re.finditer(rf"{NAME}|\|", text) if found[0] == "|"]
    return [text[start + 1 : end].strip() for start, end in pairwise([-1, *bars, len(text)])]


class LeadingChamber(Chamber):
    """A chamber whose ticks and changes of parameters other chambers follow."""

    _followers: Sequence[Pacer] = ()

    @property
    def chambers(self) -> list[Chamber]:
        """This chamber, and then those that follow it."""
        return [self, *(cast(Chamber, follower.model) for follower in self._followers)]

    def set(self, schedule: Schedule | str | None = None, **values: Any) -> None:
        super().set(schedule, **values)
        for follower in self._followers:
            follower.model.set(**values)

    def events(self, clear: bool = False) -> pd.DataFrame:
        return self._of_all("events", clear)

    def blocks(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        return self._of_all("blocks", by)

    def totals(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        return self._of_all("totals", by)

    def _of_all(self, table: str, *arguments: object) -> pd.DataFrame:
        parts = [
            getattr(Chamber, table)(chamber, *arguments).assign(chamber=number)
            for number, chamber in enumerate(self.chambers, 1)
        ]
        return pd.concat(parts, ignore_index=True)

    def _live(self, stop: int) -> None:
        super()._live(stop)
        for follower in self._followers:
            follower.advance(max(self.tick - follower.model.tick, 0))


def chambers_of(model: OperantModel) -> Sequence[OperantModel]:
    """The model, and any that run beside it."""
    return model.chambers if isinstance(model, LeadingChamber) else [model]


class SideBySide(LeadingChamber):
    """A chamber for each schedule of a text such as "FR 20 | FI 30", all with the same settings and seed.

    The tables cover all of them, and number the `chamber` from 1. The run ends when the first one's does.
    """

    def __init__(self, schedule: str, **kwargs: Any) -> None:
        first, *others = schedules_in(schedule)
        super().__init__(first, **kwargs)
        kwargs["rng"] = self.seed
        self._followers = [Pacer(Chamber(other, **kwargs)) for other in others]

    def sessions(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        return self._of_all("sessions", by)
