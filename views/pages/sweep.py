"""The Sweep page: vary one or two parameters, and see what they do."""

import math
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import solara
from matplotlib import colormaps
from matplotlib.colors import to_hex
from scipy import stats

from ...agents.strategies import STRATEGIES
from ...analysis.colors import GROUPS
from ...analysis.columns import rates, time_unit
from ...batch import Design, study_text, sweep
from ...engine.parameters import Choice, Flag, Integer, Number, Parameter, parameters_of
from ...models import MODELS, SocialModel
from ...models.social.model import customary_in
from ..components.controls import Controls, Field, Seed
from ..components.files import SaveButtons
from ..components.layout import Button, Group, Hint, Tag, Trouble
from ..components.plot import INK, Axis, Chart, Plot
from ..jobs import Job, to_correct, use_outcome
from ..names import counted, label_of, written
from ..page import Page
from ..run_files import SCRIPT_HEAD
from ..settings import SCHEDULE, Options, Settings, Values, agent_options, as_text, read, use_settings
from ..setups import Setup, keywords
from ..tabs import use_kept_state

MOST_LEVELS = 8
PLACES = ("first", "second")
INTERVENTION, NO_INTERVENTION = "intervention", "none"
PAGE_SETTINGS = ("model", "first", "first_values", "second", "second_values", "repetitions", "seed")
LABELS = {"first": "Vary", "second": "And", "first_values": "First values", "second_values": "Second values"}
REPETITIONS = Integer(3, 1, 10**6, "Runs of each condition", slider=(1, 50, 1))
TICKS = Integer(3_000, 1, 10**15, "Length of a run, warm-up included", slider=(500, 20_500, 500))
WARMUP = Integer(500, 0, 10**15, "Ticks before counting starts", slider=(0, 10_000, 500))
MODEL = Options(
    {
        name: name.capitalize()
        for name, kind in MODELS.items()
        if name == "chamber" or issubclass(kind, SocialModel)
    },
    "What is run",
)

MOST_TICKS = {"chamber": 40_000_000}  # over all the runs of a sweep
MOST_SOCIAL_TICKS = 4_000_000

SUMMARIES = r"^(percent_|mean_)"

HEIGHT = 400
ROOM = 44  # characters of level names that fit along an axis
SHAPES = ("dot", "square", "triangle", "ring")


class Opening(NamedTuple):
    """The kinds that a model lists first, and the factors and levels with which it opens."""

    agents: tuple[str, ...] = ()
    factors: tuple[tuple[str, str], ...] = ()


OPENINGS = {
    "chamber": Opening(
        ("etbd",), (("mutation_rate", "0.02, 0.05, 0.1, 0.2, 0.35, 0.5"), ("fdf_mean", "10, 20, 40, 80"))
    ),
    "classroom": Opening(("etbd",), ((INTERVENTION, ""),)),
    "cooperation": Opening(
        ("q+tft", *STRATEGIES),
        (("gamma", "0.1, 0.3, 0.5, 0.7, 0.9"), ("noise", "0, 0.1")),
    ),
    "foraging": Opening(("q",), (("travel", "0, 2, 5, 10"),)),
}


class Levels(Parameter):
    """The values that a factor takes, as text. A schedule may have commas of its own, so semicolons part those."""

    def __init__(self, name: str, factor: Parameter, default: str = "") -> None:
        self.label, self.factor = label_of(name), factor
        self.separator = "," if isinstance(factor, Number | Choice | Flag) else ";"
        meaning = f"{factor.meaning}. Put “{self.separator}” between the values"
        super().__init__(default or self._suggested(), meaning)

    def check(self, value: Any, name: str | None = None) -> str:
        self.levels(value)
        return str(value)

    def levels(self, text: str) -> list[Any]:
        """The checked values that a text lists."""
        words = [word.strip() for word in text.split(self.separator) if word.strip()]
        levels = list(dict.fromkeys(read(self.factor, word, self.label) for word in words))
        if None in levels:
            raise ValueError("The lab cannot chart none as a value. Choose it under Fixed settings.")
        if not 1 <= len(levels) <= MOST_LEVELS:
            raise ValueError(f"Give from 1 to {MOST_LEVELS} values, with “{self.separator}” between them.")
        return sorted(levels) if isinstance(self.factor, Number) else levels

    def _suggested(self) -> str:
        factor = self.factor
        if isinstance(factor, Number):
            low, high, step = factor.slider
            levels = (low + step * round((high - low) * k / 4 / step) for k in range(5))
            return ", ".join(
                dict.fromkeys(f"{min(level, high):g}" for level in levels if level != factor.exclude)
            )
        if isinstance(factor, Choice):
            return ", ".join(factor.choices[:MOST_LEVELS])
        return "off, on" if isinstance(factor, Flag) else as_text(factor.default)


