"""The tick-by-tick record of a model, kept only when asked for."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..engine.arrays import zeros
from ..engine.compile.kernels import Array
from ..engine.state import EVENT, Log
from .labels import Labels, named

MOST_EVENTS = 100_000_000
FIELDS = (
    "behavior",
    "reinforcers",
    "source",
    "magnitude",
    "punishment",
    "stimulus",
    "next_stimulus",
    "terminal",
    "new_link",
)


class Stretch(NamedTuple):
    """The events of the ticks after `start` for as long as the same subjects are present."""

    events: Array  # [tick - start - 1, place in numbers]
    start: int
    numbers: Array


class EventLog:
    """The events so far, stretch by stretch."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self.clear()

    def clear(self) -> None:
        """Forget the events so far."""
        self.stretches: list[Stretch] = []
        self.size = 0

    def trim(self, tick: int, most: int) -> int:
        """Forget the oldest stretches, until none begins before this tick and at most so many events are left.

        Returns the last tick that was forgotten, or 0.
        """
        forgotten = old = 0
        for events, start, _ in self.stretches:
            if self.size <= most and start >= tick:
                break
            self.size, forgotten, old = self.size - events.size, start + len(events), old + 1
        del self.stretches[:old]
        return forgotten

    def check_room(self, events: int) -> None:
        """Refuse a run whose log would not fit in memory."""
        if self.size + events > MOST_EVENTS:
            raise ValueError(
                f"the event log would have {self.size + events:,} rows, and the limit is {MOST_EVENTS:,}. "
                "Use fewer ticks or agents, or leave out events=True and use blocks()."
            )

    def room_for(self, numbers: Array, tick: int, stop: int) -> Log:
        """Where these subjects' events go, from this tick on and, if nobody comes or goes, through `stop`."""
        if self.stretches:
            events, start, present = self.stretches[-1]
            if tick <= start + len(events):
                if present is numbers and stop <= start + len(events):
                    return Log(events, start)
                self.stretches[-1] = Stretch(events[: tick - start - 1].copy(), start, present)
                self.size -= events[tick - start - 1 :].size
        shape = (stop - tick + 1, len(numbers))
        self.check_room(shape[0] * shape[1])
        self.stretches.append(Stretch(zeros(shape, EVENT), tick - 1, numbers))
        self.size += shape[0] * shape[1]
        self.labels.subjects.arrays.now["column"][numbers] = range(len(numbers))
        return Log(self.stretches[-1].events, tick - 1)

    def table(self, sessions_at: Callable[[Array, Array], Array]) -> pd.DataFrame:
        """One row for each organism and tick, in order of time. `sessions_at` takes subjects' numbers and ticks."""
        stretches = self.stretches or [Stretch(np.zeros((0, 0), EVENT), 0, np.zeros(0, np.int64))]
        parts = []
        for events, start, present in stretches:
            written = events["written"]
            rows, places = np.nonzero(written)
            parts.append(
                [rows + start + 1, present[places], *(events[f][written] for f in (*FIELDS, "segment"))]
            )
        ticks, numbers, *fields, segments = map(np.concatenate, zip(*parts, strict=True))
        columns, labels = dict(zip(FIELDS, fields, strict=True)), self.labels
        for name in ("behavior", "reinforcers", "source"):  # sums of a narrow type would overflow
            columns[name] = columns[name].astype(np.int64)
        if labels.takes_turns:  # what follows a decision is known only at the next one
            following = pd.Series(columns["stimulus"]).groupby(numbers).shift(-1, fill_value=-1).to_numpy()
            columns["next_stimulus"] = np.where(following < 0, columns["next_stimulus"], following)
        segments = labels.segments_at(ticks, segments)
        for label in dict.fromkeys(["phase", "component", "link", *labels.session_labels()]):
            values = labels.values(label)
            columns[label] = named(segments, values.tolist()) if values.dtype == object else values[segments]
        if "session" in labels.optional:
            columns["session"] = sessions_at(numbers, ticks)
        if any(labels.stimuli):
            columns["stimulus_name"] = named(columns["stimulus"], labels.stimuli)
        if labels.behaviors:
            unnamed = [None] * (labels.subjects.arrays.options.shape[1] - 1 - len(labels.behaviors))
            columns["behavior_name"] = named(
                columns["behavior"] + 1, [labels.other, *labels.behaviors, *unnamed]
            )
        ids = np.array([organism.unique_id for organism in labels.subjects.everyone_ever], np.int64)
        return pd.DataFrame(
            {"AgentID": ids[numbers], **labels.about(numbers), "tick": ticks, **columns}, copy=False
        )
