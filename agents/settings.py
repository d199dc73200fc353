"""Where the value of an organism's parameter comes from.

The values lie in layers, and each layer covers those before it:

1. the default that the organism's class declares,
2. the model's: first what is customary in its kind of model, then its `agent_defaults`, then its keywords and what
   it has `set`,
3. the individual's, which it was given, inherited or assigned,
4. the present phase's, until the phase ends. Only a value that a newborn is given by name lies above this.

Within a layer, a name such as "parent.alpha" is for one role, and covers the plain "alpha".
"""

import inspect
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ..engine.authorship import Author, author_of
from ..engine.parameters import parameters_of
from ..engine.seeds import is_distribution
from ..engine.subjects import Subjects

Values = dict[str, Any]
T = TypeVar("T")
_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Birth(NamedTuple):
    """The individual layer of the organism that is being created."""

    inherited: Values
    given: Values

    @property
    def role(self) -> str | None:
        """The role that it is born into, if that is known."""
        return (self.inherited | self.given).get("role")


class Settings:
    """The layers of one model.

    Attributes
    ----------
    customary
        Other defaults for the parameters that built-in agents declare, such as no temperature in a social model.
    suited, suited_to
        The model's `agent_defaults`, and the classes of organism that they are meant for.
    model
        The model's keywords for its organisms, and what it has set since.
    phase
        What the present phase sets, for the organisms and for the model itself.
    models_own
        The names of the model's own parameters, which never reach an organism.
    """

    def __init__(self, models_own: Iterable[str] = ()) -> None:
        self.models_own = frozenset(models_own)
        self.customary: Values = {}
        self.suited: Values = {}
        self.suited_to: tuple[type, ...] = (object,)
        self.model: Values = {}
        self.phase: Values = {}
        self._birth: Birth | None = None
        self._usual: dict[tuple[type, str | None], Values] = {}

    @classmethod
    def of(cls, model: Any) -> "Settings":
        """A model's settings. Any other Mesa model gets empty ones."""
        if "_agent_settings" not in vars(model):
            vars(model)["_agent_settings"] = cls(parameters_of(type(model)))
        return vars(model)["_agent_settings"]

    def usual(self, kind: Any, role: str | None) -> Values:
        """The model's layer for a class in a role. What merely suits the model yields to a subclass's own default."""
        if (kind, role) not in self._usual:
            suited = {name: value for name, value in self.customary.items() if _is_ours(kind, name)}
            if any(base in self.suited_to for base in kind.__mro__):
                suited |= in_role(self.suited, role)
            suited = {name: value for name, value in suited.items() if not _redeclares(kind, name)}
            self._usual[kind, role] = suited | in_role(self.model, role)
        return self._usual[kind, role]

    def for_newborn(self, kind: type, keywords: Values) -> tuple[Values, Values]:
        """The lasting values of an organism whose `__init__` has these keywords, and the phase's that cover them."""
        declared, birth = parameters_of(kind), self._birth or Birth({}, keywords)
        (inherited, given), role = birth, birth.role
        usual = self.usual(kind, role)
        lasting = {name: v for name, v in (usual | inherited | given).items() if name in declared}
        passing = {
            name: value
            for name, value in in_role(self.phase, role).items()
            if name in declared and not (name in given or name in self.models_own or declared[name].fixed)
        }
        return lasting | keywords, passing

    def create(self, kind: type[T], model: Any, birth: Birth | None = None) -> T:
        """An organism with these layers. Declared parameters reach it by themselves, but arguments must be passed."""
        birth, arguments = birth or Birth({}, {}), {}
        if arguments_of(kind):
            subjects, family = Subjects.of(model), kind.family or kind.kind  # type: ignore[attr-defined]
            for name, value in (self.usual(kind, birth.role) | birth.inherited | birth.given).items():
                if name in arguments_of(kind) and is_distribution(value):
                    arguments[name] = subjects.seeds.individual(
                        family, subjects.ordinals[family], name, value
                    )
                elif name in arguments_of(kind):
                    arguments[name] = value
        outer, self._birth = self._birth, birth
        try:
            organism = kind(model, **arguments)  # type: ignore[call-arg]
        finally:
            self._birth = outer
        if "subject_index" not in vars(organism):
            raise TypeError(f"{kind.__name__}.__init__ must call super().__init__(model).")
        if birth.role and "role" in Subjects.of(model).traits:
            vars(organism)["role"] = birth.role
        return organism

    def change_role(self, organism: Any, old: str | None, new: str) -> None:
        """Give an organism the values of its new role, except where it has values of its own."""
        kind = type(organism)
        before, after = self.usual(kind, old), self.usual(kind, new)
        passed, passing = in_role(self.phase, old), in_role(self.phase, new)
        for name, parameter in parameters_of(kind).items():
            if before.get(name) is after.get(name) and passed.get(name) is passing.get(name):
                continue
            usual, lasting, present = (
                organism.checked_values({name: layer.get(name, parameter.default)})[name]
                for layer in (before, after, passing)
            )
            if (own := lasting_value(organism, name)) != usual:
                lasting = own
            setattr(organism, name, present if name in passing else lasting)
            covered(organism).pop(name, None)
            if name in passing:
                covered(organism)[name] = lasting

    def change(self, values: Values, changes: Iterable[tuple[Any, str, Any]]) -> None:
        """Take in what the model has `set`, and give each owner its checked value.

        What the present phase sets stays in that layer, and so still ends with the phase.
        """
        for owner, key, value in sorted(changes, key=lambda change: "." in change[1]):
            name = split_role(key)[1]
            lasting = lasting_value(owner, name) if key in self.phase else None
            setattr(owner, name, value)
            if key in self.phase:
                covered(owner)[name] = lasting
            else:
                vars(owner).get("_covered", {}).pop(name, None)
        for key, value in values.items():
            if key in self.phase:
                self.phase[key] = value
            elif key not in self.models_own:
                self.model = {k: v for k, v in self.model.items() if k in values or split_role(k)[1] != key}
                self.model[key] = value
                self._usual.clear()

    def replace_phase(self, values: Mapping[str, Any], owners: Iterable[Any]) -> None:
        """Drop the phase's layer from these owners. The next phase's values are to be `set` straight afterwards."""
        for owner in owners:
            for name, value in vars(owner).pop("_covered", {}).items():
                setattr(owner, name, value)
        self.phase = dict(values)