def factors_of(model: str, agent: str | None) -> dict[str, Parameter]:
    """The parameters that can be varied or fixed. Those that set the size of an organism are left to Python."""
    kind = MODELS[model]
    offered, own = Setup(kind).offer({"agent": agent} if agent else {}), parameters_of(kind)
    found: dict[str, Parameter] = {"schedule": SCHEDULE} if model == "chamber" else {}
    if switches := getattr(kind, "interventions", ()):
        found[INTERVENTION] = Choice((NO_INTERVENTION, *switches), "Each intervention alone")
    usual = dict(kind.agent_defaults)
    if issubclass(kind, SocialModel):
        usual = customary_in(kind) | usual
    for name in sorted(offered, key=lambda name: name not in own):
        parameter = offered[name]
        if parameter.default is None and not isinstance(parameter, Number):
            continue
        if name in own:
            found[name] = parameter
        elif not parameter.fixed:
            found[name] = parameter.with_default(usual.get(name, parameter.default))
    return found


def offer(given: Values) -> dict[str, Parameter]:
    """The page's parameters. The model decides which agents there are, and both which factors."""
    model = given.get("model", MODEL.default)
    opening, found = OPENINGS.get(model, Opening()), dict[str, Parameter](model=MODEL)
    own_agent = getattr(MODELS[model], "agent", None)
    agents = opening.agents
    if not agents and isinstance(own_agent, str):
        agents = (own_agent,)
    if agents:
        found["agent"] = agent_options(*agents, pairs="+" in str(agents[0]))
    left = factors_of(model, given.get("agent", agents[0] if agents else None))
    usual = {name: levels for name, levels in opening.factors if name in left}
    for place, preferred in zip(PLACES, [*usual, "", ""], strict=False):
        options = {"": "Nothing"} if place == "second" else {}
        choice = Options(options | {name: label_of(name) for name in left}, "A parameter to vary")
        spare = next(
            (name for name in ("alpha", "mutation_rate", "learning_rate") if name in left), choice.default
        )
        found[place] = choice.with_default(preferred if preferred in left else "" if options else spare)
        if (name := given.get(place, found[place].default)) in left:
            found[f"{place}_values"] = Levels(name, left.pop(name), usual.get(name, ""))
            switches = getattr(MODELS[model], "interventions", ())
            if name == INTERVENTION:
                left = {other: parameter for other, parameter in left.items() if other not in switches}
            elif name in switches:
                left.pop(INTERVENTION, None)
    left.pop(INTERVENTION, None)
    quick = model == "chamber"
    runs = {
        "repetitions": REPETITIONS.with_default(20 if quick else 3),
        "ticks": TICKS.with_default(10_500 if quick else 3_000),
    }
    return found | runs | {"warmup": WARMUP} | left


class SweepSettings(Settings):
    """Settings in which a new model, agent or factor lets go of the choices that depended on the old one."""

    def __init__(self) -> None:
        super().__init__(offer)

    def label(self, name: str) -> str:
        # Among `labels`, these would replace the plain words "first" and "second" in every message.
        return LABELS.get(name) or super().label(name)

    def change(self, name: str, value: Any) -> None:
        kept = {
            key: v
            for key, v in self.given.items()
            if (name != "model" or key == "seed") and key != f"{name}_values"
        }
        given, _ = self.checked(kept | {name: value})
        before, after = (
            self.values,
            {key: given.get(key, p.default) for key, p in self.offered(given).items()},
        )
        for place in PLACES:
            if before[place] != after[place] or name == "model":
                given.pop(f"{place}_values", None)
                self.errors.pop(f"{place}_values", None)
        self.start_with(given)


