"""The base class of social models."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import pandas as pd
from mesa.discrete_space import DiscreteSpace, Network

from ...agents.kinds import Kinds, Population, is_counted, population_of
from ...agents.organism import Organism
from ...agents.settings import Settings, Values
from ...engine.compile.jit import ClassSource, Compilable
from ...engine.mesa_internals import mend_copy
from ...engine.parameters import Integer, parameters_of, suggestion
from ...engine.seeds import Seed, restart
from ...schedules.names import column_for
from ..base import OperantModel, block_for
from ..labels import PLACE
from ..refusals import source_of
from .contingency import ScheduleText
from .decisions import OVERALL, RECENT
from .group import Group, Society
from .jitted import OPERATIONS, JittedRule
from .members import Members, traits_of
from .neighborhood import Place
from .roles import MAY_IDLE, Repertoire, RuleError, roles_of
from .rounds import Rounds
from .timeline import Timeline, read_phases

ROOM_FOR_RECORDS = (
    200_000_000  # bytes that the default block aims at, where there are many stimuli and behaviors
)


class CompiledRule(Protocol):
    """A rule that can run many ticks without leaving compiled code."""

    def run(self, stop: int) -> None: ...


class _Everyone:
    """`model.group`: the organisms present, and what they last did. Unlike a property, it yields to a user's own."""

    def __get__(self, model: "SocialModel | None", _: type | None = None) -> Group:
        if model is None:
            return self  # type: ignore[return-value]
        if not model._rounds.playing:
            model._catch_up()
        return model._group


class _Space:
    """`model.space`. Reading it brings Mesa's cells up to date with the moves that a rule has made."""

    def __get__(self, model: "SocialModel | None", _: type | None = None) -> DiscreteSpace | None:
        if model is None:
            return None
        if "_rounds" in vars(model):
            model._rounds.neighborhood.update_cells()
        return vars(model).get("space")

    def __set__(self, model: "SocialModel", space: DiscreteSpace | None) -> None:
        self.__get__(model)
        model.__dict__["space"] = space


