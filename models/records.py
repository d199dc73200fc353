"""What a model remembers: one log that is only added to, and the tables, each of which is a query of it.

Compiled code adds each tick to the subjects' fresh counts. At a *moment*, they move into the log, as a row for each
organism and segment, and the reporters are read. Mesa's `collect` does that through `Records.record_step`. A model does
it through `end_rows` when a session or a phase ends. Every table pools those rows, and takes its reported values from
the moment at which each pool was last current.
"""

import inspect
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import mesa
import numpy as np
import pandas as pd

from ..engine.arrays import fill_corner, grown
from ..engine.authorship import Author, author_of
from ..engine.compile.kernels import Array, entry
from ..engine.contract import Subject
from ..engine.mesa_internals import Attribute, LazyCollector, snapshot
from ..engine.parameters import parameters_of
from ..engine.state import BREAKPOINT, LAST_TICK, NO_LOG, RESPONSES, Clock, Log, SubjectArrays
from ..engine.subjects import Subjects
from ..schedules.apparatus import Recorded
from ..schedules.program import FEEDER, Segment
from .events import EventLog
from .labels import AT_FEEDER, Labels

NUMBER, SEGMENT, SESSION, MOMENT, TICK, ROW, FIRST_CELL, END_CELL = KEYS = range(8)  # TICK is the row's last
WHICH = LAST_TICK
NOBODY = np.zeros(0, np.int64)
Columns = dict[str, Any]


class Rows(NamedTuple):
    """Rows of counts. A row has a cell only for a behavior of which something was counted."""

    keys: Array  # [row, NUMBER ... END_CELL]
    cells: Array  # [cell, measure], and last WHICH behavior + 1 it is


@dataclass(slots=True)
class Moment:
    """A time at which rows ended, and what the reporters said then."""

    tick: int
    phases: int  # how many had been begun
    for_everyone: bool = False
    step: float | None = None
    present: Array = field(
        default_factory=lambda: NOBODY
    )  # the numbers of the organisms at the end of a step
    of_model: dict[str, Any] = field(default_factory=dict)
    of_agents: dict[str, dict[int, Any]] = field(default_factory=dict)  # by reporter and number
    of_links: dict[tuple[str, int, int], Any] = field(default_factory=dict)  # by reporter, number and segment
    met: tuple[int, ...] = ()  # who met a criterion


class Departure(NamedTuple):
    tick: int
    reports: dict[str, Any]


class Survey:
    """An agent reporter that reads all organisms at once."""

    @property
    def is_constant(self) -> bool:
        """Whether no organism's value has changed since its first tick."""
        raise NotImplementedError

    def of_all(self) -> Mapping[int, Any]:
        """The value of each subject who is present, by number."""
        raise NotImplementedError


