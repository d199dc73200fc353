"""The Phenomena page: the scoreboard, and any of its cells run live."""

import base64
import io
from collections.abc import Callable
from functools import cache, partial
from textwrap import fill
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import solara
from matplotlib.figure import Figure
from mesa.visualization.utils import update_counter

from ....agents import KINDS
from ....analysis.colors import alternative_color
from ....batch.studies.phenomena import catalog, stored
from ....batch.studies.phenomena.findings import Finding, find
from ....batch.studies.phenomena.page import COLORS, SIGNS
from ....batch.studies.phenomena.phenomenon import SHOWS, Expectation
from ....engine.parameters import parameters_of
from ...components.charts import Responses, TimeCourse
from ...components.controls import AgentGroups, Controls
from ...components.files import Contents, SaveButtons
from ...components.layout import Button, Group, Hint, Keeping, Tag, Trouble, Waiting
from ...components.player import COMPILING, Player
from ...components.plot import Axis, Chart
from ...history import history_of
from ...jobs import use_job
from ...names import FITTED, behavior_names, is_fitted, players
from ...page import LivePage, Page, Subpage
from ...settings import Options, Settings, agent_options, as_text, use_settings
from ...setups import Setup
from ...tabs import use_link, use_page_state
from .model import Demonstration

AVERAGE = 300  # ticks
NOTE_WIDTH = 100  # characters in a line under a saved figure

PHENOMENON = Options({name: found.title for name, found in catalog().items()}, "The procedure", fixed=True)
READING = [
    "Each verdict compares a group of organisms with a control, by a criterion that is the same for every agent.",
    "A star marks a verdict that rests on a rule of ours, for which the published theory gets no credit.",
    FITTED,
    "The agents have their default settings. Point at a cell to see which criterion failed.",
]


class Judged(NamedTuple):
    """A cell of the scoreboard, and its figure as the source of an image."""

    finding: Finding
    picture: str


def judge(phenomenon: str, agent: str, seed: int, **parameters: Any) -> Judged:
    """Run and judge one cell, as the scoreboard does."""
    finding = find(catalog()[phenomenon], KINDS[agent], None, seed=seed, workers=1, **parameters)
    if finding.rows is None:
        return Judged(finding, "")
    _figure(finding).savefig(file := io.BytesIO(), format="png", dpi=200)
    return Judged(finding, f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}")


def _figure(finding: Finding) -> Figure:
    figure = Figure((5.2, 2.3), layout="constrained")
    finding.phenomenon.draw(finding.rows, ax := figure.subplots())
    ax.spines[["top", "right"]].set_visible(False)
    if (labels := ax.get_legend_handles_labels()[1]) and not ax.get_legend():
        columns = 4 if sum(map(len, labels[:4])) <= 48 else 2
        figure.legend(loc="outside upper center", ncols=columns, frameon=False, fontsize="small")
    return figure


def _in_words(criterion: Expectation) -> str:
    value = "no value" if np.isnan(criterion.estimate[0]) else "{:.3g} ± {:.2g}".format(*criterion.estimate)
    needs = criterion.result("").expected
    if remark := criterion.judged[1]:
        needs = f"{needs}, {remark}"
    return f"{criterion.measure}: {value} (needs {needs})."


def _reasons(finding: Finding) -> list[str]:
    """The criteria that decide a verdict, and what it rests on."""
    lines = [_in_words(criterion) for criterion in finding.criteria] or [finding.note]
    if finding.own_rules:
        lines.append(f"This rests on {finding.own_rules}.")
    if finding.is_fitted:
        lines.append("This agent was designed with this phenomenon in view, so the verdict is no prediction.")
    return [line[0].upper() + line[1:] for line in lines]


def _groups(finding: Finding) -> str:
    return f" with {finding.organisms} organisms in each condition"


def verdict_figure(finding: Finding, settings: str) -> str:
    """The groups' figure as SVG, over its verdict, the reasons and the settings."""
    figure, file = _figure(finding), io.StringIO()
    title = f"{finding.phenomenon.title}: {finding.verdict}{_groups(finding)}"
    notes = "\n".join(fill(line, NOTE_WIDTH) for line in (*_reasons(finding), settings))
    figure.text(0.01, -0.03, title, size=8, weight="bold", va="top")
    figure.text(0.01, -0.11, notes, size=7, va="top", linespacing=1.5)
    figure.savefig(file, format="svg", bbox_inches="tight")
    return file.getvalue()


