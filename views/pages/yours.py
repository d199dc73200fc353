"""The page of the user's own file: `operantlab serve my_model.py`.

The file may define models of any kind, or else agents and schedules for a chamber.
"""

import inspect
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from operator import getitem
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import mesa
import solara
from mesa.visualization import Slider, SpaceRenderer

from ...agents import KINDS, Organism
from ...batch.own_code import MODULE, run_file
from ...engine.parameters import Flag, Integer, Number, Parameter
from ...models import Chamber, OperantModel, SocialModel
from ...models.social.roles import roles_of
from ...schedules import Schedule
from ..components.layout import Button, Keeping, Tag, Trouble
from ..mistakes import MODEL_FILE, explain
from ..names import LABELS, summary_of
from ..page import ModelPage, Page
from ..run import Made
from ..settings import ORGANISMS, SCHEDULE, SCHEDULES, agent_options, as_text
from ..setups import Listed, Required, Setup, Unbuilt, plain_label
from ..space import Portrayal
from ..tabs import PageState, use_kept, use_kept_state, use_page_state
from .chamber import LiveChamber

SEEDS = ("rng", "seed")
REQUIRED = inspect.Parameter.empty
LARGEST = 10**9
# A whole number without a declared range may be a count, which costs time and memory. Its slider goes up to this
# many times its default, and what is typed as far as that or MOST_TYPED.
MOST_TIMES, MOST_TYPED = 10, 1000

SESSION = {
    "ticks": Integer(None, 1, 10**15, OperantModel.ticks.meaning, fixed=True),
    "block": Integer(
        None, 1, 10**15, "Ticks in one Mesa step, at the end of which reporters are read", fixed=True
    ),
}
MESA_NOTICE = "Each class of agent has its own color and shape. To choose them, define an agent_portrayal."
PORTRAYAL_NOTICE = "The colors, shapes and sizes are those of your file’s portrayal."
TRY_RNG = "Give your model an argument rng, and pass it to super().__init__, so that a run can be repeated."
COLOR_NOTICE = "An organism takes the color of what it has just done. Shapes tell kinds and roles apart."
CHANGE_NOTICE = "A dashed line marks each change that you make."
TRY_CHANGE = "Change a parameter while it plays, and then change it back. Does behavior return?"
TRY_SEED = "Press New seed a few times. What stays the same?"

CLASS = "class"  # the key that names a model in the address. No parameter can have this name
EXAMPLE = """from operantlab.agents import Number
from operantlab.models import SocialModel, grid


class Copycats(SocialModel):
    behaviors = ("work", "play")
    wage = Number(0.3, 0, 1, "What working earns")

    def make_space(self):
        return grid(self)

    def rule(self, group):
        company = group.neighbors(group.did("play")) / 4
        return group.did("work") * self.wage + group.did("play") * company"""


def mesa_setup(model: type[mesa.Model], names: dict[str, Any], imports: str) -> Setup:
    """How to build a plain Mesa model. `names` is all that the user's file defines."""
    given, viewers = _arguments(model), names.get("model_params", {})
    if "simulator" in given or any(type(value).__name__.endswith("Simulator") for value in names.values()):
        raise ValueError(
            f"The lab cannot play {model.__name__}, because a simulator runs its events. "
            "From Mesa 3.5, a model can schedule them itself."
        )
    seed_keyword = next((name for name in SEEDS if name in given), None)
    scenario = _scenario(model, names) if "scenario" in given else None
    if scenario:
        given, seed_keyword = given | vars(scenario()), "rng"
        if scenario.__name__ not in names:
            imports += f"\nfrom {scenario.__module__} import {scenario.__name__}"
    given = {name: value for name, value in (given | viewers).items() if name not in (*SEEDS, "scenario")}
    own = {name: parameter for name, value in given.items() if (parameter := _parameter(name, value))}
    own |= {
        name: agent_options(parameter.default, pairs=False)
        for name, parameter in own.items()
        if name.endswith(("agent", "kind", "brain"))
        and type(parameter) is Parameter
        and parameter.default in KINDS
    }
    others = [name for name in given if name in viewers and name not in own]
    always = {name: Made(partial(viewers.get, name), f"model_params[{name!r}]") for name in others}
    labels = {name: plain_label(name) for name in own if name in LABELS}
    labels |= {name: (spec.get("label") or "").rstrip(":") for name, spec in given.items() if _is_spec(spec)}
    return Setup(
        model, own, (), always, labels, seed_keyword=seed_keyword, scenario=scenario, imports=imports
    )