class Records(LazyCollector):
    """Mesa's DataCollector, with the counts as built-in agent reporters. It makes tables only when asked.

    Attributes
    ----------
    labels
        What the rows are about.
    moments
        Every moment so far.
    events
        The tick-by-tick log, if the model keeps one.
    """

    def __init__(self, model: mesa.Model, subjects: Subjects, clock: Clock, keeps_events: bool) -> None:
        super().__init__(model, model_reporters={name: name for name in ("tick", "seed", "finished")})
        self.subjects, self.clock = subjects, clock
        self.labels = Labels(subjects)
        self.events = EventLog(self.labels) if keeps_events else None
        self.moments: list[Moment] = []
        self._rows = Rows(np.zeros((0, len(KEYS)), np.int64), np.zeros((0, WHICH + 1), np.int64))
        self._size = (0, 0)  # the rows and cells that are in use
        self._payoffs = np.zeros((0, 2))  # [ROW, part]
        self._in_tables: dict[str, None] = {}
        self._in_sessions: dict[str, None] = {}
        self._departures: dict[int, Departure] = {}  # of those who may still have fresh counts
        self._arrivals: dict[int, int] = {}  # the tick, for those who came after the first
        self._warmup_ends: list[
            tuple[int, int]
        ] = []  # the subject and last tick of each session, for the log
        self._running: RunningTotals | None = None
        self._reading = False

    # Writing

    def add(
        self,
        model: Mapping[str, Any],
        agent: Mapping[str, Any],
        in_tables: bool = True,
        in_sessions: bool = False,
    ) -> None:
        """Add reporters in any form that Mesa takes. Rows that have already ended hold None."""
        self.add_reporters(model, agent)
        if in_tables:
            self._in_tables |= dict.fromkeys([*model, *agent])
        if in_sessions:
            self._in_sessions |= dict.fromkeys(agent)

    def record_step(self, step: float) -> int:
        """End everyone's rows, because Mesa is collecting this step. Return the number of the moment."""
        moment = self._moment(step)
        moment.step, moment.present, moment.for_everyone = step, self.subjects.numbers, True
        ended = self._close(self._counted(), len(self.moments) - 1)
        for name in self._in_tables:
            if name in self.model_vars:
                moment.of_model[name] = self.model_vars[name][-1]
        if self.own_reporters or self._departures:
            self._read_agents(moment, self.own_reporters, self.subjects.present, ended)
        self._running = None
        return len(self.moments) - 1

    def end_rows(self, numbers: Array | None = None) -> None:
        """End the rows of these subjects, or of everyone, within a step."""
        if self.clock.tick <= self.model.warmup:  # on its last tick, counting may already have begun
            self._end_uncounted(self.subjects.numbers if numbers is None else numbers)
        if not self.subjects.counting:
            return
        moment = self._moment(None)
        moment.for_everyone |= numbers is None
        ended = self._close(self._counted() if numbers is None else numbers, len(self.moments) - 1)
        if len(ended) and self._in_tables:
            self._read(moment, self._in_tables, ended)

    def begin_counting(self) -> None:
        """Drop the counts of the warm-up."""
        if self.clock.tick:
            self._drop_counts(np.arange(len(self.subjects.everyone_ever)))
        self.subjects.arrays.payoffs[:], self.subjects.counting = 0, True

    def _drop_counts(self, numbers: Array) -> Array:
        """Drop these subjects' fresh counts. Return, for everyone, whether an open session has had uncounted ticks."""
        counts, is_open = (
            self.subjects.arrays.counts,
            self.subjects.column("in an uncounted session", np.bool_),
        )
        if not self.subjects.counting:
            is_open[numbers] |= counts[numbers].any(axis=(1, 2, 3))
            counts[numbers] = 0
        return is_open

    def _end_uncounted(self, numbers: Array) -> None:
        is_open = self._drop_counts(numbers)
        ended = numbers[is_open[numbers]]
        is_open[ended] = False
        self.sessions_in_warmup[ended] += 1
        if self.events:
            self._warmup_ends += [(number, self.clock.tick) for number in ended.tolist()]

    @property
    def sessions_in_warmup(self) -> Array:
        """How many sessions each subject had ended before counting began. They keep their numbers."""
        return self.subjects.column("sessions in warm-up", np.int64)

    def end_sessions(self) -> None:
        """End everyone's session."""
        self.end_rows()
        self.subjects.arrays.now["sessions"][self.subjects.numbers] += 1

    def reads_at_ends(self) -> bool:
        """Whether any reporter must be read on the tick on which a phase ends. Schedules keep notes for themselves."""
        return not all(isinstance(self.own_reporters.get(name), Recorded) for name in self._in_tables)

    def begin_phase(self, segments: Sequence[Segment], latest: Array) -> None:
        """Count in these segments from the next tick. `latest` has the segment of each subject's last tick."""
        self.end_rows()
        self.labels.begin(segments, latest, self.clock.tick)

    def welcome(self, organism: Subject) -> None:
        """Note when an organism came."""
        if self.clock.tick:
            self._arrivals[organism.subject_index] = self.clock.tick

    def part_with(self, organism: Subject) -> None:
        """Take the last reports of an organism that leaves. What can no longer be read from it stays empty."""
        reports = {}
        for name, reporter in self.own_reporters.items():
            with suppress(Exception):
                reports[name] = snapshot(reporter(organism))
        self._departures[organism.subject_index] = Departure(self.clock.tick, reports)

    def log_for(self, numbers: Array, tick: int, stop: int) -> Log:
        """Where these subjects' events go from this tick on, if events are kept."""
        return self.events.room_for(numbers, tick, stop) if self.events else NO_LOG

    def _moment(self, step: float | None) -> Moment:
        """The present moment. Whatever ends on one tick shares it, until a phase or another step begins."""
        now = self.clock.tick, len(self.labels.starts)
        last = self.moments[-1] if self.moments else None
        if (
            not last
            or (last.tick, last.phases) != now
            or (step is not None and last.step not in (None, step))
        ):
            self.moments.append(Moment(*now))
        return self.moments[-1]

    def _counted(self) -> Array:
        """The numbers of all who may have fresh counts."""
        numbers = self.subjects.numbers
        if not self.subjects.counting:
            return numbers[:0]
        return np.append(numbers, list(self._departures)) if self._departures else numbers

    def _close(self, numbers: Array, moment: int) -> Array:
        """Move these subjects' fresh counts into the log. Return the keys of the new rows."""
        before = self._size[0]
        self._size = self._write(numbers, moment, self.subjects.recorded)
        return self._rows.keys[before : self._size[0]]

    def _write(self, numbers: Array, moment: int, recorded: Array) -> tuple[int, int]:
        arrays, (keys, cells), (used_keys, used_cells) = self.subjects.arrays, self._rows, self._size
        _, segments, behaviors, _ = arrays.counts.shape
        most = len(numbers) * segments
        if used_keys + most > len(keys) or used_cells + most * behaviors > len(cells):
            self._rows = Rows(
                _with_room(keys, used_keys, most), _with_room(cells, used_cells, most * behaviors)
            )
            self._payoffs = grown(self._payoffs, len(self._rows.keys))
        first_segment = self.labels.starts[-1][1] if self.labels.starts else 0
        return entry(write_rows)(
            arrays, numbers, first_segment, moment, self._rows, *self._size, recorded, self._payoffs
        )

    def _read(self, moment: Moment, names: Iterable[str], ended: Array) -> None:
        """Call these reporters, for the model and for those whose rows end."""
        self._reading = True  # a reporter may itself ask for a table
        try:
            moment.of_model = {
                name: self.report(name, self.model) for name in names if name not in self.own_reporters
            }
            present = self.subjects.present
            organisms = {number: present[number] for number in ended[:, NUMBER].tolist() if number in present}
            self._read_agents(
                moment, [name for name in names if name in self.own_reporters], organisms, ended
            )
        finally:
            self._reading = False

    def _read_agents(
        self, moment: Moment, names: Iterable[str], organisms: Mapping[int, Subject], ended: Array
    ) -> None:
        for name in names:
            reporter, values = self.own_reporters[name], moment.of_agents.setdefault(name, {})
            if isinstance(reporter, Survey):
                values.update(reporter.of_all())
                continue
            values.update({number: snapshot(reporter(organism)) for number, organism in organisms.items()})
            if isinstance(reporter, Recorded):  # a link that has been left has the value from then
                left = ended[ended[:, TICK] < self.subjects.arrays.now["tick"][ended[:, NUMBER]]]
                for number, segment in left[:, [NUMBER, SEGMENT]].tolist():
                    moment.of_links[name, number, segment] = reporter.of(
                        number, segment - self.labels.starts[-1][1]
                    )
        for number in self._departures.keys() & ended[:, NUMBER].tolist() if self._departures else ():
            for name, value in self._departures[number].reports.items():
                moment.of_agents.setdefault(name, {})[number] = value
        if (
            moment.for_everyone and self._departures
        ):  # who leaves in the middle of a tick is still counted on it
            self._departures = {k: left for k, left in self._departures.items() if left.tick == moment.tick}

    # Queries

    def has_users_reporters(self) -> bool:
        """Whether any reporter calls a function that is not operantlab's own."""
        reporters = [*self.model_reporters.values(), *self.own_reporters.values()]
        functions = [reporter[0] if isinstance(reporter, list) else reporter for reporter in reporters]
        ours = all(map(_is_harmless, functions))
        return bool(self.agenttype_reporters) or not ours

    def taken_names(self) -> set[str]:
        """The names of the reporters and of the model's parameters, to which optional columns yield."""
        return {*self.own_reporters, *self.model_reporters, *parameters_of(type(self.model))}

    def closed_rows(self) -> Rows:
        """The rows that have ended."""
        return Rows(self._rows.keys[: self._size[0]], self._rows.cells)

    def rows(self) -> Rows:
        """All rows up to now. The fresh counts make rows of a moment that is yet to come."""
        size, _ = self._write(self._counted(), len(self.moments), self.subjects.recorded[:0])
        return Rows(self._rows.keys[:size], self._rows.cells)

    def payoffs(self, keys: Array, pools: Array, size: int) -> Array:
        """The two parts of the payoff of each of so many pools, given the pool of each row."""
        if not self.labels.rivals:  # only a social model counts them
            return np.zeros((size, 2))
        paid = keys[:, FIRST_CELL] < keys[:, END_CELL]  # not so a bystander's row
        return np.column_stack([np.bincount(pools[paid], p, size) for p in self._payoffs[keys[paid, ROW]].T])

    def counted(self, counts: Array, payoffs: Array) -> Columns:
        """The columns of these pools. A social model's percents and payoff yield to a user's own of the same name."""
        columns = self.labels.counted(counts)
        if self.labels.rivals:
            taken = self.taken_names()
            social = self.labels.percents(counts) | {"payoff": payoffs.sum(axis=1)}
            columns |= {name: values for name, values in social.items() if name not in taken}
        return columns

    def summed(self, rows: Rows, pools: Array, size: int) -> Array:
        """The counts of each of so many pools, by behavior + 1 and measure, given the pool of each row."""
        sums = np.zeros((size, *self.subjects.arrays.counts.shape[2:]), np.int64)
        entry(add_up)(rows, pools, sums)
        if "feeder_ticks" in self.labels.optional:
            eating = self.labels.values("stimulus")[rows.keys[:, SEGMENT]] == self.labels.stimuli.index(
                FEEDER.name
            )
            eaten = np.zeros_like(sums)
            entry(add_up)(Rows(rows.keys[eating], rows.cells), pools[eating], eaten)
            sums[:, 0, AT_FEEDER] = eaten[..., RESPONSES].sum(axis=1)
        return sums

    def table(self, by_step: bool, by: str | Sequence[str] | None, by_session: bool = False) -> pd.DataFrame:
        """A row for each organism and each value of the labels `by` that had ticks: in each step, or in all.

        `by_session` divides the rows where a session ends, and adds the column `session`.
        """
        labels, parts = self.labels.grouped(by)
        rows, steps = self.rows() if by_step else self._with_bystanders(self.rows()), self.collected_steps()
        keys = rows.keys
        places = (
            np.searchsorted(list(steps.values()), keys[:, MOMENT]) if by_step else np.zeros(len(keys), int)
        )
        session = {"session": self.sessions_at(keys[:, NUMBER], keys[:, TICK])} if by_session else {}
        pools, lasts = _pools(keys, places, keys[:, NUMBER], *session.values(), parts[keys[:, SEGMENT]])
        sums, columns = self.summed(rows, pools, len(lasts)), self.labels.identify(keys[lasts, NUMBER])
        if by_step:
            # Each organism's sessions can end on other ticks, so its rows run to the next end that all have.
            ends = np.array(
                [*(moment.tick for moment in self.moments if moment.for_everyone), self.clock.tick]
            )
            step = np.array([*steps, max(steps, default=0) + 1])[places[lasts]]
            columns = {"Step": step, **columns, "tick": ends[ends.searchsorted(keys[lasts, TICK])]}
        columns |= {label: values[lasts] for label, values in session.items()}
        columns |= {label: values[keys[lasts, SEGMENT]] for label, values in labels.items()}
        columns["ticks"] = sums[..., RESPONSES].sum(axis=1)
        columns |= self.counted(sums, self.payoffs(keys, pools, len(lasts)))
        names = [name for name in self._in_tables if name not in columns]
        return pd.DataFrame(columns | self._reported_for_rows(names, keys, lasts, by_step))

    def session_table(self, by: str | Sequence[str]) -> pd.DataFrame:
        """All sessions so far, the current ones included."""
        rows = self.rows()
        lasts, columns = self._session_columns(rows, by)
        sessions, ends = self._sessions_of(rows.keys)
        numbers, ends = rows.keys[lasts, NUMBER], rows.keys[ends[sessions[lasts]]]
        session = sessions[lasts] - sessions[lasts[numbers.searchsorted(numbers)]] + 1
        session += self.sessions_in_warmup[numbers]
        columns = {**self.labels.identify(numbers), "session": session, **columns, "tick": ends[:, TICK]}
        for name, values in columns.items():
            if values.dtype == object and len(values):  # from a list, pandas finds the type
                columns[name] = values.tolist()
        columns |= self._reported_for_sessions(columns, rows.keys, ends)
        if "met" in self.labels.optional:
            met = {(number, k) for k, moment in enumerate(self.moments) for number in moment.met}
            columns["met"] = [(number, k) in met for number, k in ends[:, [NUMBER, MOMENT]].tolist()]
        return pd.DataFrame(columns)

    def sessions_at(self, numbers: Array, ticks: Array) -> Array:
        """The number of the session that each subject was in on its tick."""
        keys = self.rows().keys
        counted = keys[self._sessions_of(keys)[1]][:, [NUMBER, TICK]]
        whose, ends = np.vstack([counted, np.array(self._warmup_ends, np.int64).reshape(-1, 2)]).T
        span = self.clock.tick + 2  # so that one sorted number holds both subject and tick
        places = np.sort(whose * span + ends)
        return places.searchsorted(numbers * span + ticks) - places.searchsorted(numbers * span) + 1

    def sessions_in(self, rows: Rows) -> dict[int, list[dict[str, Any]]]:
        """The sessions that these rows make up, by subject, as a criterion sees them."""
        lasts, columns = self._session_columns(rows, [])
        numbers = rows.keys[lasts, NUMBER]
        lists = {name: values.tolist() for name, values in (self.labels.identify(numbers) | columns).items()}
        lists |= self._reported_for_sessions(lists, rows.keys, rows.keys[lasts])
        sessions = defaultdict(list)
        for number, *row in zip(numbers.tolist(), *lists.values(), strict=True):
            sessions[number].append(dict(zip(lists, row, strict=True)))
        return sessions

    def built_in_columns(self) -> list[str]:
        counted = self.counted(np.zeros((0, *self.subjects.arrays.counts.shape[2:])), np.zeros((0, 2)))
        names = [
            "kind",
            *self.labels.about(np.zeros(0)),
            *self.labels.session_labels(),
            *counted,
            "ticks_counted",
        ]
        if len(self.subjects.present) < len(self.subjects.everyone_ever):
            names.append("present")
        return names

    def agent_columns(self, records: list[int]) -> Columns:
        """Mesa's rows: one for each organism at each of these moments, with its counts since the warm-up.

        The latest step also has those who have left, so that its rows add up to the session's totals.
        """
        latest = self.last_collected()
        self._running = self._running or RunningTotals(self, latest)
        stayed = np.zeros(len(self.subjects.everyone_ever), bool)
        stayed[self.moments[latest].present] = True
        ever = np.flatnonzero(stayed | self._running.has_lived)
        listed = [ever if k == latest else self.moments[k].present for k in records]
        sizes = [len(part) for part in listed]
        numbers, moments = np.concatenate(listed), np.repeat(records, sizes)
        counts, payoffs, labels, last_moments = self._running.through(numbers, moments)
        present, ticks = (moments < latest) | stayed[numbers], counts[..., RESPONSES].sum(axis=1)
        read_at = (
            [self.moments[k] for k in np.where(present, moments, last_moments).tolist()]
            if self.own_reporters
            else []
        )
        reported = {name: self._values(name, read_at, numbers) for name in self.own_reporters}
        if "role" in labels:  # unlike other labels it is never empty, since grouping would drop the organism
            roles = [role or "several" for role in labels["role"]]
            reported["role"] = np.where(ticks > 0, np.array(roles, object), reported["role"]).tolist()
        return {
            **self.labels.identify(numbers),
            **labels,
            **self.counted(counts, payoffs),
            "ticks_counted": ticks,
            "present": present,
            **reported,
            "record": np.repeat(range(len(records)), sizes),
        }

    def _with_bystanders(self, rows: Rows) -> Rows:
        """These rows, and an empty one for each organism in a social model that has yet to make a counted decision.

        One that came during the last tick or after it has had no chance, and gets none.
        """
        subjects, tick = self.subjects, self.clock.tick
        if not (self.labels.rivals and subjects.counting):
            return rows
        seen = np.bincount(rows.keys[:, NUMBER], minlength=len(subjects.everyone_ever))
        unseen = subjects.numbers[seen[subjects.numbers] == 0].tolist()
        numbers = [number for number in unseen if self._arrivals.get(number, -1) < tick - 1]
        keys, now = np.zeros((len(numbers), len(KEYS)), np.int64), subjects.arrays.now[numbers]
        keys[:, NUMBER], keys[:, SEGMENT] = numbers, self.labels.starts[-1][1] + now["next_stimulus"]
        was_read = self.moments[-1].tick == tick and self.moments[-1].step is not None
        keys[:, TICK], keys[:, MOMENT] = tick, len(self.moments) - was_read
        return Rows(np.vstack([rows.keys, keys]) if numbers else rows.keys, rows.cells)

    def _reported_for_rows(self, names: list[str], keys: Array, lasts: Array, by_step: bool) -> Columns:
        """What these reporters said when each of the rows `lasts` was last current.

        They are read only at the end of a step, session or phase. So a row that had given way to another by then is
        left empty, unless the value cannot have changed or a schedule has kept it.
        """
        if not names:
            return {}
        periods, ends = _pools(keys, keys[:, NUMBER], keys[:, MOMENT]) if by_step else self._sessions_of(keys)
        own, ends, moments = keys[lasts], keys[ends[periods[lasts]]], self._moments_through_now(names, keys)
        numbers, at_end = own[:, NUMBER], [moments[k] for k in ends[:, MOMENT].tolist()]
        gave_way = own[:, TICK] < ends[:, TICK]
        # The model's reporters are not read when an organism leaves, so which step saw its last row is chance.
        left = (own[:, TICK] == self.subjects.arrays.now["tick"][numbers]) & ~np.isin(
            numbers, self.subjects.numbers
        )
        columns = {}
        for name in names:
            if isinstance(self.own_reporters.get(name), Recorded):
                columns[name] = self._recorded(name, moments, own)
                continue
            values = columns[name] = self._values(name, at_end, numbers)
            if not self._is_constant(name):
                unread = gave_way if by_step or name in self.own_reporters else gave_way | left
                for k in np.flatnonzero(unread).tolist():
                    values[k] = None
        return columns

    def _reported_for_sessions(self, taken: Container[str], keys: Array, ends: Array) -> Columns:
        """The traits and what the schedule records, at the sessions' ends. `ends` are the keys of their last rows."""
        names = [name for name in self._in_sessions if name not in taken]
        moments = self._moments_through_now(names, keys) if names else []
        return {name: self._recorded(name, moments, ends) for name in names}

    def _moments_through_now(self, names: list[str], keys: Array) -> list[Moment]:
        """All moments, and one more for the fresh counts. It has only what can be read without changing the run."""
        fresh, now = keys[keys[:, MOMENT] == len(self.moments)], Moment(self.clock.tick, 0)
        if len(fresh) and not self._reading:
            reporters = self.model_reporters | self.own_reporters
            self._read(now, [name for name in names if _is_harmless(reporters[name])], fresh)
        return [*self.moments, now]

    def _values(self, name: str, moments: list[Moment], numbers: Array) -> list[Any]:
        """What a reporter said about each subject at its moment."""
        if name not in self.own_reporters:
            return [moment.of_model.get(name) for moment in moments]
        pairs = zip(moments, numbers.tolist(), strict=True)
        return [moment.of_agents.get(name, {}).get(number) for moment, number in pairs]

    def _recorded(self, name: str, moments: list[Moment], keys: Array) -> list[Any]:
        """An agent reporter's value for these rows: that of the link if it was noted, or else that of the moment."""
        return [
            moments[k].of_links.get((name, number, segment), moments[k].of_agents.get(name, {}).get(number))
            for number, segment, k in keys[:, [NUMBER, SEGMENT, MOMENT]].tolist()
        ]

    def _is_constant(self, name: str) -> bool:
        reporter = self.own_reporters.get(name)
        if reporter is None:
            return str(self.model_reporters[name]) in parameters_of(type(self.model))
        if isinstance(reporter, Survey):
            return reporter.is_constant
        kinds = self.model.agent_types
        return isinstance(reporter, Attribute) and any(reporter.name in parameters_of(kind) for kind in kinds)

    def _sessions_of(self, keys: Array, *further: Array) -> tuple[Array, Array]:
        """Pool the rows by organism, session and these further keys. A phase without sessions counts as one."""
        phases = self.labels.values("phase")[keys[:, SEGMENT]]
        return _pools(keys, keys[:, NUMBER], phases, keys[:, SESSION], *further)

    def _session_columns(self, rows: Rows, by: str | Sequence[str]) -> tuple[Array, Columns]:
        """The columns for each organism, session and value of the labels `by`, and first the last row of each."""
        labels, segments = self.labels, rows.keys[:, SEGMENT]
        pools, lasts = self._sessions_of(rows.keys, labels.grouped(by)[1][segments])
        counts = self.summed(rows, pools, len(lasts))
        columns: Columns = {"tick": rows.keys[lasts, TICK]}
        last_segments = segments[lasts]
        for label, values in labels.columns.items():
            if label != "link" or label in ([by] if isinstance(by, str) else by):
                columns[label] = values[last_segments].astype(object)
                codes = labels.codes[label]
                columns[label][pools[codes[segments] != codes[last_segments][pools]]] = None  # it varies
        ticks = counts[..., RESPONSES].sum(axis=1)
        counted = self.counted(counts, self.payoffs(rows.keys, pools, len(lasts)))
        seconds = (ticks - counts[:, 0, AT_FEEDER]) * self.subjects.tick_seconds
        timed = [name for name in counted if name[0] in "BRP" and not labels.takes_turns]
        seconds = np.where(seconds, seconds, np.nan)  # a row can be all feeder
        rates = {f"{name}_per_min": 60 * counted[name] / seconds for name in timed}
        return lasts, columns | {"ticks": ticks, **counted, **rates}


