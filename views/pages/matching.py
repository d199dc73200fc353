"""The Matching page: many organisms on several schedules, run again whenever a control is let go."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import solara
from scipy import stats

from ...agents import KINDS, ETBDOrganism
from ...analysis import fit_matching
from ...analysis.colors import ALTERNATIVES, GROUPS
from ...analysis.fits.matching import log_ratio
from ...engine.parameters import Integer, Parameter, parameters_of
from ...models import Chamber
from ..components.controls import AgentGroups, Controls, Intervals, Seed
from ..components.files import Contents, SaveButtons
from ..components.layout import Button, Group, Hint, Tag, Trouble, Waiting
from ..components.player import COMPILING
from ..components.plot import DASHED, FAINT, INK, Axis, Chart, Plot, matching_plot
from ..jobs import to_correct, use_outcome
from ..names import players
from ..page import Page
from ..run_files import SCRIPT_HEAD
from ..settings import INTERVAL, TWO_INTERVALS, Options, Settings, Values, agent_options, read, use_settings
from ..setups import keywords

IMPORTS = """from typing import Any

import numpy as np
import pandas as pd
from operantlab.analysis import fit_matching
from operantlab.models import Chamber
"""

HEIGHT, FIT = 370, GROUPS[0]

FEWEST_PAIRS, MOST_PAIRS = 3, 12
ORGANISMS = Integer(20, 1, 10**6, "Organisms on each pair", slider=(1, 100, 1))


def matching(pairs: list[tuple[float, float]], **settings: Any) -> pd.DataFrame:
    """The counts of each organism on each pair of random intervals."""
    tables = []
    for left, right in pairs:
        model = Chamber(f"conc RI {left} RI {right}", **settings)
        model.finish()
        tables.append(model.totals().assign(schedule=str(model.schedule), seed=model.seed))
    return pd.concat(tables, ignore_index=True)


def sessions(**settings: Any) -> pd.DataFrame:
    """The counts of each Q-learner in each block, with its two values at the end of the block."""
    model = Chamber(**settings)
    values = []
    while not model.has_ended:
        model.step()
        values += [learner.q_values[0] for learner in model.organisms]
    left, right = np.transpose(values)
    return model.blocks().assign(Q1=left, Q2=right, seed=model.seed)


def script(experiment: Callable[..., pd.DataFrame], settings: dict[str, Any], report: str) -> str:
    """Python that makes the experiment's table again, and prints `report`."""
    call = f"table = {experiment.__name__}({keywords(settings)})"
    show = f"print({report}.to_string(index=False, max_rows=40))"
    return f"{SCRIPT_HEAD}\n{IMPORTS}\n\n{inspect.getsource(experiment)}\n\n{call}\n{show}\n"


def matching_charts(table: pd.DataFrame) -> list[solara.Element]:
    """The law as fitted to the middle organism, among the others' points, and the spread of all exponents."""
    fits = fit_matching(table, by="AgentID")
    fitted = fits.dropna(subset="a")
    if fitted.empty:
        return [
            solara.Div(classes=["lab-trouble", "lab-wide"], children=[f"No fit: {fits['note'].iloc[0]}."])
        ]
    a = fitted["a"].to_numpy()
    middle = fitted["AgentID"].iloc[np.abs(a - np.median(a)).argmin()]
    low, median, high = np.quantile(a, [0.025, 0.5, 0.975])
    edges = np.linspace(min(a.min(), 0), max(a.max(), 1.2), 49)
    counts, _ = np.histogram(a, edges)
    spread = Plot(
        "Spread of exponents",
        Axis("Sensitivity a", edges[0], edges[-1]),
        Axis("Organisms", 0, max(1.25 * counts.max(), 10)),
    )
    spread.boxes((edges[:-1], edges[1:] - (edges[1] - edges[0]) / 10), (0, counts), FIT, alpha=0.75)
    spread.line(median, (0, spread.y.high), width=1.5, label="Median")
    spread.line(1, (0, spread.y.high), FAINT, dash=DASHED, width=1.3, label="Strict matching")
    caption = (
        f"Median a = {median:.2f} in {len(a)} of {len(fits)} organisms; middle 95%: {low:.2f} to {high:.2f}."
    )
    return [_law(table, table["AgentID"].to_numpy() == middle), Chart(spread, caption, HEIGHT)]