class SocialModel(Compilable, OperantModel):
    """A group in which one organism's behavior is another's consequence.

    Name the `behaviors` and write `rule`, or `rule_for`. On each tick everyone emits, the rule says what each
    gets, and everyone learns. For organisms that take turns, declare `roles` and write `round`.
    Parameters that a subclass declares, such as `Number(0.5, 0, 1, "...")`, become
    keywords, controls and columns of sweeps.

    Parameters
    ----------
    agent
        As for `Chamber`: a class, a name such as "q", "etbd+q" or "70 q + 30 etbd", or a list of these.
    ticks
        Length of the session: by default that of the phases, if there are any.
    phases
        Text such as "baseline for 2000 then ignoring + praise=RR 5 for 2000", in which a bare name switches a
        flag on, or a list of (name, ticks, {parameter: value}). A phase's values last until the next phase.
    rng, seed, **kwargs
        As for `Chamber`: `n`, `warmup`, `block`, `events`, and parameters of the model and of its agents.
        A name such as "parent.alpha" or "parent.n" is for one role.

    Attributes
    ----------
    behaviors, stimuli
        Their names. The first behavior is B1 in the records, and everyone starts under the first stimulus.
    roles
        A `Role` for each name. `behaviors` and `stimuli` then list those of all roles.
    other, may_idle
        The name of all other behavior, and whether organisms can emit it. By default they can only if the model
        names `other`, or has just one behavior and no roles.
    group
        The organisms present, and what they last did.
    agent
        The default kinds.
    interventions
        The names of the flags whose switching begins a new phase.
    condition
        Text that gives the organisms other random streams under the same seed.
    space
        The Mesa space, or None. Each organism's place in it is `organism.cell`.
    """

    behaviors: Sequence[str] = ()
    stimuli: Sequence[str] = ("default",)
    other = "other"
    may_idle: bool | None = None
    agent: Any = "etbd"
    interventions: Sequence[str] = ()
    condition = ""
    space: Any = _Space()
    group = _Everyone()
    _operations = OPERATIONS

    n = Integer(10, 0, 1_000_000, "Organisms of each kind", slider=(1, 100, 1), fixed=True)
    ticks = OperantModel.ticks.with_default(10_000)

    def __init__(
        self,
        agent: Kinds | None = None,
        *,
        ticks: int | None = None,
        phases: Any = None,
        rng: Seed = None,
        seed: Seed = None,
        **kwargs: Any,
    ) -> None:
        planned, traits = read_phases(phases), traits_of(type(self))
        repertoire = self._resolve_roles(agent, kwargs)
        kinds = [kind for role in repertoire.main for kind, _ in self._population_of(role.name)]
        Settings.of(self).customary = customary_in(type(self))
        if ticks is None and planned:
            ticks = sum(phase.most_ticks or 0 for phase in planned)
        super().__init__(
            agent=list(dict.fromkeys(kinds)) if self._roles else kinds,
            options=repertoire.options,
            condition=self.condition,
            ticks=ticks,
            rng=rng,
            seed=seed,
            **kwargs,
        )
        self._subjects.may_idle = False
        self._subjects.reserve(0, behaviors=len(self.behaviors))
        self._rounds = Rounds(
            self, Members(self._subjects, repertoire, traits), self._records, self._plays_rounds
        )
        self._group = Society(self._rounds) if len(self._roles) > 1 else Group(self._rounds)
        self._jitted = JittedRule(self, self._rounds, self._group) if hasattr(self, "_jit") else None
        self._label_records(repertoire)
        self._timeline = Timeline(self, planned, self._rounds)
        self.setup()
        self._check_setup()
        for phase in planned:
            try:
                self._changes(phase.values)
            except TypeError as error:
                error.add_note(
                    f"This is in the phase {phase.name!r}. One that changes nothing is 'baseline'."
                )
                raise
        self._catch_up()
        self._report_places()
        self._fit_block()
        self._start()

    def __setstate__(self, state: dict[str, Any]) -> None:
        getattr(super(), "__setstate__", self.__dict__.update)(state)  # older versions of Mesa have none
        if vars(self).get("space") is not None:
            mend_copy(vars(self)["space"])

    def setup(self) -> None:
        """Create the organisms and the space. Those that are left without a cell are given one."""
        open_ended = []
        for role in self._rounds.members.repertoire.main:
            own = self._roles[role.name].n if role.name else None
            for kind, count in self._population_of(role.name):
                count = own if count is None else count
                organisms = self.populate(kind, self.n if count is None else count, role.name)
                if count is None:
                    open_ended.append((kind, role.name, organisms))
        self.space = self.make_space()
        if open_ended and "n" not in vars(self) and source_of(type(self), "n") is SocialModel:
            self._fill_network(open_ended)

    def make_space(self) -> DiscreteSpace | None:
        """Return any of Mesa's discrete spaces, such as `grid(self)` or `network(self, graph)`, or None."""
        return self.space

    def round(self, group: Group) -> Any:
        """Give organisms their turns with `emit`, and return what each gets: as `rule` does, or by role.

        By default there is one turn, in which everyone acts, and `rule` says what follows.
        """
        self._rounds.all_take_turn()
        return self.rule(group)

    def rule(self, group: Group) -> Any:
        """Given what everyone just did, return each one's reinforcement as an array, or an `Outcome`."""
        if jitted := self._jitted_rule():
            return jitted.outcome()
        if not self._roles:
            return self._rounds.rule_for_each(self.rule_for, group, group)
        return {
            name: self._rounds.rule_for_each(self.rule_for, getattr(group, name), group)
            for name in self._rounds.members.named_roles
        }

    def rule_for(self, agent: Organism, group: Group) -> Any:
        """Instead of `rule`: return one agent's reinforcement, an `Outcome`, or None for nothing."""
        raise NotImplementedError(
            f"{type(self).__name__} needs a method rule(self, group), rule_for(self, agent, group) "
            "or round(self, group)."
        )

    def set(self, role: str | None = None, **values: Any) -> None:
        """Change parameters from the next tick: the model's own, or those of every organism or of one role.

        If any value is refused, nothing changes.
        """
        if role is not None:
            values = {f"{role}.{name}": value for name, value in values.items()}
        if self._timeline.is_about_to_change(values) and not self._rounds.playing:
            self._timeline.turn()  # first, or it would undo these changes before any tick had them
        super().set(**values)

    @property
    def phase_name(self) -> str:
        """The name of the phase that the last tick was in."""
        return self._timeline.names[-1]

    @property
    def phase_starts(self) -> dict[int, str]:
        """The tick after which each phase so far began, and its name."""
        return dict(zip(self._timeline.starts, self._timeline.names, strict=True))

    def percent(self, behavior: str, role: str | None = None) -> float:
        """The percent of the decisions since the warm-up that went to a behavior.

        With roles, it is taken over the roles that have this behavior, or over the one that you name.
        """
        return self._rounds.percent(OVERALL, behavior, role)

    def recent(self, behavior: str, role: str | None = None) -> float:
        """The same for about the last 100 ticks: an exponential moving average."""
        return self._rounds.percent(RECENT, behavior, role)

    def record(self) -> pd.DataFrame:
        """Each organism's own record: `blocks()` with the stimuli pooled.

        A block in which the phase changed has a row for each phase, and `tick` is the last tick of each row.
        """
        return self.blocks(by=PLACE)

    def _resolve_roles(self, agent: Kinds | None, keywords: Values) -> Repertoire:
        """Settle who behaves and what they can do, before anything is built. Add the roles' values to the keywords."""
        self._roles = {name: copy.copy(role) for name, role in roles_of(self).items()}
        self._plays_rounds, self.agent = plays_rounds(type(self)), self.agent if agent is None else agent
        main = {name: role for name, role in self._roles.items() if not role.played_by}
        for name, role in main.items():
            role.agent = keywords.pop(f"{name}.agent", role.agent)
            if f"{name}.n" in keywords:
                role.n = type(self).n.check(keywords.pop(f"{name}.n"), f"{name}.n")
            for parameter, value in role.parameters.items():
                keywords.setdefault(f"{name}.{parameter}", value)
        self._refuse_idle_keywords(keywords | {"agent": agent}, list(main))
        may_idle = None if self.may_idle is None else MAY_IDLE.check(self.may_idle, "may_idle")
        if may_idle is None and ("other" in vars(self) or source_of(type(self), "other") is not SocialModel):
            may_idle = True
        repertoire = Repertoire(self, self._roles, may_idle)
        self.behaviors, self.stimuli = repertoire.behaviors.listed, repertoire.stimuli.listed
        self.may_idle = any(role.may_idle for role in repertoire.roles.values())
        return repertoire

    def _refuse_idle_keywords(self, keywords: Values, roles: list[str]) -> None:
        """Refuse a value that would reach nobody, because each role or kind has its own."""
        for role in roles:
            n, population = self._roles[role].n, self._population_of(role)
            if (
                n is not None
                and is_counted(population)
                and n != (total := sum(k or 0 for _, k in population))
            ):
                raise TypeError(
                    f"the role {role!r} has n={n}, but its agent names {total} organisms. Give one of them."
                )
        for name, value in keywords.items():
            if name == "n" and all(is_counted(self._population_of(role)) for role in roles or [""]):
                raise TypeError(
                    f"n={value} would have no effect, because agent says how many there are of each kind."
                )
            if name in ("agent", "n"):
                own = [value is not None and getattr(self._roles[role], name) is not None for role in roles]
            else:
                takers = [r for r in roles if any(name in kind.keywords() for kind in self._kinds_in(r))]
                own = [f"{role}.{name}" in keywords for role in takers]
            if own and all(own):
                raise TypeError(
                    f"{name}={value!r:.80} would have no effect, because every role has its own {name}. "
                    f"Name the role, as in '{roles[0]}.{name}'."
                )

    def _fill_network(self, open_ended: list[tuple[type[Organism], str, list[Organism]]]) -> None:
        """Add or remove organisms of the kinds whose number nobody has given, so that each node has one."""
        if not isinstance(self.space, Network) or self._rounds.neighborhood.is_arranged:
            return
        others = len(self.organisms) - sum(len(organisms) for *_, organisms in open_ended)
        share, rest = divmod(max(len(self.space.G) - others, 0), len(open_ended))
        for k, (kind, role, organisms) in enumerate(open_ended):
            self.populate(kind, max(share + (k < rest) - len(organisms), 0), role)
            for organism in organisms[share + (k < rest) :]:
                organism.remove()
        self.n, self._rounds.neighborhood.is_arranged = share, False

    def _report_places(self) -> None:
        if self.space is not None:
            on_grid = len(getattr(self.space, "dimensions", ())) == 2
            axes = {"cell_x": 0, "cell_y": 1} if on_grid else {"node": None}
            taken = self._records.taken_names()
            places = {
                name: Place(self._rounds.neighborhood, axis)
                for name, axis in axes.items()
                if name not in taken
            }
            self._records.add({}, places)

    def _fit_block(self) -> None:
        """Lengthen the default block if the records would be huge. They have each organism, stimulus and behavior."""
        cells = len(self.stimuli) * (len(self.behaviors) + 2)
        size = 48 * len(self._subjects.present) * min(cells, 3 * self.block)
        if self._sets_block and cells > 200 and size * self.ticks / self.block > ROOM_FOR_RECORDS:
            steps = ROOM_FOR_RECORDS // (48 * len(self._subjects.present) * cells)
            self.block = max(self.block, block_for(self.ticks, min(max(steps, 10), 100)))

    def _label_records(self, repertoire: Repertoire) -> None:
        labels = self._records.labels
        labels.optional |= {"P1", "R_other"}
        labels.behaviors, labels.other = self.behaviors, self.other
        labels.rivals = {name: repertoire.rivals(name) for name in repertoire.behaviors}
        labels.stimuli = list(self.stimuli) if len(self.stimuli) > 1 else []
        labels.roles, labels.takes_turns = repertoire.players if self._roles else (), self._plays_rounds
        self._add_group_reporters()

    def _check_setup(self) -> None:
        """Refuse slips that would be ignored, or fail far from their cause. Adopt a space that has another name."""
        cls = type(self)
        if self.n and not self._subjects.everyone_ever and all(r.n != 0 for r in self._roles.values()):
            raise ValueError(
                f"{cls.__name__}.setup created no organisms. Call super().setup() in it, or set n = 0."
            )
        spaces = [value for value in vars(self).values() if isinstance(value, DiscreteSpace)]
        if self.space is None and len(spaces) == 1:
            self.space = spaces[0]
        if not isinstance(self.space, DiscreteSpace | None):
            raise TypeError(
                "the space must be grid(self), network(self, graph) or one from mesa.discrete_space, "
                f"not a {type(self.space).__name__}."
            )
        nodes, organisms = len(self.space.G) if isinstance(self.space, Network) else 0, len(self.organisms)
        if nodes and organisms and nodes != organisms and not self._rounds.neighborhood.is_arranged:
            raise ValueError(
                f"the network has {nodes:,} nodes for {organisms:,} organisms. Leave n out to have one on each node, "
                "or give each organism its cell yourself."
            )
        if not {*self.interventions} <= parameters_of(cls).keys():
            raise ValueError(
                f"{cls.__name__}.interventions must be a tuple of the names of its Flags, such as ('game',), "
                f"not {self.interventions!r}."
            )
        owner: Any = source_of(cls, "rule")
        if (
            cls.rule is not SocialModel.rule
            and getattr(owner, "rule_for", None) is SocialModel.rule_for is not cls.rule_for
        ):
            raise TypeError(
                f"{cls.__name__}.rule_for would never be called, because {owner.__name__} has a rule. "
                "Override rule, or write rule = SocialModel.rule to replace that with rule_for."
            )
        if not self._plays_rounds and any(role.played_by for role in self._roles.values()):
            raise TypeError(
                f"{cls.__name__} has a role that is played_by another, so it needs round(self, group)."
            )

    def _start(self) -> None:
        self._started = True  # so that the first phase's values are changes like any other's
        self._timeline.turn()
        super()._start()

    def _catch_up(self) -> None:
        self._notice_departures()
        self._rounds.catch_up()

    def _begin_phase(self, name: str | None) -> None:
        if self.tick >= self._timeline.due and not self._rounds.playing:
            self._timeline.turn()  # first, so that the name outlasts that change
        self._timeline.begin(name)

    def _live(self, stop: int) -> None:
        """Play a round on each tick through `stop`."""
        clock, rounds, timeline, compiled = self._clock, self._rounds, self._timeline, self._compiled_rule()
        play = (type(self) if self._plays_rounds else SocialModel).round.__get__(self)
        members, subjects, own = rounds.members, self._subjects, vars(self)
        if clock.tick <= self.warmup:
            rounds.tally[OVERALL] = 0
        while (
            clock.tick < stop
            and clock.tick < own["ticks"]  # as an attribute, a parameter is slow to read
            and not (self._event_list and self.next_event() <= clock.tick)
        ):
            tick = clock.tick + 1
            if tick > timeline.due:
                timeline.turn()
            self._notice_departures()
            if members.version != subjects.version:
                rounds.catch_up()
            try:
                if compiled and rounds.can_run_compiled():
                    compiled.run(min(stop, timeline.due))
                else:
                    rounds.play(play, self._group, tick, stop)
            except RuleError as error:
                error.args = (f"{self._rule_name()}, on tick {clock.tick + 1}: {error}",)
                raise
            except Exception as error:
                if clock.tick < tick or compiled:
                    error.add_note(f"This happened in {self._rule_name()}, on tick {clock.tick + 1}.")
                raise
        rounds.neighborhood.update_cells()

    def _compiled_rule(self) -> CompiledRule | None:
        """What runs many ticks at once in compiled code, if the rule is compiled."""
        jitted = self._jitted_rule()
        return jitted if jitted and self._is_ruled_by(SocialModel) and jitted.runs_alone else None

    def _jitted_rule(self) -> JittedRule | None:
        return self._jitted if self._jitted and self._jitted.applies() else None

    def _is_ruled_by(self, owner: type["SocialModel"]) -> bool:
        """Whether a round is exactly this class's rule, with nothing of a subclass's around it."""
        return getattr(self.rule, "__func__", None) is owner.rule and not self._plays_rounds

    @classmethod
    def _prepare_jit(cls) -> None:
        if roles_of(cls):
            raise TypeError(
                f"@jit compiles rule_for only in a model without roles. Remove it from {cls.__name__}."
            )
        if cls.rule_for is SocialModel.rule_for:
            raise TypeError(
                f"@jit compiles rule_for, and {cls.__name__} has none. Write one, or remove @jit."
            )
        super()._prepare_jit()

    def _rule_name(self) -> str:
        per_agent = getattr(self.rule, "__func__", None) is SocialModel.rule
        name = "round" if self._plays_rounds else "rule_for" if per_agent else "rule"
        return f"{type(self).__name__}.{name}"

    def _population_of(self, role: str) -> Population:
        own = self._roles[role].agent if role else None
        return population_of(self.agent if own is None else own, self.known_kinds)

    def _kinds_in(self, role: str) -> list[type[Organism]]:
        main = [name for name, each in self._roles.items() if not each.played_by]
        if role in self._roles and role not in main:
            raise TypeError(
                f"{role} is played by {self._roles[role].played_by}, so it has that role's parameters."
            )
        if role and role not in main:
            raise TypeError(f"no organism has the role {role!r}.{suggestion(role, main)}")
        return [kind for kind, _ in self._population_of(role)]

    def _sources(self) -> Iterator[ClassSource]:
        if self._jitted and self._twin:
            yield self._jitted.source
        for contingency in self._rounds.contingencies.running.values():
            yield from contingency.apparatus.own.sources.values()

    def _last_tick(self) -> int:
        return self._clock.tick

    def _reseed(self) -> None:
        restart(self._rounds.attention, self._subjects.seeds.word("observation"))
        self._rounds.contingencies.reseed()

    def _take_up(self, name: str) -> None:
        self._rounds.contingencies.note_change(isinstance(parameters_of(type(self))[name], ScheduleText))
        if name in self.interventions:
            self._timeline.due = 0

    def _add_group_reporters(self) -> None:
        reporters: dict[str, Any] = {}
        names = self._rounds.members.repertoire.behaviors
        for measure in (SocialModel.percent, SocialModel.recent):
            # Mesa's [function, arguments] form: a lambda cannot be pickled, and Mesa 3.4 refuses a partial.
            reporters |= {
                column_for(f"group_{measure.__name__}", name): [measure, [self, name]] for name in names
            }
        taken = self._records.model_reporters
        self.add_reporters({k: v for k, v in reporters.items() if k not in taken}, in_tables=False)
        own = self._records.own_reporters
        self._records.add({}, {name: own.get(name, name) for name in self._subjects.traits}, in_sessions=True)


def plays_rounds(model: type[SocialModel]) -> bool:
    """Whether a class's `round` is the toolkit's method. Beside a rule, it may be a helper or a number of its own."""
    if model.round is SocialModel.round or not inspect.isfunction(model.round):
        return False
    rules = [
        source_of(model, name)
        for name in ("rule", "rule_for")
        if getattr(model, name) is not getattr(SocialModel, name)
    ]
    if not rules:
        return True
    takes_group = list(inspect.signature(model.round).parameters)[1:] == ["group"]
    owner, calls_rule = (
        source_of(model, "round"),
        {"rule", "rule_for", "emit"} & {*model.round.__code__.co_names},
    )
    return takes_group and all(
        issubclass(owner, rule) and (owner is not rule or calls_rule) for rule in rules
    )


def customary_in(model: type[SocialModel]) -> Values:
    """The defaults of built-in agents that differ here: only the modeler knows the payoffs' unit and what follows."""
    return {"tau": None} | ({"gamma": 0} if plays_rounds(model) else {})


def repertoire_of(model: SocialModel) -> Repertoire:
    """The roles, behaviors and stimuli of a model, with their numbers."""
    return model._rounds.members.repertoire