@dataclass(frozen=True)
class Study:
    """A sweep of a built-in model, and its table once it has run."""

    model: str
    factors: dict[str, list[Any]]
    fixed: dict[str, Any]
    repetitions: int
    seed: int
    table: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)

    @classmethod
    def of(cls, settings: Settings) -> "Study":
        """The study that the page's settings describe."""
        values, parameters = settings.values, dict[str, Any](settings.parameters)
        factors = {
            values[p]: parameters[f"{p}_values"].levels(values[f"{p}_values"]) for p in PLACES if values[p]
        }
        always = [name for name in ("agent", "schedule", "ticks", "warmup") if values.get(name) is not None]
        chosen = [name for name in settings.chosen(settings.given) if name not in PAGE_SETTINGS]
        chosen = [name for name in chosen if values[name] is not None or parameters[name].default is not None]
        fixed = {name: values[name] for name in (*always, *chosen)}
        return cls(values["model"], factors, fixed, values["repetitions"], values["seed"])

    @property
    def conditions(self) -> list[dict[str, bool]]:
        """If interventions are compared, a condition for each, in which only that one is switched on."""
        levels = self.factors.get(INTERVENTION, [])
        return [{name: name == level for name in self._switches} for level in levels]

    @property
    def parameters(self) -> dict[str, Any]:
        """The other factors and the fixed settings."""
        return {name: value for name, value in (self.factors | self.fixed).items() if name != INTERVENTION}

    @property
    def reporters(self) -> list[str]:
        """The names of the model's own reporters."""
        return list(MODELS[self.model].model_reporters)

    @property
    def _switches(self) -> list[str]:
        return list(getattr(MODELS[self.model], "interventions", ()))

    @property
    def tag(self) -> str:
        """What tells its files from those of other sweeps."""
        return f"-{self.model}-seed{self.seed}"

    @property
    def size(self) -> int:
        """How many runs are planned."""
        return math.prod(map(len, self.factors.values())) * self.repetitions

    @property
    def shortfall(self) -> str:
        """What ran, if the table has only some of the runs."""
        if self.table.attrs.get("complete", True):
            return ""
        runs = self.by_run(self.table["repetition"]).groupby(list(self.factors)).size()
        each = " to ".join(map(str, sorted({runs.min(), runs.max()})))
        return (
            f"Cancelled after {runs.sum():,} of {self.size:,} runs. "
            f"Repetitions: {each}, in {len(runs)} of {counted(self.size // self.repetitions, 'condition')}."
        )

    def in_words(self, settings: Settings) -> str:
        """What ran, apart from the factors. The settings give only their labels."""
        about = settings.in_words({"model": self.model, **self.fixed, "seed": self.seed})
        return f"{self.shortfall or f'Repetitions: {self.repetitions}.'} {about}. All else has its default."

    def run(self, job: Job) -> "Study | None":
        """The study with its table, unless it is cancelled before any run. One core lets other tabs keep moving."""
        ticks = self.size * self.fixed["ticks"]
        if ticks > (most := MOST_TICKS.get(self.model, MOST_SOCIAL_TICKS)):
            raise ValueError(
                f"This sweep has {ticks:,} ticks in all, and the lab runs up to {most:,} of this model. Use fewer "
                "values, repetitions or ticks, or save the study file and give it to the command operantlab sweep."
            )
        table = sweep(
            MODELS[self.model],
            Design(self.conditions, self.parameters) if self.conditions else Design(self.parameters),
            self.repetitions,
            self.seed,
            workers=1,
            progress=lambda *counts: setattr(job, "progress", counts),
            cancel=job.cancelled,
        )
        return replace(self, table=table) if len(table) else None

    def by_run(self, scores: pd.Series) -> pd.Series:
        """The mean of a score in each run, indexed by the factors and the repetition."""
        table = self.table
        if self.conditions:
            switches = table[self._switches].astype(bool)
            table = table.assign(
                **{INTERVENTION: switches.idxmax(axis=1).where(switches.any(axis=1), NO_INTERVENTION)}
            )
        return scores.groupby([table[name] for name in (*self.factors, "repetition")], sort=False).mean()

    def text(self) -> str:
        """The study file."""
        text = study_text(self.model, self.parameters, self.repetitions, self.seed, self.conditions)
        return self._remark + text

    @property
    def _remark(self) -> str:
        return self.shortfall and f"# {self.shortfall} This file makes all the runs.\n"

    def script(self) -> str:
        """Python that runs the sweep."""
        name, design = MODELS[self.model].__name__, f"design = Design(dict({keywords(self.parameters)}))"
        if self.conditions:
            rows = "".join(f"    {row},\n" for row in self.conditions)
            design = (
                f"conditions = [\n{rows}]\ndesign = Design(conditions, dict({keywords(self.parameters)}))"
            )
        return (
            f"{SCRIPT_HEAD}\nfrom operantlab.batch import Design, sweep\nfrom operantlab.models import {name}\n\n"
            f"{self._remark}{design}\n\n"
            'if __name__ == "__main__":\n'
            f"    table = sweep({name}, design, repetitions={self.repetitions}, seed={self.seed})\n"
            "    print(table.to_string(index=False, max_rows=40))\n"
        )


