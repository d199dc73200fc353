"""The chamber in Mesa's own SolaraViz, with the lab's charts as its components."""

from types import SimpleNamespace
from typing import Any, cast

import solara
from mesa.visualization import Slider, SolaraViz
from reacton.core import get_render_context

from ...agents import ETBDOrganism
from ...models import Chamber
from .. import CumulativeRecord, Inside, NextBehavior, Preference
from ..components.layout import Tag, Waiting
from ..components.player import COMPILING
from ..history import MOST_TICKS
from ..jobs import use_job
from ..page import Page
from ..run import OperantRun
from ..settings import SCHEDULE
from .chamber import PRESETS

SESSION: dict[str, Any] = {"ticks": MOST_TICKS, "block": 40, "events": True, "rng": 1}
STOPPED = SimpleNamespace(running=False, step=lambda: None)


_drawing = solara.reactive(cast(Any, None))  # in each tab, the lock that is held while its page is drawn


class PatientChamber(Chamber):
    """SolaraViz steps on a thread of its own, and fails with "Too many renders" if that outruns the drawing."""

    def step(self) -> None:
        with _drawing.peek():
            pass
        super().step()


@solara.component
def _Viewer() -> solara.Element:
    """SolaraViz, unchanged. Its controls apply at Reset."""
    threads, latest = solara.use_reactive(False), solara.use_ref(cast(Any, None))

    def hand_over() -> solara.Reactive[Any]:
        chamber = PatientChamber(**SESSION) if latest.current is None else latest.current.peek()
        latest.current = solara.reactive(chamber)
        return latest.current

    # SolaraViz's loop plays on when its tab closes, and when a change of Use Threads replaces its play controls.
    # So each set of controls gets the model in a variable of its own, and loses it at the end.
    model = solara.use_memo(hand_over, [threads.value])
    solara.use_effect(lambda: lambda: model.set(STOPPED), [threads.value])

    lock = get_render_context().thread_lock
    solara.use_effect(lambda: _drawing.set(lock), [])
    parameters = {
        "schedule": {
            "type": "Select",
            "label": "Schedule",
            "value": SCHEDULE.default,
            "values": list(PRESETS),
        },
        "fdf_mean": Slider("FDF mean", ETBDOrganism.fdf_mean.default, *ETBDOrganism.fdf_mean.slider),
        "mutation_rate": Slider(
            "Mutation rate", ETBDOrganism.mutation_rate.default, *ETBDOrganism.mutation_rate.slider
        ),
    }
    components = [CumulativeRecord, Preference, Inside, NextBehavior]
    viewer = SolaraViz(
        model,
        components=components,
        model_params=parameters | SESSION,
        use_threads=threads,
        name="Chamber in SolaraViz",
    )
    return solara.Div(
        classes=["lab-stock"],
        children=[solara.AppLayout(children=[viewer], color="#0b5c8e", navigation=False)],
    )


class SolaraVizPage(Page):
    """The viewer, once its model has been compiled."""

    name, title, order, group = "solaraviz", "SolaraViz", 850, "Build"
    blurb = "The same model and charts in Mesa’s own viewer."

    def __init__(self) -> None:
        _, self.compiling = use_job("compiling", lambda job: OperantRun(Chamber, {}).warm_up(), [])

    def draw(self) -> solara.Element:
        return Tag("div", "lab-player", Waiting(COMPILING)) if self.compiling else _Viewer()