def _arguments(model: type[mesa.Model]) -> dict[str, Any]:
    """The default of each argument of the model's `__init__`, and of those to which it passes its `**kwargs`.

    A required argument has `REQUIRED`, unless a subclass names it in a call and so supplies it.
    """
    found: dict[str, Any] = {}
    supplied: list[object] = []
    for base in (base for base in model.__mro__ if "__init__" in vars(base)):
        if base in (mesa.Model, SocialModel):
            return {"rng": None} | found
        _, *arguments = inspect.signature(vars(base)["__init__"]).parameters.values()
        named = [a for a in arguments if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY)]
        found = found | {
            a.name: a.default
            for a in named
            if a.name not in found and (a.default is not REQUIRED or a.name not in supplied)
        }
        if all(argument.kind is not argument.VAR_KEYWORD for argument in arguments):
            break
        for constant in inspect.unwrap(vars(base)["__init__"]).__code__.co_consts:
            supplied += constant if isinstance(constant, tuple) else [constant]
    return found


def _scenario(model: type[mesa.Model], names: dict[str, Any]) -> type | None:
    """From Mesa 3.5, the subclass of Scenario that is defined beside the model or one of its bases."""
    modules = filter(None, (sys.modules.get(base.__module__) for base in model.__mro__))
    classes = [
        value for home in (names, *map(vars, modules)) for value in home.values() if isinstance(value, type)
    ]
    return next((cls for cls in classes if "Scenario" in [base.__name__ for base in cls.__mro__[1:]]), None)


def _is_spec(value: Any) -> bool:
    return isinstance(value, Slider) or (isinstance(value, dict) and "type" in value)


def _parameter(name: str, given: Any) -> Parameter | None:
    """The parameter for a default value, or for one of the controls of Mesa's viewer."""
    spec = (vars(given) if isinstance(given, Slider) else given) if _is_spec(given) else {"value": given}
    value, meaning = spec.get("value"), "An argument of your model"
    if value is REQUIRED:
        return Required()
    if isinstance(value, bool):
        return Flag(value, meaning)
    if "values" in spec:
        listed: dict[str, object] = {}
        for k, option in enumerate(spec["values"]):
            if not isinstance(option, str | int | float | None):
                listed[_text_of(option)] = Made(
                    partial(getitem, spec["values"], k), f"model_params[{name!r}]['values'][{k}]"
                )
            else:
                listed[_text_of(option)] = option
        listed.setdefault(_text_of(value), value)
        return Listed(listed, meaning).with_default(_text_of(value))
    if isinstance(value, str):
        return Parameter(value, meaning)
    if not isinstance(value, int | float) or abs(value) > LARGEST:
        return None
    if "min" in spec:
        slider = spec["min"], spec["max"], spec.get("step", 1)
        fractions = spec.get("type") == "SliderFloat" or spec.get("is_float_slider")
        whole = not fractions and all(isinstance(number, int) for number in (value, *slider))
        return (Integer if whole else Number)(
            value, min(value, slider[0]), max(value, slider[1]), meaning, slider=slider
        )
    if isinstance(value, int) and value > 1:
        most = max(MOST_TIMES * value, MOST_TYPED)
        return Count(value, -most, most, meaning, slider=(0, MOST_TIMES * value, 1))
    return (
        Count(value, -LARGEST, LARGEST, meaning)
        if isinstance(value, int)
        else Number(value, -LARGEST, LARGEST, meaning)
    )


def _text_of(option: object) -> str:
    return getattr(option, "__name__", None) or as_text(option)


class Count(Number):
    """An argument whose default is whole, which leaves open whether it takes fractions. Whole values stay whole."""

    def _plain(self, value: Any, name: str | None) -> Any:
        return int(value) if value == int(value) else value


def pages_in(path: Path) -> list[type[ModelPage]]:
    """Run the file, and give a page for each model in it, in order."""
    names = run_file(path)
    own = [value for value in names.values() if isinstance(value, type) and value.__module__ == MODULE]
    built = [type(value) for value in names.values() if isinstance(value, mesa.Model)]
    kinds = {kind.__name__: kind for kind in own if issubclass(kind, Organism)}
    models = [cls for cls in own if issubclass(cls, mesa.Model)]
    models = models or [cls for cls in built if not issubclass(cls, OperantModel)]
    if not models and (kinds or Chamber in built or any(issubclass(cls, Schedule) for cls in own)):
        models = [Chamber]
    if not models:
        raise ValueError(
            f"{path.name} defines no model, agent or schedule. Begin one with: class MyModel(SocialModel):"
        )
    imports = f"import runpy\n\nglobals().update(runpy.run_path({str(path)!r}))"
    return [_page_for(model, names, kinds, imports, path.name) for model in dict.fromkeys(models)]


