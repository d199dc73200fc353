"""Controls, made from the parameters that a page's settings offer."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import solara

from ...agents import Organism
from ...agents.habits import BIAS, MEMORY
from ...engine.parameters import Choice, Flag, Number, parameters_of
from ..live import LiveRun
from ..names import FITTED, group_of, is_fitted
from ..run import OperantRun
from ..settings import (
    INTERVAL,
    NONE,
    Entry,
    Kinds,
    Options,
    Settings,
    as_text,
    intervals_in,
    may_be_none,
    read,
)
from ..tabs import use_kept_state
from .layout import Button, Groups, Hint, Tag

WIDEST_SLIDER = 10**6
LONGEST_NUMBER = 10  # characters. A longer one comes from a model's own arithmetic, and is rounded
MAIN = ("fdf_mean", "mutation_rate", "alpha", "gamma", "tau", "timing", "habit", "satiation", "persistence")


@solara.component_vue("browser/field.vue", vuetify=False)
def _Field(field: dict[str, Any], event_enter: Callable[[dict[str, Any]], None]) -> None: ...


@solara.component
def _Answering(field: dict[str, Any], enter: Callable[[Any], None], busy: bool) -> solara.Element:
    """A field that answers each entry, also one that changes nothing. The browser then shows what is in use."""
    answered, set_answered = solara.use_state(0)

    def take(entry: dict[str, Any]) -> None:
        enter(entry["value"])
        set_answered(entry["number"])

    return _Field(field=field | {"answered": 0 if busy else answered}, event_enter=take)


def Field(
    label: str,
    kind: str,
    value: object,
    enter: Callable[[Any], None],
    busy: bool = False,
    **details: Any,
) -> solara.Element:
    """A labelled input that calls `enter` with what the user gives. A slider does so when it is let go.

    `kind` is "number", "choice", "flag" or "text". While the page is `busy`, an entry stays on view. The details are
    `hint`, `error`, the text that was `refused`, `slider` (low, high, step), `options` (value and label pairs),
    `restarts` and `idle`. A slider grows to reach the value.
    """
    if isinstance(value, float) and len(as_text(value)) > LONGEST_NUMBER:
        value = float(f"{value:.6g}")
    shown: Any = value if isinstance(value, int | float | str | None) else str(value)
    if "slider" in details:
        low, high, step = details["slider"]
        details["slider"] = min(low, float(shown)), max(high, float(shown)), step
        details["origin"] = low  # of the slider's steps
    field = {"label": label, "kind": kind, "value": shown} | details
    return _Answering(field, enter, busy).key(f"field {label}")


def _effect(settings: Settings, name: str) -> dict[str, Any]:
    """The details of a field that say what a change of this parameter does to a run."""
    if not isinstance(settings, LiveRun):
        return {}
    return {"restarts": settings.restarts(name), "busy": settings.job.busy}


def _TwoKinds(settings: Settings, name: str, kinds: Kinds) -> solara.Element:
    first, second, *_ = *kinds.parts(settings.value(name)), ""
    options = [*kinds.labels.items()]
    one = Field(
        settings.label(name),
        "choice",
        first,
        lambda kind: settings.enter(name, f"{kind}+{second}"),
        options=options,
        hint=kinds.meaning,
        **_effect(settings, name),
    )
    other = Field(
        "Second kind",
        "choice",
        second,
        lambda kind: settings.enter(name, f"{first}+{kind}"),
        options=[("", "None"), *(option for option in options if option[0] != first)],
        hint="Another kind of agent, in the same model",
        error=settings.errors.get(name, ""),
        **_effect(settings, name),
    )
    return Tag("div", "", one, other).key(f"parameter {name}")


def _slider(parameter: Number) -> tuple[float, float, float]:
    """A parameter's slider, without an end that the parameter excludes."""
    low, high, step = parameter.slider
    if low == parameter.exclude:
        low += step
    if high == parameter.exclude:
        high -= step
    return low, high, step