def verdict_table(finding: Finding, settings: dict[str, Any]) -> pd.DataFrame:
    """A row for each criterion, with the verdict of them all and the settings that were chosen."""
    whole = {name: value for name, value in finding.row().items() if name not in ("effect", "se")}
    criteria = [
        {
            "measure": criterion.measure,
            "estimate": criterion.estimate[0],
            "se": criterion.estimate[1],
            "needs": criterion.result("").expected,
        }
        for criterion in finding.criteria
    ]
    chosen = {name: as_text(value) for name, value in settings.items()}
    return pd.DataFrame([whole | criterion | chosen for criterion in criteria or [{}]])


def Verdict(judged: Judged, settings: dict[str, Any], in_words: str) -> list[solara.Element]:
    """The groups' figure, the criteria that decide the verdict, and the buttons that save both."""
    finding = judged.finding
    word = Tag(
        "strong", "lab-verdict", finding.verdict.capitalize(), style=f"background: {COLORS[finding.verdict]}"
    )
    files: dict[str, tuple[str, Contents]] = {
        "Verdict CSV": ("-verdict.csv", lambda: verdict_table(finding, settings))
    }
    picture = []
    if (rows := finding.rows) is not None:
        files["Groups CSV"] = ("-groups.csv", lambda: rows)
        files["Verdict figure"] = ("-verdict.svg", lambda: verdict_figure(finding, in_words))
        picture = [Tag("img", "", src=judged.picture, alt="The groups’ means, with their standard errors")]
    name = "{phenomenon}-{agent}-seed{seed}".format(**settings)
    buttons = SaveButtons(lambda: name, files, None, link=False, figure=False)
    text = [Tag("p", "", word, _groups(finding)), *map(Hint, _reasons(finding))]
    return [Tag("div", "", *text, buttons), *picture]


@solara.component
def Conditions(model: Demonstration) -> solara.Element:
    """Each condition's response rate over the whole procedure, on one scale, over its latest responses."""
    update_counter.get()
    courses, rates, columns = {}, {}, []
    for name, organism in model.subjects.items():
        history_of(organism.model).shows_whole = True
        courses[name] = course = TimeCourse(organism.model, organism)
        per_tick = course.moving(course["behavior"][:, 1:], course["behavior"].sum(axis=1), AVERAGE)
        rates[name] = 60 * per_tick / organism.tick_seconds
    top = 10 * np.ceil(max(np.nanmax(rate, initial=10) for rate in rates.values()) / 9)
    alone = len(courses) == 1
    for k, (name, organism) in enumerate(model.subjects.items()):
        course, keys = courses[name], behavior_names(organism.model)
        title = name[0].upper() + name[1:]
        plot = course.plot(f"Control: {title}" if k else title, Axis("Per minute", 0, top))
        plot.x = plot.x._replace(high=model.ticks)
        for key, label in enumerate(keys):
            plot.line(
                course.ticks,
                rates[name][:, key],
                alternative_color(key),
                label=label if len(keys) > 1 else "",
            )
        columns.append(
            Tag(
                "div",
                "lab-condition lab-wide" if alone else "lab-condition",
                Chart(courses[model.phenomenon.experimental].marked(plot), height=160),
                Responses(organism.model, organism, height=40 + 13 * max(len(keys), 2)),
            )
        )
    return Tag("div", "lab-through", *columns)


@solara.component_vue("board.vue", vuetify=False)
def _Board(board: dict[str, Any], event_pick: Callable[[dict[str, str]], None]) -> None: ...


@cache
def _board() -> dict[str, Any]:
    cells = {
        f"{row.phenomenon} {row.agent}": {
            "verdict": row.verdict,
            "ours": bool(row.own_rules),
            "note": row.note,
        }
        for row in stored().itertuples()
    }
    shown = (stored()["verdict"] == SHOWS).groupby(stored()["agent"]).sum()
    return {
        "agents": [
            (kind, players(kind), str(shown.get(kind, "–")), is_fitted(KINDS[kind])) for kind in KINDS
        ],
        "fitted": FITTED,
        "phenomena": [(name, found.title, found.family) for name, found in catalog().items()],
        "cells": cells,
        "colors": COLORS,
        "signs": SIGNS,
    }


@solara.component
def GroupVerdict(settings: dict[str, Any], in_words: str) -> solara.Element:
    """The verdict with these settings, which is worked out while the two organisms play."""
    _, touch = solara.use_state(object())
    job, busy = use_job("verdict", lambda job: judge(**settings), [settings], lambda: touch(object()))
    if busy:
        parts = [Tag("p", "lab-hint", "Running whole groups with these settings…", role="status")]
    else:
        parts = [Trouble(str(job.error))] if job.error else Verdict(job.result, settings, in_words)
    return Tag("div", "lab-panel lab-wide lab-groups", *parts)