def measures_of(study: Study) -> dict[str, pd.Series]:
    """Each measure's value in every row. A share is a share of all alternatives, however many there are."""
    table = study.table

    def total(start: str) -> pd.Series:
        return table.filter(regex=rf"^{start}\d+$").sum(axis=1)

    if study.model == "chamber":
        counts = {
            "Responses": total("B"),
            "Reinforcers": total("R") + table.get("R_other", 0),
            "Changeovers": table["changeovers"],
        }
        table = table.assign(**counts)
        return {
            "Responses on the first key (%)": 100 * table["B1"] / total("B"),
            **{
                f"{name} per 500 {time_unit(table)}": pd.Series(rates(table, name, 500), table.index)
                for name in counts
            },
        }
    if study.model == "foraging":
        return {
            "Foragers in patch 1 (%)": 100 * table["foragers1"] / total("foragers"),
            "Food from patch 1 (%)": 100 * table["food1"] / total("food"),
        }
    names = [*study.reporters, *table.filter(regex=SUMMARIES)]
    names.sort(key=lambda name: name not in ("percent_disruptive", *study.reporters))
    numbers = table.select_dtypes(["number", "bool"]).dropna(axis=1, how="all")
    return {_label(name): numbers[name] for name in names if name in numbers}


def _label(column: str) -> str:
    behavior = column.removeprefix("percent_")
    return label_of(column) if behavior == column else f"{label_of(behavior)} (%)"


def _names(levels: list[object], room: int = ROOM) -> tuple[list[str], str]:
    """The levels as text, or as letters with a key if they would not fit."""
    names = [written(level) for level in levels]
    if len(names) * max(map(len, names)) <= room:
        return names, ""
    letters = list(ascii_uppercase[: len(names)])
    return letters, "".join(f" {letter}: {name}." for letter, name in zip(letters, names, strict=True))


def _categories(name: str, levels: list[object], room: int = ROOM) -> Axis:
    return Axis(label_of(name), -0.5, len(levels) - 0.5, _names(levels, room)[0])