def Control(settings: Settings, name: str) -> solara.Element:
    """The control for one parameter. In a live run it shows the model's own value, and changes it."""
    parameter, live = settings.parameters[name], settings if isinstance(settings, LiveRun) else None
    if isinstance(parameter, Kinds) and parameter.pairs:
        return _TwoKinds(settings, name, parameter)
    value = settings.value(name)
    kind = "flag" if isinstance(parameter, Flag) else "text"
    details = _effect(settings, name) | settings.refusal(name)
    if isinstance(parameter, Choice):
        labels = parameter.labels if isinstance(parameter, Options) else {}
        kind, value = "choice", as_text(value)
        choices = dict.fromkeys([*map(as_text, parameter.choices), value])
        details["options"] = [(choice, labels.get(choice, choice.replace("_", " "))) for choice in choices]
    elif isinstance(parameter, Number):
        low, high, _ = parameter.slider
        kind = "number"
        if value is not None and high - low <= WIDEST_SLIDER:  # no place on a slider stands for None
            details["slider"] = _slider(parameter)
    owner = live and live.run and live.run.owner(name)
    needs = ", ".join(map(settings.label, parameter.unmet_needs(owner))) if owner else ""
    hint = parameter.meaning
    if may_be_none(parameter):
        hint += f". Type {NONE} to clear it"
    if needs:
        hint += f". It has no effect with the present setting of: {needs}"
    return Field(
        settings.label(name),
        kind,
        as_text(value) if isinstance(value, tuple | None) else value,
        lambda entered: settings.enter(name, entered),
        hint=hint,
        idle=bool(needs),
        **details,
    ).key(f"parameter {name} {settings.label(name)}")


def Controls(settings: Settings, names: Iterable[str]) -> list[solara.Element]:
    """Controls for those of these parameters that the settings offer."""
    return [Control(settings, name) for name in names if settings.applies(name)]


def AgentGroups(settings: Settings, kinds: Sequence[type], *also: str) -> list[solara.Element]:
    """The choice of agent with the main parameters of each of these kinds, and a folded group with the rest."""
    declared = [list(parameters_of(kind)) for kind in kinds]
    mains = [
        [name for name in (*MAIN, *also) if name in names]
        or [name for name in names if name not in BIAS + MEMORY][:4]
        for names in declared
    ]
    main, names = dict.fromkeys(chain(*mains)), dict.fromkeys(chain(*declared))
    more = Controls(settings, [name for name in names if name not in main])
    caution = [Hint(FITTED).key("fitted")] if any(map(is_fitted, kinds)) else []
    return [
        *Groups({"Organism": [*Controls(settings, ["agent"]), *caution, *Controls(settings, main)]}),
        *Groups({"More parameters": more}, folded=True),
    ]


def Intervals(settings: Settings) -> list[solara.Element]:
    """A slider for each key, while the schedule is two plain random intervals."""
    means = intervals_in(settings.value("schedule"))

    def slider(side: int, label: str) -> solara.Element:
        def schedule_with(entered: str) -> str:
            new = [*(intervals_in(settings.value("schedule")) or means)]
            new[side] = f"{read(INTERVAL, entered, label):.10g}"
            return "conc RI {} RI {}".format(*new)

        def enter(entered: str) -> None:
            settings.take(label, Entry("schedule", entered, lambda: schedule_with(entered)))

        return Field(
            label,
            "number",
            means[side],
            enter,
            hint=INTERVAL.meaning,
            slider=INTERVAL.slider,
            **_effect(settings, "schedule") | settings.refusal(label),
        )

    return [slider(0, "Left RI"), slider(1, "Right RI")] if means else []


def Seed(settings: Settings) -> list[solara.Element]:
    """The seed, and buttons for a new one and for the page's own settings."""
    buttons = [Button("New seed", settings.reseed), Button("Default settings", settings.restore)]
    return [Control(settings, "seed"), Tag("div", "lab-row", *buttons)]


def use_watched(live: LiveRun) -> tuple[Organism | None, solara.Element]:
    """A Solara hook: the organism on view, and the control that chooses among those present."""
    number, choose = use_kept_state("watched", 0)
    organisms = live.run.history.watchable(live.model) if isinstance(live.run, OperantRun) else []
    listed = {organism.unique_id: organism for organism in organisms}
    watched = listed.get(number) or next(iter(listed.values()), None)
    options = [(k, f"No. {k}, {group_of(organism)}") for k, organism in listed.items()]
    hint = "Whose own record is shown"
    return watched, Field(
        "Watch", "choice", watched and watched.unique_id, choose, options=options, hint=hint
    )