def split_role(key: str) -> tuple[str, str]:
    """The role in a name such as "parent.alpha", or else nothing, and the parameter."""
    role, _, name = key.rpartition(".")
    return role, name


def in_role(values: Values, role: str | None) -> Values:
    """The values of a layer that hold in a role, under their plain names."""
    plain = {name: value for name, value in values.items() if "." not in name}
    if len(plain) == len(values):
        return plain
    return plain | {split_role(key)[1]: value for key, value in values.items() if split_role(key)[0] == role}


def covered(owner: Any) -> Values:
    """The values of a model or organism that lie under the present phase's."""
    return vars(owner).setdefault("_covered", {})


def lasting_value(owner: Any, name: str) -> Any:
    """The value that a model or organism will have when the present phase ends."""
    under = vars(owner).get("_covered", ())
    return under[name] if name in under else getattr(owner, name)


def arguments_of(kind: type) -> dict[str, inspect.Parameter]:
    """The named arguments of an organism's `__init__`, with those of the bases that its `**keywords` can reach."""
    return _arguments(kind)


@cache
def _arguments(kind: type) -> dict[str, inspect.Parameter]:
    named: dict[str, inspect.Parameter] = {}
    for base in kind.__mro__:
        if "__init__" in vars(base):
            arguments = list(inspect.signature(vars(base)["__init__"]).parameters.values())[2:]
            named = {a.name: a for a in arguments if a.kind in _NAMED} | named
            if "keywords" in vars(base) or not any(a.kind is a.VAR_KEYWORD for a in arguments):
                break  # Organism itself passes nothing on
    return named


@cache
def _redeclares(kind: type, name: str) -> bool:
    """Whether a class has a default of its own, beside that of the parameter's declaration."""
    defaults = sum(name in vars(base) for base in kind.__mro__)
    argument = arguments_of(kind).get(name)
    if argument and argument.default is not inspect.Parameter.empty:
        defaults += 1
    return defaults > 1


@cache
def _is_ours(kind: type, name: str) -> bool:
    """Whether a built-in agent declares this parameter of a class."""
    return any(name in vars(base) and author_of(base) is Author.OPERANTLAB for base in kind.__mro__)
