"""How a page turns its settings into a model."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import mesa

from ..agents import KINDS, Organism
from ..agents.kinds import Population, is_counted, population_of
from ..agents.settings import split_role
from ..agents.strategies import STRATEGIES
from ..engine.parameters import Choice, Parameter, parameters_of
from ..models import Chamber, OperantModel
from ..models.social.roles import Role, roles_of
from ..schedules import Schedule
from .run import ENDLESS, Made
from .side_by_side import SideBySide, schedules_in

# This goes before the name of a schedule's parameter, since an agent or model may have the same name.
OF_SCHEDULE = "schedule_"
OPEN_ENDED = {"ticks": ENDLESS, "block": 500}


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, Made):
        return value.python
    if isinstance(value, type):
        return value.__name__
    return "10**15" if value is ENDLESS else repr(value)


def keywords(values: Mapping[str, object]) -> str:
    """The values as the keyword arguments of a call. A class goes by its name."""
    return ", ".join(
        f"{name}={_literal(value)}" if name.isidentifier() else f"**{{{name!r}: {_literal(value)}}}"
        for name, value in values.items()
    )


def called(cls: type, values: Mapping[str, object]) -> Made:
    """An instance of a class with these keywords."""
    return Made(partial(cls, **values), f"{cls.__name__}({keywords(values)})")


def plain_label(name: str) -> str:
    """A name in a plain Mesa model, where `gamma` need not be a discount factor."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


class Required(Parameter):
    """An argument without a default. What is typed is read as Python would read it, or else as a word."""

    def __init__(self) -> None:
        super().__init__(None, "An argument without a default: a number, a word, or a value such as (3, 4)")

    def encode(self, value: str) -> object:
        try:
            return ast.literal_eval(value.strip())
        except (ValueError, SyntaxError):
            return value


class Listed(Choice):
    """One of any values, such as those of a Select in Mesa's viewer. The settings hold its text."""

    def __init__(self, values: Mapping[str, object], meaning: str) -> None:
        super().__init__(values, meaning)
        self.values = values

    def encode(self, value: str) -> object:
        return self.values[value]


class Unbuilt(mesa.Model):
    """What stands in for a model until all its required arguments have a value."""


def _class_of(schedule: Schedule | type[Schedule] | None, name: str) -> type | None:
    """The class from which the controls build a user's schedule, or None for one that is used as it is."""
    if isinstance(schedule, type):
        return schedule
    return type(schedule) if type(schedule).__name__ == name else None