def _law(table: pd.DataFrame, own: np.ndarray) -> solara.Element:
    x, y = log_ratio(table, ("R1", "R2"), "reinforcers"), log_ratio(table, ("B1", "B2"), "responses")
    usable, fit = np.isfinite(x + y), fit_matching(table[own]).iloc[0]
    own = own & usable
    reach = 1.2 * np.abs([x[own], y[own]]).max(initial=0.3)
    plot = matching_plot("The matching law", reach)
    ends = np.array([-reach, x[own].mean(), reach])
    line, caption = fit["a"] * ends + fit["log_b"], f"The organism nearest the median: a = {fit['a']:.2f}"
    if np.isfinite(margin := fit["a_se"] * stats.t.ppf(0.975, fit["conditions"] - 2)):
        low, high = fit["a"] - margin, fit["a"] + margin
        flattest, steepest = (line[1] + slope * (ends - ends[1]) for slope in (low, high))
        plot.band(ends, flattest, steepest, FIT, alpha=0.13, label="95% interval of a")
        caption += f" (95% interval {low:.2f} to {high:.2f})"
    plot.dots(x[usable & ~own], y[usable & ~own], FAINT, size=2.2, alpha=0.5, label="Others")
    plot.line(ends, line, FIT, label="Fit")
    plot.dots(x[own], y[own], FIT, size=5)
    dropped = f" Left out for a zero count: {fit['dropped']}." if fit["dropped"] else ""
    return Chart(plot, f"{caption}, b = {fit['b']:.2f}.{dropped} {fit['note'].capitalize()}", HEIGHT)


def session_charts(table: pd.DataFrame) -> list[solara.Element]:
    """Mean Q-values and mean choice across a session, with the middle half of the runs."""
    blocks = table.assign(left=table["B1"] / table["ticks"]).groupby("tick")
    means, (low, high) = (
        blocks[["Q1", "Q2", "left"]].mean(),
        (blocks["left"].quantile(q) for q in (0.25, 0.75)),
    )
    trials = Axis("Trial", 0, means.index[-1])
    values = Plot(
        "Mean Q-values", trials, Axis("Value", 0, 1.1 * max(means["Q1"].max(), means["Q2"].max(), 0.01))
    )
    for column, name, color in zip(("Q1", "Q2"), ("Left", "Right"), ALTERNATIVES, strict=False):
        values.line([0, *means.index], [0, *means[column]], color, label=name)
    late = table[table["tick"] > trials.high / 2][["B1", "B2", "R1", "R2"]].sum()
    chosen, earned = late["B1"] / (late["B1"] + late["B2"]), late["R1"] / max(late["R1"] + late["R2"], 1)
    choice = Plot("Choice", trials, Axis("Share on Left", 0, 1))
    choice.band(means.index, low, high, ALTERNATIVES[0], label="Middle half")
    choice.line(means.index, means["left"], ALTERNATIVES[0], label="Responses")
    choice.line((trials.high / 2, trials.high), earned, INK, dash=DASHED, width=1.4, label="Reinforcers")
    return [
        Chart(values, f"{table['AgentID'].nunique()} runs of {trials.high:,} trials.", HEIGHT),
        Chart(choice, f"Second half: P(Left) = {chosen:.3f}, with {earned:.3f} of the reinforcers.", HEIGHT),
    ]


class Pairs(Parameter):
    """Pairs of mean intervals, written as "20/60, 30/30, 60/20"."""

    def check(self, value: Any, name: str | None = None) -> str:
        self.numbers(value)
        return str(value)

    @staticmethod
    def numbers(text: str) -> list[tuple[float, ...]]:
        """The pairs that the text lists."""
        listed = re.findall(r"[^,;\s]+", re.sub(r"\s*/\s*", "/", text))
        if not all(re.fullmatch("[^/]+/[^/]+", pair) for pair in listed):
            raise ValueError("Write each pair as left/right, with commas between pairs: 20/60, 30/30, 60/20.")
        pairs = [tuple(read(INTERVAL, mean, "An interval") for mean in pair.split("/")) for pair in listed]
        if not FEWEST_PAIRS <= len(pairs) <= MOST_PAIRS or len(set(pairs)) < len(pairs):
            raise ValueError(f"Give from {FEWEST_PAIRS} to {MOST_PAIRS} pairs, each only once.")
        return pairs


