"""The operant chamber: organisms on a schedule of reinforcement."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..agents.kinds import AGENTS, Kinds, is_counted, population_of
from ..agents.organism import Organism
from ..engine.cohort import NO_OFFERS
from ..engine.compile.jit import ClassSource
from ..engine.compile.kernels import Array
from ..engine.parameters import Flag, Number
from ..engine.seeds import Seed
from ..schedules import Motivation, Schedule, as_schedule
from ..schedules.apparatus import Apparatus, Recorded, columns_of
from ..schedules.base import Stimulus
from ..schedules.names import behavior_names
from ..schedules.program import Program, Stimuli, check_pairs, program_of
from .base import MOST_STEPS, OperantModel, block_for
from .sessions import EarlierSessions, SessionClock

SIDE_BY_SIDE = 16  # independent organisms that take their ticks together
REQUIREMENTS_PER_ORGANISM = 16  # simple schedules whose tick can cost as much as an organism's


class Chamber(OperantModel):
    """Organisms on a schedule of reinforcement.

    A newcomer does not make a timed run longer. To go on after the end you can raise `ticks`, unless the procedure
    has criteria and every organism has completed it. In the rows of `mesa.batch_run`, a label such as `phase` is
    empty when the counts span several. A subclass's `__init__` must take `**kwargs` and pass them on.

    Parameters
    ----------
    schedule
        A schedule, or its notation. Assign another to `model.schedule` at any time.
    agent
        An `Organism` class or a name in `agents.KINDS`, such as "etbd" or "q". "etbd+q" gives
        `n` of each, and "7 etbd + 3 q" says how many.
    n
        How many organisms of each kind.
    ticks
        Length of the run, warm-up included. Without it, the run ends when its procedure does, or after 20,500.
    warmup
        Ticks before counting starts.
    block
        Ticks in one Mesa step: 500, or more in a very long session. It never changes behavior.
    shared
        Whether all organisms compete for the same reinforcers, in a fresh random order each tick. Otherwise
        each has its own copy of the schedule.
    rng, seed
        The seed, under either of Mesa's names. Without one, a seed is drawn and kept in `model.seed`.
    behaviors
        A name for each alternative, in order, for the records: a tuple, or a text such as "left, right".
    tick_seconds
        The length of a tick. Times in the schedule are in seconds, and must come to whole ticks.
    motivation
        Text such as "attention satiation 0.1 recovery 5 min", for reinforcers that the schedule names.
    **kwargs
        Parameters of the agents, such as `mutation_rate` or `tau`; a frozen SciPy distribution gives each its
        own value. Also `events=True` for the event log, and `model_reporters` and `agent_reporters`.
    """

    shared = Flag(False, "All organisms compete for the same reinforcers", fixed=True)
    tick_seconds = Number(1, 0.001, 3600, "Length of a tick", unit="s", slider=(0.05, 1, 0.05), fixed=True)
    motivation = Motivation(None, "What each named reinforcer is worth, and how it satiates and recovers")
    behaviors: Sequence[str] = ()
    _completed: int | None = None  # the tick by which everyone had stopped

    def __init__(
        self,
        schedule: Schedule | str = "conc RI 30 RI 60",
        agent: Kinds = "etbd",
        n: int = 1,
        ticks: int | None = None,
        warmup: int | None = None,
        block: int | None = None,
        shared: bool | None = None,
        rng: Seed = None,
        seed: Seed = None,
        behaviors: Sequence[str] | str | None = None,
        **kwargs: Any,
    ) -> None:
        self._take_parameters(kwargs, ["tick_seconds"])
        schedule = as_schedule(schedule)
        program = program_of(schedule, self.tick_seconds)
        self._usual_ticks, self._ends_with_procedure = self.ticks, ticks is None
        self.behaviors = behavior_names(
            self.behaviors if behaviors is None else behaviors, program.options.shape[1] - 1
        )
        super().__init__(
            agent=agent,
            options=program.offers[0].copy(),
            condition=program.condition,
            ticks=program.run_length(self.ticks) if ticks is None else ticks,
            warmup=warmup,
            block=block,
            rng=rng,
            seed=seed,
            **kwargs,
        )
        self.shared = self.shared if shared is None else shared
        self._apparatus, self._stimuli = Apparatus(self.shared, self.tick_seconds), Stimuli()
        self._subjects.tick_seconds = self.tick_seconds
        self._earlier = EarlierSessions(self._records)
        self.schedule = schedule
        self._check_new_value("motivation", self.motivation)  # now that the reinforcers are known
        self._take_up("motivation")
        self._has_usual_length = ticks is None and not program.ends
        population, n = population_of(agent, self.known_kinds), AGENTS.check(n, "n")
        if n != 1 and is_counted(population):
            raise TypeError(
                f"n={n} would have no effect, because agent says how many there are of each kind."
            )
        counts = [n if count is None else count for _, count in population]
        self._apparatus.check_room(sum(counts))
        check_pairs(program, counts)
        self._check_log_until(min(self.block, self.ticks), sum(counts))
        for kind, count in zip(self.kinds, counts, strict=True):
            self.populate(kind, count)
        self._admit_newcomers()
        self._start()

    @property
    def schedule(self) -> Schedule:
        """The schedule in force. A new one begins a phase on the next tick; the organisms keep their history.

        If it has a length, the run then ends with it, unless the run has some of the `ticks` that you gave left.
        """
        return self._schedule

    @schedule.setter
    def schedule(self, value: Schedule | str) -> None:
        schedule, subjects, labels = as_schedule(value), self._subjects, self._records.labels
        program = program_of(schedule, self.tick_seconds)
        numbers, new_stimuli = self._stimuli.numbers_for(program.stimuli)
        program = program.renumbered(numbers, len(self._stimuli.listed) + len(new_stimuli))
        subjects.check_offer(program.offers[0])
        check_pairs(program, subjects.ordinals.values())
        sessions = SessionClock(program, self._apparatus, self._earlier)
        width = max(program.offers.shape[2], len(self.behaviors) + 1)
        sessions.check(
            [*self.behaviors, *(f"B{k}" for k in range(1, width)), *columns_of(program.own)], labels.names
        )
        self._records.end_rows()  # while the last schedule is still there to be read
        latest, was_over = subjects.arrays.now["segment"].copy(), self._is_over()
        self._apparatus.load(program, range(len(program.links)), subjects.arrays, self.tick)
        self._schedule, self._program, self._sessions = schedule, program, sessions
        self._effort = max(len(program.requirements) / REQUIREMENTS_PER_ORGANISM, 1)
        self._offer(program, new_stimuli)
        self._records.begin_phase(program.segments, latest)
        labels.behaviors, labels.progressive = self.behaviors, labels.progressive | program.progressive
        labels.optional |= program.columns | ({"met"} if sessions.self_paced else set())
        recorded = {name: Recorded(self._apparatus, name) for name in self._apparatus.own.columns}
        self._records.add({}, recorded, in_sessions=True)
        if any(phase and phase.sessions for phase in program.written):
            labels.optional.add("session")
        self._plan_run(program, was_over)
        if was_over:
            self._unrun = self.tick

    @property
    def finished(self) -> bool:
        """Whether the whole run is over, and no organism was stopped because its reinforcers never came."""
        return self.has_ended and not self._sessions.gave_up

    def step(self) -> None:
        if self._sessions.gave_up and self.has_ended:
            raise RuntimeError(
                "the run was given up, because no reinforcer came. To go on, assign a new schedule."
            )
        if self._unrun == self._clock.tick:
            self._check_run_until(self.tick + 1)
        super().step()

    def set(self, schedule: Schedule | str | None = None, **values: Any) -> None:
        """Change the schedule and parameters from the next tick. If any value is refused, nothing changes."""
        self._changes(values)
        if "motivation" in values:
            named = (
                () if schedule is None else program_of(as_schedule(schedule), self.tick_seconds).reinforcers
            )
            self._apparatus.motives.check(Chamber.motivation.check(values["motivation"]), named)
        if schedule is not None:
            self.schedule = schedule
        super().set(**values)

    def deprivation(self) -> pd.DataFrame:
        """One row for each organism, with a column for each named reinforcer: from 0, sated, to 1, deprived."""
        self._admit_newcomers()
        motives, numbers = self._apparatus.motives, self._subjects.numbers
        levels = motives.deprivation(self.tick)[numbers]
        return pd.DataFrame(
            self._records.labels.identify(numbers) | {n: levels[:, k] for n, k in motives.names.items() if n}
        )

    def _check_new_value(self, name: str, value: Any) -> None:
        if name == "motivation":
            self._apparatus.motives.check(value)

    def _take_up(self, name: str) -> None:
        if name == "motivation":
            self._apparatus.motivate(self.motivation, self.tick)
        elif name == "ticks":
            self._ends_with_procedure = self._sessions.ends_run = False
            if not self._sessions.self_paced:  # whoever is through now goes on, in extinction
                self._subjects.resume(self.tick)
                self._subjects.stop(np.array(self._sessions.gave_up, np.int64))

    def _offer(self, program: Program, new_stimuli: list[Stimulus]) -> None:
        """Show the organisms a program's stimuli and levers."""
        subjects = self._subjects
        for stimulus in new_stimuli:
            self._stimuli.number(stimulus)
            self._records.labels.stimuli.append(stimulus.name)
        subjects.positions = np.append(subjects.positions, np.array([s.position for s in new_stimuli], float))
        subjects.opening_stimuli, subjects.may_gain_alternatives = program.opening_stimuli, True
        subjects.offers = NO_OFFERS
        subjects.offer(program.offers[0])
        subjects.offers = self._apparatus.machine.offers
        subjects.resume(self.tick)

    def _plan_run(self, program: Program, was_over: bool) -> None:
        """Let the run last as long as a new procedure. Where reinforcers decide that, `ticks` is only a first guess."""
        self._ends_with_procedure |= was_over and program.ends
        self._sessions.ends_run = self._ends_with_procedure
        if self._started and self._ends_with_procedure:
            if program.ends:
                self.__dict__["ticks"] = self.tick + program.run_length(self._usual_ticks)
            elif len(program.written) > 1 and self.tick + program.known_ticks >= self.ticks:
                self.__dict__["ticks"] = self.tick + program.known_ticks + self._usual_ticks
        if not program.ends:
            self._sessions.last_phase = self.ticks, self._usual_ticks

    def _guess_again(self) -> None:
        """Double the run's length. By default, that takes at most a quarter of the steps that batch_run has left."""
        self.__dict__["ticks"] = 2 * self.tick
        if self._sets_block:
            steps = max((MOST_STEPS - int(self.steps)) // 4, 1)
            self.__dict__["block"] = max(self.block, block_for(self.tick, steps))

    def _begin_phase(self, name: str | None) -> None:
        coming = self._apparatus.machine.copies["segment"]
        current = self._program.segments[coming.min() if coming.size else 0].phase
        self._records.begin_phase(
            [
                s._replace(
                    phase=s.phase - current + 1, phase_name=name if s.phase == current else s.phase_name
                )
                for s in self._program.segments
            ],
            self._subjects.arrays.now["segment"],
        )

    def _live(self, stop: int) -> None:
        subjects = self._subjects
        self._admit_newcomers()
        if self._clock.tick == self._completed and subjects.stopped and not subjects.everyone.numbers.size:
            raise ValueError(
                "every organism has completed its last phase, so more ticks would count nothing. "
                "To go on, assign a new schedule."
            )
        self._sessions.begin_sessions()
        self._admit_newcomers()  # an organism's rest can have made some
        stop = min(stop, self._sessions.next_end())
        try:
            if subjects.everyone.in_python:
                self._live_tick_by_tick(stop)
            else:
                self._live_compiled(stop)
        except KeyboardInterrupt:
            if not subjects.everyone.in_python and (subjects.arrays.now["tick"] > self._clock.tick).any():
                self._live_compiled(stop)  # leave all organisms on the same tick
            raise
        finally:
            self._admit_newcomers()
            self._sessions.end_sessions()
            self._follow_procedure()

    def _follow_procedure(self) -> None:
        """End the run when everyone has stopped, and lengthen it while anyone has reinforcers to earn."""
        subjects = self._subjects
        if subjects.stopped and not subjects.everyone.numbers.size:
            self.__dict__["ticks"] = self._completed = self._clock.tick
        is_a_guess = (
            self._program.counts_reinforcers and self._ends_with_procedure and not self._program.ticks
        )
        if is_a_guess and self.has_ended and subjects.everyone.numbers.size:
            self._guess_again()

    def _live_compiled(self, stop: int) -> None:
        subjects, everyone = self._subjects, self._subjects.everyone
        log = self._records.log_for(everyone.numbers, self._clock.tick + 1, stop)
        heeds_alarm = self._program.counts_reinforcers and self._sessions.is_heeded
        together = heeds_alarm or self._apparatus.shared or self._program.yoked or subjects.interacts
        for cohort in [everyone] if together else everyone.kinds_apart:
            if cohort.by_kind:
                width = len(cohort.numbers) if together else SIDE_BY_SIDE
                self._apparatus.run(cohort, subjects.arrays, width, stop, heeds_alarm, log)
        if heeds_alarm and everyone.numbers.size:
            stop = subjects.arrays.now["tick"].item(everyone.numbers[0])
        self._clock.tick = stop

    def _live_tick_by_tick(self, stop: int) -> None:
        """The same three steps as the compiled loop. An agent in Python may look at or change anything."""
        subjects, cohort, sessions = self._subjects, self._subjects.everyone, self._sessions
        for tick in range(self.tick + 1, stop + 1):
            self._notice_departures()
            if (
                subjects.everyone is not cohort
                or self._sessions is not sessions
                or tick > min(self.ticks, self.next_event())
            ):
                return  # sessions may now end on other ticks
            try:
                cohort.emit(subjects.offers)
            except Exception as error:
                error.add_note(f"This happened on tick {tick}.")
                raise
            log = self._records.log_for(cohort.numbers, tick, stop)
            self._apparatus.answer(subjects.arrays, cohort.numbers, tick, log)
            self._clock.tick = tick
            cohort.learn(offers=subjects.offers)
            if self._apparatus.machine.alarm[0]:
                return

    def _admit_newcomers(self) -> None:
        """Give organisms that were created since the last tick their place on the schedule."""
        subjects = self._subjects
        if self._apparatus.numbers < len(subjects.everyone_ever):
            streams = [*map(self._stream_of, subjects.everyone_ever[self._apparatus.numbers :])]
            self._apparatus.admit(streams, subjects.arrays, self._clock.tick)

    def _sources(self) -> Iterable[ClassSource]:
        return self._apparatus.own.sources.values()

    def _reseed(self) -> None:
        self._admit_newcomers()
        self._apparatus.reseed(
            {0 if self.shared else o.subject_index: self._stream_of(o) for o in self.organisms}
        )

    def _stream_of(self, organism: Organism) -> Array:
        """The random stream of an organism's copy of the schedule."""
        if self.shared:
            return self._subjects.seeds.stream("shared schedule", 0)
        return self._subjects.seeds.stream(f"{organism.stream_family} schedule", organism.stream_ordinal)


def apparatus_of(chamber: Chamber) -> Apparatus:
    """The running state of a chamber's schedule, for pages that show it."""
    return chamber._apparatus
