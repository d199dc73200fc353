"""What the rows of a table are about: who, in which part of the procedure, and under which names."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..engine.compile.kernels import Array
from ..engine.state import BREAKPOINT, CHANGEOVERS, LAST_TICK, PUNISHERS, REINFORCERS, RESPONSES
from ..engine.subjects import Subjects
from ..schedules.machine import is_partner
from ..schedules.names import column_for
from ..schedules.program import Segment

AT_FEEDER = LAST_TICK  # sums have no last tick, and keep their ticks at the feeder in its place
PLACE = ("phase", "component", "link")


class Labels:
    """The segments of a session so far, and the names and columns that its tables have.

    Attributes
    ----------
    segments
        Every segment that the session has had or prepared for.
    starts
        For each change of the segments in force: the tick after which it applied, and the first of the new ones.
    behaviors, stimuli
        Their names, by number. A stimulus may have None.
    roles
        The role that each stimulus belongs to, if there are roles. No row pools two of them.
    takes_turns
        Whether an organism can decide more or less often than once a tick, so that its counts do not tell the time.
    other
        The name of all other behavior.
    rivals
        In a social model, for each behavior: those among which its percent is taken.
    optional
        Which of "P1", "R_other", "feeder_ticks", "yoked", "met" and "session" the procedure calls for, and their like.
    progressive
        The alternatives that have had a progressive ratio.
    names
        Those of the phases and components so far, with "" for any that has none.
    """

    def __init__(self, subjects: Subjects) -> None:
        self.subjects = subjects
        self.segments: list[Segment] = []
        self.starts: list[tuple[int, int]] = []
        self.behaviors: Sequence[str] = ()
        self.stimuli: list[str | None] = []
        self.roles: Sequence[str] = ()
        self.other, self.takes_turns = "other", False
        self.rivals: dict[str, set[str]] = {}
        self.optional: set[str] = set()
        self.progressive: frozenset[int] = frozenset()
        self.names: set[str] = set()
        self._phases_before = 0
        self._in_use: set[str] = set()

    def begin(self, segments: Sequence[Segment], latest: Array, tick: int) -> None:
        """Take these segments into use after this tick.

        Their phases are numbered on from those of `latest`, which has the segment of each subject's last tick.
        """
        if self.starts and self.starts[-1][0] == tick:  # the last ones have had no tick
            del self.segments[self.starts.pop()[1] :]
        elif self.starts:
            furthest = latest[self.subjects.numbers].max(initial=0)
            self._phases_before = self.segments[self.starts[-1][1] + furthest].phase
        for name in ("_values", "columns", "codes"):
            vars(self).pop(name, None)
        self.starts.append((tick, len(self.segments)))
        self.subjects.reserve(0, len(segments))
        for given in segments:
            segment = given._replace(phase=self._phases_before + given.phase)
            self.segments.append(segment)
            self.names.update((segment.phase_name or "", segment.component_name or ""))
            if (segment.phase, segment.component, segment.link) != (1, 1, 1):
                self._in_use.update(PLACE)
            self._in_use.update(name for name in ("phase_name", "component_name") if getattr(segment, name))

    @property
    def role_label(self) -> list[str]:
        """The label "role", if there are roles."""
        return ["role"] if self.roles else []

    def session_labels(self) -> list[str]:
        """The labels that tell this session's segments apart, or name them."""
        return [name for name in Segment._fields if name in self._in_use]

    def identify(self, numbers: Array) -> dict[str, Any]:
        """The AgentID and kind of each subject."""
        distinct = np.bincount(numbers).nonzero()[0]
        places = distinct.searchsorted(numbers)
        organisms = [self.subjects.everyone_ever[number] for number in distinct.tolist()]
        ids = np.array([organism.unique_id for organism in organisms], np.int64)
        who = {"AgentID": ids[places], "kind": np.array([o.kind for o in organisms], object)[places]}
        return who | self.about(numbers)

    def about(self, numbers: Array) -> dict[str, Array]:
        """The columns that say which subjects are yoked partners and how long a tick is, where those are called for."""
        columns = {"yoked": is_partner(numbers)} if "yoked" in self.optional else {}
        if self.subjects.tick_seconds != 1:
            columns["tick_seconds"] = np.full(len(numbers), self.subjects.tick_seconds)
        return columns

    def values(self, label: str) -> Array:
        """One label of every segment."""
        return self._values[label]

    @cached_property
    def _values(self) -> dict[str, Array]:
        values = {
            label: np.array(
                [segment[k] for segment in self.segments], object if label.endswith("_name") else np.int64
            )
            for k, label in enumerate(Segment._fields)
        }
        for label, names in (("role", self.roles), ("stimulus_name", self.stimuli)):
            if any(names):
                values[label] = np.array(names, object)[values["stimulus"]]
        return values

    @cached_property
    def columns(self) -> dict[str, Array]:
        """Each segment's values of the labels that tables have."""
        known = [*self.role_label, *PLACE, *self.session_labels()]
        if any(self.stimuli):
            known += ["stimulus", "stimulus_name"]
        return {label: self._values[label] for label in known}

    @cached_property
    def codes(self) -> dict[str, Array]:
        """The same as numbers, which are equal where the values are."""
        return {label: _firsts(values.tolist()) for label, values in self.columns.items()}

    def grouped(self, by: str | Sequence[str] | None) -> tuple[dict[str, Array], Array]:
        """Each segment's values of the labels that are true of rows split `by` these, and the row that it is in."""
        columns = self.columns
        if by is None:
            return columns, np.arange(len(self.segments))
        by = ([by] if isinstance(by, str) else list(by)) + self.role_label
        for label in by:
            if label not in columns:
                raise ValueError(
                    f"this model's rows can be split by {', '.join(columns)}, and not by {label!r}."
                )
        parts = _firsts([tuple(columns[label][k] for label in by) for k in range(len(self.segments))])
        wanted = {*by, *(f"{label}_name" for label in by)}
        return {k: v for k, v in columns.items() if k in wanted and (v == v[parts]).all()}, parts

    def segments_at(self, ticks: Array, segments: Array) -> Array:
        """The session's numbers for segments as compiled code knew them on these ticks."""
        starts, firsts = np.array(self.starts).T
        return firsts[starts.searchsorted(ticks) - 1] + segments

    def count_columns(self) -> dict[str, tuple[int, int]]:
        """Where the counts of each column are: the behavior + 1, and the measure."""
        measures = {"B": RESPONSES, "R": REINFORCERS} | ({"P": PUNISHERS} if "P1" in self.optional else {})
        columns: dict[str, tuple[int, int]] = {}
        for letter, measure in measures.items():
            columns |= {f"{letter}{k}": (k, measure) for k in range(1, self.subjects.arrays.counts.shape[2])}
            if "R_other" in self.optional and measure != RESPONSES:
                columns[f"{letter}_other"] = (0, measure)
        return columns

    def counted(self, counts: Array) -> dict[str, Any]:
        """The columns of these rows of counts."""
        columns = {name: counts[:, k, measure] for name, (k, measure) in self.count_columns().items()}
        columns["changeovers"] = counts[..., CHANGEOVERS].sum(axis=1)
        for k in sorted(self.progressive):
            name = f"breakpoint_{k + 1}" if len(self.progressive) > 1 else "breakpoint"
            columns[name] = counts[:, k + 1, BREAKPOINT]
        if "feeder_ticks" in self.optional:
            columns["feeder_ticks"] = counts[:, 0, AT_FEEDER]
        return columns | {
            column_for("B", name): counts[:, k, RESPONSES] for k, name in enumerate(self.behaviors, 1)
        }

    def percents(self, counts: Array) -> dict[str, Array]:
        """Each behavior's percent of the decisions in these rows of counts that could have gone to it."""
        responses = dict(zip((self.other, *self.behaviors), counts[..., RESPONSES].T, strict=True))
        totals = {key: sum(responses[name] for name in key) for key in map(frozenset, self.rivals.values())}
        with np.errstate(invalid="ignore"):
            return {
                column_for("percent", name): 100 * responses[name] / totals[frozenset(rivals)]
                for name, rivals in self.rivals.items()
            }


def _firsts(values: Sequence[Hashable]) -> Array:
    """For each value, the place where it first occurs."""
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(value, k) for k, value in enumerate(values)], np.int64)


def named(numbers: Array, names: Sequence[Any]) -> pd.Categorical:
    """The names of these numbers, in a form that takes little memory in a long table."""
    return pd.Categorical(names).take(numbers)