@dataclass(frozen=True, eq=False)
class Setup:
    """A model, and what a page lets the user set in it.

    Attributes
    ----------
    model
        Its class.
    own
        The page's own parameters for keywords that the model does not declare, such as the schedule and the agent,
        and for those that open with another default here. The model is given each default that is not None.
    only
        The other parameters that can be set. By default these are all that the model and its agents declare.
    acts
        Parameters that record what the user does during a run, such as giving a reinforcer. They are saved with
        the run, but are no settings: the address leaves them out, and Reset forgets them.
    always
        What the model is always given. By default, a session without an end.
    labels
        What the page calls some parameters.
    prepare
        Called with each new run before it is shown.
    kinds
        The classes of the user's own agents, by the names under which `own["agent"]` offers them.
    schedules
        The user's own schedules, as classes or objects, by the names that can be typed in place of the notation.
        An object under the name of its class says how that class's controls open.
    seed_keyword
        The keyword under which the model takes its seed, if it takes one.
    scenario
        The class that holds the values, for a plain Mesa model that takes them as its `scenario`.
    imports
        For a model or agent that is not built in, the Python that defines it in a saved script.
    """

    model: type[mesa.Model]
    own: Mapping[str, Parameter] = field(default_factory=dict)
    only: Sequence[str] | None = None
    always: Mapping[str, object] = field(default_factory=lambda: OPEN_ENDED)
    labels: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[Any], object] = lambda run: None
    kinds: Mapping[str, type[Organism]] = field(default_factory=dict)
    schedules: Mapping[str, Schedule | type[Schedule]] = field(default_factory=dict)
    seed_keyword: str | None = "rng"
    scenario: type | None = None
    imports: str = ""
    acts: Sequence[str] = ()

    def offer(self, given: dict[str, Any]) -> dict[str, Parameter]:
        """The parameters that there are with the agent that has been chosen."""
        declared: dict[str, Parameter] = {}
        for owner in (*self.agents(given), self.model):
            declared |= parameters_of(owner)
        hidden = {*parameters_of(OperantModel), *self.always, *self.own, *self.acts}
        roles = {name: role for name, role in roles_of(self.model).items() if not role.played_by}
        if all(self._has_own_number(role, given) for role in roles.values() or [Role()]):
            hidden.add("n")
        shown = [name for name in declared if name not in hidden and (self.only is None or name in self.only)]
        offered = {**self.own, **self._of_schedule(given)}
        apart = {name for role in roles.values() for name in role.parameters}
        apart |= {split_role(key)[1] for key in getattr(self.model, "agent_defaults", ()) if "." in key}
        for name in shown:
            if name in apart:  # a value for everyone would not reach the role that has its own
                offered |= {f"{role}.{name}": declared[name] for role in roles}
            else:
                offered[name] = declared[name]
        return offered

    def agents(self, given: dict[str, Any]) -> Sequence[type]:
        """The classes of organism that the model will have or, if only building it would tell, may have."""
        roles = [Role(), *roles_of(self.model).values()]
        return [kind for role in roles for kind, _ in self._population(role, given)]

    def missing(self, given: dict[str, Any]) -> list[str]:
        """The required arguments that have no value yet."""
        return [
            name for name, own in self.own.items() if isinstance(own, Required) and given.get(name) is None
        ]

    def model_for(self, given: dict[str, Any]) -> type[mesa.Model]:
        """The class that is built. Several schedules need a chamber each."""
        if self.missing(given):
            return Unbuilt
        several = self.model is Chamber and len(schedules_in(given.get("schedule") or "")) > 1
        return SideBySide if several else self.model

    def keywords_for(self, chosen: dict[str, Any]) -> dict[str, Any]:
        """What the model's class is called with."""
        if self.missing(chosen):
            return {}
        values = self._defaults() | {k: v for k, v in chosen.items() if v is not None or k not in self.own}
        values |= {
            name: own.encode(values[name])
            for name, own in self.own.items()
            if isinstance(own, Required | Listed)
        }
        if "agent" in self.own and self.kinds.keys() & set(names := values["agent"].split("+")):
            values["agent"] = [self.kinds.get(name, name) for name in names]
        if (own := self.schedules.get(name := values.get("schedule", ""))) is not None:
            declared = self._of_schedule(chosen)
            theirs = {n.removeprefix(OF_SCHEDULE): values.pop(n, p.default) for n, p in declared.items()}
            values["schedule"] = (
                called(cls, theirs) if (cls := _class_of(own, name)) else Made(lambda: own, name)
            )
        seed = values.pop("seed")
        if self.seed_keyword:
            values[self.seed_keyword] = seed
        if self.scenario:
            held = {name: values.pop(name) for name in ("rng", *vars(self.scenario())) if name in values}
            values["scenario"] = called(self.scenario, held)
        return values

    def _population(self, role: Role, given: dict[str, Any]) -> Population:
        agent: Any = (
            role.agent or (self._defaults() | given).get("agent") or getattr(self.model, "agent", None)
        )
        known = {**KINDS, **STRATEGIES, **self.kinds}
        try:
            return population_of(agent, {name.lower(): kind for name, kind in known.items()})
        except (TypeError, ValueError):
            return [(kind, None) for kind in known.values()]

    def _has_own_number(self, role: Role, given: dict[str, Any]) -> bool:
        return role.n is not None or is_counted(self._population(role, given))

    def _of_schedule(self, given: dict[str, Any]) -> dict[str, Parameter]:
        own = self.schedules.get(name := (self._defaults() | given).get("schedule", ""))
        declared = parameters_of(cls) if (cls := _class_of(own, name)) else {}
        return {
            OF_SCHEDULE + key: parameter if own is cls else parameter.with_default(getattr(own, key))
            for key, parameter in declared.items()
        }

    def _defaults(self) -> dict[str, Any]:
        defaults = {name: p.default for name, p in self.own.items() if p.default is not None}
        return {**defaults, **self.always}
