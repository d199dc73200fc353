"""What happens in Python as organisms go through a chamber's procedure: sessions end and begin, criteria are asked,
and each organism stops when it is through. The schedule's machine itself moves from session to session."""

import warnings
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ..engine.compile.kernels import Array
from ..engine.compile.random import NEVER
from ..schedules.apparatus import Apparatus
from ..schedules.criteria import PhaseCriterion, ask
from ..schedules.machine import is_partner
from ..schedules.program import Program
from .records import NUMBER, Records, Rows

PATIENCE = 100_000  # ticks for which a phase waits for its next reinforcer


class OwnSessions:
    """One organism's finished sessions.

    Attributes
    ----------
    rows, first
        A row for each session, and the first of them that is in the latest phase.
    """

    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []
        self.first = self._in_columns = 0
        self._columns: dict[str, Array] = {}

    def add(self, row: dict[str, Any], uncounted: int) -> None:
        """Take in the next session of one who had so many in the warm-up."""
        if self.rows and self.rows[-1]["phase"] != row["phase"]:
            self.first = len(self.rows)
        self.rows.append(row | {"session": uncounted + len(self.rows) + 1})

    def table(self, part: slice) -> pd.DataFrame:
        """Some of the rows as a table. Each row is turned into columns only once."""
        new = self.rows[self._in_columns :]
        for name in self.rows[-1] if new else ():
            values = pd.Series([row.get(name) for row in new]).to_numpy()
            before = self._columns.get(
                name, np.full(self._in_columns, None) if self._in_columns else values[:0]
            )
            self._columns[name] = np.concatenate([before, values])
        self._in_columns = len(self.rows)
        return pd.DataFrame({name: self._columns[name][part] for name in self.rows[-1]})


