"""What all of operantlab's models share: organisms, a session of ticks that is taken in steps, and its records."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import mesa
import pandas as pd

from ..agents.compiled import CompiledOrganism
from ..agents.kinds import AGENTS, KINDS, Kinds, check_keywords, population_of
from ..agents.organism import Organism
from ..agents.settings import Birth, Settings, Values, split_role
from ..agents.twins import TwinState
from ..engine import mesa_internals
from ..engine.authorship import Author, author_of
from ..engine.compile.jit import ClassSource
from ..engine.compile.kernels import Array
from ..engine.compile.random import NEVER
from ..engine.parameters import Flag, HasParameters, Integer, Parameter, parameters_of
from ..engine.seeds import Seed, Seeds, choose_seed, is_distribution, restart
from ..engine.subjects import Subjects
from . import refusals
from .pacer import TICKS, next_pause
from .records import Records

MOST_STEPS = 999  # batch_run stops after 1,000 without telling the model
BLOCK = 500
STRETCH = 2_000_000  # organism-ticks between chances to answer Ctrl-C
_EVENTS = Flag(False, "Keep a tick-by-tick log")


class OperantModel(HasParameters, mesa_internals.Model):
    """A Mesa model in which organisms live through a session of ticks. One Mesa step is one block of ticks.

    A subclass passes on its keywords, creates organisms with `populate`, calls `_start`, and writes `_live`.

    Attributes
    ----------
    seed
        The seed that was used, also when none was given.
    agent_defaults
        Values of agent parameters that suit the model. Keywords and an agent subclass's own defaults come first.
    known_kinds
        The classes of organism that `agent` can name.
    model_reporters, agent_reporters, agenttype_reporters, tables
        As Mesa's DataCollector takes them. Set them on a subclass to have them in `batch_run` and sweeps.
    """

    ticks = Integer(20_500, 1, 10**15, "Length of the session, warm-up included", unit="ticks")
    warmup = Integer(0, 0, 10**15, "Ticks before counting starts", unit="ticks", fixed=True)
    block = Integer(
        None, 1, 10**15, "Ticks in one Mesa step; 500, or more in a very long session", unit="ticks"
    )

    agent_defaults: ClassVar[Mapping[str, Any]] = {}
    model_reporters: ClassVar[Mapping[str, Any]] = {}
    agent_reporters: ClassVar[Mapping[str, Any]] = {}
    agenttype_reporters: ClassVar[Mapping[type, Mapping[str, Any]]] = {}
    tables: ClassVar[Mapping[str, Sequence[str]]] = {}

    known_kinds: ClassVar[Mapping[str, type[Organism]]] = KINDS

    _until = NEVER  # the tick on which `run_for` or `run_until` ends a step
    _effort = 1.0  # how many times the environment multiplies the cost of the organisms' tick
    _advanced = 0  # the tick on which `advance` last stopped
    _unrun = NEVER  # the tick on which a schedule was assigned to a run that was over
    _registered = 0  # how many agents `self.agents` should have
    _started = False  # whether it is built, so that a parameter's new value is a change

    def __init_subclass__(cls, **kwargs: Any) -> None:
        for name in vars(cls).keys() & {*mesa_internals.TAKEN, "tick", "datacollector"}:
            if isinstance(vars(cls)[name], Parameter) or name == "time":
                raise TypeError(f"{name} already has a meaning in every model. Rename {cls.__name__}.{name}.")
        super().__init_subclass__(**kwargs)

    def __init__(
        self,
        *,
        agent: Kinds,
        options: Array,
        condition: str,
        ticks: int | None = None,
        warmup: int | None = None,
        block: int | None = None,
        events: bool = False,
        rng: Seed = None,
        seed: Seed = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        agenttype_reporters: Mapping[type, Mapping[str, Any]] | None = None,
        tables: Mapping[str, Sequence[str]] | None = None,
        **kwargs: Any,
    ) -> None:
        self.seed = choose_seed(rng, seed)
        super().__init__(rng=self.seed)
        self._kinds = [kind for kind, _ in population_of(agent, self.known_kinds)]
        self._resolve_settings(kwargs)
        self._resolve_session(ticks, warmup, block)
        self._subjects = Subjects(Seeds(self.seed, condition), options)
        self.datacollector = Records(self, self._subjects, self._clock, _EVENTS.check(events, "events"))
        self._records = self.datacollector
        drawn = [
            split_role(key)[1] for key, value in Settings.of(self).model.items() if is_distribution(value)
        ]
        self.add_reporters(
            {**type(self).model_reporters, **(model_reporters or {})},
            {**{name: name for name in drawn}, **type(self).agent_reporters, **(agent_reporters or {})},
        )
        own_tables = type(self).tables if isinstance(type(self).tables, Mapping) else {}
        self._records.add_types_and_tables(
            {**type(self).agenttype_reporters, **(agenttype_reporters or {})},
            {**own_tables, **(tables or {})},
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and name not in refusals.ALWAYS_FREE and "_records" in vars(self):
            refusals.check_assignment(self, name, value)
        super().__setattr__(name, value)

    # Organisms and parameters

    @property
    def kinds(self) -> list[type[Organism]]:
        """The classes of organism that the model was built with."""
        return self._kinds

    @property
    def organisms(self) -> list[Any]:
        """The organisms present, in order of arrival."""
        self._notice_departures()
        return list(self._subjects.present.values())

    def populate(self, kind: type[Organism], n: int, role: str | None = None) -> list[Organism]:
        """Create n organisms with the agent parameters that the model was given, for everyone or for their role."""
        n, settings, organisms = AGENTS.check(n, "n"), Settings.of(self), []
        self._subjects.reserve(len(self._subjects.everyone_ever) + n)
        for k in range(n):
            organism = settings.create(kind, self, Birth({}, {"role": role}) if role else None)
            organisms.append(organism)
            if k == 0 and isinstance(organism, CompiledOrganism):
                organism.kind_state.reserve(organism.kind_state.size + n - 1)
        return organisms

    def set(self, **values: Any) -> None:
        """Change parameters from the next tick: the model's own, or those of every organism that has them.

        If any value is refused, nothing changes.
        """
        Settings.of(self).change(values, self._changes(values))

    def reset_rng(self, rng: Seed = None) -> None:
        """Draw all further random numbers from another seed: the model's, its organisms' and its schedules'.

        Copies of a model that get different seeds go on as different branches of one history.
        """
        self.__dict__["seed"] = self.seed if rng is None else choose_seed(rng, None)
        word = Seeds(self.seed, f"after tick {self.tick}").word(
            "branch"
        )  # so that no earlier draw comes again
        restart(self.rng, word)
        self.random.seed(word)
        self._subjects.reseed(word)
        self._reseed()

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        self._registered += 1
        if isinstance(agent, Organism):
            self._records.welcome(agent)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, Organism) and agent.subject_index in self._subjects.present:
            self.agents.add(agent)  # Mesa insists on finding it there
            self._records.part_with(agent)
            self._subjects.leave(agent.subject_index)
            agent.cell = None
        super().deregister_agent(agent)
        self._registered -= 1

    # Running

    @property
    def tick(self) -> int:
        """Ticks completed so far."""
        return self._clock.tick

    @property
    def finished(self) -> bool:
        """Whether the whole session has run."""
        return self.has_ended

    @property
    def has_ended(self) -> bool:
        """Whether there is no tick left to run. A run that was given up has ended, and is not `finished`."""
        return self._clock.tick >= self.ticks

    def step(self) -> None:
        """Run one block of ticks, call the organisms' own `step`, and collect the data."""
        subjects, start = self._subjects, self._clock.tick
        self._advance_to(min(start + self.block, self._until))
        if self._clock.tick > start:
            for organism in subjects.steppers:
                self._notice_departures()
                number = organism.subject_index  # an earlier one's step can have removed it
                if number in subjects.present and number not in subjects.stopped:
                    organism.step()
        self.collect()
        if self.has_ended:
            self.running = False
            if self._clock.tick <= self.warmup:
                warnings.warn(
                    f"The run ended within warmup={self.warmup:,}, so nothing was counted.", stacklevel=2
                )

    def run_model(self) -> None:
        """Take steps until the session ends or `running` is set to False. After that, it can be called again."""
        self._check_run_until(NEVER)
        self.running |= self.tick > 0
        self.take_steps()

    def take_steps(self) -> None:
        """The loop of `run_model`. Under a `Pacer`, it waits wherever that has paused."""
        self._step_until(NEVER)
        self.running = False

    def finish(self) -> None:
        """As `run_model`, for when you need no blocks: if the model has no code of yours, the rest is one step."""
        block = self.block
        if self._is_all_built_in():
            self.block = max(self.ticks - self.tick, 1)
        try:
            self.run_model()
        finally:
            self.block = block

    def advance(self, ticks: int) -> None:
        """Run this many ticks, or to the end of the session, without a Mesa step or a collection.

        So they all count toward the next step's row of `blocks()`. For a row in each block, call `step`.
        """
        stop = self.tick + TICKS.check(ticks, "ticks")
        self._check_run_until(stop)
        self._advance_to(stop)
        self._advanced = self.tick
        self.run_events()

    def begin_phase(self, name: str | None = None) -> None:
        """Count the coming ticks as a new phase, with this name. Nothing else changes.

        Straight after a change that began a phase, this gives that phase its name.
        """
        if not isinstance(name, str | None):
            raise TypeError(f"the name of a phase must be text, not {name!r:.80}.")
        self._begin_phase(name)

    # Records

    def collect(self) -> None:
        """Record the present counts and reports under the present step."""
        self._notice_departures()
        self.datacollector.collect(self)
        if self.datacollector is not self._records:  # the user's own has replaced it
            mesa_internals.file_by_step(self.datacollector, self)
            self._records.collect(self)

    def add_reporters(
        self,
        model: Mapping[str, Any] | None = None,
        agent: Mapping[str, Any] | None = None,
        in_tables: bool = True,
    ) -> None:
        """Add DataCollector reporters: a name for each attribute name or function.

        They are also columns of `totals()` and `blocks()`, unless `in_tables` is False. They are read when a step, a
        session or a phase ends, and a row has the value from its own end.
        """
        self._records.add(model or {}, agent or {}, in_tables)

    def totals(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """The counts since the warm-up: one row per organism, phase, component, link and named stimulus.

        To pool some of those, name the columns to keep: `by="phase"`, or `by=[]` for one row per organism and role.
        In a social model, one who is present and has never had a counted turn has a row of zeros.
        """
        return self._records.table(by_step=False, by=by)

    def blocks(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """The same as `totals` for each step. `tick` is the end of the step, or of the phase if you ended it."""
        return self._records.table(by_step=True, by=by)

    def sessions(self, by: str | Sequence[str] = ()) -> pd.DataFrame:
        """One row for each organism and session, with counts and rates per minute.

        A phase that has no sessions counts as one, and `tick` is a session's last. A label such as `component_name`
        is given where it is true of the whole session; `by="component"` splits the sessions instead. Where a phase
        has a criterion, `met` marks the session that met it. What the schedule records, such as `adjusted_delay`,
        is given as it was when the session ended. Rates leave out the time at the feeder.
        A social model with a `round` counts decisions and not time, so it has no rates.
        """
        return self._records.session_table(by)

    def events(self, clear: bool = False) -> pd.DataFrame:
        """The event log: one row per organism and tick, warm-up included. `clear` empties the log afterwards.

        If the procedure has sessions, `session` is as in `sessions()`.
        """
        if self._records.events is None:
            raise ValueError("this model keeps no event log. Build it with events=True.")
        table = self._records.events.table(self._records.sessions_at)
        if clear:
            self._records.events.clear()
        return table

    # For subclasses

    def _take_parameters(self, keywords: Values, names: Iterable[str]) -> None:
        """Assign these of the model's own parameters where they are among the keywords, and take them out."""
        for name in names:
            if name in keywords:
                setattr(self, name, keywords.pop(name))

    def _start(self) -> None:
        """End the building of the model."""
        for name, parameter in parameters_of(type(self)).items():
            if parameter.fixed:  # from now on, also at its default
                self.__dict__[name] = getattr(self, name)
        self._started = True
        self.collect()

    def _check_new_value(self, name: str, value: Any) -> None:
        """Raise if a built model cannot take this value of a parameter, though it is valid in itself."""

    def _take_up(self, name: str) -> None:
        """Act on the new value of a built model's parameter."""

    def _live(self, stop: int) -> None:
        """Run the organisms through tick `stop`."""
        raise NotImplementedError

    def _begin_phase(self, name: str | None) -> None:
        raise NotImplementedError

    def _sources(self) -> Iterable[ClassSource]:
        """What `@jit` has compiled for the environment."""
        raise NotImplementedError

    def _reseed(self) -> None:
        """Start the environment's random streams again, from the subjects' seeds."""
        raise NotImplementedError

    def _kinds_in(self, role: str) -> list[type[Organism]]:
        """The classes that play a role."""
        raise TypeError(f"there is no role {role!r}, because {type(self).__name__} has no roles.")

    def _step_until(self, tick: int) -> None:
        """Take steps until this tick, which may cut the last one short, or until the model stops."""
        idle, self.is_taking_steps, self._until = 0, True, tick
        try:
            while self.running and self.tick < tick and not self.has_ended and next_pause(self):
                before = self.tick
                self.step()
                idle = idle + 1 if self.tick == before else 0
                if idle > MOST_STEPS:
                    raise RuntimeError(
                        f"{type(self).__name__}.step runs no ticks. Call super().step() in it."
                    )
        finally:
            self.is_taking_steps, self._until = False, NEVER

    def _run_until(self, tick: int) -> None:
        if tick > self.ticks and self._has_usual_length:
            self.__dict__["ticks"] = tick
        self._check_run_until(tick)
        self.running |= self.tick > 0 and not self.has_ended
        self._step_until(tick)
        self.run_events()

    def _is_over(self) -> bool:
        """Whether the last tick has run, and no step is still at work on it."""
        return (
            self.has_ended and not self.is_taking_steps and (not self.running or self._advanced == self.tick)
        )

    def _is_all_built_in(self) -> bool:
        """Whether no code of the user's could tell how the ticks are divided into steps."""
        classes = [type(self), *self.agent_types, type(self.datacollector)]
        patched = any(
            callable(value)
            for name, value in vars(self).items()
            if hasattr(type(self), name) and name != "step"
        )
        return (
            all(author_of(cls) is Author.OPERANTLAB for cls in classes)
            and not (patched or self._subjects.everyone.in_python or self.next_event() < NEVER)
            and not self._records.has_users_reporters()
        )

    def _advance_to(self, stop: int) -> None:
        """Run ticks in stretches, which end with the warm-up, at a pause or event, and often enough for Ctrl-C."""
        subjects, clock = self._subjects, self._clock
        while clock.tick < stop and not self.run_events() and clock.tick < self.ticks:
            end = min(stop, next_pause(self), self.ticks, self.next_event())
            self._notice_departures()
            if not subjects.counting and clock.tick < self.warmup:
                end = min(end, self.warmup)
            elif not subjects.counting:
                self._records.begin_counting()
            subjects.have_lived = True
            stretch = 1 + int(STRETCH / (subjects.cost * self._effort + 1))
            self._check_unedited()
            self._live(min(clock.tick + stretch, end))
        self._check_unedited()  # the model's own code may have been at work meanwhile

    def _check_unedited(self) -> None:
        twins: Any = self._subjects.kind_states.get(TwinState)
        for source in [*twins.sources, *self._sources()] if twins else self._sources():
            source.check_unedited()

    def _check_run_until(self, stop: int) -> None:
        """Refuse to run toward this tick if a new schedule would get no tick, or the log would not fit."""
        if self._unrun == self.tick < stop and self.has_ended:
            raise ValueError(
                f"the run ended on tick {self.tick:,}, so the new schedule has no time to run. "
                "Give it a length, as in 'EXT for 500', or raise model.ticks."
            )
        self._check_log_until(min(stop, self.ticks))

    def _check_log_until(self, stop: int, newcomers: int = 0) -> None:
        if self._records.events:
            self._records.events.check_room((stop - self.tick) * (len(self._subjects.present) + newcomers))

    def _notice_departures(self) -> None:
        """Let an organism that was taken out of `model.agents` leave the model."""
        if len(self.agents) == self._registered:
            return
        for organism in [o for o in self._subjects.present.values() if o not in self.agents]:
            self.deregister_agent(organism)
        for agent in self.agents:
            if isinstance(agent, Organism) and self._subjects.present.get(agent.subject_index) is not agent:
                raise ValueError(
                    f"agent {agent.unique_id} cannot be added to model.agents. Create a new organism."
                )
        self._registered = len(self.agents)

    def _resolve_settings(self, keywords: Values) -> None:
        """Sort the keywords into the model's own parameters and its layer of the organisms'."""
        cls, settings = type(self), Settings.of(self)
        refusals.check_class_attributes(cls, self._kinds)
        refusals.check_agent_defaults(cls, self.agent_defaults)
        settings.suited = dict(self.agent_defaults)
        if refusals.is_built_in(refusals.source_of(cls, "agent_defaults")):
            settings.suited_to = tuple(KINDS.values())  # its alpha is not the alpha of a user's own agent
        self._take_parameters(keywords, parameters_of(cls))
        for name, value in keywords.items():
            if name not in mesa_internals.VIEWER_KEYWORDS:
                self._check_for_kinds(name, value, [])
                settings.model[name] = value

    def _resolve_session(self, ticks: int | None, warmup: int | None, block: int | None) -> None:
        self._has_usual_length, self._sets_block = ticks is None, block is None and self.block is None
        self.ticks = self.ticks if ticks is None else ticks
        self.warmup = self.warmup if warmup is None else warmup
        if self.warmup >= self.ticks:
            raise ValueError(
                f"warmup={self.warmup:,} leaves nothing of ticks={self.ticks:,} to count. ticks includes the warm-up."
            )
        if block is None:
            block = self.block or block_for(self.ticks, MOST_STEPS)
        self.block = block

    def _changes(self, values: Mapping[str, Any]) -> list[tuple[Any, str, Any]]:
        """Who takes each of these values, once it is sure that they can."""
        changes: list[tuple[Any, str, Any]] = []
        for name, value in values.items():
            if own := parameters_of(type(self)).get(name):
                own.check_change(getattr(self, name), own.check(value))
                changes.append((self, name, value))
            else:
                changes += self._changes_to_organisms(name, value)
        return changes

    def _changes_to_organisms(self, key: str, value: Any) -> list[tuple[Organism, str, Any]]:
        role, name = split_role(key)
        organisms = [o for o in self.organisms if not role or getattr(o, "role", None) == role]
        kinds = [*{type(organism): None for organism in organisms}]
        if name in refusals.keywords_of(type(self)) and not any(
            name in kind.keywords() for kind in (*self._kinds, *kinds)
        ):
            raise TypeError(refusals.TOO_LATE.format(key))
        self._check_for_kinds(key, value, kinds)
        changes = []
        for organism in organisms:
            if parameter := parameters_of(type(organism)).get(name):
                own = organism.checked_values({name: value})[name]
                changes.append((organism, key, parameter.check_for(organism, own)))
            elif name in organism.keywords():
                raise TypeError(
                    f"{name} is an argument of {organism.kind}.__init__. Declare it as a Number to set it."
                )
        return changes

    def _check_for_kinds(self, key: str, value: Any, further: list[type[Organism]]) -> None:
        role, name = split_role(key)
        kinds = self._kinds_in(role) if role else self._kinds
        if role and name in parameters_of(type(self)):
            raise TypeError(f"{name} is a parameter of the whole model, so it cannot be set for {role!r}.")
        check_keywords([name], [*kinds, *further], refusals.keywords_of(type(self)))
        for kind in kinds:
            if name in parameters_of(kind) and not is_distribution(value):
                parameters_of(kind)[name].check(value, key)

    def _check_change(self, parameter: Parameter, value: Any) -> None:
        if parameter.name in vars(self):  # the first value of a fixed parameter is no change
            super()._check_change(parameter, value)
        if self._started:
            self._check_new_value(parameter.name, value)

    def _changed(self, name: str) -> None:
        if self._started:
            self._has_usual_length &= name != "ticks"
            self._sets_block &= name != "block"
            self._take_up(name)


def block_for(ticks: int, steps: int) -> int:
    """The shortest multiple of the usual block that covers these ticks in so many steps."""
    return BLOCK * -(-ticks // (BLOCK * steps))


def records_of(model: OperantModel) -> Records:
    """A model's own records, also where the user has put another collector in `model.datacollector`."""
    return model._records
