"""Refusals for attributes that Python would accept on a model, and that nothing would read."""

import inspect
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

from ..agents.kinds import KINDS
from ..engine.parameters import Parameter, parameters_of

TOO_LATE = "{} can be given only when a model is built."
_AGENT_PARAMETERS = frozenset(name for kind in KINDS.values() for name in parameters_of(kind))
_ARGUMENTS = frozenset(
    ("agent", "n", "seed", "events", "layout", "phases", "graph", "model_reporters", "agent_reporters")
)
GUARDED = _AGENT_PARAMETERS | _ARGUMENTS


def is_built_in(owner: type) -> bool:
    """Whether a class is one of this package's models, and not a subclass from elsewhere."""
    return owner.__module__.startswith("operantlab.models.")


def author(model: type, name: str) -> type:
    """The class from which a model has an attribute."""
    return next(base for base in model.__mro__ if name in vars(base))


def check_assignment(model: type, built: bool, name: str, value: Any) -> None:
    """Refuse `model.tau = 1` or `model.n = 5`. A user's own model may use the organisms' names for itself."""
    if name in _AGENT_PARAMETERS and is_built_in(model):
        raise AttributeError(f"{name} belongs to the organisms. Use model.set({name}={value!r}).")
    if built and name in _read_once(model):
        raise AttributeError(f"{TOO_LATE.format(name)} If yours means something else, rename it.")


def check_class_attributes(model: type, kinds: Iterable[type]) -> None:
    """Refuse a subclass's `n = 5` or `tau = 1`, unless it has an `__init__` of its own that might read them."""
    if is_built_in(model) or not is_built_in(author(model, "__init__")):
        return
    parameters = {name: p for kind in kinds for name, p in parameters_of(kind).items()}
    for name in filter(partial(hasattr, model), [*_read_once(model), *parameters]):
        value = getattr(model, name)
        if name in parameters:
            ignored = parameters[name].accepts(value) and not isinstance(value, Parameter)
        else:
            ignored = not any(is_built_in(base) and name in vars(base) for base in model.__mro__)
        if ignored:
            raise TypeError(
                f"{model.__name__}.{name} would have no effect. Give {name}= when you build the model or, "
                "if it means something else, rename it."
            )


@cache
def _read_once(model: type) -> frozenset[str]:
    """The arguments that only building the model reads. One that a user's `__init__` names is the user's."""
    ours: set[str] = set()
    theirs = set(parameters_of(model))
    for base in model.__mro__:
        if "__init__" in vars(base) and base.__module__.partition(".")[0] != "mesa":
            (ours if is_built_in(base) else theirs).update(
                inspect.signature(vars(base)["__init__"]).parameters
            )
    return _ARGUMENTS & ours - theirs
