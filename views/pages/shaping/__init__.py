"""The Shaping page: teach a drawn rat to press a lever, by hand or by a percentile schedule.

ETBD credits a reinforcer to the behavior of its own tick, and people need time to react. So the model stays two
ticks behind the picture, which comes from a copy. The behavior on view and the one before it are both still open.
"""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np
import solara

from ....agents import ETBDOrganism
from ....analysis.colors import alternative_color
from ....engine.compile.kernels import Array
from ...components.charts import TimeCourse, population_plot, sampled
from ...components.controls import Controls, Seed
from ...components.layout import Group, Hint, Tag
from ...components.player import Player
from ...components.plot import FAINT, Axis, Chart, Plot
from ...components.slow_motion import use_preview
from ...history import SAMPLES
from ...names import counted
from ...page import LivePage
from ...run import OperantRun
from ...settings import Options
from ...setups import Setup
from ...tabs import refresh, use_kept
from .model import AHEAD, PRESS, Shaping
from .scores import ALLOWED, ANIMAL, GOAL, OUT_OF, TRAINER_NAMES, Score, Scores

LATELY = 9  # earlier places that are marked on the floor
FOOD = "#b4530a"
IN_WORDS = {
    0: "is in the far corner",
    200: "is in the far half",
    420: "is in the middle",
    600: "is near the lever",
    768: "is reaching for the lever",
    PRESS[0]: "presses the lever",
    PRESS[1] + 1: "rears over the lever",
}

TRAINER = Options(TRAINER_NAMES, "Who reinforces")
ARRANGEMENT = Options({"steps": "Steps", "leaps": "Leaps"}, "How the rat gets about", fixed=True)
LEAPS = "This is the rat of version 0.2, which leaps, and often finds the lever with no training."
HINTS = {
    "you": "Nothing is reinforced unless you do it.",
    "percentile": "A behavior is reinforced if it is nearer a press than 7 of the last 9.",
    "lever": "Each press is reinforced, and nothing on the way to one.",
}


class Coming(NamedTuple):
    """The open ticks, the phenotype of each and whether it is reinforced, and the animal after the last."""

    ticks: Array
    phenotypes: Array
    fed: Array
    animal: ETBDOrganism


def coming(run: OperantRun) -> Coming:
    """What the animal will do, with the reinforcers that it has been given so far."""
    rows = []
    for animal, event in islice(run.ahead(), AHEAD):
        rows.append((animal.model.tick, animal.emitted, event["reinforcers"]))
    ticks, phenotypes, reinforcers = np.array(rows).T
    return Coming(ticks, phenotypes, reinforcers > 0, animal)


@solara.component_vue("chamber.vue", vuetify=False)
def _Chamber(scene: dict[str, Any], event_reinforce: Callable[[int], None]) -> None: ...


@solara.component
def Training(run: OperantRun, scores: Scores, reinforce: Callable[[int], None]) -> solara.Element:
    """The chamber with its hand switch, the scores, the population, each behavior and the cumulative record."""
    ahead, animal = use_preview(run, coming), run.model.organisms[0]
    course, now = TimeCourse(run.model, animal, SAMPLES), int(ahead.phenotypes[-1])
    _, latest = _path(TimeCourse(run.model, animal, SAMPLES, recent=True), ahead)
    doing = IN_WORDS[max(low for low in IN_WORDS if low <= now)]
    scene = {
        "run": id(run),
        "tick": int(ahead.ticks[-1]),
        "phenotype": now,
        "lately": latest[-LATELY - 1 : -1].tolist(),
        "press": PRESS,
        "fed": int(ahead.ticks[ahead.fed].max(initial=0)),
        "caption": f"At tick {ahead.ticks[-1]:,} the rat {doing}{', and is reinforced' if ahead.fed[-1] else ''}.",
    }
    population = population_plot("Population", ahead.animal, ahead.animal.population)
    population.line(now, (0, population.y.high), width=1, label="On view")
    chance = f"Chance of a press next: {ahead.animal.probabilities(0)[0]:.0%}"
    lately = (
        f"Presses in the {OUT_OF} ticks up to tick {run.tick:,}: {course.lately('behavior', OUT_OF)[1]:.0f}."
    )
    charts = [
        _Chamber(scene=scene, event_reinforce=reinforce),
        Tag("div", "lab-beside-box", _scores(*scores.beside(run)), Chart(population, chance, 130)),
        Chart(_behaviors(course, ahead), f"{lately} The goal is {GOAL}.", 150),
        Chart(*_record(course), 150),
    ]
    return Tag("div", "lab-through lab-training", *charts)


def _last_behavior(animal: ETBDOrganism) -> Array:
    return np.array(animal.emitted)