def _page_for(
    model: type[mesa.Model],
    names: dict[str, Any],
    kinds: Mapping[str, type[Organism]],
    imports: str,
    file: str,
) -> type[ModelPage]:
    """The class of page for one of the file's models."""
    if issubclass(model, OperantModel):
        setup, tries = _operant_setup(model, names, kinds, imports), [TRY_CHANGE, TRY_SEED]
        notice = [COLOR_NOTICE, CHANGE_NOTICE] if issubclass(model, SocialModel) else [CHANGE_NOTICE]
    else:
        setup, notice = mesa_setup(model, names, imports), [MESA_NOTICE]
        tries = [TRY_SEED if setup.seed_keyword else TRY_RNG]
    if (portrayal := _portrayal(names)) and not issubclass(model, Chamber):
        notice[0] = PORTRAYAL_NOTICE
    declared = {
        "name": model.__name__.lower(),
        "title": model.__name__,
        "lead": f"{summary_of(model)} From {file}: save an edit, and press Reset.".strip(),
        "notice": notice,
        "tries": tries,
        "setup": setup,
        "portrayal": staticmethod(portrayal) if portrayal else None,
    }
    return type(
        f"{model.__name__}Page", (LiveChamber if issubclass(model, Chamber) else AskingPage,), declared
    )


def _portrayal(names: dict[str, Any]) -> Portrayal | None:
    """The function that the file names as Mesa does, or else the one that it gives to Mesa's renderer."""
    given = [
        getattr(value, "agent_portrayal", None)
        for value in names.values()
        if isinstance(value, SpaceRenderer)
    ]
    return next(filter(callable, (names.get("agent_portrayal"), names.get("portray"), *given)), None)


class AskingPage(ModelPage):
    """A model's page, which first asks for any required arguments."""

    def __init__(self) -> None:
        super().__init__()
        self.asks = isinstance(self.live.model, Unbuilt)
        self.has_charts &= not self.asks

    def bar(self) -> solara.Element:
        if not self.asks:
            return super().bar()
        missing = ", ".join(map(self.live.label, self.setup.missing(self.live.given)))
        return Tag("div", "lab-player", Trouble(f"To start the model, type a value for: {missing}."))

    def files(self) -> solara.Element:
        return Tag("div") if self.asks else super().files()


def _operant_setup(
    model: type[OperantModel], names: dict[str, Any], kinds: Mapping[str, type[Organism]], imports: str
) -> Setup:
    if not inspect.getfullargspec(model.__init__).varkw:
        raise TypeError(f"{model.__name__}.__init__ must take **kwargs and pass them to super().__init__.")
    schedules = _schedules(names) if model is Chamber else {}
    if issubclass(model, SocialModel):
        own = _social_parameters(model, kinds)
        own |= {name: Required() for name, default in _arguments(model).items() if default is REQUIRED}
    else:
        own = _chamber_parameters(model, names, kinds, schedules)
    return Setup(model, own | SESSION, always={}, kinds=kinds, schedules=schedules, imports=imports)


def _social_parameters(model: type[mesa.Model], kinds: Mapping[str, type[Organism]]) -> dict[str, Parameter]:
    """Other kinds can be chosen only if the model names its own: a rule may look for the classes that it lists."""
    named = isinstance(model.agent, str) and "agent" in _named_defaults(model)
    roles = roles_of(model).values()
    used = not roles or any(role.agent is None and not role.played_by for role in roles)
    return {"agent": agent_options(model.agent, *kinds)} if named and used else {}


def _schedules(names: dict[str, Any]) -> dict[str, Any]:
    """The file's classes of schedule, and then the schedules that it has built, by the Python that names them."""
    classes = {
        k: v
        for k, v in names.items()
        if isinstance(v, type) and issubclass(v, Schedule) and v.__module__ == MODULE
    }
    built = {name: value for name, value in names.items() if isinstance(value, Schedule)}
    built |= {f"{name}.schedule": value.schedule for name, value in names.items() if type(value) is Chamber}
    named = {type(s).__name__ if type(s) in classes.values() else name: s for name, s in built.items()}
    return {name: cls for name, cls in classes.items() if name not in named} | named if classes else {}


