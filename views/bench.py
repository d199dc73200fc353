"""What one tab has on its bench: a run, the settings of its controls, and what went wrong."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import solara
from mesa.visualization.utils import force_update
from reacton.core import get_render_context

from ..agents import KINDS
from ..engine.parameters import parameters_of
from ..models import OperantModel
from .mistakes import explain
from .run import Run


class Settings:
    """The values of a page's controls, and the message beside any control whose value was refused."""

    def __init__(self, defaults: dict[str, Any]) -> None:
        self.defaults = {"rng": 1, **defaults}
        self.values = solara.Reactive(self.defaults)
        self.errors: solara.Reactive[dict[str, str]] = solara.Reactive({})

    def value(self, name: str, default: Any = None) -> Any:
        """What a control should show."""
        return self.values.value.get(name, default)

    def change(self, name: str, value: Any) -> None:
        """Take a new value."""
        self.values.value = self.values.peek() | {name: value}

    def attempt(self, control: str, action: Callable[[], object]) -> None:
        """Do what a control asks, or put the reason why not beside it."""
        try:
            action()
            self.errors.value = {name: text for name, text in self.errors.peek().items() if name != control}
        except (ValueError, TypeError) as error:
            self.errors.value = self.errors.peek() | {control: str(error)}

    def restore(self) -> None:
        """Go back to the values that the page opened with."""
        self.errors.value = {}
        self.values.value = self.defaults

    def reseed(self) -> None:
        """Start again with a seed drawn at random."""
        self.restart(rng=secrets.randbelow(10**6))

    def restart(self, **values: Any) -> None:
        """Take values that need a fresh start."""
        self.values.value = self.values.peek() | values


class Bench(Settings):
    """Settings with a live run. `use_bench` gives each tab its own.

    Attributes
    ----------
    run
        The run on view. It is None until the first one has been compiled.
    """

    def __init__(self, model_class: type[OperantModel], defaults: dict[str, Any]) -> None:
        super().__init__(defaults)
        self.model_class = model_class
        self.shown: solara.Reactive[Run | None] = solara.Reactive(None)
        self.order = solara.Reactive(Order(None, self.defaults))
        self.building = solara.Reactive(True)
        self.trouble = solara.Reactive("")
        self._batch = get_render_context()
        self._deferred: dict[str, Any] = {}  # what only a new model can take, such as a third patch

    @property
    def run(self) -> Run | None:
        return self.shown.value

    @property
    def model(self) -> Any:
        """The model on view, or None."""
        return self.run and self.run.model

    def change(self, name: str, value: Any) -> None:
        """Change a parameter from the next tick."""
        run = self.shown.peek()
        if run is None or self.building.peek():
            self.restart(**{name: value})
            return
        self._deferred.pop(name, None)
        try:
            run.set(**{name: value})
        except ValueError:
            # If a new model cannot take it either, that refusal is the one to show.
            self.model_class(**run.settings | self._taken(self.values.peek()) | {name: value})
            self._deferred[name] = value
            raise ValueError(
                "The running model cannot take this. Press Reset to start again with it."
            ) from None
        super().change(name, value)
        self.redraw()

    def attempt(self, control: str, action: Callable[[], object]) -> None:
        self._deferred.pop(control, None)
        super().attempt(control, action)

    def redraw(self) -> None:
        """Update every chart in one pass over the page. Mesa's signal alone would start a pass for each."""
        with self._batch:
            force_update()

    def restart(self, **values: Any) -> None:
        """Build a new model with the present settings and these. If it is refused, the old one stays."""
        present = self.order.peek().values if self.building.peek() else self.values.peek()
        values, self._deferred = values | self._deferred, {}
        self.order.value = Order(next(iter(values), None), present | values)

    def restore(self) -> None:
        self.errors.value, self._deferred = {}, {}
        self.order.value = Order(None, self.defaults)

    def build(self, order: "Order") -> None:
        """Carry out an order. The first model of a kind compiles for some seconds, so call this in a thread."""
        self.building.value = True
        run, message = None, ""
        try:
            run = Run(self.model_class, self._taken(order.values))
            run.compile()
        except Exception as error:  # a user's model may raise anything
            run, message = None, explain(error)
        if order is not self.order.peek():
            return
        if run:
            self.values.value, self.shown.value = order.values, run
        beside = order.control if self.shown.peek() else None
        self.errors.value = {beside: message} if beside and message else {}
        self.trouble.value = "" if beside else message
        self.building.value = False

    def _taken(self, values: dict[str, Any]) -> dict[str, Any]:
        """The values without those of built-in agents that are not in this model."""
        if not isinstance(values.get("agent"), str):
            return values
        absent = {name for kind in KINDS.values() for name in kind.keywords()}
        owners: list[type] = [self.model_class, *(KINDS[k] for k in values["agent"].split("+") if k in KINDS)]
        for owner in owners:
            absent -= parameters_of(owner).keys()
        return {name: value for name, value in values.items() if name not in absent}


@dataclass(eq=False)
class Order:
    """A request for a new model, and the control that made it."""

    control: str | None
    values: dict[str, Any]


def use_bench(model_class: type[OperantModel], **defaults: Any) -> Bench:
    """A Solara hook: this tab's own bench, which builds its models in the background."""
    bench = solara.use_memo(lambda: Bench(model_class, defaults), [model_class])
    order = bench.order.value
    solara.use_thread(lambda: bench.build(order), [order], intrusive_cancel=False)
    return bench