def _scores(present: Score | None, others: list[Score]) -> solara.Element:
    def row(score: Score) -> solara.Element:
        if score.shaped:
            outcome = "Shaped" if score.reinforcers else "There by chance"
        else:
            outcome = "Not shaped yet" if score is present and score.ticks < ALLOWED else "Not shaped"
        outcome += f" in {counted(score.ticks, 'tick')}, with {counted(score.reinforcers, 'reinforcer')}."
        state = {"aria-current": str(score is present).lower()}
        return Tag("li", "", Tag("strong", "", f"{score.trainer}. "), outcome, **state)

    rows = [row(score) for score in (present, *others) if score]
    title = "Scores with this rat"
    listed = Tag("ul", "", *rows, **{"aria-label": title})
    return Tag("div", "lab-panel lab-trainers", Tag("h2", "", title), listed if rows else Hint("None yet."))


def _path(course: TimeCourse, ahead: Coming) -> tuple[Array, Array]:
    """The ticks and phenotypes of the behaviors so far, up to the one on view."""
    ticks, phenotypes = sampled(course, course.model.organisms[0], _last_behavior, every=1)
    return np.append(ticks[ticks > 0], ahead.ticks), np.append(phenotypes[ticks > 0], ahead.phenotypes)


def _behaviors(course: TimeCourse, ahead: Coming) -> Plot:
    ticks, phenotypes = _path(course, ahead)
    recent = course.history.recent
    paid = recent.edges()[1:][recent["paid"][:, course.columns[0]].any(axis=1)]
    fed = np.isin(ticks, np.append(paid, ahead.ticks[ahead.fed]))
    plot = course.plot("Each behavior", Axis("Phenotype", 0, 2**ahead.animal.bits))
    plot.x = plot.x._replace(high=plot.x.high + AHEAD)
    plot.boxes(
        (plot.x.low, plot.x.high), (PRESS[0], PRESS[1] + 1), alternative_color(0), alpha=0.2, label="Press"
    )
    plot.dots(ticks[~fed], phenotypes[~fed], FAINT, size=2)
    plot.dots(ticks[fed], phenotypes[fed], FOOD, size=3.5, shape="diamond", label="Reinforced")
    return course.marked(plot)


def _record(course: TimeCourse) -> tuple[Plot, str]:
    ever = {
        name: course.history.whole[name][:, course.columns[0]].sum(axis=0)
        for name in ("behavior", "magnitude")
    }
    presses, ticks = course["behavior"][:, 1], course.edges[1:]
    before = ever["behavior"][1] - presses.sum()
    pen = before + presses.cumsum()
    span = max(1.1 * presses.sum(), 40)
    plot = course.plot(
        "Cumulative record", Axis("Presses", before - span / 12, before + span)
    )  # pips hang below
    plot.line(ticks, pen, alternative_color(0))
    pips = course["paid"].any(axis=1) & (len(ticks) <= 4 * SAMPLES) & (course.bins.width == 1)
    plot.dots(ticks[pips], pen[pips], FOOD, shape="pip", size=4, width=1)
    caption = f"Presses: {ever['behavior'][1]:,.0f}. Reinforcers: {ever['magnitude'].sum():,.0f}."
    return course.marked(plot, labels=False), caption


class ShapingPage(LivePage):
    """Shaping by successive approximations."""

    name, title, order, group = "shaping", "Shaping", 5, "Learn"
    blurb = "Teach a rat to press a lever, with the space bar as your feeder."
    lead = (
        "Press Play, then the space bar whenever the rat gets nearer the lever than most of its recent marks. "
        f"Your goal is {GOAL} presses in {OUT_OF} ticks, within {ALLOWED} ticks."
    )
    notice = (
        "A reinforcer pulls the whole population toward what the rat just did, even if that was a step back.",
        "Without reinforcers the population spreads and drifts. That variation is what you select from.",
    )
    tries = (
        "Press Reset, and let the percentile schedule train the same rat. Who needs fewer ticks?",
        "Reinforce presses only, or nothing at all. Does the rat get there?",
    )
    setup = Setup(Shaping, {"trainer": TRAINER, "arrangement": ARRANGEMENT}, only=ANIMAL, acts=("reinforce",))

    def __init__(self) -> None:
        super().__init__()
        self.scores = use_kept("scores", Scores)

    def bar(self) -> solara.Element:
        return Player(self.live, 1)

    def charts(self) -> list[solara.Element]:
        return [Training(self.run, self.scores, self.reinforce)]

    def controls(self) -> list[solara.Element]:
        leaps = self.live.value("arrangement") == "leaps"
        earlier = [*Controls(self.live, ["arrangement"]), Hint(LEAPS)] if leaps else []
        return [
            Group("Training", *Controls(self.live, ["trainer"]), Hint(HINTS[self.live.value("trainer")])),
            Group("Animal", *earlier, *Controls(self.live, ANIMAL)),
            Group("Run", *Seed(self.live)),
        ]

    def reinforce(self, tick: int) -> None:
        """Work the hand switch for the behavior of this tick."""

        def give() -> None:
            run = cast(OperantRun, self.live.started)
            if run.tick < tick <= run.tick + AHEAD:  # at a high speed, it may have gone by
                run.set("reinforce", tick)
                self.scores.credit(run, tick)

        self.live.perform(give)
        refresh()