def _chamber_parameters(
    model: type[mesa.Model],
    names: dict[str, Any],
    kinds: Mapping[str, type[Organism]],
    schedules: Mapping[str, Any],
) -> dict[str, Parameter]:
    """The schedule, agent and number, as far as the class takes them. A chamber in the file says how they open."""
    opening = _named_defaults(model)
    if model is Chamber:
        if kinds:
            opening["agent"] = [*kinds][-1]
        for chamber in (value for value in names.values() if type(value) is Chamber):
            names_of_kinds = "+".join(k.__name__ if k.__name__ in kinds else k.kind for k in chamber.kinds)
            opening |= {"schedule": str(chamber.schedule), "agent": names_of_kinds}
        if schedules:
            opening["schedule"] = [*schedules][-1]
    agent, own = opening.get("agent"), dict[str, Parameter]()
    if isinstance(agent := getattr(agent, "__name__", agent), str):
        own["agent"] = agent_options(agent, *kinds)
    if isinstance(schedule := opening.get("schedule"), str):
        like = SCHEDULES if model is Chamber else SCHEDULE
        own["schedule"] = type(like)("", like.meaning, schedules).with_default(schedule)
    if isinstance(opening.get("n"), int):
        own["n"] = ORGANISMS.with_default(opening["n"])
    return own


def _named_defaults(model: type[mesa.Model]) -> dict[str, Any]:
    """The defaults of the arguments that the model's `__init__` names."""
    arguments = inspect.signature(model.__init__).parameters.values()
    return {
        argument.name: argument.default for argument in arguments if argument.default is not argument.empty
    }


def load_pages(path: Path) -> list[type[ModelPage]] | str:
    """A page for each of the file's models, or what is wrong with the file."""
    try:
        return pages_in(path)
    except (Exception, SystemExit) as error:  # a user's file may raise anything
        traceback.print_exception(error)
        return explain(error)


def _contents(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _state_for(name: str, opened: PageState) -> PageState:
    """What one model keeps. The first that is shown takes the address's settings."""
    pairs, opened.query = parse_qsl(opened.query, keep_blank_values=True), ""
    return PageState(urlencode([pair for pair in pairs if pair != (CLASS, name)]))


@solara.component
def ServedModel(page: type[ModelPage], reread: Callable[[], None]) -> solara.Element:
    """A model's page. Whatever starts the model again, or fails to, has the file read again."""
    shown, seen = page(), solara.use_ref(object())
    job, start = shown.live.job, shown.live.run or shown.live.job
    busy = job.busy

    def follow() -> None:
        if not busy and seen.current is not start:
            seen.current = start
            if not job.progress:  # or else it is a saved run, which stays as it was opened
                reread()

    solara.use_effect(follow, [start, busy])
    return shown.draw()


@solara.component
def Models(found: list[type[ModelPage]], reread: Callable[[], None]) -> solara.Element:
    """The last model in the file, with buttons for any others."""
    opened = use_page_state()
    chosen, choose = use_kept_state("model", dict(parse_qsl(opened.query)).get(CLASS, ""))
    by_title = {page.title: page for page in found}
    shown = by_title.get(chosen, found[-1])
    key, parts = f"model {shown.title}", []
    state = use_kept(key, lambda: _state_for(shown.title, opened))
    state.which = ""
    if len(found) > 1:
        state.which = urlencode({CLASS: shown.title})
        buttons = [Button(title, partial(choose, title), page is shown) for title, page in by_title.items()]
        parts.append(Tag("div", "lab-row lab-models", *buttons))
    return Tag("div", "", *parts, Keeping(state, "div", [ServedModel(shown, reread)]).key(key))


@solara.component
def ServedFile(path: Path) -> solara.Element:
    """The file's models, or its mistake. An edit takes effect when the model starts again, or on the next visit."""
    contents, set_contents = solara.use_state(solara.use_memo(lambda: _contents(path), []))
    found = use_kept("file", lambda: load_pages(path), [contents])

    def reread() -> None:
        set_contents(_contents(path))

    if isinstance(found, str):
        return Tag(
            "div",
            "lab-home",
            Tag("h1", "", "Your model could not be loaded"),
            Tag("div", "lab-trouble", found, role="alert"),
            Tag("p", "", "Correct the file and save it. The server can keep running."),
            Button("Read the file again", reread),
        )
    return Models(found, reread)


class YourPage(Page):
    """The file that is served or, in a lab that was started without one, how to serve a file."""

    name, title, order, group = "yours", "Your model", 800, "Build"
    blurb = "Any model that you write, with its space, reporters and controls."
    lead = (
        "The lab can show a social model, your own agent or schedule in a chamber, or any Mesa model. "
        "To try it, save this as copycats.py:"
    )

    def draw(self) -> solara.Element:
        if served := os.environ.get(MODEL_FILE):
            return ServedFile(Path(served))
        return Tag(
            "div",
            "lab-home",
            Tag("h1", "", "Watch a model of your own"),
            Tag("p", "", self.lead),
            Tag("pre", "", EXAMPLE),
            Tag("p", "", "Then stop the lab with Ctrl-C in its terminal, and start it again with the file:"),
            Tag("pre", "", "operantlab serve copycats.py"),
        )