class EarlierSessions:
    """Everyone's finished sessions, as criteria see them. It reads each row of the records only once."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.of: defaultdict[int, OwnSessions] = defaultdict(OwnSessions)
        self._seen, self._waiting = 0, np.zeros(0, np.int64)  # the rows that are in no session here yet

    def add(self, numbers: Array) -> None:
        """Take in the sessions of these subjects, which have just ended."""
        keys, cells = self.records.closed_rows()
        waiting = np.append(self._waiting, np.arange(self._seen, len(keys)))
        theirs = np.isin(keys[waiting, NUMBER], numbers)
        self._seen, self._waiting = len(keys), waiting[~theirs]
        for number, sessions in self.records.sessions_in(Rows(keys[waiting[theirs]], cells)).items():
            for session in sessions:
                self.of[number].add(session, self.records.sessions_in_warmup.item(number))


class SessionClock:
    """Follows the organisms through one program.

    Attributes
    ----------
    self_paced
        Whether any phase has a criterion. An organism then always stops when it has completed the last phase.
    ends_run
        Whether the procedure says when the run is over, because the user gave no `ticks`.
    last_phase
        For a last phase that has no length: the tick on which it ends, and its ticks for one who comes later still.
    gave_up
        The subjects who were stopped because no reinforcer came.
    """

    def __init__(self, program: Program, apparatus: Apparatus, earlier: EarlierSessions) -> None:
        self.program, self.apparatus, self.earlier = program, apparatus, earlier
        self.records, self.subjects, self.phases = earlier.records, earlier.records.subjects, program.written
        self.self_paced = any(phase and phase.until for phase in self.phases)
        self.ends_run, self.last_phase = False, (NEVER, NEVER)
        self.gave_up: list[int] = []
        self._in_sessions = program.phases["sessions"] > 0
        self._waits = (program.phases["reinforcers"] < NEVER) & (program.phases["ticks"] == NEVER)
        self._has_sessions = any(phase and phase.sessions for phase in self.phases)
        self._yoked = program.links["yoked"][program.components["first"][program.phases["first"]]]
        self._beginning = self.subjects.numbers if self._has_sessions and self.records.clock.tick else None

    @property
    def stops_organisms(self) -> bool:
        """Whether each organism stops when it has completed the last phase."""
        return self.self_paced or (self.ends_run and self.program.ends and self.program.counts_reinforcers)

    @property
    def is_heeded(self) -> bool:
        """Whether Python must act on the very tick on which a session or phase ends."""
        if len(self.program.phases) == 1:
            return False
        return (
            self._has_sessions
            or self.stops_organisms
            or self._has_broken_pairs
            or not self.subjects.counting
            or self.records.reads_at_ends()
        )

    @property
    def _has_broken_pairs(self) -> bool:
        return self.program.yoked and len(self.subjects.present) < len(self.subjects.everyone_ever)

    def check(self, behaviors: list[str], earlier: Collection[str]) -> None:
        """Refuse a criterion that names something which the model does not have."""
        for k, phase in enumerate(self.phases, 1):
            if phase and isinstance(phase.until, PhaseCriterion):
                before = [segment for segment in self.program.segments if segment.phase < k]
                names = [name or "" for s in before for name in (s.phase_name, s.component_name)]
                phase.until.check(behaviors, {*earlier, *names})

    def begin_sessions(self) -> None:
        """Let time pass for those whose next tick begins a session, unless it is the first of their lives."""
        if self._has_broken_pairs:
            self._stop_lone_partners()
        if self._beginning is None:
            return
        numbers, self._beginning = self._beginning, None
        phases = self._field(numbers, "phase")
        for k in np.unique(phases).tolist():
            phase = self.phases[k] if k < len(self.phases) else None
            if phase and phase.sessions:
                theirs = numbers[phases == k]
                self.apparatus.begin_session(
                    self.subjects.arrays, theirs, phase.apart, self.records.clock.tick
                )
                self.subjects.rest(theirs, phase.apart)

    def next_end(self) -> int:
        """The first tick that is known beforehand to need `end_sessions`."""
        numbers, end = self.subjects.everyone.numbers, NEVER
        if self.subjects.stopped and not numbers.size:
            return self.records.clock.tick
        if self.is_heeded:
            end = self._field(numbers, "session_ends").min(initial=end)
        if self.program.counts_reinforcers:
            end = min(ticks.min(initial=end) for ticks in self._deadlines(numbers))
        return int(end)

    def end_sessions(self) -> None:
        """End the rows of the sessions and phases that this tick completed, ask criteria, and stop who is through."""
        if self.apparatus.machine.alarm[0]:
            numbers, phases = self.apparatus.ended(self.subjects.arrays, self.subjects.everyone.numbers)
            if self.is_heeded and numbers.size:
                self._end(numbers, phases)
        if self.stops_organisms:
            numbers = self.subjects.everyone.numbers
            self.subjects.stop(numbers[self._field(numbers, "phase") == len(self.phases)])
        if self.program.counts_reinforcers:
            numbers, tick = self.subjects.everyone.numbers, self.records.clock.tick
            starved, through = (numbers[ticks <= tick] for ticks in self._deadlines(numbers))
            if starved.size or through.size:
                stopping = np.union1d(starved, through)
                self.records.end_rows(stopping)
                self.subjects.stop(stopping)
                self._give_up(starved)

    def _stop_lone_partners(self) -> None:
        """A yoked partner's schedule is what its master gets, so without a master its run is over."""
        numbers = self.subjects.everyone.numbers
        alone = is_partner(numbers) & ~np.isin(numbers - 1, self.subjects.numbers)
        lone = numbers[alone & self._yoked[self._field(numbers, "phase")]]
        if lone.size:
            self.records.end_rows(lone)
            self.subjects.stop(lone)
            warnings.warn(
                f"A yoked partner cannot go on after its master was removed, so {self._ending_of(lone)}.",
                stacklevel=2,
            )

    def _end(self, numbers: Array, phases: Array) -> None:
        self.records.end_rows(numbers)
        if not self._has_sessions:
            return
        self._beginning, in_sessions = numbers, self._in_sessions[phases]
        numbers, phases = numbers[in_sessions], phases[in_sessions]
        self.subjects.arrays.now["sessions"][numbers] += 1
        if self.self_paced and self.subjects.counting and numbers.size:
            self.earlier.add(numbers)
            met = np.array([*map(self._meets, numbers.tolist(), phases.tolist())], bool)
            self.records.moments[-1].met += tuple(numbers[met].tolist())
            ready = met & (self._field(numbers, "phase") == phases)  # the others' phase is over anyway
            everyone, tick = self.subjects.everyone.numbers, self.records.clock.tick
            self.apparatus.end_phase(self.subjects.arrays, numbers[ready], everyone, tick)

    def _meets(self, number: int, phase_number: int) -> bool:
        phase, own = self.phases[phase_number], self.earlier.of[number]
        if not (phase and phase.until) or len(own.rows) - own.first < (phase.least or 1):
            return False
        if isinstance(phase.until, PhaseCriterion):
            return phase.until.met(own.rows[own.first :], own.rows[: own.first])
        return ask(phase.until, own.table, own.first)

    def _deadlines(self, numbers: Array) -> tuple[Array, Array]:
        """The soonest that each could have waited too long, and could be through a last phase with no length."""
        tick, phases, copies = (
            self.records.clock.tick,
            self._field(numbers, "phase"),
            self.apparatus.machine.copies,
        )
        paid = self.subjects.arrays.now["copy"][numbers]
        if self.program.yoked:  # a partner waits for as long as its master does
            paid = np.where(self.program.links["yoked"][copies["link"][paid]], paid // 2 * 2, paid)
        waited = np.where(self._waits[phases], copies["paid_at"][paid], tick) + PATIENCE
        planned, usual = self.last_phase if self.ends_run else (NEVER, NEVER)
        began = np.where(phases == len(self.phases) - 1, self._field(numbers, "phase_began"), tick)
        return waited, np.where(began < planned, planned, began + usual)

    def _give_up(self, numbers: Array) -> None:
        if numbers.size:
            self.gave_up += numbers.tolist()
            warnings.warn(
                f"No reinforcer came for {PATIENCE:,} ticks in a phase that waits for reinforcers, so "
                f"{self._ending_of(numbers)}. "
                "To go on regardless, give the phase a time too, as in 'for 60 reinforcers or 2 h'.",
                stacklevel=2,
            )

    def _ending_of(self, numbers: Array) -> str:
        names = ", ".join(str(self.subjects.present[number].unique_id) for number in numbers[:10].tolist())
        others = " and others" if len(numbers) > 10 else ""
        return f"the run of agent {names}{others} ended on tick {self.records.clock.tick:,}"

    def _field(self, numbers: Array, name: str) -> Array:
        return self.apparatus.copies_of(self.subjects.arrays, numbers, name)
