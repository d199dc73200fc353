"""What was in force at each moment of a MED-PC session: a component, a blackout or the feeder."""

from dataclasses import dataclass

import numpy as np

from .medpc_format import BLACKOUT, FEEDER_OFF, FEEDER_ON, Meanings, highest


@dataclass(frozen=True)
class Stretches:
    """A session, cut wherever the component changes and wherever the feeder comes or goes.

    Components are numbered from 0. As in a model, the blackout is the one after the last.
    """

    starts: np.ndarray
    ends: np.ndarray
    component: np.ndarray
    feeder: np.ndarray
    blackout: int

    @classmethod
    def of(
        cls, seconds: np.ndarray, codes: np.ndarray, meanings: Meanings, lag: float, end: float
    ) -> "Stretches":
        """The stretches of events in order of time. Events up to `lag` apart may have been logged in any order."""

        def among(*kinds: str) -> np.ndarray:
            return np.isin(codes, [code for code, (kind, _) in meanings.items() if kind in kinds])

        opener = FEEDER_ON if (FEEDER_ON, -1) in meanings.values() else "R"
        ups, downs = seconds[among(opener)], seconds[among(FEEDER_OFF)]
        if opener == FEEDER_ON:  # a session may end during a meal
            downs = np.append(downs, end)
        ups, downs = _meals(ups, downs)
        signalled = highest(meanings, "S")
        blackout = max(signalled, 1)
        signals = among("S", BLACKOUT)
        changes = seconds[signals]
        for up, down in zip(ups, downs, strict=True):  # a meal belongs to the component that gave it
            changes[(up - lag <= changes) & (changes < down)] = down
        shown = [meanings[code][1] if meanings[code][0] == "S" else blackout for code in codes[signals]]
        starts = np.unique(np.concatenate([[0], changes, ups, downs]))
        component = np.array([blackout if signalled else 0, *shown])[
            np.searchsorted(changes, starts, "right")
        ]
        feeder = np.searchsorted(ups, starts, "right") > np.searchsorted(downs, starts, "right")
        new = np.diff([component, feeder], prepend=-1).any(axis=0)
        ends = np.append(starts[new][1:], end)
        return cls(starts[new], ends, component[new], feeder[new], blackout)

    @property
    def lengths(self) -> np.ndarray:
        """How long each stretch lasted."""
        return self.ends - self.starts

    @property
    def presentation(self) -> np.ndarray:
        """A number for each stretch, which rises whenever the component changes."""
        return np.cumsum(np.diff(self.component, prepend=-1) != 0)

    @property
    def stimulus(self) -> np.ndarray:
        """The stimulus of each stretch. The feeder's comes after the blackout's."""
        return np.where(self.feeder, self.blackout + 1, self.component)

    @property
    def names(self) -> np.ndarray:
        """The name of each stimulus, by its number."""
        return np.array([*(f"S{k + 1}" for k in range(self.blackout)), BLACKOUT, "feeder"], object)

    def at(self, seconds: np.ndarray, consequences: np.ndarray, lag: float) -> np.ndarray:
        """The stretch of each event. One with a consequence comes before the change that it brings about."""
        now = np.searchsorted(self.starts, seconds, "right") - 1
        before = (np.searchsorted(self.starts, seconds - lag) - 1).clip(min=0)
        return np.where(consequences & (self.component[before] != self.blackout), before, now)

    def unseen(self, of_rows: np.ndarray) -> np.ndarray:
        """The stretches that a log of responses would not show: meals, blackouts and components without a row."""
        empty = ~np.isin(self.presentation, self.presentation[of_rows]) & (self.component.max() > 0)
        return np.flatnonzero((self.feeder | (self.component == self.blackout) | empty) & (self.lengths > 0))


def _meals(ups: np.ndarray, downs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When each meal began and ended. It ends when the feeder goes, and began when the feeder last came."""
    latest, first = np.unique(np.searchsorted(ups, downs) - 1, return_index=True)
    return ups[latest[latest >= 0]], downs[first[latest >= 0]]