PAIRS = Pairs("", "Mean intervals of the left and right schedule in each condition")


class Experiment(NamedTuple):
    """An experiment that the page offers, with its own parameters and the keywords that it always has."""

    design: str
    notice: list[str]
    run: Callable[..., pd.DataFrame]
    charts: Callable[[pd.DataFrame], list[solara.Element]]
    own: dict[str, Parameter]
    keywords: dict[str, Any]

    @property
    def agent(self) -> str:
        """The agent that the experiment opens with, and of which its name and its `notice` speak."""
        return self.keywords.get("agent") or self.own["agent"].default


EXPERIMENTS = {
    "ETBD": Experiment(
        "Each pair runs new organisms for 20,000 ticks. The first 5,000 are not counted.",
        [
            "The organism has no rule for matching, yet its points fall on a line.",
            "It undermatches: the line is flatter than the dashed one. Pigeons give an a of about 0.8.",
        ],
        matching,
        matching_charts,
        {
            "agent": agent_options(pairs=False),
            "pairs": PAIRS.with_default("15/120, 20/60, 40/40, 60/20, 120/15"),
            "n": ORGANISMS,
            "fitness_from": ETBDOrganism.fitness_from.with_default("emitted"),
        },
        {"ticks": 20_000, "warmup": 5_000},
    ),
    "Q-learning": Experiment(
        "Each pair runs new learners for 3,600 trials. The second half is counted.",
        [
            "The learner undermatches far more than a pigeon does.",
            "A few learners lock onto one lever for a while, so the median says more than the mean.",
        ],
        matching,
        matching_charts,
        {
            "agent": agent_options("q", pairs=False),
            "pairs": PAIRS.with_default("20/60, 30/60, 30/30, 60/30, 60/20"),
            "n": ORGANISMS.with_default(100),
        },
        {"ticks": 3_600, "warmup": 1_800},
    ),
    "500 sessions": Experiment(
        "500 Q-learners each have one hour of trials, shown in blocks of 100.",
        [
            "Both values climb together, because each includes the discounted value of the better lever.",
            "The small gap between them sets the choice, which stays well short of matching.",
        ],
        sessions,
        session_charts,
        {"schedule": TWO_INTERVALS},
        {"agent": "q", "n": 500, "ticks": 3_600, "block": 100},
    ),
}


CHOICE = Options({name: name for name in EXPERIMENTS}, "The experiment")
ANY_AGENT = (
    "An exponent of 1 is strict matching, the dashed line. A flatter line is undermatching.",
    "Pigeons give an a of about 0.8.",
)


class Study(NamedTuple):
    """An experiment by its name, what its function is called with, and the value of every control."""

    name: str
    arguments: dict[str, Any]
    values: Values

    @property
    def experiment(self) -> Experiment:
        """The experiment of that name."""
        return EXPERIMENTS[self.name]

    @property
    def has_own_agent(self) -> bool:
        """Whether the experiment's name is true of the agent."""
        return self.arguments["agent"] == self.experiment.agent