def sweep_charts(scores: pd.Series, factors: dict[str, list[Any]], measure: str) -> list[solara.Element]:
    """Charts of a measure. A condition that has not run, or has no value, is left blank."""
    conditions = pd.MultiIndex.from_product(list(factors.values()), names=list(factors))
    summary = scores.groupby(list(factors)).agg(["mean", "sem", "count"]).reset_index()
    summary = conditions.to_frame(index=False).merge(summary, "left")
    shape = len(next(iter(factors.values()))), -1
    means = summary["mean"].to_numpy(float).reshape(shape)
    margins = (summary["sem"] * stats.t.ppf(0.975, summary["count"] - 1)).to_numpy(float).reshape(shape)
    if not np.isfinite(means).any():
        return [
            solara.Div(classes=["lab-trouble", "lab-wide"], children=[f"No run has a value of: {measure}."])
        ]
    key = "".join(_names(levels, ROOM * (3 - len(factors)))[1] for levels in factors.values())
    what = "Means with 95% intervals" if np.isfinite(margins).any() else "Means"
    caption = f"{what} over {counted(len(scores), 'run')}.{key}"
    lines = Chart(_lines(means, margins, factors, measure), caption, HEIGHT, wide=len(factors) == 1)
    return [lines] if len(factors) == 1 else [lines, _heat_map(means, factors, measure)]


def _lines(means: np.ndarray, margins: np.ndarray, factors: dict[str, list[Any]], measure: str) -> Plot:
    (first, levels), *second = factors.items()
    x, across = np.arange(len(levels), dtype=float), _categories(first, levels, ROOM * (3 - len(factors)))
    if ordered := len(levels) > 1 and type(levels[0]) in (int, float):
        x, spare = np.array(levels, float), (levels[-1] - levels[0]) / 25
        across = Axis(across.label, x[0] - spare, x[-1] + spare)
    low, high = np.nanmin(means - np.nan_to_num(margins)), np.nanmax(means + np.nan_to_num(margins))
    spare = (high - low) / 15 or 1
    title = f"Lines by {label_of(second[0][0])}" if second else f"By {label_of(first)}"
    plot = Plot(title, across, Axis(measure, low - spare, high + spare))
    for k, name in enumerate(_names(second[0][1])[0] if second else [""]):
        y, margin, gap = means[:, k], margins[:, k], np.full(len(x), np.nan)
        bars = np.column_stack([y - margin, y + margin, gap]).ravel()
        plot.line(x.repeat(3), bars, GROUPS[k], width=1.2, alpha=0.55)
        if ordered or second:  # a line through named levels would suggest values between them
            plot.line(x, y, GROUPS[k])
        plot.dots(x, y, GROUPS[k], shape=SHAPES[k % len(SHAPES)], size=4.5, label=name)
    return plot


def _heat_map(means: np.ndarray, factors: dict[str, list[Any]], measure: str) -> solara.Element:
    across, up = (_categories(name, levels) for name, levels in factors.items())
    plot, (x, y) = Plot("Heat map", across, up), np.nonzero(np.isfinite(means))
    values = means[x, y]
    strength = (values - values.min()) / (np.ptp(values) or 1)
    plot.boxes(
        (x - 0.49, x + 0.49),
        (y - 0.49, y + 0.49),
        [to_hex(c) for c in colormaps["Blues"](0.08 + 0.85 * strength)],
    )
    plot.text(
        x,
        y,
        [f"{value:.3g}" for value in values],
        np.where(strength > 0.55, "#ffffff", INK).tolist(),
        size=13,
    )
    return Chart(plot, f"{measure}, from {values.min():.3g} (light) to {values.max():.3g} (dark).", HEIGHT)


