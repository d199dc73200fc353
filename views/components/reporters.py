"""Charts of what any Mesa model's own reporters have collected."""

from collections.abc import Iterable, Mapping
from numbers import Real
from weakref import WeakKeyDictionary

import mesa
import numpy as np
import solara
from mesa.visualization.utils import update_counter

from ...agents import Organism
from ...analysis.colors import GROUPS
from ...models import OperantModel, SocialModel
from ...schedules.names import column_for
from ..collected import collection_moments, model_reports, reports_of_agents, steps_taken
from ..history import history_of
from ..names import label_of
from ..run import ENDLESS
from ..setups import plain_label
from .charts import POINTS, TimeCourse
from .layout import Hint
from .plot import Axis, Chart, Plot

MOST_CHARTS = 12
BUILT_IN = ("tick", "seed", "finished", "phase_name")
LONG_BLOCK = 1000  # ticks
Line = tuple[list[float], list[float]]  # moments and values
_MEANS: WeakKeyDictionary[mesa.Model, dict[tuple[int, int], dict[str, float]]] = WeakKeyDictionary()


def _number(value: object) -> float:
    return float(value) if isinstance(value, Real | np.bool_) else np.nan


def _thinned(count: int) -> list[int]:
    """Evenly spaced places in a list, with the last. They stay the same for as long as they can."""
    return [*range(0, count - 1, 1 << (count // POINTS).bit_length()), count - 1][:count]


def _model_series(model: mesa.Model) -> dict[str, Line]:
    reports, ours, series = model_reports(model), isinstance(model, OperantModel), {}
    behaviors = [*model.behaviors, model.other] if isinstance(model, SocialModel) else []
    shown_otherwise = {
        column_for(measure, name) for name in behaviors for measure in ("group_percent", "group_recent")
    }
    moments = collection_moments(model)
    for name, values in reports.items():
        if not ours or name not in (*BUILT_IN, *shown_otherwise):
            places = _thinned(len(values))
            x = [k + 1 if moments is None else moments[k] for k in places]
            series[name] = x, [_number(values[k]) for k in places]
    return series


def _agent_series(model: mesa.Model) -> dict[str, Line]:
    """The mean of each agent reporter, over those who were present. Each collection is averaged once."""
    known, series = _MEANS.get(model, {}), {}
    _MEANS[model] = kept = dict[tuple[int, int], dict[str, float]]()
    for source, (kind, moments, read) in enumerate(reports_of_agents(model)):
        places = _thinned(len(moments))
        means = [known.get((source, k)) or _means(read(k)) for k in places]
        kept |= {(source, k): row for k, row in zip(places[:-1], means, strict=False)}
        for name in dict.fromkeys(name for row in means for name in row):
            title = f"{_label(model, name)}, mean" + (f" of {kind.__name__}" if kind else "")
            series[title] = [moments[k] for k in places], [row.get(name, np.nan) for row in means]
    return series


def _label(model: mesa.Model, name: str) -> str:
    return label_of(name) if isinstance(model, OperantModel) else plain_label(name)


def _means(reports: Mapping[str, Iterable[object]]) -> dict[str, float]:
    numbers = {name: np.array([_number(value) for value in values]) for name, values in reports.items()}
    return {name: np.nan if np.isnan(own).all() else float(np.nanmean(own)) for name, own in numbers.items()}


def _scale_for(values: list[float]) -> Axis:
    finite = [value for value in values if np.isfinite(value)]
    low, high = min(finite), max(finite)
    # A mean of constants still varies in its last digits.
    constant = np.isclose(low, high, rtol=1e-9, atol=0)
    spare = abs(high) / 2 or 1 if constant else (high - low) / 12
    return Axis("", max(low - spare, 0) if low >= 0 else low - spare, high + spare)


def _chart(model: mesa.Model, title: str, line: Line, height: int, timed: bool) -> solara.Element:
    """A line over the whole run. Unless it is `timed`, its collections are only numbered."""
    (x, y), ours = line, isinstance(model, OperantModel)
    unit, now = ("Tick", model.tick) if ours else ("Step", steps_taken(model))
    if not timed:
        unit, now = "Collection", int(x[-1])
    course, up = TimeCourse(model) if ours and history_of(model).logged else None, _scale_for(y)
    plot = course.plot(title, up) if course else Plot(title, Axis(unit, 0, max(now, 20)), up)
    plot.x = plot.x._replace(low=0)
    plot.line(x, y, GROUPS[0], width=1.6)
    plot.dots(x[-1], y[-1], GROUPS[0])
    is_old, reading = x[-1] < now, f"{y[-1]:,.4g}" if abs(y[-1]) < 1000 else f"{y[-1]:,.0f}"
    when = f"Last read at {unit.lower()}" if is_old else unit
    caption = f"{when} {x[-1]:,.0f}: {reading.replace('nan', '–')}"
    if is_old and ours and model.block > LONG_BLOCK and model.ticks != ENDLESS:
        caption += ". Lower Block to read it more often"
    return Chart(course.marked(plot, labels=False) if course else plot, caption, height).key(title)


@solara.component
def Reporters(model: mesa.Model, organism: Organism | None = None, height: int = 170) -> solara.Element:
    """A chart for each model reporter that gives numbers, and for the mean of each such agent reporter."""
    update_counter.get()
    of_model = {_label(model, name): line for name, line in _model_series(model).items()}
    lines, untimed = of_model | _agent_series(model), of_model if collection_moments(model) is None else {}
    titles = [title for title, (_, y) in lines.items() if np.isfinite(y).any()]
    charts = [
        _chart(model, title, lines[title], height, timed=title not in untimed)
        for title in titles[:MOST_CHARTS]
    ]
    left_out = {f"Only {MOST_CHARTS} reporters are charted. Left out": titles[MOST_CHARTS:]}
    if not isinstance(model, OperantModel):  # ours report words on purpose, such as a role
        left_out["No numbers to chart"] = [
            title for title, (x, _) in lines.items() if x and title not in titles
        ]
    charts += [Hint(f"{why}: {'; '.join(which)}.").key(why) for why, which in left_out.items() if which]
    return solara.Div(classes=["lab-through"], children=charts)
