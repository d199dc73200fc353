"""Roles, behaviors and stimuli: their names, their numbers in a model, and checks of what a rule gives for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy import asarray  # a look-up in np would be a tenth of `one_each`

from ...agents.kinds import AGENTS, Kinds
from ...engine.compile.kernels import Array
from ...engine.contract import OTHER
from ...engine.parameters import Flag, Integer, suggestion
from ...schedules.names import column_for

_STIMULI = Integer(1, 1, 100_000, "A number of stimuli")
MAY_IDLE = Flag(False, "Whether an organism can do none of the named behaviors")
# The columns of `Repertoire.codes`. From the last one on, they give the model's number for each behavior + 1.
FIRST_STIMULUS, STIMULI, BEHAVIORS, IN_MODEL = range(4)


class RuleError(ValueError):
    """A rule asked for, or returned, something impossible. The tick did not happen, and can be run again."""


class Names(dict[str, int]):
    """The number of each behavior or stimulus."""

    def __init__(self, noun: str, names: Any, other: str | None = None) -> None:
        texts = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
        if not texts or not names or len({*names, other}) <= len(names):
            raise ValueError(
                f"give each {noun} a different name, in a tuple such as ('ask', 'whine') or ('ask',), "
                f"not {names!r:.80}."
            )
        super().__init__({name: k for k, name in enumerate(names)} | ({other: OTHER} if other else {}))
        self.noun, self.listed, self._numbers = noun, tuple(names), frozenset(range(len(names)))

    def __missing__(self, name: Any) -> int:
        raise RuleError(
            f"there is no {self.noun} {name!r}.{suggestion(str(name), self)} The names are: {', '.join(self)}."
        )

    def numbers(self, values: Any) -> Any:
        """The values, with any names replaced by their numbers."""
        if isinstance(values, Array):
            if values.dtype.kind not in "UO":
                return values
            values = values.tolist()
        if isinstance(values, str):
            return self[values]
        if isinstance(values, list | tuple) or getattr(values, "dtype", np.dtype(int)).kind in "UO":
            return [self[str(value)] if isinstance(value, str) else value for value in values]
        return values

    def check(self, value: float) -> None:
        """Refuse a number that stands for none of the names."""
        if value not in self._numbers:
            raise RuleError(f"{self.noun} is {value}. It must be {self.expected}")

    def checked(self, values: Any, size: int) -> Array:
        """The numbers of these names or numbers: one for each organism, or one for all."""
        given = one_each(values, size, self.noun, self)
        for value in set(given.ravel().tolist()):
            self.check(value)
        return given.astype(np.int64)

    def marked(self, values: Any, size: int) -> Array:
        """A row of True or False by number for each organism, from one such row, or from a list of names or numbers."""
        given, count = np.asarray(self.numbers(values)), len(self.listed)
        if given.dtype != bool and given.ndim < 2:
            given = np.isin(range(count), self.checked(given, given.size))
        if given.dtype != bool or given.shape not in ((count,), (size, count)):
            raise RuleError(
                f"offered must list {self.noun}s, or be True or False for each of the {count}, in one row for all or "
                f"in a row for each of the {size} organisms. It is {values!r:.80}."
            )
        return np.broadcast_to(given, (size, count))

    @property
    def expected(self) -> str:
        """What a message says about the possible values."""
        listed = ", ".join(f"{number} ({name})" for name, number in self.items())
        return f"one of {listed:.400}. To have more, declare them."


def one_each(values: Any, size: int, what: str, names: Names | None = None) -> Array:
    """The values as an array of numbers: one for each organism, or one for all. They can be among the `names`."""
    try:
        array = asarray(values)
    except ValueError:  # ragged
        array = asarray(None)
    if array.dtype.kind not in "biuf":
        if names:
            return one_each(names.numbers(values), size, what)
        raise RuleError(f"{what} must be numbers, not {values!r:.80}.")
    if array.ndim and (array.ndim > 1 or len(array) != size):
        fix = " In rule_for, ask the group with agent=agent." if array.shape == (size, size) else ""
        raise RuleError(
            f"{what} has shape {array.shape}. It needs one value for each of the {size} organisms.{fix}"
        )
    return array


def for_each(values: Any, size: int, what: str, dtype: Any = float) -> Array:
    """The same as a new array, in which one value for all is repeated. Whole numbers must be given as such."""
    given, array = one_each(values, size, what), np.empty(size, dtype)
    if dtype is not float and given.dtype.kind == "f" and given.size:
        raise RuleError(f"{what} must be whole numbers, not {values!r:.80}. Use .astype(int).")
    array[:] = given
    return array


@dataclass(init=False)
class Role:
    """A part in a social model, with its own organisms, behaviors and stimuli.

    Parameters
    ----------
    n, agent
        How many organisms of each kind play it, and their kinds. By default they are the model's.
    behaviors, stimuli
        Their names; by default the model's. `stimuli` can also be a number of stimuli.
    played_by
        The name of another role whose organisms play this one too, and so decide twice in a round.
        The second decision uses their parameters. In the tables it has their `role`, and its own `stimulus_name`.
    may_idle
        Whether its organisms can do none of its behaviors; by default as the model says.
    **parameters
        Values for its organisms, such as `alpha=0.02`. They come before the model's keywords.
    """

    n: int | None
    behaviors: Sequence[str] | None
    stimuli: Sequence[str] | int | None
    agent: Kinds | None
    played_by: str | None
    may_idle: bool | None
    parameters: dict[str, Any]

    def __init__(
        self,
        n: int | None = None,
        behaviors: Sequence[str] | None = None,
        stimuli: Sequence[str] | int | None = None,
        *,
        agent: Kinds | None = None,
        played_by: str | None = None,
        may_idle: bool | None = None,
        **parameters: Any,
    ) -> None:
        self.n = None if n is None else AGENTS.check(n, "a role's n")
        self.may_idle = None if may_idle is None else MAY_IDLE.check(may_idle, "may_idle")
        self.behaviors, self.stimuli, self.agent = behaviors, stimuli, agent
        self.played_by, self.parameters = played_by, parameters
        if played_by and (n, agent, parameters) != (None, None, {}):
            raise ValueError(
                f"a role that is played by {played_by!r} has no n, agent or parameters of its own."
            )


def roles_of(model: Any) -> dict[str, Role]:
    """A model's roles. An attribute `roles` with no Role in it is the user's own."""
    roles = getattr(model, "roles", None)
    if isinstance(roles, Mapping):
        values = list(roles.values())
    else:
        values = list(roles) if isinstance(roles, list | tuple) else [roles]
    if not any(isinstance(role, Role) for role in values):
        return {}
    if not isinstance(roles, Mapping) or not all(isinstance(role, Role) for role in values):
        raise TypeError(
            "roles must give a Role for each name, as in {'sender': Role(10), 'receiver': Role(10)}."
        )
    main = [name for name, role in roles.items() if not role.played_by]
    for name, role in roles.items():
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError(f"the name of a role must be one word, such as 'sender', not {name!r}.")
        if role.played_by and role.played_by not in main:
            fix = suggestion(str(role.played_by), main)
            raise ValueError(f"{name} is played by {role.played_by!r}, which is no role with organisms.{fix}")
    return dict(roles)


class NumberedRole(NamedTuple):
    """A role as the toolkit knows it. In a model without roles, everyone has one whose name is empty."""

    name: str
    number: int
    players: int  # the number of the role whose organisms play it
    decision: int  # 0 for an organism's own role; each further role has a decision of its own
    first_stimulus: int
    behaviors: Names
    stimuli: Names
    may_idle: bool


class Repertoire:
    """All behaviors and stimuli of a model.

    A rule and an organism number a role's behaviors from 0. The records list those of all roles together. No two
    roles share a stimulus, so what an organism learns in one role stays apart from what it learns in another.

    Attributes
    ----------
    options
        What is on offer under each stimulus.
    players
        For each stimulus, the role whose organisms meet it.
    codes
        A row for each role, for compiled code.
    """

    def __init__(self, model: Any, roles: Mapping[str, Role], may_idle: bool | None) -> None:
        self.roles: dict[str, NumberedRole] = {}
        stimuli: list[str] = []
        order = sorted(roles, key=lambda name: bool(roles[name].played_by)) or [""]
        for number, name in enumerate(order):
            given = roles.get(name, Role())
            behaviors = Names(
                "behavior", model.behaviors if given.behaviors is None else given.behaviors, model.other
            )
            shown = _stimuli(model.stimuli if given.stimuli is None else given.stimuli)
            players = order.index(given.played_by) if given.played_by else number
            decision = sum(bool(roles[other].played_by) for other in order[: number + 1] if other)
            said = (
                given.may_idle,
                may_idle,
                not name and len(behaviors.listed) == 1,
            )  # one behavior alone is no choice
            idles = next(value for value in said if value is not None)
            self.roles[name] = NumberedRole(
                name, number, players, decision, len(stimuli), behaviors, shown, idles
            )
            stimuli += [f"{name} {s}".strip() for s in shown] if len(shown) > 1 or not name else [name]
        listed = list(self.roles.values())
        self.main = [role for role in listed if not role.decision]
        self.stimuli = Names("stimulus", stimuli)
        self.players = [order[role.players] for role in listed for _ in role.stimuli]
        self.behaviors = Names(
            "behavior", list({b: 0 for r in listed for b in r.behaviors.listed}), model.other
        )
        if len({column_for("B", name) for name in self.behaviors}) < len(self.behaviors):
            raise ValueError(f"two of {', '.join(self.behaviors)} would share a column. Rename one of them.")
        most = max(len(role.behaviors.listed) for role in listed)
        self.options = np.zeros((len(stimuli), most + 1), np.bool_)
        self.codes = np.zeros((len(listed), IN_MODEL + most + 1), np.int64)
        for role in listed:
            first, count = role.first_stimulus, len(role.behaviors.listed)
            offered = self.options[first : first + len(role.stimuli)]
            offered[:, 0], offered[:, 1 : count + 1] = role.may_idle, True
            in_model = [self.behaviors[name] for name in (model.other, *role.behaviors.listed)]
            self.codes[role.number, : IN_MODEL + count + 1] = [first, len(role.stimuli), count, *in_model]

    def roles_with(self, behavior: str, role: str | None = None) -> list[int]:
        """The numbers of the roles that have a behavior: all of them, or a named one and those that it plays."""
        self.behaviors[behavior]  # raises for a name that no role has
        roles = list(self.roles.values())
        if role is not None and not (role and role in self.roles):
            raise RuleError(f"there is no role {role!r}.{suggestion(str(role), self.roles)}")
        having = [
            r.number
            for r in roles
            if behavior in r.behaviors and role in (None, r.name, roles[r.players].name)
        ]
        if not having:
            raise RuleError(f"{role} has no behavior {behavior!r}.")
        return having

    def rivals(self, behavior: str) -> set[str]:
        """The behaviors of the roles that have this one, itself included."""
        return {name for role in self.roles.values() if behavior in role.behaviors for name in role.behaviors}


def _stimuli(given: Sequence[str] | int) -> Names:
    return Names(
        "stimulus", [*map(str, range(_STIMULI.check(given, "stimuli")))] if isinstance(given, int) else given
    )