class MatchingSettings(Settings):
    """The settings of one experiment. Those of the others wait for their return."""

    def __init__(self) -> None:
        super().__init__(self._offer)
        self.waiting: dict[str, Values] = {}

    @staticmethod
    def _offer(given: Values) -> dict[str, Parameter]:
        experiment = EXPERIMENTS[given.get("experiment", CHOICE.default)]
        theirs = {
            name: p
            for name, p in parameters_of(KINDS[given.get("agent", experiment.agent)]).items()
            if not p.fixed and p.default is not None
        }
        own = {name: p for name, p in experiment.own.items() if name in theirs or name != "fitness_from"}
        return {"experiment": CHOICE, **own} | theirs | own

    def label(self, name: str) -> str:
        # Among `labels`, this would replace the plain word "pairs" in every message.
        return "Pairs of RI, left/right" if name == "pairs" else super().label(name)

    def change(self, name: str, value: Any) -> None:
        given = self.given
        if name == "experiment":  # it comes with its own agent
            self.waiting[self.value(name)] = {key: v for key, v in given.items() if key != "agent"}
            given, self.errors = self.waiting.get(value, {}) | {"seed": self.value("seed")}, {}
        self.start_with(given | {name: value})

    def restore(self) -> None:
        self.waiting = {}
        super().restore()

    def study(self) -> Study:
        """What these settings ask for."""
        values = self.values
        chosen = values.pop("experiment")
        experiment = EXPERIMENTS[chosen]
        arguments = {name: v for name, v in values.items() if name in experiment.own or name in self.given}
        if "pairs" in values:
            arguments["pairs"] = Pairs.numbers(values["pairs"])
        arguments.pop("seed", None)
        return Study(chosen, arguments | experiment.keywords | {"rng": values["seed"]}, values)


class MatchingPage(Page):
    """The matching law in many organisms."""

    name, title, order, group = "matching", "Matching", 50, "Learn"
    blurb = "The matching law emerges in many organisms at once."
    lead = "Many organisms, and the law that fits each. Letting go of a control runs them all again."
    tries = (
        "Lower the Q-learner’s temperature. Sensitivity rises, and so does the spread.",
        "Press New seed a few times. How much of what you see is chance?",
    )
    settings: MatchingSettings

    def __init__(self) -> None:
        self.settings = use_settings(MatchingSettings)
        self.wanted = self.settings.study()
        self.outcome = use_outcome(
            "experiment", self.wanted, lambda study, job: study.experiment.run(**study.arguments), keep=True
        )
        self.shown = shown = self.outcome.ran or self.wanted
        self.notice = shown.experiment.notice if shown.has_own_agent else ANY_AGENT
        table = self.outcome.result
        self.results = solara.use_memo(
            lambda: [] if table is None else shown.experiment.charts(table), [shown, table is None]
        )

    def bar(self) -> solara.Element:
        outcome, shown, choose = self.outcome, self.shown, partial(self.settings.enter, "experiment")
        parts = [
            Button(name, partial(choose, name), pressed=name == shown.name and shown.has_own_agent)
            for name in EXPERIMENTS
        ]
        if outcome.ran:
            ran = outcome.ran.arguments
            what = f"{players(ran['agent'])}, {ran['ticks']:,} ticks, seed {ran['rng']}"
            parts.append(Tag("span", "lab-clock", what))
        if outcome.busy:
            parts.append(Waiting("Running…" if outcome.ran else COMPILING))
        elif outcome.job.error:
            parts.append(Trouble(self.settings.reworded(str(outcome.job.error))))
        return Tag("div", "lab-player", *parts)

    def charts(self) -> list[solara.Element]:
        return self.results

    def controls(self) -> list[solara.Element]:
        settings, wanted = self.settings, self.wanted
        design = Controls(settings, ["pairs", "n"]) if "pairs" in wanted.values else Intervals(settings)
        return [
            Group("Design", *design, Hint(wanted.experiment.design)),
            *AgentGroups(settings, [KINDS[wanted.arguments["agent"]]], "fitness_from"),
            Group("Run", *Seed(settings)),
        ]

    def files(self) -> solara.Element:
        shown, table, report = self.shown, self.outcome.result, "table"
        experiment = shown.experiment
        files: dict[str, tuple[str, Contents]] = {"Counts CSV": ("-counts.csv", lambda: table)}
        if experiment.run is matching:
            files["Fits CSV"] = ("-fits.csv", lambda: fit_matching(table, by="AgentID"))
            report = 'fit_matching(table, by="AgentID")'
        files["Python"] = ("_run.py", lambda: script(experiment.run, shown.arguments, report))
        return SaveButtons(
            lambda: f"matching-seed{shown.arguments['rng']}",
            files,
            lambda: [f"{experiment.design} {self.settings.in_words(shown.values)}."],
            note=to_correct(self.settings),
            ready=table is not None and not self.outcome.busy and not to_correct(self.settings),
        )