class PhenomenaPage(Page):
    """The grid of phenomena by agents or, if the address names a phenomenon, that procedure."""

    name, title, order, group = "phenomena", "Phenomena", 95, "Analyze"
    blurb = "See which agents show which classic findings, and run any of them live."
    lead = (
        f"Which agents show which of {len(catalog())} findings about operant behavior? "
        "Choose a cell to run that procedure beside its control."
    )
    notice = ("Agents that agree on most findings can be told apart by a few.",)
    tries = (
        "Open a phenomenon that an agent does not show. Can any setting of its sliders change that?",
        "Find a procedure on which ETBD and Q-learning disagree.",
    )
    setup = Setup(
        Demonstration,
        {"phenomenon": PHENOMENON, "agent": agent_options(pairs=False)},
        only=[name for kind in KINDS.values() for name in parameters_of(kind)],
        always={},
    )

    settings: Settings

    def __init__(self) -> None:
        self.settings, self.follow = use_settings(lambda: Settings(self.setup.offer)), use_link()

    @classmethod
    def component(cls) -> Callable[[], solara.Element]:
        """In a notebook too, the board and the procedure share one state, which holds the cell's query."""

        @solara.component
        def Phenomena() -> solara.Element:
            state = use_page_state()
            return Keeping(state, "div", [Subpage(cls)])

        return Phenomena

    def draw(self) -> solara.Element:
        return Subpage(ProcedurePage) if "phenomenon" in self.settings.given else super().draw()

    def charts(self) -> list[solara.Element]:
        return [_Board(board=_board(), event_pick=lambda cell: self.follow(urlencode(cell)))]

    def controls(self) -> list[solara.Element]:
        return [Group("How to read it", *map(Hint, READING))]

    def files(self) -> solara.Element:
        return SaveButtons(
            lambda: self.name, {"Scoreboard CSV": ("-scoreboard.csv", stored)}, None, figure=False
        )


class ProcedurePage(LivePage):
    """The procedure that the address names, beside its control."""

    name, setup = PhenomenaPage.name, PhenomenaPage.setup
    notice = (
        "One organism is noisy. The verdict comes from whole groups, which run again after each change.",
    )
    tries = ("Move a slider while it plays. It acts in every condition from the next tick.",)

    def __init__(self) -> None:
        super().__init__()
        live, self.follow = self.live, use_link()
        self.phenomenon, self.agent = catalog()[live.value("phenomenon")], live.value("agent")
        self.cell = {"phenomenon": self.phenomenon.name, "agent": self.agent}
        finding, _, self.method = " ".join(self.phenomenon.method.split()).removesuffix(".").partition(". ")
        self.title, self.lead = self.phenomenon.title, f"{finding}."

    def bar(self) -> solara.Element:
        if not self.run and self.live.job.busy:  # the player begins with the run, and takes the keyboard
            return Tag("div", "lab-player", Waiting(COMPILING))
        player = Player(self.live, 1_000, zooms=False, playing=True)
        return Tag("div", "lab-through", player.key(f"{self.phenomenon.name} {self.agent}"))

    def charts(self) -> list[solara.Element]:
        settings = self.cell | self.live.chosen(self.live.given)
        in_words = self.live.in_words({name: settings[name] for name in settings if name != "phenomenon"})
        return [Conditions(self.live.model), GroupVerdict(settings, f"{in_words}.")]

    def restore(self) -> None:
        """Start this cell again with the settings that the scoreboard used."""
        self.live.attempt("phenomenon", lambda: self.live.start_with(self.cell))

    def controls(self) -> list[solara.Element]:
        live, conditions = self.live, self.phenomenon.conditions
        back = Button("Back to the scoreboard", partial(self.follow, ""))
        buttons = [
            Button("New seed", live.reseed),
            Button("Default settings", self.restore),
        ]
        groups = [
            Group("Procedure", Tag("div", "lab-row", back), *Controls(live, ["phenomenon"])),
            *AgentGroups(live, [KINDS[self.agent]]),
            Group("Run", *Controls(live, ["seed"]), Tag("div", "lab-row", *buttons)),
        ]
        if self.method:
            groups.append(Group("Method", Hint(f"{self.method}.")))
        schedules = [
            Hint(Tag("strong", "", f"{name}: "), str(schedule)) for name, schedule in conditions.items()
        ]
        return [*groups, Group("Schedules and source", *schedules, Hint(self.phenomenon.source), folded=True)]