class RunningTotals:
    """Each organism's counts up to any moment, which is what Mesa's tables hold."""

    def __init__(self, records: Records, latest: int) -> None:
        labels, (keys, cells) = records.labels, records.closed_rows()
        keys = keys[: keys[:, MOMENT].searchsorted(latest, "right")]
        numbers, segments, _, moments, *_ = keys.T
        self.span = latest + 1
        self.ends, pools = np.unique(numbers * self.span + moments, return_inverse=True)
        subjects = len(records.subjects.everyone_ever)
        first_rows = np.full(subjects, len(keys))
        np.minimum.at(first_rows, numbers, np.arange(len(keys)))
        self.has_lived = first_rows < len(keys)
        counts = records.summed(Rows(keys, cells), pools + 1, len(self.ends) + 1)  # with a row of zeros first
        self.sums, self.largest = counts.cumsum(axis=0), None
        self.payoffs = records.payoffs(keys, pools + 1, len(counts))
        if labels.rivals:
            self.payoffs[1:] = pd.DataFrame(self.payoffs[1:]).groupby(self.ends // self.span).cumsum()
        if labels.progressive:
            ratios = pd.DataFrame(counts[1:, :, BREAKPOINT]).groupby(self.ends // self.span).cummax()
            self.largest = np.vstack([counts[:1, :, BREAKPOINT], ratios])
        self.labels: dict[
            str, tuple[Array, Array]
        ] = {}  # each subject's first value, and the moment at which it first had another
        for label in [*labels.session_labels(), *labels.role_label]:
            first, changes = np.full(subjects, None), np.full(subjects, self.span)
            first[self.has_lived] = labels.values(label)[segments[first_rows[self.has_lived]]].tolist()
            codes = labels.codes[label][segments]
            other = codes != codes[first_rows[numbers]]
            np.minimum.at(changes, numbers[other], moments[other])
            self.labels[label] = first, changes

    def through(self, numbers: Array, moments: Array) -> tuple[Array, Array, Columns, Array]:
        """Each subject's counts and payoff through its moment, their labels, and the moment of its last row."""
        first = self.ends.searchsorted(numbers * self.span)
        end = self.ends.searchsorted(numbers * self.span + moments, "right")
        counts, has_rows = self.sums[end] - self.sums[first], end > first
        if self.largest is not None:
            counts[..., BREAKPOINT] = np.where(has_rows[:, None], self.largest[end], 0)
        labels: Columns = {
            label: np.where(has_rows & (moments < changes[numbers]), values[numbers], np.array(None)).tolist()
            for label, (values, changes) in self.labels.items()
        }
        return (
            counts,
            np.where(has_rows[:, None], self.payoffs[end], 0),
            labels,
            np.append(0, self.ends)[end] % self.span,
        )


def _is_harmless(reporter: Any) -> bool:
    """Whether a reporter only reads a value, because it names an attribute or is one of our own."""
    if isinstance(reporter, str | Attribute | Survey):
        return True
    return author_of(reporter) is author_of(inspect.unwrap(reporter)) is Author.OPERANTLAB


def _pools(keys: Array, *by: Array) -> tuple[Array, Array]:
    """Pool the rows that agree in these values, in their order. Return each row's pool, and each pool's latest row."""
    order = np.lexsort((keys[:, TICK], *by[::-1]))
    is_last = np.zeros(len(order), np.bool_)
    is_last[-1:] = True
    for values in by:
        ordered = values[order]
        is_last[:-1] |= ordered[1:] != ordered[:-1]
    pools = np.empty(len(order), np.int64)
    pools[order] = is_last.cumsum() - is_last
    return pools, order[is_last]


def _with_room(table: Array, used: int, more: int) -> Array:
    if used + more <= len(table):
        return table
    return fill_corner(np.zeros((max(2 * (used + more), 64), table.shape[1]), table.dtype), table[:used])


def write_rows(
    arrays: SubjectArrays,
    numbers: Array,
    first_segment: int,
    moment: int,
    rows: Rows,
    row: int,
    cell: int,
    recorded: Array,
    payoffs: Array,
) -> tuple[int, int]:
    """From this row and cell on, write a row wherever these subjects have fresh counts. Return where that ends.

    Unless `recorded` is empty, the counts are added to it, and start again at 0.
    """
    for number in numbers:
        for segment in range(arrays.counts.shape[1]):
            counts, ticks = arrays.counts[number, segment], 0
            for k in range(len(counts)):
                ticks += counts[k, RESPONSES]
            if not ticks:
                continue
            key = rows.keys[row]
            key[NUMBER], key[SEGMENT], key[MOMENT] = number, first_segment + segment, moment
            key[SESSION], key[FIRST_CELL] = arrays.now[number].sessions, cell
            key[TICK], key[ROW] = 0, row
            for part in range(2):
                payoffs[row, part] = arrays.payoffs[number, segment, part]
                if recorded.size:
                    arrays.payoffs[number, segment, part] = 0.0
            for k in range(len(counts)):
                key[TICK], counted = max(key[TICK], counts[k, LAST_TICK]), False
                for measure in range(WHICH):
                    count = rows.cells[cell, measure] = counts[k, measure]
                    counted |= count != 0
                    if recorded.size:
                        recorded[number, k, measure] += count
                        counts[k, measure] = 0
                if counted:
                    rows.cells[cell, WHICH] = k
                    cell += 1
            key[END_CELL] = cell
            row += 1
    return row, cell


def add_up(rows: Rows, pools: Array, sums: Array) -> None:
    """Add each row's counts to its pool's. Of breakpoints, the largest is kept."""
    for row in range(len(pools)):
        for cell in range(rows.keys[row, FIRST_CELL], rows.keys[row, END_CELL]):
            counts = rows.cells[cell]
            total = sums[pools[row], counts[WHICH]]
            for measure in range(BREAKPOINT):
                total[measure] += counts[measure]
            total[BREAKPOINT] = max(total[BREAKPOINT], counts[BREAKPOINT])