class SweepPage(Page):
    """A factorial sweep of a built-in model. The first one starts by itself."""

    name, title, order, group = "sweep", "Sweep", 900, "Analyze"
    blurb = "Vary one or two parameters, and see lines or a heat map."
    lead = "Run a model in every combination of one or two parameters."
    notice = (
        "Lines that are not parallel show an interaction: what one parameter does depends on the other.",
        "Each repetition has the same seed in every condition, so the table can be made again exactly.",
    )
    tries = (
        "Choose changeovers as the measure. Nothing has to run again.",
        "Choose the classroom to compare its interventions. Then lower an integrity under Fixed settings.",
    )
    settings: SweepSettings

    def __init__(self) -> None:
        self.settings = use_settings(SweepSettings)
        self.wanted = Study.of(self.settings)
        (self.asked, self.presses), self.ask = use_kept_state("asked", (self.wanted, 0))
        outcome = use_outcome(
            "sweep", (self.asked, self.presses), lambda ask, job: ask[0].run(job), keep=True
        )
        self.job, self.busy, self.refused = outcome.job, outcome.busy, to_correct(self.settings)
        self.study = study = outcome.result
        self.measures = solara.use_memo(lambda: measures_of(study) if study else {}, [id(study)])
        self.measure, self.set_measure = use_kept_state("measure", "")
        if self.measure not in self.measures:
            self.measure = next(iter(self.measures), "")
        self.results = solara.use_memo(self._results, [id(study), self.measure])

    def _results(self) -> list[solara.Element]:
        if not self.study:
            return []
        charts = sweep_charts(
            self.study.by_run(self.measures[self.measure]), self.study.factors, self.measure
        )
        return [*charts, Tag("div", "lab-wide", Hint(self.study.in_words(self.settings))).key("what ran")]

    def _start(self) -> None:
        if not to_correct(self.settings) and not self.job.busy:
            self.ask((Study.of(self.settings), self.presses + 1))

    def _status(self, done: int, total: int) -> str:
        if self.busy:
            return f"{done:,} of {total:,} runs" if done else "Starting. A model’s first run compiles."
        if errors := self.settings.errors:
            return f"Correct “{self.settings.label(next(iter(errors)))}”, then run."
        if self.job.error or self.asked != self.wanted:
            return "Press Run for these settings."
        if done == total > 0:
            return f"Finished {counted(done, 'run')}."
        return f"Cancelled after {done:,} of {counted(self.asked.size, 'run')}."

    def bar(self) -> solara.Element:
        done, total = self.job.progress or (0, 0)
        parts = [
            Button("Run", self._start, primary=True, disabled=self.busy),
            Button("Cancel", self.job.cancel, disabled=not self.busy),
            Tag("progress", "", value=str(done), max=str(max(total, 1)), **{"aria-label": "Runs done"}),
            Tag("span", "lab-status", self._status(done, total), role="status"),
        ]
        if self.study:
            options = [(name, name) for name in self.measures]
            parts.append(Field("Measure", "choice", self.measure, self.set_measure, options=options))
        if self.job.error and self.asked == self.wanted:
            parts.append(Trouble(self.settings.reworded(str(self.job.error))))
        return Tag("div", "lab-player lab-job", *parts)

    def charts(self) -> list[solara.Element]:
        return self.results

    def controls(self) -> list[solara.Element]:
        settings, shown = self.settings, ("agent", "schedule", "ticks", "warmup", *PAGE_SETTINGS)
        others = [name for name in settings.parameters if name not in shown]
        return [
            Group("What to run", *Controls(settings, ["model", "agent", "schedule"])),
            Group("What to vary", *Controls(settings, ["first", "first_values", "second", "second_values"])),
            Group("Fixed settings", *Controls(settings, others), folded=True),
            Group("Runs", *Controls(settings, ["repetitions", "ticks", "warmup"]), *Seed(settings)),
        ]

    def files(self) -> solara.Element:
        """The files of the sweep on view. Only the study file is for running elsewhere, so it follows the controls."""
        done = None if self.busy else self.study
        planned = done if done is not None and done == self.wanted else self.wanted
        unset = [self.settings.label(name) for name, value in planned.fixed.items() if value is None]
        if unset:
            note = f"A study file cannot hold none, the value of “{unset[0]}”. Run the sweep and save its Python."
        elif planned is done:
            note = "For a larger study, edit the study file and give it to operantlab sweep."
        else:
            note = "The study file has the present settings. The other files are of the sweep on view."
        ran = done or planned
        files = {
            "Table CSV": (f"{ran.tag}.csv", (lambda: ran.table) if done else None),
            "Study file": (f"{planned.tag}.toml", None if unset else planned.text),
            "Python": (f"{ran.tag}_run.py", ran.script if done else None),
        }
        footer = (lambda: [ran.in_words(self.settings)]) if done else None
        return SaveButtons(lambda: self.name, files, footer, self.refused or note, ready=not self.refused)
